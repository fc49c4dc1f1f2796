//! Runs and judges single samples of one cell, directly or through workarounds.

use std::borrow::Cow;
use std::cell::{Ref, RefCell};

use super::abort::as_refusal;
use super::cause::cause;
use super::route::{Attempt, PreparedCall, Route};
use super::seeds::against_seed;
use super::{CallRunner, ProbeError};
use crate::call::{Family, Outcome, Pass, Reply};
use crate::declare::Constraint;
use crate::judge::{CellJudge, Failure, Symptom, Verdict};
use crate::result::{Finding, Status};
use crate::samples::{Manner, PERIOD, Sample, SampleSet};
use crate::tensor::Tensor;

/// Everything that running a sample of one cell takes, apart from the [`CallRunner`].
pub(super) struct CellRunner<'a> {
    pub judge: CellJudge<'a>,
    /// The op's samples, fitted to the constraints of this cell.
    pub set: &'a SampleSet,
    route: Route<'a>,
    /// The wrong answers, crashes and hangs that [`Self::attempt_extra`] has met.
    extra_findings: RefCell<Vec<Finding>>,
}

impl<'a> CellRunner<'a> {
    pub fn new(judge: CellJudge<'a>, set: &'a SampleSet, route: Route<'a>) -> Self {
        Self { judge, set, route, extra_findings: RefCell::default() }
    }

    /// Runs and judges one sample.
    pub fn attempt(
        &self,
        sample: &Sample,
        runner: &mut dyn CallRunner,
    ) -> Result<Attempt, ProbeError> {
        self.run(sample, &self.prepare(sample), runner)
    }

    /// Runs and judges a sample that the cell does not count, such as a candidate of the shrinker.
    /// If it shows a grave defect, that is kept for [`Self::take_extra_findings`].
    pub fn attempt_extra(
        &self,
        sample: &Sample,
        runner: &mut dyn CallRunner,
    ) -> Result<Attempt, ProbeError> {
        let prepared = self.prepare(sample);
        let attempt = self.run(sample, &prepared, runner)?;
        // A changed sample may have left the op's domain, where the reference gives NaN. So a lost
        // NaN is not held against the kernel.
        if let Verdict::Failed(failure) = &attempt.verdict
            && failure.status <= Status::Wrong
            && failure.symptom != Symptom::LostNan
        {
            let finding = self.extra_finding(sample, &prepared, failure, &attempt.reply);
            self.extra_findings.borrow_mut().push(finding);
        }
        Ok(attempt)
    }

    pub fn extra_findings(&self) -> Ref<'_, Vec<Finding>> {
        self.extra_findings.borrow()
    }

    pub fn take_extra_findings(&self) -> Vec<Finding> {
        self.extra_findings.take()
    }

    pub fn prepare(&self, sample: &Sample) -> PreparedCall {
        self.route.prepare(&self.judge, &as_judged(sample))
    }

    /// Judges the reply to a call that [`Self::prepare`] made of `sample`.
    pub fn judge_reply(
        &self,
        sample: &Sample,
        prepared: &PreparedCall,
        reply: Reply,
        runner: &mut dyn CallRunner,
    ) -> Result<Attempt, ProbeError> {
        let refusal = as_refusal(&self.judge, &reply);
        let (reply, abort) = match refusal {
            Some(outcome) => (Reply { outcome, printed: String::new() }, Some(reply.outcome)),
            None => (reply, None),
        };
        let follows_results = self.judge.pass == Pass::Backward
            && self.judge.op.gradient_properties.is_some()
            && matches!(reply.outcome, Outcome::Returned(_));
        let completed = follows_results.then(|| prepared.with_results(runner)).transpose()?;
        let judged = completed.as_ref().unwrap_or(prepared);
        let mut attempt = self.route.judge_reply(&self.judge, &as_judged(sample), judged, reply)?;
        if let Some(index) = sample.breaks
            && let Verdict::Failed(failure) = attempt.verdict
        {
            let broken = &self.set.constraints[index];
            attempt.verdict = past_constraint(broken, failure, &attempt.reply.outcome);
        }
        // The budgets for crashes must see that the call has cost a worker.
        attempt.reply.outcome = abort.unwrap_or(attempt.reply.outcome);
        if sample.manner == Manner::Periodic
            && self.route.casts.is_empty()
            && matches!(attempt.verdict, Verdict::Right(_) | Verdict::Unjudged)
            && let (Some(call), Outcome::Returned(outputs)) =
                (&prepared.call, &attempt.reply.outcome)
        {
            let alone = self.one_period(sample, runner)?;
            let other = self.judge.other_choice(call, outputs, alone.as_ref().unwrap_or(outputs));
            attempt.verdict = other.map_or(attempt.verdict, Verdict::Failed);
        }
        if self.judge.op.is_seeded
            && sample.family() == Family::Basic
            && self.route.casts.is_empty()
            && let (Verdict::Right(_), Some(call), Outcome::Returned(outputs)) =
                (&attempt.verdict, &prepared.call, &attempt.reply.outcome)
            && let Some(failure) = against_seed(call, outputs, runner)?
        {
            attempt.verdict = Verdict::Failed(failure);
        }
        Ok(attempt)
    }

    /// The outputs for the first period of a sample alone, if the kernel takes so short a call.
    fn one_period(
        &self,
        sample: &Sample,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<Vec<Option<Tensor>>>, ProbeError> {
        let mut short = sample.clone();
        for (index, tensor) in sample.tensors.iter().enumerate() {
            short.set(index, tensor.pick_by(&[PERIOD.min(tensor.len())], |at| at));
        }
        let call = self.prepare(&short).call.filter(|_| self.set.admits(&short));
        Ok(match call.map(|call| runner.run(&call)).transpose()? {
            Some(Reply { outcome: Outcome::Returned(outputs), .. }) => Some(outputs),
            _ => None,
        })
    }

    fn run(
        &self,
        sample: &Sample,
        prepared: &PreparedCall,
        runner: &mut dyn CallRunner,
    ) -> Result<Attempt, ProbeError> {
        let reply = match &prepared.call {
            Some(call) => runner.run(call)?,
            None => Reply::not_covered(),
        };
        self.judge_reply(sample, prepared, reply, runner)
    }

    /// No command can rerun an extra sample, so the finding spells out the call and its origin.
    fn extra_finding(
        &self,
        sample: &Sample,
        prepared: &PreparedCall,
        failure: &Failure,
        reply: &Reply,
    ) -> Finding {
        let (signature, family, name) = (&self.judge.signature, sample.family(), sample.name());
        let origin = format!(
            "seen outside the cell's own samples, on a call made from {signature}/{family}/{name}"
        );
        Finding {
            symptom: failure.symptom.kind(),
            evidence: vec![origin],
            smallest: prepared.call.as_ref().map(|call| prepared.sent(sample).describe(call)),
            printed: reply.printed.clone(),
            ..Finding::new(
                failure.status,
                family,
                failure.message.clone(),
                cause(sample, failure, None),
            )
        }
    }
}

/// A sample that breaks a constraint is in the `invalid` family, but the op has an answer for it.
/// It is judged as a valid sample, so that a kernel that takes it must give that answer.
fn as_judged(sample: &Sample) -> Cow<'_, Sample> {
    let mut judged = Cow::Borrowed(sample);
    if sample.breaks.is_some() {
        judged.to_mut().case.family = Family::Shape;
    }
    judged
}

/// The verdict on a sample that breaks a constraint and has failed. A clean refusal is right.
fn past_constraint(constraint: &Constraint, failure: Failure, outcome: &Outcome) -> Verdict {
    let is_refused = failure.status == Status::Refused;
    let (status, problem) = match outcome {
        Outcome::Panicked { message, .. } if is_refused && is_bare_assertion(message) => {
            (Status::Panicked, "a bare assertion is no clean refusal")
        }
        Outcome::Refused { message, .. } | Outcome::Panicked { message, .. } if is_refused => {
            if !constraint.named_in_refusal || constraint.is_named_in(message) {
                return Verdict::Right(None);
            }
            (Status::Wrong, "the refusal does not name the operand and the limit")
        }
        Outcome::Returned(_) if failure.status == Status::Imprecise => return Verdict::Right(None),
        _ => (failure.status, "it is not refused cleanly"),
    };
    let message = format!("past the constraint that {constraint}, {problem}: {}", failure.message);
    let symptom = Symptom::PastConstraint(problem);
    Verdict::Failed(Failure { status, symptom, message, accuracy: None, ..failure })
}

/// Whether a panic comes from one of Rust's `assert` macros that was given no message.
fn is_bare_assertion(message: &str) -> bool {
    let first_line = message.lines().next().unwrap_or_default();
    first_line.starts_with("assertion failed:")
        || first_line.starts_with("assertion `") && first_line.ends_with("` failed")
}
