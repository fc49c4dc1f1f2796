//! Measures one cell: sends its families in order, until there is nothing more to learn.
//!
//! A run that is narrowed to some families or to one sample must report what a whole run reports
//! of those samples. Where a whole run decides by samples that this run does not select, those are
//! sent too, but not counted.

use std::iter::Peekable;

use super::advertised::check_support;
use super::cell_runner::CellRunner;
use super::crashes::Crashes;
use super::diagnose::{FindingBuilder, RecordedPaths};
use super::infer::infer_constraints;
use super::loss::CastLoss;
use super::queue::Queue;
use super::select::{Coverage, MadeSample, SMOKE_FAMILIES, Selector};
use super::tally::Tally;
use super::{CallRunner, ProbeError, propose};
use crate::call::{Family, Outcome, Stage};
use crate::judge::Verdict;
use crate::result::{Cell, Finding, Status};
use crate::samples::SampleSet;

/// What to do with the next family.
enum Plan {
    Send,
    /// The family can show nothing in this cell, but later ones may.
    Skip,
    /// The cell runs no smoke sample, so a whole run would have stopped before this family.
    StopAsWholeRunWould,
}

/// How far the calls of a cell have got.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// Every call so far failed at the upload of its operands, or none was sent.
    NotUploaded,
    /// Every call so far crashed, hung or failed at the upload, and some crashed or hung.
    OnlyCrashes,
    /// The library has answered a call, or an earlier family has been sent.
    Answered,
}

impl Progress {
    fn after(self, outcome: &Outcome) -> Self {
        match outcome {
            _ if self == Self::Answered => self,
            Outcome::Crashed(_) | Outcome::Hung(_) => Self::OnlyCrashes,
            Outcome::Refused { stage: Stage::Upload, .. }
            | Outcome::Panicked { stage: Stage::Upload, .. } => self,
            _ => Self::Answered,
        }
    }
}

/// The measurement of one cell, while it is under way.
pub(super) struct Measurement<'a> {
    cell: &'a CellRunner<'a>,
    selector: &'a Selector<'a>,
    runner: &'a mut dyn CallRunner,
    coverage: Coverage,
    tally: Tally,
}

impl<'a> Measurement<'a> {
    pub fn new(
        cell: &'a CellRunner<'a>,
        selector: &'a Selector<'a>,
        runner: &'a mut dyn CallRunner,
    ) -> Self {
        let (coverage, tally) = (selector.coverage(), Tally::new(&cell.set.constraints));
        Self { cell, selector, runner, coverage, tally }
    }

    /// The cell, and what the casts of its route lose. `None` if the run selects no sample of it.
    ///
    /// `unconstrained` is the op's samples before any constraint, which inference starts from.
    pub fn run(
        mut self,
        unconstrained: &SampleSet,
        recorded_paths: RecordedPaths<'_>,
    ) -> Result<Option<(Cell, CastLoss)>, ProbeError> {
        self.send_families()?;
        if self.tally.sent == 0 {
            return Ok(None);
        }
        self.finish(unconstrained, recorded_paths).map(Some)
    }

    fn send_families(&mut self) -> Result<(), ProbeError> {
        for &family in Family::ALL {
            let [mut samples, mut model_sized] =
                self.selector.selected_by_size(family).map(Iterator::peekable);
            let has_samples = samples.peek().is_some() || model_sized.peek().is_some();
            let plan = if has_samples { self.plan(family)? } else { Plan::Send };
            match plan {
                Plan::Send => {
                    let mut progress = self.send(samples)?;
                    // Just making a model-sized sample is costly, so a cell that has run none of
                    // the others gets none.
                    if !self.tally.has_only_failed_to_run() && model_sized.peek().is_some() {
                        progress = self.send(model_sized)?;
                    }
                    if self.never_runs(family, progress)
                        || self.is_all_wrong_on_quick_device(family)
                    {
                        break;
                    }
                }
                Plan::Skip => {}
                Plan::StopAsWholeRunWould => {
                    // The `basic` samples show why the cell does not run.
                    if self.tally.sent == 0 {
                        self.send(self.selector.basics().peekable())?;
                    }
                    break;
                }
            }
        }
        Ok(())
    }

    fn plan(&mut self, family: Family) -> Result<Plan, ProbeError> {
        if !SMOKE_FAMILIES.contains(&family)
            && self.may_run_unseen()
            && !self.any_returns(self.selector.smoke_samples())?
        {
            return Ok(Plan::StopAsWholeRunWould);
        }
        // A cell that refuses its `basic` samples refuses invalid ones too, which proves nothing.
        if family == Family::Invalid && !self.any_basic_returns()? {
            return Ok(Plan::Skip);
        }
        Ok(Plan::Send)
    }

    /// Whether no sample has returned, but a smoke sample that this run leaves out might.
    fn may_run_unseen(&self) -> bool {
        self.coverage < Coverage::AllSmokeSamples && !self.tally.has_returned
    }

    fn any_basic_returns(&mut self) -> Result<bool, ProbeError> {
        Ok(self.tally.basic_has_returned
            || self.coverage < Coverage::AllBasics && self.any_returns(self.selector.basics())?)
    }

    /// Whether the cell has had its chance to run: no sample of the smoke families has returned,
    /// or the library did not answer any sample of the first family.
    fn never_runs(&self, family: Family, progress: Progress) -> bool {
        self.coverage >= Coverage::AllBasics
            && self.tally.has_only_failed_to_run()
            && (Some(&family) == SMOKE_FAMILIES.last() || progress != Progress::Answered)
    }

    /// Calls are costly on a quick device, and more wrong answers would add nothing.
    fn is_all_wrong_on_quick_device(&self, family: Family) -> bool {
        self.selector.device.quick && family == Family::Basic && self.tally.is_all_wrong()
    }

    /// Sends samples, without counting them, until one that is not empty returns or one hangs. It
    /// gives up where a whole run would.
    fn any_returns(
        &mut self,
        samples: impl Iterator<Item = MadeSample>,
    ) -> Result<bool, ProbeError> {
        let (mut crashes, mut progress) = (Crashes::default(), None);
        for sample in samples {
            let sample = sample?;
            let is_unanswered = progress.is_some_and(|progress| progress != Progress::Answered);
            if is_unanswered && sample.family() != Family::Basic {
                break;
            }
            if crashes.rules_out(&sample) {
                continue;
            }
            let outcome = self.cell.attempt(&sample, self.runner)?.reply.outcome;
            match outcome {
                Outcome::Returned(_) if !sample.is_empty() => return Ok(true),
                Outcome::Hung(_) => break,
                _ => crashes.record(&sample, &outcome),
            }
            progress = Some(progress.unwrap_or(Progress::NotUploaded).after(&outcome));
        }
        Ok(false)
    }

    /// Sends the samples of one family, and adds what they show to the tally.
    fn send(
        &mut self,
        mut samples: Peekable<impl Iterator<Item = MadeSample>>,
    ) -> Result<Progress, ProbeError> {
        let mut progress =
            if self.tally.sent == 0 { Progress::NotUploaded } else { Progress::Answered };
        let mut queue = Queue::default();
        while !queue.is_empty() || samples.peek().is_some() {
            let has_dropped = queue.drop_where(|sample| self.tally.crashes.rules_out(sample));
            self.tally.cut_short |= has_dropped && self.tally.has_fatal();
            if queue.is_empty() {
                if self.tally.has_only_failed_to_run() && samples.peek().is_some_and(is_large_shape)
                {
                    break;
                }
                self.refill(&mut queue, &mut samples)?;
            }
            let Some((sample, attempt)) = queue.pop(self.cell, self.runner)? else { continue };
            if attempt.verdict == Verdict::Unjudged {
                self.cell.judge.check_tolerance(&sample)?;
            }
            progress = progress.after(&attempt.reply.outcome);
            self.tally.record(sample, attempt);
        }
        self.tally.cut_short |= progress == Progress::OnlyCrashes && self.tally.has_fatal();
        Ok(progress)
    }

    fn refill(
        &mut self,
        queue: &mut Queue,
        samples: &mut Peekable<impl Iterator<Item = MadeSample>>,
    ) -> Result<(), ProbeError> {
        // A large shape waits for the samples before it, unless the cell is known to run.
        while !queue.is_full()
            && let Some(sample) = samples.next_if(|sample| {
                self.tally.has_returned || queue.is_empty() || !is_large_shape(sample)
            })
        {
            let sample = sample?;
            if self.tally.crashes.rules_out(&sample) {
                self.tally.cut_short |= self.tally.has_fatal();
            } else {
                queue.push(self.cell, sample);
            }
        }
        Ok(())
    }

    /// Explains the refusals, turns the failures into findings, and builds the cell.
    fn finish(
        mut self,
        unconstrained: &SampleSet,
        recorded_paths: RecordedPaths<'_>,
    ) -> Result<(Cell, CastLoss), ProbeError> {
        if !self.cell.judge.has_seen_unusual_dtype.get() || !self.tally.has_returned {
            self.tally.returns.clear();
        }
        let has_refusals = self.tally.has(Status::Refused);
        // A cell with refusals is `partial` if any sample returns, and `refused` if none does.
        if has_refusals && self.may_run_unseen() && !self.tally.has(Status::Hung) {
            self.tally.has_returned = self.any_returns(self.selector.smoke_samples())?;
        }
        let Self { cell, selector, runner, coverage, mut tally } = self;
        let mut inferred = Vec::new();
        if has_refusals && tally.has_returned && coverage >= Coverage::AllBasics {
            inferred = infer_constraints(
                cell,
                &selector.source,
                unconstrained,
                &tally.observations,
                runner,
            )?;
        }

        let limit = (has_refusals && tally.has_returned && inferred.is_empty())
            .then(|| propose::for_refusals(&tally.observations));
        let contradictions = check_support(cell, selector, &tally, runner)?;
        let loss = std::mem::take(&mut tally.loss);
        let (limits, device) = (selector.source.limits, selector.device);
        let builder = FindingBuilder {
            cell,
            limits,
            runner,
            has_costly_calls: device.quick || selector.source.few_shapes,
            coverage,
            recorded_paths,
        };
        let mut measured = Cell { inferred, ..tally.into_cell(&device.name, builder)? };
        let is_partial = |finding: &&mut Finding| finding.status == Status::Partial;
        if let Some(finding) = measured.findings.iter_mut().find(is_partial) {
            finding.proposal = limit.flatten().or(finding.proposal.take());
        }
        for mut finding in cell.take_extra_findings() {
            // Shrinking and inference change lengths, so their calls are not `basic` or `exact`.
            finding.family = finding.family.max(Family::Shape);
            if measured.findings.iter().all(|old| !old.is_like(&finding)) {
                measured.add_finding(finding);
            }
        }
        measured.findings.extend(contradictions);
        Ok((measured, loss))
    }
}

/// A cell that has not run gets `shape` samples only to find one that runs, and the small ones are
/// enough for that. Each family has its large samples last.
fn is_large_shape(sample: &MadeSample) -> bool {
    sample.as_ref().is_ok_and(|sample| sample.family() == Family::Shape && sample.case.is_large())
}
