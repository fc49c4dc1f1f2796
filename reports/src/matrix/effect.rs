//! What one defect does to someone who calls the op.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

use opinfo_core::{Cell, Family, Finding, Status};

use super::grade::Grade;

/// The kinds of input that reports tell apart. Each stands for some families of samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum InputKind {
    /// The `basic` and `exact` families, which decide a cell's grade.
    Ordinary,
    /// Odd or long shapes, and extreme or special values.
    EdgeCase,
    /// The `layout` family. It is an edge case too, but common enough to be named.
    Strided,
    /// Input that the op should refuse.
    Invalid,
}

impl InputKind {
    /// The kind of the samples of a family.
    pub fn of(family: Family) -> Self {
        match family {
            Family::Basic | Family::Exact => Self::Ordinary,
            Family::Layout => Self::Strided,
            Family::Invalid => Self::Invalid,
            _ => Self::EdgeCase,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Ordinary => "ordinary input",
            Self::EdgeCase => "edge cases",
            Self::Strided => "strided operands",
            Self::Invalid => "invalid input",
        }
    }
}

/// What a defect does, and on which kind of input. The worst effect sorts first.
///
/// `Display` writes a phrase such as "wrong on ordinary input" or "hangs on edge cases".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Effect {
    /// What happens.
    pub status: Status,
    /// On which input it happens.
    pub input: InputKind,
    /// Whether the library means to behave so. It is then a difference, and no defect.
    pub is_intended: bool,
}

impl Effect {
    /// The effect of a defect that shows in a family. Imprecision counts as ordinary wherever it
    /// shows, because it takes long axes or large values to reveal a narrow accumulator.
    pub fn new(status: Status, family: Family) -> Self {
        match status {
            Status::Imprecise => Self { status, input: InputKind::Ordinary, is_intended: false },
            _ => Self { status, input: InputKind::of(family), is_intended: false },
        }
    }

    /// The effect of a finding whose status is a defect.
    pub fn of_finding(finding: &Finding) -> Self {
        Self {
            is_intended: finding.intended.is_some(),
            ..Self::new(finding.status, finding.family)
        }
    }

    /// The effects of all of a cell's defects.
    pub fn of_cell(cell: &Cell) -> BTreeSet<Self> {
        let defects = cell.findings.iter().filter(|finding| finding.status.is_defect());
        let mut effects: BTreeSet<Self> = defects.map(Self::of_finding).collect();
        // A cell with a bad status must not look right just because its file lacks the finding.
        if effects.is_empty() && cell.status.is_defect() {
            effects.insert(Self::new(cell.status, Family::Basic));
        }
        effects
    }

    /// Whether valid input gives a wrong answer, a crash or a hang, which a caller cannot catch.
    pub fn is_dangerous(self) -> bool {
        matches!(self.status, Status::Wrong | Status::Crashed | Status::Hung)
            && self.input != InputKind::Invalid
            && !self.is_intended
    }

    fn sort_key(self) -> impl Ord {
        let tier = match (self.status, self.input) {
            _ if self.is_intended => 4,
            (Status::Imprecise, _) => 2,
            (_, InputKind::Ordinary) => 0,
            _ if self.is_dangerous() => 1,
            _ => 3,
        };
        (tier, Grade::of(self.status), self.status, self.input)
    }
}

impl Ord for Effect {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for Effect {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match (self.status, self.input) {
            _ if self.is_intended => "differs by design on",
            (Status::Wrong, InputKind::Invalid) => "mishandles",
            (Status::Wrong, _) => "wrong on",
            (Status::Hung, _) => "hangs on",
            (Status::Crashed, _) => "crashes on",
            (Status::Panicked, _) => "panics on",
            (Status::Partial, _) => "refuses some",
            (status, _) => return f.write_str(status.name()),
        };
        write!(f, "{verb} {}", self.input.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Family::*;
    use Status::*;

    #[test]
    fn effects_say_what_happens_and_sort_worst_first() {
        let effects = [
            (Wrong, Exact, "wrong on ordinary input"),
            (Hung, Basic, "hangs on ordinary input"),
            (Partial, Basic, "refuses some ordinary input"),
            (Wrong, Layout, "wrong on strided operands"),
            (Crashed, Shape, "crashes on edge cases"),
            (Imprecise, Long, "imprecise"),
            (Wrong, Invalid, "mishandles invalid input"),
            (Panicked, Special, "panics on edge cases"),
        ];
        for (status, family, phrase) in effects {
            assert_eq!(Effect::new(status, family).to_string(), phrase);
        }
        assert!(effects.map(|(status, family, _)| Effect::new(status, family)).is_sorted());
    }
}
