//! Chooses the samples of a cell and sends them, until there is nothing more to learn.

use super::bench::Bench;
use super::detour::Loss;
use super::diagnose::Investigation;
use super::queue::Queue;
use super::tally::Tally;
use super::{CallRunner, OpProber, ProbeError};
use crate::call::{Family, Outcome, Pass, Stage};
use crate::judge::{CellJudge, Verdict};
use crate::op::RoleKind;
use crate::result::{Cell, Status};
use crate::samples::{Recipe, ReferenceBug, Sample, SampleSet};
use crate::tensor::DType;

/// How many samples of each family but `basic` a quick run sends.
const QUICK_SAMPLES: usize = 3;
/// A cell in which no sample of these families returns gets no others.
const OPENERS: [Family; 3] = [Family::Basic, Family::Exact, Family::Shape];

type Made = Result<Sample, ReferenceBug>;

impl OpProber {
    pub(super) fn selected<'a>(
        &'a self,
        subject: &'a CellJudge<'_>,
        catalog: &'a SampleSet,
        family: Family,
    ) -> impl Iterator<Item = Made> + 'a {
        let runs = [&self.search.families, &self.device.families]
            .iter()
            .all(|list| list.contains(&family));
        let named = |recipe: &&Recipe| {
            self.search.sample.as_ref().is_none_or(|name| *name == recipe.case.name)
        };
        let recipes = runs.then(|| self.recipes(subject, catalog, family));
        let recipes: Vec<&Recipe> = recipes.into_iter().flatten().filter(named).collect();
        let thinned = self.device.quick && !self.device.in_full.contains(&family);
        let quick = (self.search.quick || thinned) && family != Family::Basic;
        let step = if quick { recipes.len().div_ceil(QUICK_SAMPLES).max(1) } else { 1 };
        self.made(subject, catalog, recipes.into_iter().step_by(step))
    }

    fn recipes<'a>(
        &self,
        subject: &CellJudge<'_>,
        catalog: &'a SampleSet,
        family: Family,
    ) -> impl Iterator<Item = &'a Recipe> + use<'a> {
        let all =
            if applies(subject, family) { catalog.family(family, &self.source()) } else { &[] };
        // A role that the sample has no operand in would not be tried at all.
        let varied =
            subject.op.roles.iter().filter(|role| subject.signature.with.contains_key(&role.name));
        let needed: Vec<String> = varied.flat_map(|role| role.operands.clone()).collect();
        all.iter().filter(move |recipe| {
            needed.is_empty() || needed.iter().any(|name| recipe.case.slot(name).is_some())
        })
    }

    /// Every `basic` sample, whatever the run selects.
    pub(super) fn basics<'a>(&'a self, bench: &'a Bench<'_>) -> impl Iterator<Item = Made> + 'a {
        self.made(
            &bench.subject,
            bench.catalog,
            self.recipes(&bench.subject, bench.catalog, Family::Basic),
        )
    }

    fn made<'a>(
        &'a self,
        subject: &'a CellJudge<'_>,
        catalog: &'a SampleSet,
        recipes: impl Iterator<Item = &'a Recipe> + 'a,
    ) -> impl Iterator<Item = Made> + 'a {
        let recipes = recipes.filter(|recipe| recipe.case.elements() <= self.device.largest_sample);
        let samples =
            recipes.filter_map(|recipe| recipe.sample(subject, self.search.seed).transpose());
        // Some lengths are known only once the values are.
        let fits = |sample: &Sample| {
            sample.case.elements() <= self.device.largest_sample
                && (sample.breaks.is_some() || catalog.admits(sample))
        };
        samples.filter(move |sample| sample.as_ref().map_or(true, fits))
    }

    /// Runs and judges the samples of one bench.
    pub(super) fn measure(
        &self,
        bench: &Bench<'_>,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<(Cell, Loss)>, ProbeError> {
        let mut tally = Tally::new(&bench.catalog.rules);
        let selected = |family| self.selected(&bench.subject, bench.catalog, family);
        let has_all_basics = self.selects_all(Family::Basic)
            || selected(Family::Basic).count() == self.basics(bench).count();
        let has_all_openers = OPENERS.into_iter().all(|family| self.selects_all(family));
        for &family in Family::ALL {
            let mut samples = selected(family).peekable();
            // A whole run would not get this far, so a narrowed one shows where it stops.
            if !has_all_openers
                && !OPENERS.contains(&family)
                && !tally.ran
                && samples.peek().is_some()
                && !self.any_opener_runs(bench, runner)?
            {
                if tally.sent == 0 {
                    send(bench, self.basics(bench), runner, &mut tally)?;
                }
                break;
            }
            let skipped = family == Family::Invalid
                && samples.peek().is_some()
                && !(tally.basics_ran
                    || !has_all_basics && any_runs(bench, self.basics(bench), runner)?);
            let stopped_early = !skipped && send(bench, samples, runner, &mut tally)?;
            // Values and layouts will not make a kernel take a dtype that it took in no shape.
            let hopeless =
                has_all_basics && !tally.ran && (family == Family::Shape || stopped_early);
            let garbage = self.device.quick && family == Family::Basic && tally.is_all_wrong();
            if garbage || hopeless && tally.sent > 0 {
                break;
            }
        }
        if tally.sent == 0 {
            return Ok(None);
        }
        // A narrowed run cannot tell `refused` from `partial` by itself.
        if !has_all_openers && !tally.ran && !tally.has(Status::Hung) && tally.has(Status::Refused)
        {
            tally.ran = self.any_opener_runs(bench, runner)?;
        }
        let is_partial = tally.ran && tally.has(Status::Refused) && has_all_basics;
        let inferred =
            if is_partial { self.infer(bench, &tally.seen, runner)? } else { Vec::new() };
        let loss = std::mem::take(&mut tally.loss);
        let (limits, quick) = (&self.declaration.limits, self.device.quick);
        let investigation = Investigation {
            bench,
            limits,
            runner,
            quick,
            is_whole: Family::ALL.iter().all(|&family| self.selects_all(family)),
        };
        let mut cell = tally.into_cell(&self.device.name, has_all_basics, investigation)?;
        for mut finding in bench.sightings.take() {
            // Shrinking and inference change the lengths of a sample.
            finding.family = finding.family.max(Family::Shape);
            if cell.findings.iter().all(|old| !old.is_like(&finding)) {
                cell.add_finding(finding);
            }
        }
        Ok(Some((Cell { inferred, ..cell }, loss)))
    }

    fn selects_all(&self, family: Family) -> bool {
        let search = &self.search;
        search.families.contains(&family)
            && search.sample.is_none()
            && (family == Family::Basic || !search.quick)
            && self.device.families.contains(&Family::Basic)
    }

    /// Whether a whole run would see a sample return, whatever this one selects.
    fn any_opener_runs(
        &self,
        bench: &Bench<'_>,
        runner: &mut dyn CallRunner,
    ) -> Result<bool, ProbeError> {
        let is_run =
            |family: &Family| *family == Family::Basic || self.device.families.contains(family);
        let families = OPENERS.into_iter().filter(is_run);
        let recipes =
            families.flat_map(|family| self.recipes(&bench.subject, bench.catalog, family));
        let small = recipes.filter(|r| r.case.family != Family::Shape || !r.case.is_large());
        any_runs(bench, self.made(&bench.subject, bench.catalog, small), runner)
    }
}

fn any_runs(
    bench: &Bench<'_>,
    samples: impl Iterator<Item = Made>,
    runner: &mut dyn CallRunner,
) -> Result<bool, ProbeError> {
    for sample in samples {
        let sample = sample?;
        match bench.attempt(&sample, runner)?.reply.outcome {
            Outcome::Returned(_) if !sample.is_empty() => return Ok(true),
            Outcome::Hung(_) => break,
            _ => {}
        }
    }
    Ok(false)
}

/// Sends one family. Returns whether every sample so far crashed, hung, or could not be uploaded.
fn send(
    bench: &Bench<'_>,
    samples: impl Iterator<Item = Made>,
    runner: &mut dyn CallRunner,
    tally: &mut Tally,
) -> Result<bool, ProbeError> {
    let (mut has_stopped, mut only_early_stops) = (false, tally.sent == 0);
    let (mut samples, mut queue) = (samples.peekable(), Queue::default());
    // Shapes are tried on a dtype that has not run to find one that does, and small ones will do.
    let needs_a_run = |made: &Made| {
        made.as_ref().is_ok_and(|sample| sample.family() == Family::Shape && sample.case.is_large())
    };
    while !queue.is_empty() || samples.peek().is_some() {
        tally.cut_short |= queue.leave_out(|sample| tally.stops.leave_out(sample));
        if queue.is_empty() {
            if tally.has_only_stops() && samples.peek().is_some_and(needs_a_run) {
                break;
            }
            while !queue.is_full()
                && let Some(made) =
                    samples.next_if(|made| tally.ran || queue.is_empty() || !needs_a_run(made))
            {
                let sample = made?;
                match tally.stops.leave_out(&sample) {
                    true => tally.cut_short = true,
                    false => queue.push(bench, sample),
                }
            }
        }
        let Some((sample, attempt)) = queue.pop(bench, runner)? else { continue };
        if attempt.verdict == Verdict::Unjudged {
            bench.subject.check_tolerance(&sample)?;
        }
        match attempt.reply.outcome {
            Outcome::Crashed(_) | Outcome::Hung(_) => has_stopped = true,
            Outcome::Refused { stage: Stage::Upload, .. }
            | Outcome::Panicked { stage: Stage::Upload, .. } => {}
            _ => only_early_stops = false,
        }
        tally.record(sample, attempt);
    }
    tally.cut_short |= only_early_stops && has_stopped;
    Ok(only_early_stops)
}

/// Whether a family is run in a cell of this kind.
fn applies(subject: &CellJudge<'_>, family: Family) -> bool {
    use Family::*;
    let is_plain = subject.signature.with.is_empty();
    match subject.pass {
        Pass::Backward => {
            matches!(family, Basic | Exact | Shape | Layout | Long) || family == Range && is_plain
        }
        // Other values tell nothing more where none is judged.
        Pass::Forward if is_plain && subject.lacks_complex_rule() => {
            matches!(family, Basic | Shape | Layout | Invalid)
        }
        Pass::Forward if is_plain || subject.varied(RoleKind::Target).is_some() => true,
        // Long axes bring the largest indices that an index dtype holds.
        Pass::Forward if family == Shape => {
            subject.varied(RoleKind::Index).is_some() && subject.signature.dtype == DType::F32
        }
        Pass::Forward => family == Basic,
    }
}
