//! The precision that a kernel is assumed to compute in.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::remote::format_name;
use crate::backend::conventions::{NanInMax, Overflow};
use crate::tensor::FloatFormat;

/// The precision that a reference is run under.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    /// The format that every step is rounded in.
    #[serde(with = "format_name")]
    pub steps: &'static FloatFormat,
    /// The format that sums are accumulated in.
    #[serde(with = "format_name")]
    pub sums: &'static FloatFormat,
    /// Whether the factors of dot products are rounded to TF32.
    pub tf32: bool,
    /// The declared error of approximate transcendentals.
    pub function_error: f64,
    /// The error of a quotient, in roundings.
    pub division: f64,
    /// Whether bounds also cover the less careful formulas that references name with `or_naive`.
    pub naive: bool,
    pub emulation: Emulation,
    /// Whether a sum may add the same few values over and over, as after a lookup or in a gradient.
    /// Its roundings then do not cancel, so their typical error is their worst.
    pub repeats_terms: bool,
    /// Whether a sum is rounded to the format of the steps. If not, a sum of sums counts as one
    /// long sum, and not as a chain of roundings. That is so in every gradient.
    pub rounds_sums: bool,
    /// How many other sums may be added in the same running total as each sum.
    #[serde(skip)]
    pub joined_sums: usize,
    /// The range of integer results.
    pub integers: (i128, i128),
    pub overflow: Overflow,
    pub nan_in_max: NanInMax,
}

/// A fault that the reference imitates, so that a kernel's result can be compared with what the
/// fault gives.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Emulation {
    None,
    /// Sums are kept in the format of the steps, in `lanes` running totals that take terms in turn.
    NarrowSums {
        lanes: usize,
    },
    /// An intermediate past the steps' format becomes infinite.
    Overflow,
    /// Only divisors overflow, so their quotients vanish: a norm then gives its bias.
    DivisorOverflow,
    /// An intermediate past the steps' format becomes its largest value, as in saturating f8.
    Saturation,
}

impl Emulation {
    /// What an intermediate that is too large for `format` becomes. `None` unless overflow is
    /// emulated.
    pub(super) fn overflows_to(self, format: &FloatFormat) -> Option<f64> {
        match self {
            Self::Overflow => Some(f64::INFINITY),
            Self::Saturation => Some(format.max),
            Self::None | Self::NarrowSums { .. } | Self::DivisorOverflow => None,
        }
    }
}

// Thread-local, so that references can be written with plain operators.
thread_local! {
    static CURRENT: Cell<Model> = const { Cell::new(Model::WIDEST) };
}

impl Model {
    pub const WIDEST: Self = Self {
        steps: &FloatFormat::F64,
        sums: &FloatFormat::F64,
        tf32: false,
        function_error: 0.0,
        division: 2.0,
        naive: false,
        emulation: Emulation::None,
        repeats_terms: false,
        rounds_sums: true,
        joined_sums: 0,
        integers: (i64::MIN as i128, i64::MAX as i128),
        overflow: Overflow::Wraps,
        nan_in_max: NanInMax::Wins,
    };

    /// Makes this the model of all arithmetic on this thread.
    pub fn install(self) {
        CURRENT.set(self);
    }

    /// The model that was last installed on this thread.
    #[inline]
    pub fn current() -> Self {
        CURRENT.get()
    }

    /// The format that a careful kernel computes in: f32, or f64 for f64.
    #[inline]
    pub fn wide(&self) -> &'static FloatFormat {
        if self.steps.precision > FloatFormat::F32.precision {
            self.steps
        } else {
            &FloatFormat::F32
        }
    }
}
