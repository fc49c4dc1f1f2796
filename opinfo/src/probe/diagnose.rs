//! Turns a group of failing samples into a finding: the smallest input, the evidence and the cause.

use std::collections::BTreeMap;

use super::cause::{cause, conditions, describe};
use super::cell_runner::CellRunner;
use super::route::Attempt;
use super::select::Coverage;
use super::shrink::{Granularity, Shrinker};
use super::{CallRunner, ProbeError};
use crate::call::{Call, Family, Outcome, Pass, Reply};
use crate::declare::Limit;
use crate::judge::{Explanation, Failure, Symptom, Verdict};
use crate::result::{ErrorSize, Finding, Status};
use crate::samples::Sample;

/// How many small calls may be spent on shrinking one finding.
const BUDGET: usize = 400;
/// The budget on a quick device, where a `basic` sample is not shrunk at all.
const QUICK_BUDGET: usize = 12;
/// A crash counts as this many calls, since it needs a new worker.
const CRASH_COST: usize = 20;
/// A sample counts as one more call for each so many elements.
const ELEMENTS_PER_CALL: usize = 4096;
/// In the backward pass each element counts this often, since the reference takes longer.
const BACKWARD_COST: usize = 3;

/// The samples of one family that failed in the same way.
pub(super) struct FailureGroup {
    /// The first of the samples, or what shrinking has made of it.
    pub example: Sample,
    /// How `example` failed.
    pub failure: Failure,
    /// The reply to `example`.
    pub reply: Reply,
    pub names: Vec<String>,
    pub sizes: BTreeMap<String, ErrorSize>,
}

/// Builds the findings of one cell. It makes further calls to shrink their samples.
pub(super) struct FindingBuilder<'a> {
    pub cell: &'a CellRunner<'a>,
    pub limits: &'a [Limit],
    pub runner: &'a mut dyn CallRunner,
    pub is_quick_device: bool,
    pub coverage: Coverage,
}

impl FindingBuilder<'_> {
    /// Builds the finding of a group. If a `basic` finding failed in the same way, `basic_cause` is
    /// its cause, and the group is not shrunk or explained again. A dtype that is refused
    /// altogether is not shrunk either.
    pub fn finding(
        &mut self,
        mut group: FailureGroup,
        basic_cause: Option<String>,
    ) -> Result<Finding, ProbeError> {
        let (status, family) = (group.failure.status, group.example.family());
        let printed = std::mem::take(&mut group.reply.printed);
        let (mut smallest, mut explanation, mut needs) = (None, None, Vec::new());
        if basic_cause.is_none() && status != Status::Refused {
            let (original, original_outcome) = (group.example.clone(), group.reply.outcome.clone());
            if family != Family::Invalid && self.shrink(&mut group)? {
                needs = conditions(&group.example, self.cell.set.resizable);
            }
            let call = self.cell.judge.call(&group.example);
            smallest = Some(group.example.describe(&call));
            explanation = match group.failure.symptom {
                Symptom::Bias => Some(Explanation::Truncated),
                Symptom::Value => {
                    let of_shrunk = self.explain(&call, &group.reply.outcome);
                    likeliest(of_shrunk, || {
                        self.explain(&self.cell.judge.call(&original), &original_outcome)
                    })
                }
                _ => None,
            };
        }

        let mut evidence = Vec::from_iter(explanation.map(describe));
        if group.failure.symptom == Symptom::Overflow {
            evidence.push("an intermediate overflowed, though the answer fits".into());
        }
        evidence.extend(needs);
        let cause = basic_cause.unwrap_or_else(|| {
            let prefix = if self.cell.judge.pass == Pass::Backward { "backward: " } else { "" };
            format!("{prefix}{}", cause(&group.example, &group.failure, explanation))
        });
        if status == Status::Refused {
            group.names.truncate(1);
        }
        Ok(Finding {
            symptom: group.failure.symptom.kind(),
            has_wrong_output_count: group.failure.symptom == Symptom::OutputCount,
            is_for_empty_input: group.example.is_empty(),
            samples: group.names,
            sizes: group.sizes,
            evidence,
            smallest,
            printed,
            ..Finding::new(status, family, group.failure.message, cause)
        })
    }

    fn explain(&self, call: &Call, outcome: &Outcome) -> Option<Explanation> {
        let Outcome::Returned(outputs) = outcome else { return None };
        self.cell.judge.explain(call, outputs)
    }

    /// Replaces the group's example by a smaller one. Returns whether the budget was enough to try
    /// every candidate.
    fn shrink(&mut self, group: &mut FailureGroup) -> Result<bool, ProbeError> {
        let (judge, resizable) = (&self.cell.judge, self.cell.set.resizable);
        let mut budget = match (self.is_quick_device, group.example.family()) {
            _ if group.failure.status == Status::Hung => 0,
            (true, Family::Basic) => 0,
            (true, _) => QUICK_BUDGET,
            (false, _) => BUDGET,
        };
        let (mut first_error, original) = (None, group.example.clone());
        let mut still_fails = |sample: &Sample| {
            self.try_candidate(sample, group, &mut budget).unwrap_or_else(|error| {
                (first_error, budget) = (Some(error), 0);
                false
            })
        };
        let mut shrinker = Shrinker::new(original, &mut still_fails);
        shrinker.make_contiguous();
        if resizable {
            shrinker.reset_attrs(&judge.op.attrs, judge.signature.dtype);
            shrinker.shorten();
            shrinker.simplify_values(Granularity::Operands);
            shrinker.shorten();
            shrinker.simplify_values(Granularity::Elements);
        }
        group.example = shrinker.best;
        first_error.map_or(Ok(budget > 0), Err)
    }

    /// Runs a candidate, and returns whether it fails as the group does. If so, the group takes its
    /// failure and its reply.
    fn try_candidate(
        &mut self,
        sample: &Sample,
        group: &mut FailureGroup,
        budget: &mut usize,
    ) -> Result<bool, ProbeError> {
        let fits = self.limits.iter().all(|limit| limit.admits(&sample.case))
            && self.cell.set.admits(sample);
        if *budget == 0 || !fits || !self.cell.judge.is_defined_for(sample) {
            return Ok(false);
        }
        // A candidate can reveal another defect. That defect is not reported while wrong values are
        // shrunk, since cutting a sample down changes its scale and can make a small error look
        // large. A narrowed run does not report it either, since a whole run may shrink a different
        // sample.
        let reports_others = group.failure.size.is_none() && self.coverage == Coverage::Whole;
        let Attempt { verdict, reply, .. } = match reports_others {
            true => self.cell.attempt_extra(sample, self.runner)?,
            false => self.cell.attempt(sample, self.runner)?,
        };
        *budget = budget.saturating_sub(self.cost(sample, &reply.outcome));

        let Verdict::Failed(failure) = verdict else { return Ok(false) };
        // Refusals are shrunk only in a cell that runs other samples, where a refusal has the
        // status `partial`.
        let status =
            if failure.status == Status::Refused { Status::Partial } else { failure.status };
        let is_alike = status == group.failure.status && failure.symptom == group.failure.symptom;
        if is_alike {
            (group.failure, group.reply) = (Failure { status, ..failure }, reply);
        }
        Ok(is_alike)
    }

    /// How much of the budget a candidate has used. A hang uses all of it.
    fn cost(&self, sample: &Sample, outcome: &Outcome) -> usize {
        let call = match outcome {
            Outcome::Hung(_) => return usize::MAX,
            Outcome::Crashed(_) => CRASH_COST,
            _ => 1,
        };
        let weight = if self.cell.judge.pass == Pass::Backward { BACKWARD_COST } else { 1 };
        call + weight * sample.elements() / ELEMENTS_PER_CALL
    }
}

/// Chooses between what explains the shrunk sample and what explains the original one.
fn likeliest(
    of_shrunk: Option<Explanation>,
    of_original: impl FnOnce() -> Option<Explanation>,
) -> Option<Explanation> {
    match of_shrunk {
        // A shrunk sample has too few digits to tell one lower precision from another.
        Some(Explanation::ComputedIn(_)) => {
            of_original().filter(|other| matches!(other, Explanation::ComputedIn(_))).or(of_shrunk)
        }
        Some(_) => of_shrunk,
        // In a shrunk sample, other roundings are as large as the error of a narrow sum and hide
        // it. So the original sample is checked for a narrow sum.
        None => of_original().filter(|other| matches!(other, Explanation::SummedIn(_))),
    }
}
