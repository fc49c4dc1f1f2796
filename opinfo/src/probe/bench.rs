//! How one sample is run and judged: directly, or by way of workarounds.

use std::borrow::Cow;
use std::cell::RefCell;

use super::diagnose::sighting;
use super::route::{Passage, Route};
use super::{CallRunner, ProbeError};
use crate::call::{Family, Outcome, Reply};
use crate::declare::Constraint;
use crate::judge::{CellJudge, Curve, Failure, Symptom, Verdict};
use crate::result::{Finding, Status};
use crate::samples::{Sample, SampleSet};

/// One cell, with the samples that fit its constraints and the way that its calls take.
pub(super) struct Bench<'a> {
    pub subject: CellJudge<'a>,
    pub catalog: &'a SampleSet,
    pub route: Route<'a>,
    /// The grave failures of calls that were made for some other purpose.
    pub sightings: RefCell<Vec<Finding>>,
}

pub(super) struct Attempt {
    pub verdict: Verdict,
    pub reply: Reply,
    /// How the result is off, where only a workaround's casts made it so.
    pub loss: Option<Failure>,
    pub curve: Curve,
}

impl Attempt {
    pub fn new(verdict: Verdict, reply: Reply) -> Self {
        Self { verdict, reply, loss: None, curve: Curve::default() }
    }
}

impl Bench<'_> {
    pub fn attempt(
        &self,
        sample: &Sample,
        runner: &mut dyn CallRunner,
    ) -> Result<Attempt, ProbeError> {
        let passage = self.prepare(sample);
        let reply = match &passage.call {
            Some(call) => runner.run(call)?,
            None => Reply::not_covered(),
        };
        self.judge(sample, passage, reply)
    }

    /// Attempts a sample that is none of those the cell counts. A wrong answer counts all the same.
    pub fn attempt_extra(
        &self,
        sample: &Sample,
        runner: &mut dyn CallRunner,
    ) -> Result<Attempt, ProbeError> {
        let attempt = self.attempt(sample, runner)?;
        // A sample that was changed may have left the op's domain, where the reference gives NaN.
        if let Verdict::Failed(failure) = &attempt.verdict
            && failure.status <= Status::Wrong
            && failure.symptom != Symptom::LostNan
        {
            self.sightings.borrow_mut().push(sighting(self, sample, failure, &attempt.reply));
        }
        Ok(attempt)
    }

    pub fn prepare(&self, sample: &Sample) -> Passage {
        self.route.prepare(&self.subject, &as_judged(sample))
    }

    pub fn judge(
        &self,
        sample: &Sample,
        passage: Passage,
        reply: Reply,
    ) -> Result<Attempt, ProbeError> {
        let mut attempt = self.route.judge(&self.subject, &as_judged(sample), passage, reply)?;
        let Some(place) = sample.breaks else { return Ok(attempt) };
        if let Verdict::Failed(failure) = attempt.verdict {
            let rule = &self.catalog.rules[place];
            attempt.verdict = past_constraint(rule, failure, &attempt.reply.outcome)
                .map_or(Verdict::Right(None), Verdict::Failed);
        }
        Ok(attempt)
    }
}

/// The op has an answer for a sample that breaks a constraint, so a kernel that takes it is held
/// to that answer.
fn as_judged(sample: &Sample) -> Cow<'_, Sample> {
    let mut judged = Cow::Borrowed(sample);
    if sample.breaks.is_some() {
        judged.to_mut().case.family = Family::Shape;
    }
    judged
}

/// What is wrong with how a sample that breaks `rule` failed. A clean refusal is right.
fn past_constraint(rule: &Constraint, failure: Failure, outcome: &Outcome) -> Option<Failure> {
    let (status, fault) = match outcome {
        Outcome::Panicked { message, .. }
            if failure.status == Status::Refused && is_bare_assertion(message) =>
        {
            (Status::Panicked, "a bare assertion is no clean refusal")
        }
        Outcome::Refused { message, .. } | Outcome::Panicked { message, .. }
            if failure.status == Status::Refused =>
        {
            if !rule.named_in_refusal || rule.is_named_in(message) {
                return None;
            }
            (Status::Wrong, "the refusal does not name the operand and the limit")
        }
        Outcome::Returned(_) if failure.status == Status::Imprecise => return None,
        _ => (failure.status, "it is not refused cleanly"),
    };
    let message = format!("past the constraint that {rule}, {fault}: {}", failure.message);
    Some(Failure {
        status,
        symptom: Symptom::PastConstraint(fault),
        message,
        accuracy: None,
        ..failure
    })
}

/// Whether a panic is one of Rust's assertions with no message of its author's.
fn is_bare_assertion(message: &str) -> bool {
    let first_line = message.lines().next().unwrap_or_default();
    first_line.starts_with("assertion failed:")
        || first_line.starts_with("assertion `") && first_line.ends_with("` failed")
}
