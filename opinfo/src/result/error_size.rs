//! How badly a sample fails, and whether a failure has clearly grown since it was recorded.

use serde::{Deserialize, Serialize};

use super::{Status, three_digits};

/// An error above this is garbage, whose exact size means nothing.
const GARBAGE: f64 = 1e3;
/// An error above the result's scale is garbage too if it is in more than this many elements. It
/// may come from stale memory, which another build fills with other numbers.
const FEW_ELEMENTS: usize = 3;
/// An error within this multiple of its bound comes and goes with the order in which a CPU adds.
const MARGINAL: f64 = 2.0;
/// A figure has clearly grown if it is more than this many times its old rounded value.
const GROWTH: f64 = 3.0;

/// Twice the largest error that is `imprecise`. Up to this size, one CPU may give `imprecise` where
/// another gives `wrong`.
const BORDERLINE: f64 = 0.1;

/// How badly one sample fails.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Severity {
    /// The status of its finding.
    pub status: Status,
    /// `None` unless values are outside their bounds.
    pub size: Option<ErrorSize>,
}

impl Severity {
    /// Whether the sample is `imprecise` by so little that it may be `ok` on another CPU.
    pub fn is_marginal(self) -> bool {
        self.status == Status::Imprecise && self.size.is_some_and(|size| size.marginal)
    }

    /// Whether the sample gave a result.
    pub fn has_result(self) -> bool {
        matches!(self.status, Status::Wrong | Status::Imprecise)
    }

    /// Whether the failure is worse than `old` by more than another CPU or another build could
    /// explain.
    pub fn is_clearly_worse_than(self, old: Self) -> bool {
        // The same fault may hang in one build and crash in another.
        let has_worse_status = self.status.max(Status::Crashed) < old.status;
        match (self.size.filter(|_| old.has_result()), old.size) {
            (Some(size), Some(old)) => {
                size.is_clearly_worse_than(old) || has_worse_status && size.error > BORDERLINE
            }
            (Some(size), None) => has_worse_status || !size.marginal,
            (None, _) => has_worse_status,
        }
    }
}

/// The error of the elements of one sample that are outside their bounds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ErrorSize {
    /// The worst error, as a share of the result's scale, and at most 1000.
    pub error: f64,
    /// How many elements are outside.
    pub elements: usize,
    /// Whether none is off by more than twice its bound.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub marginal: bool,
}

impl ErrorSize {
    /// The worst size that there is.
    pub const UNLIMITED: Self = Self { error: GARBAGE, elements: 1_000_000_000, marginal: false };

    pub(crate) fn new(error: f64, elements: usize, over_bound: f64) -> Self {
        let error = three_digits(error.min(GARBAGE));
        Self { error, elements, marginal: over_bound <= MARGINAL }
    }

    /// The size to allow a kernel that may read stale memory: a large error can then take any size.
    pub fn of_stale_memory(self) -> Self {
        Self { error: if self.error > BORDERLINE { GARBAGE } else { self.error }, ..self }
    }

    /// With both figures rounded up to 1 or 3 times a power of ten.
    pub fn rounded_up(self) -> Self {
        let elements = rounded_up(self.elements as f64) as usize;
        let is_garbage = self.error > 1.0 && self.elements > FEW_ELEMENTS;
        let error = if is_garbage { GARBAGE } else { rounded_up(self.error) };
        Self { error, elements, marginal: false }
    }

    /// Whether the error or the number of elements is over three times its rounded-up figure in
    /// `old`. So growth by a factor of three never counts. Growth by more than ten always does,
    /// unless the error is marginal or `old` is garbage already.
    pub fn is_clearly_worse_than(self, old: Self) -> bool {
        let old = old.rounded_up();
        let has_spread = self.elements as f64 > GROWTH * old.elements as f64;
        !self.marginal && (self.error > GROWTH * old.error || has_spread)
    }
}

/// Rounds up to 1 or 3 times a power of ten. It goes through decimal text, so that 0.3 stays 0.3.
fn rounded_up(figure: f64) -> f64 {
    let text = format!("{figure:e}");
    let parts = text
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits.parse::<f64>().ok()?, exponent)));
    let rounded = parts.and_then(|(digits, exponent)| {
        let step = [0.0, 1.0, 3.0, 10.0].into_iter().find(|&step| digits <= step)?;
        format!("{step}e{exponent}").parse().ok()
    });
    rounded.unwrap_or(figure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_times_is_never_clearly_worse_and_eleven_times_always_is() {
        for error in [1e-9, 1.01e-4, 2.9e-3, 0.3, 0.31, 1.0] {
            let size = |factor: f64, elements| ErrorSize::new(factor * error, elements, 99.0);
            assert!(!size(2.99, 12).is_clearly_worse_than(size(1.0, 4)), "{error}");
            assert!(size(11.0, 4).is_clearly_worse_than(size(1.0, 4)), "{error}");
            assert!(size(1.0, 44).is_clearly_worse_than(size(1.0, 4)), "{error}");
            assert_eq!(size(1.0, 4).rounded_up(), size(1.0, 4).rounded_up().rounded_up());
        }
    }

    #[test]
    fn garbage_can_spread_but_not_grow() {
        let size = |error, elements| ErrorSize::new(error, elements, 99.0);
        assert!(!size(f64::INFINITY, 47).is_clearly_worse_than(size(7.0, 47)));
        assert!(size(7.0, 470).is_clearly_worse_than(size(7.0, 47)));
        assert!(size(77.0, 1).is_clearly_worse_than(size(7.0, 1)));
    }
}
