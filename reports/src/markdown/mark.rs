//! What a matrix shows for one cell.

use opinfo_core::{Cell, Family, Need, Status};

/// The few characters that stand for a cell. None depends on colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// Measured, and right.
    Right,
    /// Claimed, with no known defect.
    Claimed,
    /// Claimed only where a `when` holds.
    ClaimedSomewhere,
    /// Its only defects are in the `layout` family.
    ExceptStrided,
    /// Its only defects are outside the `basic` and `exact` families.
    ExceptEdges,
    /// Its only defect is imprecision.
    Imprecise,
    /// It fails so on ordinary input.
    Broken(Status),
    /// It ran, and nothing could be judged.
    Unchecked,
    /// Not probed.
    Skipped,
    /// Measured, and refused.
    Refused,
    /// Not claimed.
    Unclaimed,
}

/// The terms on which a cell works. Each adds a letter to its mark.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Caveats {
    /// It has a constraint.
    pub constrained: bool,
    /// It works by a workaround.
    pub by_workaround: bool,
    /// That workaround is lossy, or is allowed to be.
    pub lossy: bool,
}

impl Caveats {
    pub(super) fn of_cell(cell: &Cell) -> Self {
        let helping = cell.workaround.as_ref().filter(|used| used.helps());
        Self {
            constrained: !cell.constraints.is_empty(),
            by_workaround: helping.is_some(),
            lossy: helping.is_some_and(|used| used.need == Need::Lossy),
        }
    }

    /// Each letter that follows this mark, with its meaning. A cell that does not work has none.
    pub(super) fn after(self, mark: Mark) -> impl Iterator<Item = (&'static str, &'static str)> {
        let works = !mark.is_blank() && !matches!(mark, Mark::Broken(_) | Mark::Skipped);
        let letters = [
            (self.constrained, "c", "only within a constraint, given below"),
            (self.by_workaround, "w", "not natively, but by a workaround, given below"),
            (self.lossy, "l", "that workaround may lose precision or range"),
        ];
        letters.into_iter().filter(move |letter| works && letter.0).map(|(_, l, text)| (l, text))
    }
}

impl Mark {
    /// The mark of a cell with these defects, if there are any.
    pub fn of_defects(defects: impl IntoIterator<Item = (Status, Family)>) -> Option<Self> {
        let defects = defects.into_iter().filter(|(status, _)| status.is_defect());
        let (imprecise, failing): (Vec<_>, Vec<_>) =
            defects.partition(|(status, _)| *status == Status::Imprecise);
        let ordinary = failing.iter().filter(|(_, f)| matches!(f, Family::Basic | Family::Exact));
        if let Some(worst) = ordinary.map(|(status, _)| *status).min() {
            Some(Self::Broken(worst))
        } else if failing.is_empty() {
            (!imprecise.is_empty()).then_some(Self::Imprecise)
        } else if imprecise.is_empty() && failing.iter().all(|(_, f)| *f == Family::Layout) {
            Some(Self::ExceptStrided)
        } else {
            Some(Self::ExceptEdges)
        }
    }

    pub(super) fn of_cell(cell: &Cell) -> Self {
        let defects = cell.findings.iter().map(|finding| (finding.status, finding.family));
        match (Self::of_defects(defects), cell.status) {
            // An op that refuses ordinary input must not look as if it took it.
            (Some(Self::ExceptStrided | Self::ExceptEdges | Self::Imprecise), status)
                if cell.works == Some(false) =>
            {
                Self::Broken(status)
            }
            (Some(mark), _) => mark,
            (None, Status::Ok) => Self::Right,
            (None, Status::Unchecked) => Self::Unchecked,
            (None, Status::Refused) => Self::Refused,
            (None, status) => Self::Broken(status),
        }
    }

    /// Whether it says that the library offers nothing here.
    pub(super) fn is_blank(self) -> bool {
        matches!(self, Self::Refused | Self::Unclaimed)
    }

    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Right | Self::Claimed => "✓",
            Self::ClaimedSomewhere => "(✓)",
            Self::ExceptStrided => "✓s",
            Self::ExceptEdges => "✓e",
            Self::Imprecise => "≈",
            Self::Broken(Status::Hung) => "**HANG**",
            Self::Broken(Status::Crashed) => "**CRASH**",
            Self::Broken(Status::Panicked) => "panic",
            Self::Broken(Status::Partial) => "part",
            Self::Broken(_) => "**WRONG**",
            Self::Unchecked => "?",
            Self::Skipped => "skip",
            Self::Refused | Self::Unclaimed => "·",
        }
    }

    pub(super) fn meaning(self) -> &'static str {
        match self {
            Self::Right => "every judged sample is right",
            Self::Claimed => "claimed, with no known defect",
            Self::ClaimedSomewhere => "claimed only under a condition",
            Self::ExceptStrided => "works, except for strided operands",
            Self::ExceptEdges => {
                "works on ordinary input, but fails on some edge cases: shapes, long axes, \
                 extreme or special values, or invalid input"
            }
            Self::Imprecise => "imprecise: off as far as narrow accumulators explain",
            Self::Broken(Status::Hung) => "hangs on ordinary input",
            Self::Broken(Status::Crashed) => "crashes on ordinary input",
            Self::Broken(Status::Panicked) => "panics on ordinary input",
            Self::Broken(Status::Partial) => "refuses some ordinary input",
            Self::Broken(_) => "wrong on ordinary input",
            Self::Unchecked => "runs, but its results could not be judged",
            Self::Skipped => "not probed, for a reason given below",
            Self::Refused => "refused",
            Self::Unclaimed => "not claimed",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Family::*;
    use Status::*;

    #[test]
    fn the_families_of_the_defects_decide_the_mark() {
        let mark = |defects: &[(Status, Family)]| Mark::of_defects(defects.iter().copied());
        assert_eq!(mark(&[(Refused, Basic)]), None);
        assert_eq!(mark(&[(Imprecise, Basic)]), Some(Mark::Imprecise));
        assert_eq!(mark(&[(Wrong, Layout), (Partial, Layout)]), Some(Mark::ExceptStrided));
        assert_eq!(mark(&[(Wrong, Layout), (Imprecise, Long)]), Some(Mark::ExceptEdges));
        assert_eq!(mark(&[(Crashed, Shape), (Wrong, Exact)]), Some(Mark::Broken(Wrong)));
    }
}
