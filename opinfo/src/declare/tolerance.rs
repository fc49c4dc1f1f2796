//! Tolerances that a user states.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};
use serde::{Deserialize, Serialize};

use crate::tensor::FloatFormat;

/// How far a float result may be from the reference. It replaces the derived bound.
///
/// A result passes if it is within any of the parts.
///
/// ```
/// use opinfo::Tolerance;
///
/// let tolerance = Tolerance::ulps(4).or(Tolerance::absolute(1e-3));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    #[serde(default)]
    absolute: f64,
    #[serde(default)]
    relative: f64,
    #[serde(default)]
    ulps: u32,
}

impl Tolerance {
    /// At most `count` values of the result's dtype away from the rounded reference.
    pub const fn ulps(count: u32) -> Self {
        Self { absolute: 0.0, relative: 0.0, ulps: count }
    }

    /// At most this difference.
    pub const fn absolute(difference: f64) -> Self {
        Self { absolute: difference, ..Self::ulps(0) }
    }

    /// At most this fraction of the larger of result and reference.
    pub const fn relative(fraction: f64) -> Self {
        Self { relative: fraction, ..Self::ulps(0) }
    }

    /// Passes what either tolerance passes.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        let larger = |a: f64, b: f64| if a >= 0.0 && b >= 0.0 { a.max(b) } else { f64::NAN };
        Self {
            absolute: larger(self.absolute, other.absolute),
            relative: larger(self.relative, other.relative),
            ulps: self.ulps.max(other.ulps),
        }
    }

    pub(crate) fn is_valid(self) -> bool {
        [self.absolute, self.relative].iter().all(|part| part.is_finite() && *part >= 0.0)
    }

    pub(crate) fn accepts(self, got: f64, expected: f64, format: &'static FloatFormat) -> bool {
        let [got, expected] = [got, expected].map(|value| InFormat { value, format });
        got.relative_eq(&expected, self.absolute, self.relative)
            || got.ulps_eq(&expected, 0.0, self.ulps)
    }

    /// About how far from `expected` a result may be.
    pub(crate) fn reach(self, expected: f64, format: &FloatFormat) -> f64 {
        let ulps = (f64::from(self.ulps) + 0.5) * format.ulp(expected);
        ulps.max(self.absolute).max(self.relative * expected.abs())
    }
}

/// A value whose ULPs are those of a narrower format, for which `approx` has no impls.
#[derive(PartialEq)]
struct InFormat {
    value: f64,
    format: &'static FloatFormat,
}

impl InFormat {
    /// The value's rank among the format's values, counted from zero.
    fn ordinal(&self) -> i128 {
        let rounded = self.format.round(self.value).abs().min(self.format.max);
        let ulp = self.format.ulp(rounded);
        let binade = (ulp.log2() - self.format.min_subnormal.log2()).round() as i128;
        let ordinal = (binade << (self.format.precision - 1)) + (rounded / ulp) as i128;
        if self.value < 0.0 { -ordinal } else { ordinal }
    }
}

impl AbsDiffEq for InFormat {
    type Epsilon = f64;

    fn default_epsilon() -> f64 {
        0.0
    }

    fn abs_diff_eq(&self, other: &Self, epsilon: f64) -> bool {
        self.value.abs_diff_eq(&other.value, epsilon)
    }
}

impl RelativeEq for InFormat {
    fn default_max_relative() -> f64 {
        0.0
    }

    fn relative_eq(&self, other: &Self, epsilon: f64, max_relative: f64) -> bool {
        self.value.relative_eq(&other.value, epsilon, max_relative)
    }
}

impl UlpsEq for InFormat {
    fn default_max_ulps() -> u32 {
        0
    }

    fn ulps_eq(&self, other: &Self, epsilon: f64, max_ulps: u32) -> bool {
        let finite = self.value.is_finite() && other.value.is_finite();
        self.abs_diff_eq(other, epsilon)
            || finite && (self.ordinal() - other.ordinal()).abs() <= max_ulps.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BF16: &FloatFormat = &FloatFormat::BF16;

    #[test]
    fn ulps_are_those_of_the_dtype_across_a_binade() {
        assert!(Tolerance::ulps(2).accepts(258.0, 255.0, BF16));
        assert!(!Tolerance::ulps(2).accepts(260.0, 255.0, BF16));
        assert!(Tolerance::ulps(0).accepts(256.0, 256.9, BF16));
        assert!(!Tolerance::ulps(100).accepts(f64::NAN, 0.0, BF16));
    }

    #[test]
    fn any_part_passes_a_result() {
        let tolerance = Tolerance::relative(0.1).or(Tolerance::absolute(0.5));
        assert!(tolerance.accepts(0.5, 0.0, BF16));
        assert!(tolerance.accepts(108.0, 100.0, BF16));
        assert!(!tolerance.accepts(2.0, 1.0, BF16));
    }

    #[test]
    fn a_negative_part_is_invalid_even_when_combined() {
        assert!(!Tolerance::absolute(-1.0).or(Tolerance::ulps(1)).is_valid());
    }
}
