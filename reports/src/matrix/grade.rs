//! The six words by which people are told how a cell does.

use std::fmt;

use opinfo_core::Status;

/// How a cell does on ordinary input. [`Mark::of_cell`](super::Mark::of_cell) grades a cell.
///
/// The worst grade sorts first. A wrong answer is worse than a crash, because no one notices it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// The cell gives a wrong answer without an error.
    Wrong,
    /// The cell crashes, hangs, panics, or refuses only some valid input.
    Fails,
    /// The cell loses digits, but is close or explained.
    Imprecise,
    /// The cell runs, but could not be judged.
    Unchecked,
    /// Every judged sample is right.
    Ok,
    /// The library does not take the dtype.
    Refused,
}

impl Grade {
    /// Every grade, in sorted order.
    pub const ALL: [Self; 6] =
        [Self::Wrong, Self::Fails, Self::Imprecise, Self::Unchecked, Self::Ok, Self::Refused];

    /// The grade that stands for a status.
    pub fn of(status: Status) -> Self {
        match status {
            Status::Wrong => Self::Wrong,
            Status::Hung | Status::Crashed | Status::Panicked | Status::Partial => Self::Fails,
            Status::Imprecise => Self::Imprecise,
            Status::Unchecked => Self::Unchecked,
            Status::Ok => Self::Ok,
            Status::Refused => Self::Refused,
        }
    }

    /// Whether the grade is `wrong` or `fails`.
    pub fn is_broken(self) -> bool {
        matches!(self, Self::Wrong | Self::Fails)
    }

    /// Whether a cell of this grade can be called with ordinary input: it is neither broken nor
    /// refused.
    pub fn takes_ordinary_input(self) -> bool {
        matches!(self, Self::Ok | Self::Imprecise | Self::Unchecked)
    }

    /// The grade's word, which `Display` also writes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::Fails => "fails",
            Self::Imprecise => "imprecise",
            Self::Unchecked => "unchecked",
            Self::Ok => "ok",
            Self::Refused => "refused",
        }
    }

    /// What a grid shows. The broken grades are spelled out, so they stand out without colour.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Wrong => "WRONG",
            Self::Fails => "FAILS",
            Self::Imprecise => "≈",
            Self::Unchecked => "?",
            Self::Ok => "✓",
            Self::Refused => "·",
        }
    }

    /// What a legend says about the grade.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Wrong => "gives a wrong answer without an error",
            Self::Fails => "crashes, hangs, panics, or refuses only some valid input",
            Self::Imprecise => "loses digits, but is close or explained",
            Self::Unchecked => "runs, but could not be judged",
            Self::Ok => "every judged sample is right",
            Self::Refused => "the library does not take the dtype",
        }
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
