//! Finds the cheapest cast through which a refused cell would give right answers.

use super::bench::Bench;
use super::chain::cast_signature;
use super::detour::Loss;
use super::route::Route;
use super::{CallRunner, OpProber, ProbeError};
use crate::call::{Family, Pass, Signature};
use crate::judge::Verdict;
use crate::op::{Op, RoleKind, holds_all_of};
use crate::result::{Cell, Finding, Status, SuggestedCast};
use crate::tensor::DType;

/// A kernel of another cell that was called to try a cast.
pub struct CastAttempt {
    /// That cell's signature.
    pub signature: Signature,
    /// What the kernel got wrong meanwhile.
    pub findings: Vec<Finding>,
}

/// One cast that leads from a refused signature to another.
struct Candidate {
    /// The indices or the mask; `None` is all data.
    role: Option<String>,
    /// Of the dtypes that are cast, the one that is hardest to hold.
    from: DType,
    to: DType,
    leads_to: Signature,
}

impl Candidate {
    fn holds_all(&self) -> bool {
        holds_all_of(self.to, self.from)
    }

    /// The narrowest dtype that holds every value comes first, and of the others the widest.
    fn cost(&self) -> impl Ord + use<> {
        let (holds, size) = (self.holds_all(), self.to.size() as isize);
        (!holds, self.to.is_float() != self.from.is_float(), if holds { size } else { -size })
    }
}

impl OpProber {
    /// The cast that a refused forward cell needs. It tries only those that lead to a cell of
    /// `trial` that works by itself, so it never waits for a dtype that hangs. The
    /// kernels that it called are added to `tried`.
    pub fn suggest_cast(
        &self,
        cell: &Cell,
        trial: &[Cell],
        runner: &mut dyn CallRunner,
        tried: &mut Vec<CastAttempt>,
    ) -> Result<Option<SuggestedCast>, ProbeError> {
        let must_refuse = || self.judge(cell.pass, &cell.signature).result_dtypes(0).is_empty();
        if (cell.pass, cell.status) != (Pass::Forward, Status::Refused) || must_refuse() {
            return Ok(None);
        }
        let works =
            |other: &&Cell| other.pass == Pass::Forward && other.works_natively() == Some(true);
        let working: Vec<&Signature> = trial.iter().filter(works).map(|c| &c.signature).collect();
        let mut candidates = candidates(&self.declaration.op, &cell.signature);
        candidates.retain(|candidate| working.contains(&&candidate.leads_to));
        candidates.sort_by_key(Candidate::cost);
        for candidate in candidates {
            let through = vec![self.judge(Pass::Forward, &candidate.leads_to)];
            let bench = self.bench(Pass::Forward, &cell.signature, Route { through, switch: None });
            let loss = self.basics_by(&bench, runner)?;
            let mut findings = bench.sightings.take();
            // What is ordinary in the refused dtype, such as a scale of 0, need not be in this one.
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

    /// What the `basic` samples lose on a bench, or `None` unless they are all right there.
    fn basics_by(
        &self,
        bench: &Bench<'_>,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<Loss>, ProbeError> {
        let (mut loss, mut judged) = (Loss::default(), false);
        for sample in self.basics(bench) {
            let attempt = bench.attempt_extra(&sample?, runner)?;
            if matches!(attempt.verdict, Verdict::Failed(_)) {
                return Ok(None);
            }
            judged |= matches!(attempt.verdict, Verdict::Right(_));
            attempt.loss.into_iter().for_each(|failure| loss.add(Family::Basic, failure));
        }
        Ok(judged.then_some(loss))
    }
}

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
        let is_fit = match to.is_float() {
            _ if data.iter().any(|from| from.is_complex()) => to.is_complex(),
            true => to.size() > 1,
            false => DType::INTS.contains(&to) && !data.iter().any(|from| from.is_float()),
        };
        // Casting to the target of `cast` is the op itself.
        if is_fit && varied(&[RoleKind::Target]).all(|(_, target)| target != to) {
            let from =
                data.iter().copied().min_by_key(|&from| (holds_all_of(to, from), from == to));
            let (from, leads_to) =
                (from.unwrap_or(refused.dtype), cast_signature(op, refused, None, to));
            candidates.push(Candidate { role: None, from, to, leads_to });
        }
    }
    candidates
}
