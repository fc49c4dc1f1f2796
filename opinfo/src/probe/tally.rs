//! Collects the verdicts of a cell's samples into its status and findings.

use std::collections::BTreeMap;

use super::ProbeError;
use super::bench::Attempt;
use super::detour::Loss;
use super::diagnose::Investigation;
use super::infer::Observation;
use super::stops::Stops;
use crate::call::{Family, Outcome, Reply};
use crate::declare::Constraint;
use crate::judge::{Curve, Failure, Symptom, Verdict};
use crate::result::{Accuracy, Cell, ConstraintUse, ErrorSize, Finding, Status, three_digits};
use crate::samples::Sample;
use crate::tensor::{DType, Tensor};

#[derive(Default)]
pub(super) struct Tally {
    pub sent: usize,
    passed: usize,
    unjudged: usize,
    /// Whether a valid, non-empty sample returned; and whether the result of one was judged.
    pub ran: bool,
    checked: bool,
    pub basics_ran: bool,
    pub stops: Stops,
    pub cut_short: bool,
    pub seen: Vec<Observation>,
    pub loss: Loss,
    constraints: Vec<ConstraintUse>,
    outputs: Vec<DType>,
    accuracy: Option<Accuracy>,
    curve: Curve,
    groups: Vec<Group>,
}

/// The samples of one family that failed the same way.
pub(super) struct Group {
    pub first: Sample,
    pub failure: Failure,
    pub reply: Reply,
    pub names: Vec<String>,
    pub sizes: BTreeMap<String, ErrorSize>,
}

impl Tally {
    pub fn new(rules: &[Constraint]) -> Self {
        let untested = |rule: &Constraint| ConstraintUse { rule: rule.clone(), needed: None };
        Self { constraints: rules.iter().map(untested).collect(), ..Self::default() }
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
        if let Some(place) = sample.breaks {
            let needed = self.constraints[place].needed.get_or_insert(false);
            *needed |= !returned || matches!(verdict, Verdict::Failed(_));
        }
        self.sent += 1;
        self.stops.note(&sample, &reply.outcome);
        let ordinary = sample.family() != Family::Invalid && !sample.is_empty();
        if ordinary && matches!(reply.outcome, Outcome::Returned(_) | Outcome::ChangedInput(_)) {
            self.ran = true;
            self.basics_ran |= sample.family() == Family::Basic;
        }
        if let Outcome::Returned(outputs) = &reply.outcome
            && ordinary
            && self.outputs.is_empty()
        {
            self.outputs = outputs.iter().flatten().map(Tensor::dtype).collect();
        }
        let accuracy = match verdict {
            Verdict::Right(accuracy) => {
                self.passed += 1;
                self.checked |= ordinary;
                accuracy
            }
            Verdict::Failed(failure) => {
                let accuracy = failure.accuracy;
                self.checked |= ordinary && failure.size.is_some();
                self.add_failure(&sample, failure, reply);
                accuracy
            }
            _ => {
                self.unjudged += 1;
                None
            }
        };
        self.accuracy = self.accuracy.into_iter().chain(accuracy).reduce(Accuracy::worst);
        if sample.breaks.is_none() && sample.family() != Family::Invalid && (returned || refused) {
            self.seen.push(Observation { case: sample.case, layouts: sample.layouts, refused });
        }
    }

    fn add_failure(&mut self, sample: &Sample, failure: Failure, reply: Reply) {
        let (name, size) = (sample.name().to_owned(), failure.size);
        let alike = |group: &Group| {
            (group.first.family(), group.failure.status, &group.failure.symptom)
                == (sample.family(), failure.status, &failure.symptom)
        };
        let place = self.groups.iter().position(alike).unwrap_or_else(|| {
            let (names, sizes) = Default::default();
            self.groups.push(Group { first: sample.clone(), failure, reply, names, sizes });
            self.groups.len() - 1
        });
        self.groups[place].sizes.extend(size.map(|size| (name.clone(), size)));
        self.groups[place].names.push(name);
    }

    /// Whether samples were sent, and no ordinary one returned.
    pub fn has_only_stops(&self) -> bool {
        self.sent > 0 && !self.ran
    }

    /// Whether samples were sent, and each gave a wrong result.
    pub fn is_all_wrong(&self) -> bool {
        let wrong = self.groups.iter().filter(|group| group.failure.status == Status::Wrong);
        self.sent > 0 && wrong.map(|group| group.names.len()).sum::<usize>() == self.sent
    }

    pub fn has(&self, status: Status) -> bool {
        self.groups.iter().any(|group| group.failure.status == status)
    }

    pub fn into_cell(
        mut self,
        device: &str,
        has_all_basics: bool,
        mut investigation: Investigation<'_>,
    ) -> Result<Cell, ProbeError> {
        let breaks_basics = |group: &Group| {
            group.first.family() == Family::Basic && group.failure.status != Status::Imprecise
        };
        let works = self.basics_ran && !self.groups.iter().any(breaks_basics);
        let mut findings: Vec<Finding> = Vec::new();
        let mut of_basics = Vec::new();
        for mut group in std::mem::take(&mut self.groups) {
            // Libraries return early on an empty operand, before they look at its dtype.
            if !self.ran && group.failure.symptom == Symptom::DType && group.first.is_empty() {
                continue;
            }
            if group.failure.status == Status::Refused {
                if self.ran {
                    group.failure.status = Status::Partial;
                } else if findings.iter().any(|finding| finding.status == Status::Refused) {
                    // One refusal says all there is to say of a dtype that never ran.
                    continue;
                }
            }
            let way = (group.failure.status, group.failure.symptom.clone());
            // Only a long sample shows how far a narrow sum goes wrong.
            let tells_more = (group.first.family(), way.0) == (Family::Long, Status::Imprecise);
            let like_basic =
                of_basics.iter().find(|(basic_way, _)| *basic_way == way && !tells_more);
            let like_basic = like_basic.map(|(_, cause)| cause);
            let finding = investigation.finding(group, like_basic.cloned())?;
            if finding.family == Family::Basic {
                of_basics.push((way, finding.cause.clone()));
            }
            findings.push(finding);
        }
        findings.sort_by_key(|finding| (finding.status, finding.family));
        let clean = if self.checked || self.unjudged == 0 { Status::Ok } else { Status::Unchecked };
        let subject = &investigation.bench.subject;
        Ok(Cell {
            errors: self
                .curve
                .into_points()
                .into_iter()
                .map(|point| point.map(three_digits))
                .collect(),
            disclaimed: Vec::new(),
            device: device.to_owned(),
            op: subject.name.clone(),
            pass: subject.pass,
            signature: subject.signature.clone(),
            claimed: false,
            status: findings.first().map_or(clean, |finding| finding.status),
            samples: self.sent,
            passed: self.passed,
            unjudged: self.unjudged,
            nothing_judged: self.ran && clean == Status::Unchecked,
            works: has_all_basics.then_some(works),
            cut_short: self.cut_short,
            outputs: self.outputs,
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
}
