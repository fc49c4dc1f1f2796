//! Turns a group of failing samples into a finding: the smallest input, the evidence and the cause.

use super::bench::{Attempt, Bench};
use super::shrink::Shrinker;
use super::tally::Group;
use super::{CallRunner, ProbeError};
use crate::call::{Family, Outcome, Pass, Reply};
use crate::declare::Limit;
use crate::judge::{Explanation, Failure, Symptom, Verdict};
use crate::result::{Finding, Status};
use crate::samples::{Layout, Sample};

/// How many small calls shrinking one finding may take. A crash also costs a new worker.
const CALLS: usize = 400;
/// On a quick device, where `basic` samples are taken to be small enough as they are.
const QUICK_CALLS: usize = 12;
const CRASH_COST: usize = 20;
/// A sample costs a further call for each so many elements, and a gradient's reference is dearer.
const ELEMENTS_PER_CALL: usize = 4096;
const BACKWARD_COST: usize = 3;
/// An axis that stays longer than this in the smallest sample is worth pointing at.
const NOTABLE_LENGTH: usize = 15;

pub(super) struct Investigation<'a> {
    pub bench: &'a Bench<'a>,
    pub limits: &'a [Limit],
    pub runner: &'a mut dyn CallRunner,
    pub quick: bool,
    /// Whether the run selects every sample, so that shrinking starts where it always does.
    pub is_whole: bool,
}

impl Investigation<'_> {
    /// `basic_cause` is that of a `basic` finding that failed the same way, and already tells it all.
    pub fn finding(
        &mut self,
        mut group: Group,
        basic_cause: Option<String>,
    ) -> Result<Finding, ProbeError> {
        let (status, family) = (group.failure.status, group.first.family());
        let printed = std::mem::take(&mut group.reply.printed);
        let shown = basic_cause.is_none() && status != Status::Refused;
        // A shrunk sample has too few digits to tell one lower precision from another.
        let unshrunk = shown.then(|| (group.first.clone(), group.reply.outcome.clone()));
        let minimal = shown && family != Family::Invalid && self.shrink(&mut group)?;
        let call = shown.then(|| self.bench.subject.call(&group.first));
        let explanation = match (&call, &group.reply.outcome, &group.failure.symptom) {
            (Some(_), _, Symptom::Bias) => Some(Explanation::Truncated),
            (Some(call), Outcome::Returned(outputs), Symptom::Value) => {
                self.bench.subject.explain(call, outputs)
            }
            _ => None,
        };
        let of_unshrunk = || match (&unshrunk, &group.failure.symptom) {
            (Some((sample, Outcome::Returned(outputs))), Symptom::Value) => {
                self.bench.subject.explain(&self.bench.subject.call(sample), outputs)
            }
            _ => None,
        };
        let explanation = match explanation {
            Some(Explanation::ComputedIn(_)) => of_unshrunk()
                .filter(|other| matches!(other, Explanation::ComputedIn(_)))
                .or(explanation),
            // In the smallest sample, other roundings are as large as those of the sum.
            None => of_unshrunk().filter(|other| matches!(other, Explanation::SummedIn(_))),
            Some(_) => explanation,
        };
        let mut evidence: Vec<String> = explanation.map(describe).into_iter().collect();
        if group.failure.symptom == Symptom::Overflow {
            evidence.push("an intermediate overflowed, though the answer fits".into());
        }
        if minimal {
            evidence.extend(conditions(&group.first, self.bench.catalog.resizable));
        }
        let mut cause =
            basic_cause.unwrap_or_else(|| cause(&group.first, &group.failure, explanation));
        if self.bench.subject.pass == Pass::Backward && !cause.starts_with(BACKWARD) {
            cause.insert_str(0, BACKWARD);
        }
        Ok(Finding {
            status,
            family,
            symptom: group.failure.symptom.kind(),
            message: group.failure.message,
            samples: if status == Status::Refused { group.names[..1].into() } else { group.names },
            sizes: group.sizes,
            cause,
            evidence,
            smallest: call.map(|call| group.first.describe(call.dtype, call.upstream.as_ref())),
            printed,
            known: None,
        })
    }

    /// Replaces the group's sample by a smaller one. Returns whether all candidates were tried.
    fn shrink(&mut self, group: &mut Group) -> Result<bool, ProbeError> {
        let (subject, resizable) = (&self.bench.subject, self.bench.catalog.resizable);
        let mut budget = match (self.quick, group.first.family()) {
            _ if group.failure.status == Status::Hung => 0,
            (true, Family::Basic) => 0,
            (true, _) => QUICK_CALLS,
            (false, _) => CALLS,
        };
        let (mut error, original) = (None, group.first.clone());
        let mut still_fails = |sample: &Sample| match self.retry(sample, group, &mut budget) {
            Ok(fails) => fails,
            Err(message) => {
                (error, budget) = (Some(message), 0);
                false
            }
        };
        let mut shrinker = Shrinker::new(original, &mut still_fails);
        shrinker.make_contiguous();
        if resizable {
            shrinker.reset_attrs(&subject.op.attrs, subject.signature.dtype);
            shrinker.shorten();
            shrinker.simplify_values(false);
            shrinker.shorten();
            shrinker.simplify_values(true);
        }
        group.first = shrinker.best;
        error.map_or(Ok(budget > 0), Err)
    }

    /// Runs a candidate, and keeps what it showed if it fails as the group does.
    fn retry(
        &mut self,
        sample: &Sample,
        group: &mut Group,
        budget: &mut usize,
    ) -> Result<bool, ProbeError> {
        let fits = self.limits.iter().all(|limit| limit.admits(&sample.case))
            && self.bench.catalog.admits(sample);
        if *budget == 0 || !fits || !self.bench.subject.is_defined_for(sample) {
            return Ok(false);
        }
        // Cutting a sample down changes its scale, so a small error can come to look large.
        let Attempt { verdict, reply, .. } = match group.failure.size.is_none() && self.is_whole {
            true => self.bench.attempt_extra(sample, self.runner)?,
            false => self.bench.attempt(sample, self.runner)?,
        };
        let has_hung = matches!(reply.outcome, Outcome::Hung(_));
        let call = if matches!(reply.outcome, Outcome::Crashed(_)) { CRASH_COST } else { 1 };
        let passes = if self.bench.subject.pass == Pass::Backward { BACKWARD_COST } else { 1 };
        let cost = call + passes * sample.case.elements() / ELEMENTS_PER_CALL;
        *budget = if has_hung { 0 } else { budget.saturating_sub(cost) };
        let Verdict::Failed(failure) = verdict else {
            return Ok(false);
        };
        let status =
            if failure.status == Status::Refused { Status::Partial } else { failure.status };
        let alike = status == group.failure.status && failure.symptom == group.failure.symptom;
        if alike {
            (group.failure, group.reply) = (Failure { status, ..failure }, reply);
        }
        Ok(alike)
    }
}

/// The finding of a call that is none of the cell's samples, so that no command can rerun it.
pub(super) fn sighting(
    bench: &Bench<'_>,
    sample: &Sample,
    failure: &Failure,
    reply: &Reply,
) -> Finding {
    let sent = bench.route.convert(sample).unwrap_or_else(|| sample.clone());
    let call = bench.route.through.last().unwrap_or(&bench.subject).call(&sent);
    let evidence = format!(
        "seen outside the cell's own samples, on a call made from {}/{}/{}",
        bench.subject.signature,
        sample.family(),
        sample.name()
    );
    let cause = cause(sample, failure, None);
    Finding {
        symptom: failure.symptom.kind(),
        evidence: vec![evidence],
        smallest: Some(sent.describe(call.dtype, call.upstream.as_ref())),
        printed: reply.printed.clone(),
        ..Finding::new(failure.status, sample.family(), failure.message.clone(), cause)
    }
}

const BACKWARD: &str = "backward: ";

fn describe(explanation: Explanation) -> String {
    match explanation {
        Explanation::SummedIn(dtype) => format!("as if summed in {dtype}"),
        Explanation::ThroughFloat(dtype) => format!("as if the integers passed through {dtype}"),
        Explanation::ComputedIn(dtype) => {
            format!("as if computed at the lower precision of {dtype}")
        }
        Explanation::Truncated => "as if truncated, not rounded".into(),
        Explanation::NaiveFormula => {
            "as if computed by a formula that cancels or magnifies rounding".into()
        }
    }
}

/// What shrinking could not take away, and so is needed for the failure.
fn conditions(smallest: &Sample, shortened: bool) -> Vec<String> {
    let mut conditions = Vec::new();
    for (operand, _, layout) in
        smallest.operands().filter(|operand| operand.2 != Layout::Contiguous)
    {
        conditions.push(format!("only when {} is strided: {}", operand.name, layout.description()));
    }
    let axes = smallest.operands().flat_map(|(operand, tensor, _)| {
        tensor.shape().iter().enumerate().map(move |(axis, &length)| (length, axis, &operand.name))
    });
    let longest = axes.reduce(|longest, axis| if axis.0 > longest.0 { axis } else { longest });
    if let Some((length, axis, name)) = longest.filter(|axis| shortened && axis.0 > NOTABLE_LENGTH)
    {
        conditions.push(format!("only above length {} on axis {axis} of {name}", length - 1));
    }
    conditions
}

fn cause(smallest: &Sample, failure: &Failure, explanation: Option<Explanation>) -> String {
    let verb = match failure.status {
        Status::Hung => "hangs",
        Status::Crashed => "crashes",
        Status::Panicked => "panics",
        Status::Refused | Status::Partial => "is refused",
        _ => "is wrong",
    };
    let cause = match (&failure.symptom, explanation) {
        (Symptom::PastConstraint(fault), _) => return format!("past a constraint, {fault}"),
        // Before layouts, since the gradient of a broadcast view is a sum.
        (_, Some(Explanation::SummedIn(_))) => "accumulates in the input dtype",
        _ if smallest.layouts.iter().any(|layout| *layout != Layout::Contiguous) => {
            return format!("{verb} for strided operands");
        }
        (Symptom::Accepted, _) => "accepts inputs that must be refused",
        _ if smallest.is_empty() => return format!("{verb} for empty tensors"),
        _ if smallest.family() == Family::Invalid => return format!("{verb} on invalid inputs"),
        (Symptom::Stopped(gist), _) if gist.is_empty() => verb,
        (Symptom::Stopped(gist), _) => return format!("{verb}: {gist}"),
        (_, Some(Explanation::ThroughFloat(_))) => "passes integers through a float",
        (_, Some(Explanation::ComputedIn(_))) => "computes at a lower precision",
        (_, Some(Explanation::NaiveFormula)) => "uses a formula that cancels or magnifies rounding",
        (Symptom::Bias, _) | (_, Some(Explanation::Truncated)) => "truncates instead of rounding",
        (Symptom::ChangedInput, _) => "changes its input",
        (Symptom::DType, _) => "returns the wrong dtype",
        (Symptom::Shape, _) => "returns the wrong shape",
        (Symptom::NoGradient, _) => "gives no gradient and no error",
        (Symptom::LostNan, _) => "loses NaN",
        (Symptom::NotFinite, _) => "gives NaN or infinity where the answer is another",
        (Symptom::Overflow, _) => "overflows in an intermediate, though the answer fits",
        (Symptom::Value, _) if failure.status == Status::Imprecise => "loses precision",
        (Symptom::Value, _) => "gives wrong values",
    };
    cause.to_owned()
}
