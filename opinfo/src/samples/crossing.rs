//! Crosses the choices that an op's `basic` cases make one at a time.
//!
//! A choice is a value of an attribute, a set of operands, or an axis of length 1. Most faults need
//! no more than two choices, so the cases here let each pair meet once.

use std::collections::HashSet;
use std::iter::once;

use super::IsValid;
use crate::call::{Attr, Attrs};
use crate::op::{Case, TiedAxes};

/// The most elements of a case whose choices are crossed.
const LARGEST_BASE: usize = 1 << 13;

#[derive(Clone, PartialEq)]
enum Choice {
    Attr(String, Attr),
    /// The names of all operands that the call has.
    Operands(Vec<String>),
    /// An axis of length 1, by [`TiedAxes::dimension`] and [`TiedAxes::from_last`].
    Unit(usize, usize),
}

impl Choice {
    /// Whether both are answers to the same question.
    fn excludes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Attr(own, _), Self::Attr(other, _)) => own == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// The case with this choice made, whether that is valid or not.
    fn made_in(&self, case: &Case) -> Option<Case> {
        let mut changed = case.clone();
        match self {
            Self::Attr(name, value) => {
                changed.attrs.set(name, value.clone());
                // The channels of a convolution follow its `groups`.
                if let (Attr::Int(1..), &Attr::Int(count @ 1..)) = (case.attrs.find(name)?, value)
                    && let Some(tied) = TiedAxes::of_attr(case, name)
                {
                    changed = tied.resized(&changed, count as usize);
                }
            }
            Self::Operands(names) => {
                changed.operands.retain(|slot| names.contains(&slot.operand.name));
                (changed.operands.len() == names.len()).then_some(())?;
            }
            Self::Unit(..) => {
                let tied = TiedAxes::free(case).into_iter().find(|tied| unit(tied) == *self)?;
                changed = tied.resized(case, tied.step);
            }
        }
        Some(changed)
    }
}

fn unit(tied: &TiedAxes) -> Choice {
    Choice::Unit(tied.dimension, tied.from_last)
}

/// The choices of attributes and operands that a case makes.
fn choices_of(case: &Case) -> impl Iterator<Item = Choice> {
    let attrs = case.attrs.iter().map(|(name, value)| Choice::Attr(name.to_owned(), value.clone()));
    let names = case.operands.iter().map(|slot| slot.operand.name.clone());
    attrs.chain(once(Choice::Operands(names.collect())))
}

/// The choices of an op, and the cases to make them in.
pub(super) struct Crossing<'a> {
    bases: Vec<&'a Case>,
    /// Unit axes come last, since an attribute can decide which axes a dimension has.
    choices: Vec<Choice>,
    is_valid: IsValid<'a>,
}

impl<'a> Crossing<'a> {
    /// Only an op that describes its operands has its attributes crossed. Of another op, nothing
    /// tells which of them go together.
    pub fn new(basics: &'a [Case], is_valid: IsValid<'a>) -> Self {
        let bases = basics
            .iter()
            .filter(|case| case.elements() <= LARGEST_BASE && !case.has_fixed_values());
        let bases = Vec::from_iter(bases);
        let described = bases.iter().filter(|case| {
            case.operands.iter().all(|slot| case.interface.operand(&slot.operand.name).is_some())
                && !case.interface.outputs.is_empty()
        });
        let units = bases.iter().flat_map(|case| TiedAxes::free(case)).map(|tied| unit(&tied));
        let mut choices = Vec::new();
        for choice in described.flat_map(|case| choices_of(case)).chain(units) {
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
        Self { bases, choices, is_valid }
    }

    /// For each axis that can have length 1, a case in which it alone has.
    pub fn unit_axes(&self) -> Vec<Case> {
        let is_unit = |&index: &usize| matches!(self.choices[index], Choice::Unit(..));
        let case = |(order, index): (usize, usize)| {
            let case = self.bases.iter().find_map(|base| self.made(base, &[index]))?;
            Some(Case { name: format!("{}-unit{}", case.name, order + 1), ..case })
        };
        (0..self.choices.len()).filter(is_unit).enumerate().filter_map(case).collect()
    }

    /// The case with the most operands, and the most attributes that differ from their defaults.
    /// `None` if a `basic` case is that already.
    pub fn everything_set(&self, defaults: &Attrs) -> Option<Case> {
        let first = &self.bases.first()?.attrs;
        let is_set =
            |name: &str, value: &Attr| defaults.find(name).or(first.find(name)) != Some(value);
        let score = |case: &Case| {
            case.operands.len() + case.attrs.iter().filter(|attr| is_set(attr.0, attr.1)).count()
        };
        let fullest = |base: &&Case| {
            let better = |case: Case, choice: &Choice| {
                let is_better =
                    |other: &Case| score(other) > score(&case) && (self.is_valid)(other);
                choice.made_in(&case).filter(is_better).unwrap_or(case)
            };
            self.choices.iter().fold(Case::clone(base), better)
        };
        let best = self.bases.iter().map(fullest).rev().max_by_key(score)?;
        let is_new = self.bases.iter().all(|base| score(base) < score(&best));
        is_new.then(|| Case { name: format!("{}-all-set", best.name), ..best })
    }

    /// Cases in which every pair of choices meets that is valid, and meets in no `basic` case.
    pub fn pairs(&self) -> Vec<Case> {
        let (mut met, mut cases, count) = (HashSet::new(), Vec::new(), self.choices.len());
        self.bases.iter().for_each(|base| met.extend(self.pairs_in(base, &[])));
        for pair in (0..count).flat_map(|second| (0..second).map(move |first| [first, second])) {
            if met.contains(&pair) || self.choices[pair[0]].excludes(&self.choices[pair[1]]) {
                continue;
            }
            let made = |base: &&'a Case| Some((*base, self.made(base, &pair)?));
            let Some((base, mut case)) = self.bases.iter().find_map(made) else { continue };
            // The same case serves every further choice that has not met one of those made.
            let mut chosen = pair.to_vec();
            for next in 0..count {
                let is_open =
                    !chosen.iter().any(|&made| self.choices[made].excludes(&self.choices[next]));
                let is_new = |&made: &usize| !met.contains(&[made.min(next), made.max(next)]);
                if is_open && chosen.iter().any(is_new) {
                    let more = [&chosen[..], &[next]].concat();
                    if let Some(fuller) = self.made(base, &more) {
                        (case, chosen) = (fuller, more);
                    }
                }
            }
            met.extend(self.pairs_in(&case, &chosen));
            cases.push(Case { name: format!("{}-crossed{}", case.name, cases.len() + 1), ..case });
        }
        cases
    }

    /// A case with the choices at these indices made, if that is valid.
    fn made(&self, base: &Case, indices: &[usize]) -> Option<Case> {
        let mut indices = indices.to_vec();
        indices.sort_unstable();
        let make = |case: Case, &index: &usize| self.choices[index].made_in(&case);
        indices.iter().try_fold(base.clone(), make).filter(self.is_valid)
    }

    /// The pairs of choices that meet in a case, by their indices. `chosen` tells its unit axis.
    fn pairs_in(&self, case: &Case, chosen: &[usize]) -> Vec<[usize; 2]> {
        let own = Vec::from_iter(choices_of(case));
        let is_made = |index: &usize| chosen.contains(index) || own.contains(&self.choices[*index]);
        let made = Vec::from_iter((0..self.choices.len()).filter(is_made));
        let pairs = made.iter().flat_map(|&first| made.iter().map(move |&second| [first, second]));
        pairs.filter(|[first, second]| first < second).collect()
    }
}
