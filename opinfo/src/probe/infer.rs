//! Finds the simplest constraints that tell the refused samples of a cell from those that ran.

use std::collections::{BTreeMap, BTreeSet};

use super::bench::Bench;
use super::{CallRunner, OpProber, ProbeError};
use crate::call::{Attr, Family, Outcome};
use crate::declare::{Constraint, Measure};
use crate::judge::Verdict;
use crate::op::Case;
use crate::result::Status;
use crate::samples::{Layout, Recipe, fitting};

/// The most rules that one explanation may have, and how many explanations are put to the test.
const MOST_RULES: usize = 5;
const MOST_TRIED: usize = 6;
const FRESH_ROUNDS: u32 = 4;

/// A valid sample, without its values.
pub(super) struct Observation {
    pub case: Case,
    pub layouts: Vec<Layout>,
    pub refused: bool,
}

impl Observation {
    fn meets(&self, rule: &Constraint) -> bool {
        fitting::holds(rule, &self.case, &self.layouts)
    }
}

/// The tightest rules of each kind that all samples that ran meet, the simplest kinds first.
fn candidates(seen: &[Observation]) -> Vec<Constraint> {
    let mut operands: Vec<(&str, BTreeSet<usize>)> = Vec::new();
    let mut attrs: Vec<&str> = Vec::new();
    for case in seen.iter().map(|observation| &observation.case) {
        for slot in &case.operands {
            match operands.iter_mut().find(|operand| operand.0 == slot.operand.name) {
                Some(operand) => operand.1.extend([slot.shape.len()]),
                None => operands.push((&slot.operand.name, [slot.shape.len()].into())),
            }
        }
        let integers =
            case.attrs.iter().filter(|attr| matches!(attr.1, Attr::Int(_) | Attr::Sizes(_)));
        attrs.extend(
            integers.map(|attr| attr.0).filter(|name| !attrs.contains(name)).collect::<Vec<_>>(),
        );
    }
    let of_operands = |measure| operands.iter().map(move |(name, _)| Constraint::on(name, measure));
    let axes = operands.iter().flat_map(|(name, ranks)| {
        // Where the rank varies, the last axis says more than a place that only some operands have.
        let mut axes: Vec<i64> = (0..ranks.last().map_or(0, |&rank| rank as i64)).collect();
        axes.insert(if ranks.len() > 1 { 0 } else { axes.len() }, -1);
        axes.into_iter().map(move |axis| Constraint::on(name, Measure::Axis(axis)))
    });
    let numbers: Vec<Constraint> =
        attrs.iter().map(|name| Constraint::on(name, Measure::Attr)).chain(axes).collect();
    let ran = || seen.iter().filter(|observation| !observation.refused);
    let values = |rule: &Constraint| {
        ran().flat_map(|observation| fitting::measured(rule, &observation.case)).collect::<Vec<_>>()
    };
    let multiples = numbers.iter().flat_map(|rule| {
        let values = values(rule);
        let factors = (2..=128).filter(move |factor| {
            values.iter().any(|&v| v != 0) && values.iter().all(|v| v % factor == 0)
        });
        factors.map(|multiple_of| Constraint { multiple_of, ..rule.clone() })
    });
    let ranges = of_operands(Measure::Rank).chain(numbers.iter().cloned()).flat_map(|rule| {
        let (min, max) =
            (values(&rule).into_iter().min().unwrap_or(0).max(0), values(&rule).into_iter().max());
        [
            Constraint { max, ..rule.clone() },
            Constraint { min, ..rule.clone() },
            Constraint { min, max, ..rule },
        ]
    });
    let all = of_operands(Measure::Contiguous)
        .chain(of_operands(Measure::NonEmpty))
        .chain(multiples)
        .chain(ranges);
    all.filter(|rule| {
        rule.contradiction().is_none() && ran().all(|observation| observation.meets(rule))
    })
    .collect()
}

/// Sets of rules that every refused sample breaks one of: single rules, and then a greedy cover.
fn explanations(seen: &[Observation]) -> Vec<Vec<Constraint>> {
    let candidates = candidates(seen);
    let mut left: Vec<&Observation> =
        seen.iter().filter(|observation| observation.refused).collect();
    let alone =
        candidates.iter().filter(|rule| left.iter().all(|observation| !observation.meets(rule)));
    let mut explanations: Vec<Vec<Constraint>> =
        alone.take(MOST_TRIED).map(|rule| vec![rule.clone()]).collect();
    let mut cover = Vec::new();
    while !left.is_empty() && cover.len() < MOST_RULES {
        let explained =
            |rule: &&Constraint| left.iter().filter(|observation| !observation.meets(rule)).count();
        let Some(best) =
            candidates.iter().rev().max_by_key(explained).filter(|best| explained(best) > 0)
        else {
            break;
        };
        left.retain(|observation| observation.meets(best));
        cover.push(best.clone());
    }
    explanations.extend((left.is_empty() && cover.len() > 1).then_some(cover));
    explanations
}

struct Inquiry<'a> {
    prober: &'a OpProber,
    bench: &'a Bench<'a>,
    runner: &'a mut dyn CallRunner,
    /// The `basic` recipes with fresh lengths, which no rule was drawn from.
    fresh: Vec<Recipe>,
    is_valid: &'a dyn Fn(&Case) -> bool,
    /// Set by a crash or a hang, after which nothing more is sent.
    stopped: bool,
}

impl OpProber {
    /// The constraints that explain a cell's refusals and hold on fresh samples, if there are any.
    pub(super) fn infer(
        &self,
        bench: &Bench<'_>,
        seen: &[Observation],
        runner: &mut dyn CallRunner,
    ) -> Result<Vec<Constraint>, ProbeError> {
        let source = self.source();
        let is_valid = |case: &Case| source.is_valid(case);
        let fresh = self.catalog().fresh_basics(FRESH_ROUNDS, &source);
        let mut inquiry =
            Inquiry { prober: self, bench, runner, fresh, is_valid: &is_valid, stopped: false };
        for mut rules in explanations(seen) {
            for place in 0..rules.len() {
                inquiry.widen(&mut rules, place, seen)?;
            }
            if inquiry.confirms(&rules)? {
                return Ok(rules);
            }
        }
        Ok(Vec::new())
    }
}

impl Inquiry<'_> {
    /// Whether a recipe's sample is refused; `None` if that says nothing.
    fn is_refused(&mut self, recipe: &Recipe) -> Result<Option<bool>, ProbeError> {
        if self.stopped || recipe.case.elements() > self.prober.device.largest_sample {
            return Ok(None);
        }
        let Some(sample) = recipe.sample(&self.bench.subject, self.prober.search.seed)? else {
            return Ok(None);
        };
        let attempt = self.bench.attempt_extra(&sample, self.runner)?;
        self.stopped = matches!(attempt.reply.outcome, Outcome::Crashed(_) | Outcome::Hung(_));
        Ok(match attempt.verdict {
            Verdict::Failed(failure) if failure.status == Status::Refused => Some(true),
            _ => matches!(attempt.reply.outcome, Outcome::Returned(_)).then_some(false),
        })
    }

    fn with_declared<'r>(
        &'r self,
        rules: impl IntoIterator<Item = &'r Constraint>,
    ) -> Vec<&'r Constraint> {
        self.bench.catalog.rules.iter().chain(rules).collect()
    }

    /// Moves the ends of a range from the last value that was seen to run to the last that does.
    fn widen(
        &mut self,
        rules: &mut [Constraint],
        place: usize,
        seen: &[Observation],
    ) -> Result<(), ProbeError> {
        let rule = rules[place].clone();
        let usable = |recipe| {
            fitting::fit(&self.with_declared(&*rules), recipe, self.is_valid)
                .filter(|r| !fitting::measured(&rule, &r.case).is_empty())
        };
        let mut bases: Vec<Case> = self.fresh.iter().filter_map(usable).map(|r| r.case).collect();
        bases.sort_by_key(Case::elements);
        let refused =
            || seen.iter().filter(|o| o.refused).flat_map(|o| fitting::measured(&rule, &o.case));
        if let Some((max, above)) =
            rule.max.and_then(|max| Some((max, refused().filter(|&v| v > max).min()?)))
        {
            rules[place].max = Some(self.last_that_runs(&rule, &bases, max, above)?);
        }
        if let Some(below) = refused().filter(|&value| value < rule.min).max() {
            rules[place].min = self.last_that_runs(&rule, &bases, rule.min, below)?;
        }
        Ok(())
    }

    fn last_that_runs(
        &mut self,
        rule: &Constraint,
        bases: &[Case],
        mut runs: i64,
        mut refused: i64,
    ) -> Result<i64, ProbeError> {
        while runs.abs_diff(refused) > 1 {
            let middle = runs.midpoint(refused);
            let cases = bases.iter().flat_map(|base| fitting::with_value(rule, base, middle));
            // Axes that are equally long by chance would be stretched together.
            let mut cases: Vec<Case> = cases.collect();
            cases.retain(|case| case.elements() <= self.prober.device.largest_sample);
            cases.sort_by_key(Case::elements);
            let case = cases.into_iter().find(self.is_valid);
            match case.map(|case| self.is_refused(&Recipe::ordinary(&case))).transpose()?.flatten()
            {
                Some(false) => runs = middle,
                _ => refused = middle,
            }
        }
        Ok(runs)
    }

    /// Whether fresh samples run when fitted to the rules, and are refused past each of them.
    fn confirms(&mut self, rules: &[Constraint]) -> Result<bool, ProbeError> {
        let all = self.with_declared(rules);
        let fitted: Vec<Recipe> = self
            .fresh
            .iter()
            .filter_map(|recipe| fitting::fit(&all, recipe, self.is_valid))
            .collect();
        let (source, catalog) = (self.prober.source(), self.bench.catalog);
        let listed =
            catalog.recipes(&source).filter(|recipe| recipe.case.family != Family::Invalid);
        let listed: Vec<&Recipe> = listed.collect();
        let past = |rule: &Constraint| {
            let others: Vec<&Constraint> =
                all.iter().copied().filter(|other| *other != rule).collect();
            // Only operands of different ranks tell an axis from the same one counted from the end.
            let mut by_rank = BTreeMap::<_, Vec<Recipe>>::new();
            for recipe in self.fresh.iter().chain(listed.iter().copied()) {
                let rank = recipe.case.slot(&rule.name).map(|slot| slot.shape.len());
                by_rank.entry(rank).or_default().push(recipe.clone());
            }
            let of_rank =
                |sources: &Vec<_>| fitting::breakers(rule, &others, sources, self.is_valid);
            by_rank.values().flat_map(of_rank).collect()
        };
        let breakers: Vec<Vec<Recipe>> = rules.iter().map(past).collect();
        let mut answers = |recipes: &[Recipe]| {
            recipes
                .iter()
                .filter_map(|r| self.is_refused(r).transpose())
                .collect::<Result<Vec<bool>, _>>()
        };
        let within = answers(&fitted)?;
        if within.is_empty() || within.contains(&true) {
            return Ok(false);
        }
        for recipes in &breakers {
            let past = answers(recipes)?;
            if past.is_empty() || past.contains(&false) {
                return Ok(false);
            }
        }
        Ok(!self.stopped)
    }
}
