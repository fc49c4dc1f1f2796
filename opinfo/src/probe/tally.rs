//! Collects the verdicts of a cell's samples into its status and findings.

use std::collections::BTreeSet;

use super::ProbeError;
use super::crashes::Crashes;
use super::diagnose::{FailureGroup, FindingBuilder};
use super::infer::Observation;
use super::loss::CastLoss;
use super::route::Attempt;
use super::select::Coverage;
use crate::call::{Family, Outcome, Reply};
use crate::declare::Constraint;
use crate::judge::{ErrorCurve, Failure, Symptom, Verdict};
use crate::result::{Accuracy, Cell, ConstraintUse, Finding, Status, three_digits};
use crate::samples::{Manner, Sample};
use crate::tensor::{DType, Tensor};

/// What the samples of one cell have shown so far.
///
/// Only *ordinary* samples, which are valid and not empty, show that a cell runs.
#[derive(Default)]
pub(super) struct Tally {
    pub sent: usize,
    passed: usize,
    unjudged: usize,
    /// Whether an ordinary sample has returned.
    pub has_returned: bool,
    /// Whether an ordinary sample of the `basic` family has returned.
    pub basic_has_returned: bool,
    /// Whether the result of an ordinary sample has been judged.
    has_judged: bool,
    /// Whether a result in a mini float was not judged although its values are ordinary. A fault in
    /// the op itself could hide there, so the cell is not `ok`.
    has_blind_spot: bool,
    pub crashes: Crashes,
    /// Whether crashes or hangs have kept some samples from being sent.
    pub cut_short: bool,
    /// Which valid samples were refused and which returned, for inferring constraints.
    pub observations: Vec<Observation>,
    pub loss: CastLoss,
    constraints: Vec<ConstraintUse>,
    /// The dtypes of the first ordinary result.
    outputs: Vec<DType>,
    /// The dtypes of the results of all valid samples.
    pub returns: BTreeSet<Vec<DType>>,
    accuracy: Option<Accuracy>,
    curve: ErrorCurve,
    groups: Vec<FailureGroup>,
}

impl Tally {
    pub fn new(constraints: &[Constraint]) -> Self {
        let untested = |constraint: &Constraint| ConstraintUse {
            constraint: constraint.clone(),
            needed: None,
        };
        Self { constraints: constraints.iter().map(untested).collect(), ..Self::default() }
    }

    pub fn record(&mut self, sample: Sample, Attempt { verdict, reply, loss, curve }: Attempt) {
        if verdict == Verdict::NotCovered {
            return;
        }
        self.curve.merge(curve);
        loss.into_iter().for_each(|failure| self.loss.add(sample.family(), failure));
        let returned = matches!(reply.outcome, Outcome::Returned(_));
        let refused =
            matches!(&verdict, Verdict::Failed(failure) if failure.status == Status::Refused);
        if let Some(index) = sample.breaks {
            // A constraint is needed unless every sample that breaks it comes back right.
            let needed = self.constraints[index].needed.get_or_insert(false);
            *needed |= !returned || matches!(verdict, Verdict::Failed(_));
        }
        self.sent += 1;
        // A refusal by abort costs a worker too, but must hide no sample of a cell that runs.
        let is_fatal = matches!(&verdict, Verdict::Failed(failure)
            if matches!(failure.status, Status::Crashed | Status::Hung));
        if is_fatal || !self.has_returned {
            self.crashes.record(&sample, &reply.outcome);
        }
        let ordinary = sample.family() != Family::Invalid && !sample.is_empty();
        if ordinary
            && matches!(
                reply.outcome,
                Outcome::Returned(_) | Outcome::ChangedInput(_) | Outcome::SharedMemory(_)
            )
        {
            self.has_returned = true;
            self.basic_has_returned |= sample.family() == Family::Basic;
        }
        if let Outcome::Returned(outputs) = &reply.outcome
            && sample.family() != Family::Invalid
        {
            let dtypes = Vec::from_iter(outputs.iter().flatten().map(Tensor::dtype));
            if ordinary && self.outputs.is_empty() {
                self.outputs.clone_from(&dtypes);
            }
            self.returns.insert(dtypes);
        }
        let accuracy = match verdict {
            Verdict::Right(accuracy) => {
                self.passed += 1;
                self.has_judged |= ordinary;
                accuracy
            }
            Verdict::Failed(failure) => {
                let accuracy = failure.accuracy;
                self.has_judged |= ordinary && failure.size.is_some();
                self.add_failure(&sample, failure, reply);
                accuracy
            }
            _ => {
                self.unjudged += 1;
                self.has_blind_spot |= matches!(sample.family(), Family::Basic | Family::Layout)
                    && sample.tensors.iter().any(|tensor| tensor.dtype().is_mini_float());
                None
            }
        };
        self.accuracy = self.accuracy.into_iter().chain(accuracy).reduce(Accuracy::worst);
        let is_plain =
            sample.breaks.is_none() && sample.manner == Manner::Plain && !sample.may_be_refused();
        if is_plain && sample.family() != Family::Invalid && (returned || refused) {
            self.observations.push(Observation {
                case: sample.case,
                layouts: sample.layouts,
                refused,
            });
        }
    }

    fn add_failure(&mut self, sample: &Sample, failure: Failure, reply: Reply) {
        let (name, size) = (sample.name().to_owned(), failure.size);
        let alike = |group: &FailureGroup| {
            (group.example.family(), group.failure.status, &group.failure.symptom)
                == (sample.family(), failure.status, &failure.symptom)
        };
        let index = self.groups.iter().position(alike).unwrap_or_else(|| {
            let (names, sizes) = Default::default();
            self.groups.push(FailureGroup {
                example: sample.clone(),
                failure,
                reply,
                names,
                sizes,
            });
            self.groups.len() - 1
        });
        self.groups[index].sizes.extend(size.map(|size| (name.clone(), size)));
        self.groups[index].names.push(name);
    }

    /// Whether samples were sent, and no ordinary one returned.
    pub fn has_only_failed_to_run(&self) -> bool {
        self.sent > 0 && !self.has_returned
    }

    /// Whether samples were sent, and each gave a wrong result.
    pub fn is_all_wrong(&self) -> bool {
        let wrong = self.groups.iter().filter(|group| group.failure.status == Status::Wrong);
        self.sent > 0 && wrong.map(|group| group.names.len()).sum::<usize>() == self.sent
    }

    /// Whether some sample has failed with this status.
    pub fn has(&self, status: Status) -> bool {
        self.groups.iter().any(|group| group.failure.status == status)
    }

    /// Whether some sample has crashed or hung, and not just been refused by an abort.
    pub fn has_fatal(&self) -> bool {
        self.has(Status::Crashed) || self.has(Status::Hung)
    }

    /// The first sample of each group that was refused, with what the library said.
    pub fn refusals(&self) -> impl Iterator<Item = (&Sample, &str)> {
        let refused = self.groups.iter().filter(|group| group.failure.status == Status::Refused);
        refused.map(|group| (&group.example, &*group.failure.message))
    }

    /// Whether some samples were judged, and none failed.
    pub fn is_all_right(&self) -> bool {
        self.has_judged && self.groups.is_empty()
    }

    pub fn into_cell(
        mut self,
        device: &str,
        mut builder: FindingBuilder<'_>,
    ) -> Result<Cell, ProbeError> {
        let breaks_basics = |group: &FailureGroup| {
            group.example.family() == Family::Basic && group.failure.status != Status::Imprecise
        };
        let works = self.basic_has_returned && !self.groups.iter().any(breaks_basics);
        let findings = self.take_findings(&mut builder)?;
        let is_judged = self.has_judged && !self.has_blind_spot || self.unjudged == 0;
        let without_findings = if is_judged { Status::Ok } else { Status::Unchecked };
        let (judge, points) = (&builder.cell.judge, self.curve.into_points());
        Ok(Cell {
            errors: points.into_iter().map(|point| point.map(three_digits)).collect(),
            disclaimed: Vec::new(),
            device: device.to_owned(),
            op: judge.name.clone(),
            pass: judge.pass,
            signature: judge.signature.clone(),
            claimed: false,
            status: findings.first().map_or(without_findings, |finding| finding.status),
            samples: self.sent,
            passed: self.passed,
            unjudged: self.unjudged,
            nothing_judged: self.has_returned && without_findings == Status::Unchecked,
            works: (builder.coverage >= Coverage::AllBasics).then_some(works),
            cut_short: self.cut_short,
            outputs: self.outputs,
            returns: self.returns,
            accuracy: self.accuracy.map(|worst| Accuracy {
                ulps: three_digits(worst.ulps),
                over_bound: three_digits(worst.over_bound),
                ..worst
            }),
            constraints: self.constraints,
            inferred: Vec::new(),
            workaround: None,
            suggested_cast: None,
            findings,
        })
    }

    /// One finding for each group of failures that is worth reporting, worst first.
    fn take_findings(
        &mut self,
        builder: &mut FindingBuilder<'_>,
    ) -> Result<Vec<Finding>, ProbeError> {
        let mut findings: Vec<Finding> = Vec::new();
        let mut basic_causes: Vec<((Status, Symptom), String)> = Vec::new();
        for mut group in std::mem::take(&mut self.groups) {
            // Libraries return early on an empty operand, before they look at its dtype.
            if !self.has_returned
                && matches!(group.failure.symptom, Symptom::DType(..))
                && group.example.is_empty()
            {
                continue;
            }
            if group.failure.status == Status::Refused {
                if self.has_returned {
                    group.failure.status = Status::Partial;
                } else if findings.iter().any(|finding| finding.status == Status::Refused) {
                    // For a dtype that never ran, one finding of a refusal is enough.
                    continue;
                }
            }
            // A group that fails in the same way as a `basic` group shares its cause. The exception
            // is an imprecise `long` group, since only long samples show how far a narrow sum goes
            // wrong.
            let (family, key) =
                (group.example.family(), (group.failure.status, group.failure.symptom.clone()));
            let shows_more = (family, key.0) == (Family::Long, Status::Imprecise);
            let shared = basic_causes.iter().find(|(basic, _)| *basic == key && !shows_more);
            let finding = builder.finding(group, shared.map(|(_, cause)| cause.clone()))?;
            if family == Family::Basic {
                basic_causes.push((key, finding.cause.clone()));
            }
            findings.push(finding);
        }
        findings.sort_by_key(|finding| (finding.status, finding.family));
        Ok(findings)
    }
}
