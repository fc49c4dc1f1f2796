//! How close the float results of a sample or a cell came to the reference.

use serde::{Deserialize, Serialize};

/// The error of the finite float results of a sample or a cell.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    /// The worst error, in units in the last place of the result's dtype.
    pub ulps: f64,
    /// The worst error divided by its bound: above 1 is outside.
    pub over_bound: f64,
    /// Whether every result is the reference's value, rounded once.
    pub rounded_once: bool,
}

impl Accuracy {
    /// The worse of each figure.
    pub fn worst(self, other: Self) -> Self {
        Self {
            ulps: self.ulps.max(other.ulps),
            over_bound: self.over_bound.max(other.over_bound),
            rounded_once: self.rounded_once && other.rounded_once,
        }
    }
}

/// Rounds a figure to the three digits that result files keep.
pub(crate) fn three_digits(figure: f64) -> f64 {
    let rounded = format!("{figure:.2e}").parse().ok();
    rounded.filter(|rounded: &f64| rounded.is_finite()).unwrap_or(figure)
}
