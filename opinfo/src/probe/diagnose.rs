//! Turns a group of failing samples into a finding: the smallest input, the evidence and the cause.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use super::cause::{cause, conditions, describe};
use super::cell_runner::CellRunner;
use super::repeat::RIGHT_WHEN_REPEATED;
use super::route::Attempt;
use super::select::Coverage;
use super::shrink::{Granularity, Guide, Shrinker};
use super::shrink_path::{Fingerprint, ShrinkPath, end_of};
use super::{CallRunner, ProbeError, propose};
use crate::call::{Call, Family, Outcome, Pass, Reply};
use crate::declare::Limit;
use crate::judge::{Explanation, Failure, Symptom, Verdict};
use crate::result::{ErrorSize, Finding, Status, SymptomKind};
use crate::samples::{Manner, Sample};

/// How many small calls may be spent on shrinking one finding.
const BUDGET: usize = 400;
/// The budget on a quick device, or for a kernel that asks for few shapes. A `basic` sample is then
/// not shrunk at all.
const QUICK_BUDGET: usize = 12;
/// A crash counts as this many calls, since it needs a new worker.
const CRASH_COST: usize = 20;
/// A sample counts as one more call for each so many elements.
const ELEMENTS_PER_CALL: usize = 4096;
/// In the backward pass each element counts this often, since the reference takes longer.
const BACKWARD_COST: usize = 3;

/// Given a finding that has not been shrunk, the codes that earlier runs left in the
/// [`Finding::shrink_path`] of its cell's findings. If none fits, a search is made.
pub type RecordedPaths<'a> = &'a dyn Fn(&Finding) -> Vec<String>;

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

/// What the smallest input of a group has shown.
#[derive(Default)]
struct Diagnosis {
    /// The call of the smallest input.
    call: Option<Call>,
    /// Whether that input was searched for, and so has failed only once.
    was_searched: bool,
    explanation: Option<Explanation>,
    /// The layouts and lengths that the failure needs.
    needs: Vec<String>,
    shrink_path: Option<String>,
    unconfirmed_path: Option<String>,
}

/// Builds the findings of one cell. It makes further calls to shrink their samples.
pub(super) struct FindingBuilder<'a> {
    pub cell: &'a CellRunner<'a>,
    pub limits: &'a [Limit],
    pub runner: &'a mut dyn CallRunner,
    pub has_costly_calls: bool,
    pub coverage: Coverage,
    pub recorded_paths: RecordedPaths<'a>,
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
        if status == Status::Refused {
            group.names.truncate(1);
        }
        let unshrunk = Finding {
            symptom: group.failure.symptom.kind(),
            samples: take(&mut group.names),
            sizes: take(&mut group.sizes),
            printed: take(&mut group.reply.printed),
            ..Finding::new(status, family, String::new(), String::new())
        };
        let Diagnosis { call, was_searched, explanation, needs, shrink_path, unconfirmed_path } =
            match basic_cause.is_none() && status != Status::Refused {
                true => self.diagnose(&mut group, &unshrunk)?,
                false => Diagnosis::default(),
            };

        let mut evidence = Vec::from_iter(explanation.map(describe));
        if group.failure.symptom == Symptom::Overflow {
            evidence.push("an intermediate overflowed, though the answer fits".into());
        }
        evidence.extend(needs);
        let cause = basic_cause.unwrap_or_else(|| {
            let prefix = if self.cell.judge.pass == Pass::Backward { "backward: " } else { "" };
            format!("{prefix}{}", cause(&group.example, &group.failure, explanation))
        });
        // A finding that followed a recorded path is known, and needs no explaining.
        let is_new = was_searched || shrink_path.is_none();
        let proposal = call.as_ref().filter(|_| is_new).and_then(|call| {
            let FailureGroup { example, failure, reply, .. } = &group;
            propose::for_failure(&self.cell.judge, example, call, failure, &reply.outcome)
        });
        let mut finding = Finding {
            proposal,
            message: group.failure.message,
            cause,
            evidence,
            smallest: call.as_ref().map(|call| group.example.describe(call)),
            smallest_call: call.map(|call| Arc::new((call, group.reply.outcome))),
            shrink_path,
            unconfirmed_path,
            ..unshrunk
        };
        // A fault of one call alone lets no candidate fail, and so seems to need every length. But
        // a small input that is barely imprecise may well pass when atomics add in another order.
        if was_searched
            && status != Status::Imprecise
            && finding.has_evidence_to_confirm()
            && let Verdict::Right(_) = self.cell.attempt(&group.example, self.runner)?.verdict
        {
            finding.withdraw_evidence(self.cell.judge.pass, RIGHT_WHEN_REPEATED);
        }
        Ok(finding)
    }

    /// Replaces the group's example by its smallest input, and explains the failure. A recorded
    /// path saves the search, if the input that it leads to still fails in the same way.
    fn diagnose(
        &mut self,
        group: &mut FailureGroup,
        unshrunk: &Finding,
    ) -> Result<Diagnosis, ProbeError> {
        let (original, original_outcome) = (group.example.clone(), group.reply.outcome.clone());
        let (budget, earlier_extras) = (self.budget(group), self.cell.extra_findings().len());
        let start = (budget > 0).then(|| start_of(&original, unshrunk, budget));
        let recorded = start.and_then(|start| self.replay(&original, unshrunk, start));
        let mut was_searched = false;
        let (mut path, unconfirmed) = match recorded {
            Some((path, smallest))
                if !path.changes_sample() || self.confirm(&smallest, group)? =>
            {
                (path, None)
            }
            other => {
                was_searched = budget > 0;
                (self.search(group, budget)?, other.map(|(path, _)| path))
            }
        };

        let call = self.cell.judge.call(&group.example);
        let explanation = match group.failure.symptom {
            Symptom::Bias => Some(Explanation::Truncated),
            Symptom::Value => {
                let of_shrunk = self.explain(&group.example, &group.reply.outcome);
                let of_original = || self.explain(&original, &original_outcome);
                let best = likeliest(of_shrunk, || path.explains_by_original.then(of_original)?);
                path.explains_by_original = best != of_shrunk;
                best
            }
            _ => None,
        };
        let needs = path
            .is_complete
            .then(|| conditions(&group.example, is_shortened(self.cell, &group.example)));

        // A search that met another defect is not recorded, so that later runs meet it too.
        let met_no_other =
            self.cell.extra_findings()[earlier_extras..].iter().all(|met| met.is_like(unshrunk));
        let encode = |path: ShrinkPath| Some(path.encode(start.filter(|_| met_no_other)?));
        Ok(Diagnosis {
            call: Some(call),
            was_searched,
            explanation,
            needs: needs.unwrap_or_default(),
            shrink_path: encode(path),
            unconfirmed_path: unconfirmed.and_then(encode),
        })
    }

    fn explain(&self, sample: &Sample, outcome: &Outcome) -> Option<Explanation> {
        let Outcome::Returned(outputs) = outcome else { return None };
        self.cell.judge.explain(sample, outputs)
    }

    fn budget(&self, group: &FailureGroup) -> usize {
        match (self.has_costly_calls, group.example.family()) {
            _ if group.failure.status == Status::Hung => 0,
            (_, Family::Invalid) | (true, Family::Basic) => 0,
            (true, _) => QUICK_BUDGET,
            (false, _) => BUDGET,
        }
    }

    /// The recorded path of a finding and the input that it leads to, if it has one that still fits
    /// the sample and the shrinker.
    fn replay(
        &self,
        original: &Sample,
        unshrunk: &Finding,
        start: Fingerprint,
    ) -> Option<(ShrinkPath, Sample)> {
        let codes = (self.recorded_paths)(unshrunk);
        codes.iter().filter_map(|code| ShrinkPath::decode(code, start)).find_map(|path| {
            let (smallest, kept) = shrink(self.cell, original.clone(), Guide::Recorded(&path.kept));
            (end_of(&smallest, kept.len()) == path.end).then_some((path, smallest))
        })
    }

    /// Makes a recorded input the group's example, if it fails as the group does. Any other defect
    /// is left to the search that follows, so that the record does not decide what the gate finds.
    fn confirm(&mut self, smallest: &Sample, group: &mut FailureGroup) -> Result<bool, ProbeError> {
        let is_alike = self.try_candidate(smallest, group, &mut 1, false)?;
        if is_alike {
            group.example = smallest.clone();
        }
        Ok(is_alike)
    }

    /// Replaces the group's example by the smallest input that calls of the kernel lead to.
    fn search(
        &mut self,
        group: &mut FailureGroup,
        mut budget: usize,
    ) -> Result<ShrinkPath, ProbeError> {
        if budget == 0 {
            return Ok(ShrinkPath::default());
        }
        // A candidate can reveal another defect. That defect is not reported while wrong values are
        // shrunk, since cutting a sample down changes its scale and can make a small error look
        // large. A narrowed run does not report it either, since a whole run may shrink a different
        // sample.
        let reports_others = group.failure.size.is_none() && self.coverage == Coverage::Whole;
        let (mut first_error, cell, original) = (None, self.cell, group.example.clone());
        let mut still_fails = |sample: &Sample| {
            self.try_candidate(sample, group, &mut budget, reports_others).unwrap_or_else(|error| {
                (first_error, budget) = (Some(error), 0);
                false
            })
        };
        let (smallest, kept) = shrink(cell, original, Guide::StillFails(&mut still_fails));
        let (end, explains_by_original) = (end_of(&smallest, kept.len()), kept.contains(&true));
        group.example = smallest;
        let path = ShrinkPath { kept, is_complete: budget > 0, explains_by_original, end };
        first_error.map_or(Ok(path), Err)
    }

    /// Runs a candidate, and returns whether it fails as the group does. If so, the group takes its
    /// failure and its reply.
    fn try_candidate(
        &mut self,
        sample: &Sample,
        group: &mut FailureGroup,
        budget: &mut usize,
        reports_others: bool,
    ) -> Result<bool, ProbeError> {
        let fits = self.limits.iter().all(|limit| limit.admits(&sample.case))
            && self.cell.set.admits(sample);
        if *budget == 0 || !fits || !self.cell.judge.reference.is_defined_for(sample) {
            return Ok(false);
        }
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

/// Whether a sample's shapes and values shrink. Those of operands that overlap cannot change singly,
/// and a repeated call takes too long.
fn is_shortened(cell: &CellRunner<'_>, sample: &Sample) -> bool {
    cell.set.resizable && !matches!(sample.manner, Manner::Overlapping(..) | Manner::Repeated)
}

/// Takes every step of the shrinker. Returns the smallest input, and which steps were kept.
fn shrink(cell: &CellRunner<'_>, original: Sample, guide: Guide<'_>) -> (Sample, Vec<bool>) {
    let mut shrinker = Shrinker::new(original, guide);
    shrinker.make_plain();
    if is_shortened(cell, &shrinker.best) {
        shrinker.reset_attrs(cell.judge.op, cell.judge.signature.dtype);
        shrinker.shorten();
        shrinker.simplify_values(Granularity::Operands);
        shrinker.shorten();
        shrinker.simplify_values(Granularity::Elements);
    }
    (shrinker.best, shrinker.kept)
}

/// Identifies where a search starts: the sample, how it fails, and the budget.
fn start_of(original: &Sample, unshrunk: &Finding, budget: usize) -> Fingerprint {
    let Finding { family, status, symptom, .. } = unshrunk;
    let how = format!("{family} {status} {} {budget}", symptom.map_or("", SymptomKind::name));
    Fingerprint::of(original).and(how)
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
