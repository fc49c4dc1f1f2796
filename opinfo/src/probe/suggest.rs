//! Finds the cheapest cast through which a refused cell would give right answers.

use super::cell_runner::CellRunner;
use super::chain::cast_signature;
use super::loss::CastLoss;
use super::route::Route;
use super::{CallRunner, OpProber, ProbeError};
use crate::call::{Family, Pass, Signature};
use crate::judge::Verdict;
use crate::op::{Op, RoleKind};
use crate::result::{Cell, Finding, Status, SuggestedCast};
use crate::tensor::DType;

/// A cast that was tried. Its calls went to another cell's kernel, so a defect that they met
/// belongs to that cell.
pub struct CastAttempt {
    /// The signature that the cast leads to.
    pub signature: Signature,
    /// What the kernel got wrong in those calls.
    pub findings: Vec<Finding>,
}

/// One cast that leads from a refused signature to another.
struct Candidate {
    /// The role of the indices or the mask that is cast. `None` casts all data.
    role: Option<String>,
    /// The dtype that is cast. Of several, it is one whose values `to` does not all hold, if any.
    from: DType,
    to: DType,
    leads_to: Signature,
}

impl Candidate {
    fn holds_all(&self) -> bool {
        self.to.holds_all_of(self.from)
    }

    /// Dtypes that hold every value come first, narrowest first. The others follow, widest first.
    /// In both groups, a cast between float and integer comes last.
    fn cost(&self) -> impl Ord + use<> {
        let (holds, size) = (self.holds_all(), self.to.size() as isize);
        (!holds, self.to.is_float() != self.from.is_float(), if holds { size } else { -size })
    }
}

impl OpProber {
    /// The cheapest cast that makes a refused forward cell work.
    ///
    /// It tries only casts to a cell of `measured` that works without a workaround, so it never
    /// waits for a dtype that hangs. Each cast that it tries is added to `tried`.
    pub fn suggest_cast(
        &self,
        cell: &Cell,
        measured: &[Cell],
        runner: &mut dyn CallRunner,
        tried: &mut Vec<CastAttempt>,
    ) -> Result<Option<SuggestedCast>, ProbeError> {
        let must_refuse =
            || self.judge(cell.pass, &cell.signature).dtypes().of_output(0).is_empty();
        if (cell.pass, cell.status) != (Pass::Forward, Status::Refused) || must_refuse() {
            return Ok(None);
        }
        let works =
            |other: &&Cell| other.pass == Pass::Forward && other.works_natively() == Some(true);
        let working: Vec<&Signature> =
            measured.iter().filter(works).map(|c| &c.signature).collect();
        let mut candidates = candidates(self.op(), &cell.signature);
        candidates.retain(|candidate| working.contains(&&candidate.leads_to));
        candidates.sort_by_key(Candidate::cost);
        for candidate in candidates {
            let casts = vec![self.judge(Pass::Forward, &candidate.leads_to)];
            let cast_cell =
                self.cell_runner(Pass::Forward, &cell.signature, Route { casts, switch: None });
            let loss = self.loss_on_basics(&cast_cell, runner)?;
            let mut findings = cast_cell.take_extra_findings();
            // A value that is ordinary in the refused dtype, such as a scale of 0, can be an edge
            // case in this one. So these findings do not count as `basic`.
            findings.iter_mut().for_each(|finding| finding.family = Family::Range);
            tried.push(CastAttempt { signature: candidate.leads_to.clone(), findings });
            let Some(loss) = loss else { continue };
            let (holds_all, Candidate { role, from, to, .. }) = (candidate.holds_all(), candidate);
            let loss = match loss.describe(from, &[to]) {
                None if holds_all => None,
                None => Some(format!("{to} does not hold every value of {from}")),
                rounding if from.part().is_float() && !holds_all => rounding,
                // The cast changes what the op means, as it does for a division of integers.
                Some(_) => continue,
            };
            return Ok(Some(SuggestedCast { to, role, loss }));
        }
        Ok(None)
    }

    /// What the casts lose on the `basic` samples that are not model-sized. `None` if a sample
    /// fails, or none is judged.
    fn loss_on_basics(
        &self,
        cell: &CellRunner<'_>,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<CastLoss>, ProbeError> {
        let (mut loss, mut judged) = (CastLoss::default(), false);
        for sample in self.selector(&cell.judge, cell.set).small_basics() {
            let attempt = cell.attempt_extra(&sample?, runner)?;
            if matches!(attempt.verdict, Verdict::Failed(_)) {
                return Ok(None);
            }
            judged |= matches!(attempt.verdict, Verdict::Right(_));
            attempt.loss.into_iter().for_each(|failure| loss.add(Family::Basic, failure));
        }
        Ok(judged.then_some(loss))
    }
}

/// Every cast of the indices, of the mask or of all data that could make sense for a signature.
fn candidates(op: &Op, refused: &Signature) -> Vec<Candidate> {
    let varied = |kinds: &'static [RoleKind]| {
        let roles = op.roles.iter().filter(|role| kinds.contains(&role.kind));
        roles.filter_map(|role| Some((&role.name, *refused.with.get(&role.name)?)))
    };
    let data = varied(&[RoleKind::Floats, RoleKind::Promoted]).map(|(_, dtype)| dtype);
    let data: Vec<DType> = [refused.dtype].into_iter().chain(data).collect();
    let mut candidates = Vec::new();
    for &to in DType::ALL {
        for (role, from) in varied(&[RoleKind::Index, RoleKind::Mask]) {
            let leads_to = refused.clone().with(role, to);
            candidates.push(Candidate { role: Some(role.clone()), from, to, leads_to });
        }
        let suits_data = match to.is_float() {
            _ if data.iter().any(|from| from.is_complex()) => to.is_complex(),
            true => !to.is_mini_float(),
            false => DType::INTS.contains(&to) && !data.iter().any(|from| from.is_float()),
        };
        // Casting to the target of `cast` is the op itself.
        if suits_data && varied(&[RoleKind::Target]).all(|(_, target)| target != to) {
            let from = data.iter().copied().min_by_key(|&from| (to.holds_all_of(from), from == to));
            let (from, leads_to) =
                (from.unwrap_or(refused.dtype), cast_signature(op, refused, None, to));
            candidates.push(Candidate { role: None, from, to, leads_to });
        }
    }
    candidates
}
