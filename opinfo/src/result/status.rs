//! The status of a cell or a finding.

use crate::names::named;

/// The state of a cell or a finding. Worse statuses sort first, so a cell takes the minimum of its
/// findings' statuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    /// A sample got no answer within the time limit.
    Hung,
    /// The worker died.
    Crashed,
    /// A wrong value, shape or dtype, a missing gradient, a changed input, or an invalid input that
    /// was accepted.
    Wrong,
    /// A panic, where the backend does not refuse by panicking.
    Panicked,
    /// Still close to the answer, or exactly as far off as a narrow sum, an overflow or truncation.
    Imprecise,
    /// Every valid, non-empty sample was refused.
    Refused,
    /// Some samples were refused.
    Partial,
    /// All samples ran, but none could be judged. In a float of at most 8 bits, it is enough that
    /// one with ordinary values and shapes could not.
    Unchecked,
    /// All samples ran, and every judged one was right.
    Ok,
}

named!(Status, "status", {
    Hung => "hung", Crashed => "crashed", Wrong => "wrong", Panicked => "panicked",
    Imprecise => "imprecise", Refused => "refused", Partial => "partial",
    Unchecked => "unchecked", Ok => "ok",
});

impl Status {
    /// Whether a finding of this status always needs a known entry.
    pub fn is_defect(self) -> bool {
        !matches!(self, Self::Refused | Self::Unchecked | Self::Ok)
    }
}
