//! What a cell or a finding means for someone who calls the op.

use opinfo_core::{Family, Status};

/// How far an op can be trusted. A wrong answer ranks above an error, since no one sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Safety {
    /// Wrong, crashes or hangs on ordinary input.
    Unsafe,
    /// Wrong, crashes or hangs on other valid input.
    Risky,
    /// Slightly off, or as far as a narrow sum or an overflow explains.
    Imprecise,
    /// Panics on ordinary input, or refuses some of it.
    Failing,
    /// Refuses or panics on other valid input, or mishandles invalid input.
    Limited,
    /// Every judged sample is right.
    Right,
    /// Runs, but nothing could be judged.
    Unchecked,
    /// Not offered.
    Refused,
    /// Not probed.
    Skipped,
}

impl Safety {
    /// Every value, worst first.
    pub const ALL: [Self; 9] = [
        Self::Unsafe,
        Self::Risky,
        Self::Imprecise,
        Self::Failing,
        Self::Limited,
        Self::Right,
        Self::Unchecked,
        Self::Refused,
        Self::Skipped,
    ];

    /// That of one finding.
    pub fn of(status: Status, family: Family) -> Self {
        let is_ordinary = matches!(family, Family::Basic | Family::Exact);
        match status {
            Status::Ok => Self::Right,
            Status::Unchecked => Self::Unchecked,
            Status::Refused => Self::Refused,
            Status::Imprecise => Self::Imprecise,
            Status::Panicked | Status::Partial if is_ordinary => Self::Failing,
            Status::Panicked | Status::Partial => Self::Limited,
            _ if is_ordinary => Self::Unsafe,
            _ if family == Family::Invalid => Self::Limited,
            _ => Self::Risky,
        }
    }

    /// One word.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// What that word stands for.
    pub fn meaning(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Unsafe => ("unsafe", "wrong answers, a crash or a hang on ordinary input"),
            Self::Risky => {
                ("risky", "wrong answers, a crash or a hang only on strided operands or edge cases")
            }
            Self::Imprecise => {
                ("imprecise", "loses digits, as when sums are kept in a narrow dtype")
            }
            Self::Failing => ("failing", "panics on ordinary input, or refuses some of it"),
            Self::Limited => (
                "limited",
                "refuses or panics only on strided operands or edge cases, or mishandles invalid \
                 input",
            ),
            Self::Right => ("right", "every judged sample is right"),
            Self::Unchecked => ("unchecked", "runs, not judged"),
            Self::Refused => ("refused", "the library does not take the dtype"),
            Self::Skipped => ("skipped", "not probed, for a stated reason"),
        }
    }
}
