//! What a matrix shows for one cell.

use opinfo_core::{Cell, Family, Need, Status};

use super::Safety;

/// The few characters that stand for a cell. None depends on colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// Measured, and right.
    Right,
    /// Claimed, with no known defect.
    Claimed,
    /// Claimed only where a `when` holds.
    ClaimedSomewhere,
    /// It takes ordinary input, but is imprecise or fails on other input.
    Flawed(Flaws),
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

/// What is amiss in a cell that takes ordinary input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flaws {
    imprecise: bool,
    /// Whether none of its results could be judged.
    unjudged: bool,
    except: Option<Except>,
    /// Whether some valid input gives a wrong answer, a crash or a hang, and not just an error.
    risky: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Except {
    Strided,
    Edges,
}

impl Flaws {
    fn symbol(self) -> String {
        let except = match self.except {
            None => "",
            Some(Except::Strided) => "s",
            Some(Except::Edges) => "e",
        };
        let sign = match (self.unjudged, self.imprecise) {
            (true, _) => "?",
            (_, true) => "≈",
            _ => "✓",
        };
        [sign, except, if self.risky { "!" } else { "" }].concat()
    }

    fn meaning(self) -> String {
        let except = match (self.except, self.risky) {
            (None, _) => {
                return "imprecise: off as far as narrow accumulators explain".into();
            }
            (Some(Except::Strided), false) => "strided operands, which it refuses or panics on",
            (Some(Except::Strided), true) => {
                "strided operands, where it is wrong, crashes or hangs"
            }
            (Some(Except::Edges), false) => {
                "edge cases that it refuses or panics on, or invalid input that it mishandles"
            }
            (Some(Except::Edges), true) => "edge cases where it is wrong, crashes or hangs",
        };
        let how = match (self.unjudged, self.imprecise) {
            (true, _) => "runs, not judged",
            (_, true) => "works imprecisely",
            _ => "works",
        };
        format!("{how}, except for {except}")
    }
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
    pub(crate) fn of_cell(cell: &Cell) -> Self {
        let helping = cell.workaround.as_ref().filter(|used| used.helps());
        Self {
            constrained: !cell.constraints.is_empty(),
            by_workaround: helping.is_some(),
            lossy: helping.is_some_and(|used| used.need == Need::Lossy),
        }
    }

    /// Each letter that follows this mark, with its meaning. A cell that does not work has none.
    pub(crate) fn after(self, mark: Mark) -> impl Iterator<Item = (&'static str, &'static str)> {
        let works = !mark.is_blank() && !matches!(mark, Mark::Broken(_) | Mark::Skipped);
        let letters = [
            (self.constrained, "c", "only within a constraint"),
            (self.by_workaround, "w", "not natively, but by a workaround"),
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
        let of = |kinds: &'static [Safety]| {
            failing.iter().filter(|&&(status, family)| kinds.contains(&Safety::of(status, family)))
        };
        if let Some((worst, _)) = of(&[Safety::Unsafe, Safety::Failing]).min() {
            return Some(Self::Broken(*worst));
        }
        let except = |&(_, family): &(Status, Family)| match family {
            Family::Layout => Except::Strided,
            _ => Except::Edges,
        };
        let flaws = Flaws {
            imprecise: !imprecise.is_empty(),
            unjudged: false,
            except: failing.iter().map(except).max(),
            risky: of(&[Safety::Risky]).next().is_some(),
        };
        (flaws.imprecise || flaws.except.is_some()).then_some(Self::Flawed(flaws))
    }

    /// The mark of a measured cell.
    pub fn of_cell(cell: &Cell) -> Self {
        let defects = cell.findings.iter().map(|finding| (finding.status, finding.family));
        let mark = match (Self::of_defects(defects), cell.status) {
            // An op that refuses ordinary input must not look as if it took it.
            (Some(Self::Flawed(_)), _) if cell.works == Some(false) => Self::Refused,
            (Some(mark), _) => mark,
            (None, Status::Ok) => Self::Right,
            (None, Status::Unchecked) => Self::Unchecked,
            (None, Status::Refused) => Self::Refused,
            (None, status) => Self::Broken(status),
        };
        if cell.is_unjudged() { mark.unjudged() } else { mark }
    }

    /// This mark for a cell none of whose results could be judged, which must not look right.
    pub fn unjudged(self) -> Self {
        match self {
            Self::Right | Self::Claimed | Self::ClaimedSomewhere => Self::Unchecked,
            Self::Flawed(flaws) if flaws.except.is_some() => {
                Self::Flawed(Flaws { unjudged: true, ..flaws })
            }
            other => other,
        }
    }

    /// Whether it says that the library offers nothing here.
    pub fn is_blank(self) -> bool {
        matches!(self, Self::Refused | Self::Unclaimed)
    }

    /// What it means for someone who calls the op.
    pub fn safety(self) -> Safety {
        match self {
            Self::Right | Self::Claimed | Self::ClaimedSomewhere => Safety::Right,
            Self::Flawed(Flaws { risky: true, .. }) => Safety::Risky,
            Self::Flawed(Flaws { unjudged: true, .. }) => Safety::Unchecked,
            Self::Flawed(Flaws { imprecise: true, .. }) => Safety::Imprecise,
            Self::Flawed(_) => Safety::Limited,
            Self::Broken(status) => Safety::of(status, Family::Basic),
            Self::Unchecked => Safety::Unchecked,
            Self::Skipped => Safety::Skipped,
            Self::Refused | Self::Unclaimed => Safety::Refused,
        }
    }

    /// Up to five characters. Only a cell that takes ordinary input has a sign and not a word.
    pub fn symbol(self) -> String {
        String::from(match self {
            Self::Right | Self::Claimed => "✓",
            Self::ClaimedSomewhere => "(✓)",
            Self::Flawed(flaws) => return flaws.symbol(),
            Self::Broken(Status::Hung) => "HANG",
            Self::Broken(Status::Crashed) => "CRASH",
            Self::Broken(Status::Panicked) => "panic",
            Self::Broken(Status::Partial) => "part",
            Self::Broken(Status::Imprecise) => "≈",
            Self::Broken(_) => "WRONG",
            Self::Unchecked => "?",
            Self::Skipped => "skip",
            Self::Refused | Self::Unclaimed => "·",
        })
    }

    /// Its line in a legend.
    pub fn meaning(self) -> String {
        String::from(match self {
            Self::Right => "every judged sample is right",
            Self::Claimed => "claimed, with no known defect",
            Self::ClaimedSomewhere => "claimed only under a condition",
            Self::Flawed(flaws) => return flaws.meaning(),
            Self::Broken(Status::Hung) => "hangs on ordinary input",
            Self::Broken(Status::Crashed) => "crashes on ordinary input",
            Self::Broken(Status::Panicked) => "panics on ordinary input",
            Self::Broken(Status::Partial) => "refuses some ordinary input",
            Self::Broken(Status::Imprecise) => "imprecise",
            Self::Broken(_) => "wrong on ordinary input",
            Self::Unchecked => "runs, not judged",
            Self::Skipped => "not probed, for a stated reason",
            Self::Refused => "refused",
            Self::Unclaimed => "not claimed",
        })
    }
}
