//! The mark that a grid shows for a cell: a grade, and perhaps a sign after it.

use std::cmp::Ordering;

use opinfo_core::Cell;

use super::effect::{Effect, InputKind};
use super::grade::Grade;

/// A warning that a cell's grade, which is for ordinary input, is not the whole story.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    /// `!`: an edge case gives a wrong answer, a crash or a hang. Each sign wins over those after it.
    BadEdgeCase,
    /// `†`: the library differs from the op's definition on some input, and means to.
    Differs,
    /// `*`: the cell refuses or panics on an edge case, mishandles invalid input, needs a constraint
    /// or a workaround, or is claimed only under a condition.
    Limits,
}

impl Sign {
    /// Every sign, the worst first.
    pub const ALL: [Self; 3] = [Self::BadEdgeCase, Self::Differs, Self::Limits];

    /// `!`, `†` or `*`.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::BadEdgeCase => "!",
            Self::Differs => "†",
            Self::Limits => "*",
        }
    }

    /// What a legend says about the sign.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::BadEdgeCase => "an edge case gives a wrong answer, a crash or a hang",
            Self::Differs => "the library differs by design on some input",
            Self::Limits => "the cell has limits, which its notes state",
        }
    }
}

/// A grade and an optional sign, such as `✓`, `≈!` or `WRONG`.
///
/// Marks sort as `WRONG`, `FAILS`, those with `!`, and then the rest by grade, with `*` first.
/// [`notes::describe`](super::notes::describe) puts what a cell's mark leaves out into words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    /// How the cell does on ordinary input.
    pub grade: Grade,
    /// Only a cell that takes ordinary input has a sign.
    pub sign: Option<Sign>,
}

impl From<Grade> for Mark {
    fn from(grade: Grade) -> Self {
        Self { grade, sign: None }
    }
}

impl Mark {
    /// The mark of a measured cell.
    pub fn of_cell(cell: &Cell) -> Self {
        let effects = Effect::of_cell(cell);
        let mut mark = match effects.is_empty() {
            true => Self::from(Grade::of(cell.status)),
            false => Self::of_effects(effects.iter().copied()),
        };
        // A cell can refuse all ordinary input and still have defects on edge cases. It must not
        // look as if it took ordinary input.
        let differs = effects.iter().any(|e| e.is_intended && e.input == InputKind::Ordinary);
        if !effects.is_empty() && !differs && !mark.grade.is_broken() && cell.works == Some(false) {
            return Grade::Refused.into();
        }
        if !cell.constraints.is_empty() || cell.workaround.as_ref().is_some_and(|w| w.helps()) {
            mark = mark.with_limits();
        }
        if cell.is_unjudged() { mark.unjudged() } else { mark }
    }

    /// The mark of a cell that runs and has these effects. With none it is `✓`.
    /// `Mark::of_effects([effect])` says how much a single finding or cause weighs.
    pub fn of_effects(effects: impl IntoIterator<Item = Effect>) -> Self {
        let mut mark = Self::from(Grade::Ok);
        for effect in effects {
            match effect.input {
                _ if effect.is_intended => {
                    mark.sign = mark.sign.into_iter().chain([Sign::Differs]).min();
                }
                InputKind::Ordinary => mark.grade = mark.grade.min(Grade::of(effect.status)),
                _ if effect.is_dangerous() => mark.sign = Some(Sign::BadEdgeCase),
                _ => mark = mark.with_limits(),
            }
        }
        if mark.grade.is_broken() { mark.grade.into() } else { mark }
    }

    /// Adds `*`, unless the mark already has a sign or the cell does not take ordinary input.
    pub fn with_limits(self) -> Self {
        let limits = self.grade.takes_ordinary_input().then_some(Sign::Limits);
        Self { sign: self.sign.or(limits), ..self }
    }

    /// The mark to show if none of the cell's results could be judged, so that it does not look
    /// right.
    pub fn unjudged(self) -> Self {
        match self.grade.takes_ordinary_input() {
            true => Self { grade: Grade::Unchecked, ..self },
            false => self,
        }
    }

    /// What a grid shows: `✓!`.
    pub fn symbol(self) -> String {
        [self.grade.symbol(), self.sign.map_or("", Sign::symbol)].concat()
    }

    /// The grade's word with the sign, for a heading: `ok!`.
    pub fn name(self) -> String {
        [self.grade.name(), self.sign.map_or("", Sign::symbol)].concat()
    }

    /// The meanings of the grade and the sign, as one phrase.
    pub fn meaning(self) -> String {
        match (self.grade, self.sign) {
            (grade, None) => grade.meaning().to_owned(),
            (Grade::Ok, Some(sign)) => format!("works, but {}", sign.meaning()),
            (grade, Some(sign)) => format!("{}, and {}", grade.meaning(), sign.meaning()),
        }
    }

    fn sort_key(self) -> impl Ord {
        let is_alarming = self.grade.is_broken() || self.sign == Some(Sign::BadEdgeCase);
        (!is_alarming, self.grade, self.sign.is_none(), self.sign)
    }
}

impl Ord for Mark {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for Mark {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use opinfo_core::Family::{self, *};
    use opinfo_core::Status::{self, *};

    fn mark(defects: &[(Status, Family)]) -> Mark {
        Mark::of_effects(defects.iter().map(|&(status, family)| Effect::new(status, family)))
    }

    #[test]
    fn ordinary_input_decides_the_grade_and_other_input_the_sign() {
        let symbol = |defects: &[_]| mark(defects).symbol();
        assert_eq!(symbol(&[]), "✓");
        assert_eq!(symbol(&[(Imprecise, Basic)]), "≈");
        assert_eq!(symbol(&[(Partial, Layout)]), "✓*");
        assert_eq!(symbol(&[(Wrong, Layout), (Partial, Layout)]), "✓!");
        assert_eq!(symbol(&[(Partial, Layout), (Imprecise, Long)]), "≈*");
        assert_eq!(symbol(&[(Partial, Layout), (Wrong, Invalid)]), "✓*");
        assert_eq!(symbol(&[(Hung, Long)]), "✓!");
        assert_eq!(symbol(&[(Crashed, Shape), (Wrong, Exact)]), "WRONG");
        assert_eq!(symbol(&[(Crashed, Basic), (Wrong, Exact)]), "WRONG");
        assert_eq!(symbol(&[(Partial, Basic), (Wrong, Long)]), "FAILS");
    }

    #[test]
    fn limits_and_unjudged_results_never_improve_a_mark() {
        let marks = [
            mark(&[(Panicked, Basic)]),
            mark(&[(Wrong, Layout)]),
            mark(&[(Imprecise, Long)]),
            mark(&[]),
            Grade::Refused.into(),
        ];
        assert!(marks.is_sorted());
        assert_eq!(marks.map(|mark| mark.with_limits().symbol()), ["FAILS", "✓!", "≈*", "✓*", "·"]);
        assert_eq!(marks.map(|mark| mark.unjudged().symbol()), ["FAILS", "?!", "?", "?", "·"]);
    }
}
