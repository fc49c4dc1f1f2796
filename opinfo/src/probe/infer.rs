//! Infers the constraints of a kernel that refuses some samples and returns others.
//!
//! It guesses the simplest constraints that tell the two apart, and then tests each guess on fresh
//! samples: those that meet it must return, and those that break it must be refused.

use std::collections::{BTreeMap, BTreeSet};

use super::cell_runner::CellRunner;
use super::{CallRunner, ProbeError};
use crate::call::{Attr, Family, Outcome};
use crate::declare::{Constraint, Measure};
use crate::judge::Verdict;
use crate::op::Case;
use crate::result::Status;
use crate::samples::{Layout, Recipe, SampleSet, SampleSource, fitting};

/// The most constraints that one guess may have.
const MAX_CONSTRAINTS: usize = 5;
/// The most guesses of a single constraint that are put to the test.
const MAX_TRIED: usize = 6;
/// How many fresh versions of each `basic` case test a guess.
const FRESH_ROUNDS: u32 = 4;
/// The largest `n` for which "is a multiple of `n`" is guessed.
const LARGEST_FACTOR: i64 = 128;
/// How many different lengths must have run before "is a power of two" is guessed.
const FEWEST_POWERS: usize = 3;

/// A valid sample without its values, and whether the kernel refused it.
pub(super) struct Observation {
    pub case: Case,
    pub layouts: Vec<Layout>,
    pub refused: bool,
}

impl Observation {
    fn meets(&self, constraint: &Constraint) -> bool {
        fitting::holds(constraint, &self.case, &self.layouts)
    }
}

/// The tightest constraints of each kind that all returned samples meet, the simplest kinds first.
fn candidates(seen: &[Observation]) -> Vec<Constraint> {
    let operands = operand_ranks(seen);
    let on_operands = |measure| operands.iter().map(move |(name, _)| Constraint::on(name, measure));
    let on_attrs = integer_attrs(seen).into_iter().map(|name| Constraint::on(name, Measure::Attr));
    let on_axes = operands.iter().flat_map(|(name, ranks)| {
        let mut axes: Vec<i64> = (0..ranks.last().map_or(0, |&rank| rank as i64)).collect();
        // Where the rank varies, "the last axis" is tried first, since every operand has one.
        axes.insert(if ranks.len() > 1 { 0 } else { axes.len() }, -1);
        axes.into_iter().map(move |axis| Constraint::on(name, Measure::Axis(axis)))
    });
    let on_numbers: Vec<Constraint> = on_attrs.chain(on_axes).collect();

    let returned = || seen.iter().filter(|observation| !observation.refused);
    let values = |free: &Constraint| -> Vec<i64> {
        returned().flat_map(|observation| fitting::measured(free, &observation.case)).collect()
    };
    let multiples = on_numbers.iter().flat_map(|free| {
        let values = values(free);
        let factors = (2..=LARGEST_FACTOR).filter(move |factor| {
            values.iter().any(|&v| v != 0) && values.iter().all(|v| v % factor == 0)
        });
        factors.map(|multiple_of| Constraint { multiple_of, ..free.clone() })
    });
    // A few small lengths are powers of two by chance.
    let powers = on_numbers.iter().filter(|free| {
        free.measure != Measure::Attr && BTreeSet::from_iter(values(free)).len() >= FEWEST_POWERS
    });
    let powers = powers.map(|free| Constraint { power_of_two: true, ..free.clone() });
    let ranges = on_operands(Measure::Rank).chain(on_numbers.iter().cloned()).flat_map(|free| {
        let values = values(&free).into_iter();
        let (min, max) = (values.clone().min().unwrap_or(0).max(0), values.max());
        [
            Constraint { max, ..free.clone() },
            Constraint { min, ..free.clone() },
            Constraint { min, max, ..free },
        ]
    });
    let fits = |candidate: &Constraint| {
        candidate.contradiction().is_none()
            && returned().all(|observation| observation.meets(candidate))
    };
    let simplest = on_operands(Measure::Contiguous).chain(on_operands(Measure::NonEmpty));
    simplest.chain(powers).chain(multiples).chain(ranges).filter(fits).collect()
}

/// Each operand with the ranks that it was seen in, in order of first appearance.
fn operand_ranks(seen: &[Observation]) -> Vec<(&str, BTreeSet<usize>)> {
    let mut operands: Vec<(&str, BTreeSet<usize>)> = Vec::new();
    for slot in seen.iter().flat_map(|observation| &observation.case.operands) {
        match operands.iter_mut().find(|(name, _)| *name == slot.operand.name) {
            Some((_, ranks)) => _ = ranks.insert(slot.shape.len()),
            None => operands.push((&slot.operand.name, [slot.shape.len()].into())),
        }
    }
    operands
}

/// The attributes that are integers or lists of them, in order of first appearance.
fn integer_attrs(seen: &[Observation]) -> Vec<&str> {
    let mut names = Vec::new();
    for (name, value) in seen.iter().flat_map(|observation| observation.case.attrs.iter()) {
        if matches!(value, Attr::Int(_) | Attr::Sizes(_)) && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// Lists of constraints of which every refused sample breaks one: first single constraints, and
/// then one list that is chosen greedily.
fn guesses(seen: &[Observation]) -> Vec<Vec<Constraint>> {
    let candidates = candidates(seen);
    let mut unexplained: Vec<&Observation> =
        seen.iter().filter(|observation| observation.refused).collect();
    let alone = candidates
        .iter()
        .filter(|constraint| unexplained.iter().all(|observation| !observation.meets(constraint)));
    let mut guesses: Vec<Vec<Constraint>> =
        alone.take(MAX_TRIED).map(|constraint| vec![constraint.clone()]).collect();
    let mut cover = Vec::new();
    while !unexplained.is_empty() && cover.len() < MAX_CONSTRAINTS {
        let explained = |constraint: &&Constraint| {
            unexplained.iter().filter(|observation| !observation.meets(constraint)).count()
        };
        let Some(best) =
            candidates.iter().rev().max_by_key(explained).filter(|best| explained(best) > 0)
        else {
            break;
        };
        unexplained.retain(|observation| observation.meets(best));
        cover.push(best.clone());
    }
    guesses.extend((unexplained.is_empty() && cover.len() > 1).then_some(cover));
    guesses
}

/// Puts guessed constraints to the test with further calls.
struct ConstraintTester<'a> {
    cell: &'a CellRunner<'a>,
    source: &'a SampleSource<'a>,
    runner: &'a mut dyn CallRunner,
    /// The `basic` recipes with fresh lengths, which no guess was drawn from.
    fresh: Vec<Recipe>,
    is_valid: &'a dyn Fn(&Case) -> bool,
    /// Set by a crash or a hang, after which nothing more is sent.
    has_crashed: bool,
}

/// The constraints that explain a cell's refusals and hold on fresh samples, if there are any.
pub(super) fn infer_constraints(
    cell: &CellRunner<'_>,
    source: &SampleSource<'_>,
    unconstrained: &SampleSet,
    seen: &[Observation],
    runner: &mut dyn CallRunner,
) -> Result<Vec<Constraint>, ProbeError> {
    let is_valid = &|case: &Case| source.is_valid(case);
    let fresh = unconstrained.fresh_basics(FRESH_ROUNDS, source);
    let mut tester = ConstraintTester { cell, source, runner, fresh, is_valid, has_crashed: false };
    for mut guess in guesses(seen) {
        for index in 0..guess.len() {
            tester.widen(&mut guess, index, seen)?;
        }
        if tester.confirms(&guess)? {
            return Ok(guess);
        }
    }
    Ok(Vec::new())
}

impl ConstraintTester<'_> {
    /// Whether the kernel refuses a recipe's sample. `None` if the sample was not sent, or if it
    /// neither returned nor was refused.
    fn is_refused(&mut self, recipe: &Recipe) -> Result<Option<bool>, ProbeError> {
        if self.has_crashed || recipe.case.elements() > self.source.largest_sample {
            return Ok(None);
        }
        let Some(sample) = recipe.sample(&self.cell.judge.reference, self.source.options.seed)?
        else {
            return Ok(None);
        };
        let attempt = self.cell.attempt_extra(&sample, self.runner)?;
        self.has_crashed = matches!(attempt.reply.outcome, Outcome::Crashed(_) | Outcome::Hung(_));
        Ok(match attempt.verdict {
            Verdict::Failed(failure) if failure.status == Status::Refused => Some(true),
            _ => matches!(attempt.reply.outcome, Outcome::Returned(_)).then_some(false),
        })
    }

    fn with_declared<'r>(
        &'r self,
        constraints: impl IntoIterator<Item = &'r Constraint>,
    ) -> Vec<&'r Constraint> {
        self.cell.set.constraints.iter().chain(constraints).collect()
    }

    /// A guessed range ends at the last value that was seen to return. This searches between that
    /// value and the nearest refused one for the true end.
    fn widen(
        &mut self,
        constraints: &mut [Constraint],
        index: usize,
        seen: &[Observation],
    ) -> Result<(), ProbeError> {
        let constraint = constraints[index].clone();
        let usable = |recipe| {
            fitting::fit(&self.with_declared(&*constraints), recipe, self.is_valid)
                .filter(|fitted| !fitting::measured(&constraint, &fitted.case).is_empty())
        };
        let mut bases: Vec<Case> =
            self.fresh.iter().filter_map(usable).map(|recipe| recipe.case).collect();
        bases.sort_by_key(Case::elements);
        let refused = || {
            let refused = seen.iter().filter(|observation| observation.refused);
            refused.flat_map(|observation| fitting::measured(&constraint, &observation.case))
        };
        if let Some(max) = constraint.max
            && let Some(above) = refused().filter(|&value| value > max).min()
        {
            constraints[index].max = Some(self.last_that_runs(&constraint, &bases, max, above)?);
        }
        if let Some(below) = refused().filter(|&value| value < constraint.min).max() {
            constraints[index].min =
                self.last_that_runs(&constraint, &bases, constraint.min, below)?;
        }
        Ok(())
    }

    /// Bisects between a value that runs and one that is refused.
    fn last_that_runs(
        &mut self,
        constraint: &Constraint,
        bases: &[Case],
        mut runs: i64,
        mut refused: i64,
    ) -> Result<i64, ProbeError> {
        while runs.abs_diff(refused) > 1 {
            let middle = runs.midpoint(refused);
            let cases = bases.iter().flat_map(|base| fitting::with_value(constraint, base, middle));
            // The smallest case is taken, since axes that are equally long by chance grow together.
            let mut cases: Vec<Case> = cases.collect();
            cases.retain(|case| case.elements() <= self.source.largest_sample);
            cases.sort_by_key(Case::elements);
            match cases.into_iter().find(self.is_valid) {
                Some(case) if self.is_refused(&Recipe::ordinary(&case))? == Some(false) => {
                    runs = middle
                }
                _ => refused = middle,
            }
        }
        Ok(runs)
    }

    /// Whether fresh samples return when they meet all the constraints, and are refused when they
    /// break any one.
    fn confirms(&mut self, constraints: &[Constraint]) -> Result<bool, ProbeError> {
        let all = self.with_declared(constraints);
        let fitted: Vec<Recipe> = self
            .fresh
            .iter()
            .filter_map(|recipe| fitting::fit(&all, recipe, self.is_valid))
            .collect();
        let (pass, dtype) = (self.cell.judge.pass, self.cell.judge.signature.dtype);
        let is_usable =
            |recipe: &&Recipe| recipe.case.family != Family::Invalid && recipe.suits(pass, dtype);
        let listed = Vec::from_iter(self.cell.set.recipes(self.source).filter(is_usable));
        let breakers_of = |constraint: &Constraint| {
            let others: Vec<&Constraint> =
                all.iter().copied().filter(|other| *other != constraint).collect();
            // Axis 1 and axis -1 are the same axis at rank 2. Only operands of different ranks tell
            // such guesses apart, so the recipes are grouped by rank.
            let mut by_rank = BTreeMap::<_, Vec<Recipe>>::new();
            for recipe in self.fresh.iter().chain(listed.iter().copied()) {
                let rank = recipe.case.slot(&constraint.name).map(|slot| slot.shape.len());
                by_rank.entry(rank).or_default().push(recipe.clone());
            }
            let of_rank =
                |sources: &Vec<_>| fitting::breakers(constraint, &others, sources, self.is_valid);
            by_rank.values().flat_map(of_rank).collect()
        };
        let breakers: Vec<Vec<Recipe>> = constraints.iter().map(breakers_of).collect();
        let mut refusals = |recipes: &[Recipe]| -> Result<Vec<bool>, ProbeError> {
            recipes.iter().filter_map(|recipe| self.is_refused(recipe).transpose()).collect()
        };
        let within = refusals(&fitted)?;
        if within.is_empty() || within.contains(&true) {
            return Ok(false);
        }
        for recipes in &breakers {
            let past = refusals(recipes)?;
            if past.is_empty() || past.contains(&false) {
                return Ok(false);
            }
        }
        Ok(!self.has_crashed)
    }
}
