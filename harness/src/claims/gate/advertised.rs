//! Checks the library's own answer to "does this device support this dtype?" against the cells.
//!
//! A device *advertises* a dtype if the answer is yes, and *disclaims* it if the answer is no.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, DType, Family, Finding, OpTraits, Pass, Signature, Status, SymptomKind};

use crate::suite::CellKey;

/// A device's answers, with what is needed to check one trial against them.
pub struct AdvertisedDTypes<'a> {
    /// The library's answer for each dtype that it has an answer for.
    pub supports: &'a BTreeMap<DType, bool>,
    /// Those of the trial's op.
    pub traits: &'a OpTraits,
    /// The trial's claims. A claimed cell is assumed to work if a narrowed run left it out.
    pub claimed: BTreeSet<&'a CellKey>,
}

impl AdvertisedDTypes<'_> {
    /// Notes the disclaimed dtypes of each cell of a trial, and adds a finding to each cell that
    /// contradicts the library's answer.
    pub fn check(&self, trial: &mut [Cell]) {
        for index in 0..trial.len() {
            let cell = &trial[index];
            let Signature { dtype, with } = &cell.signature;
            let dtypes = [dtype].into_iter().chain(with.values()).copied();
            let disclaimed: BTreeSet<DType> = dtypes.filter(|&d| self.disclaims(d)).collect();
            let finding = self
                .refused_though_advertised(cell, trial)
                .or_else(|| self.right_though_disclaimed(cell));
            trial[index].findings.extend(finding);
            trial[index].disclaimed = Vec::from_iter(disclaimed);
        }
    }

    fn advertises(&self, dtype: DType) -> bool {
        self.supports.get(&dtype) == Some(&true)
    }

    fn disclaims(&self, dtype: DType) -> bool {
        self.supports.get(&dtype) == Some(&false)
    }

    /// A refusal is a contradiction only if the op works in another dtype of the same kind. `exp`
    /// may refuse every integer, but `matmul` may not take i32 and refuse an advertised i8.
    fn refused_though_advertised(&self, cell: &Cell, trial: &[Cell]) -> Option<Finding> {
        let (op, dtype) = (&cell.op, cell.signature.dtype);
        let is_plain = cell.signature.with.is_empty();
        if cell.status != Status::Refused || !is_plain || !self.advertises(dtype) {
            return None;
        }
        let refusal = cell.findings.iter().find(|finding| finding.family == Family::Basic)?;
        let compares_only_unsigned = self.traits.works_on_signs && !dtype.is_signed();
        let working = DType::ALL.iter().copied().find(|&other| {
            are_of_one_kind(other, dtype)
                && !(compares_only_unsigned && other.is_signed())
                && !self.disclaims(other)
                && self.works(cell.pass, other, trial)
        })?;
        let message = format!(
            "the device advertises {dtype}, and {op} works in {working}: {}",
            refusal.message
        );
        let cause = "is refused in a dtype that the device advertises";
        Some(finding(Status::Refused, SymptomKind::Advertised, message, cause.into()))
    }

    fn works(&self, pass: Pass, dtype: DType, trial: &[Cell]) -> bool {
        let signature = Signature::plain(dtype);
        match trial.iter().find(|cell| cell.pass == pass && cell.signature == signature) {
            Some(cell) => cell.works_natively() == Some(true),
            None => self.claimed.contains(&(pass, signature)),
        }
    }

    /// Only a result in the disclaimed dtype itself counts, because a result of booleans or
    /// indices can be right by luck. Libraries disclaim dtypes that they can store but cannot
    /// compute in, so an op that moves data does not count either.
    fn right_though_disclaimed(&self, cell: &Cell) -> Option<Finding> {
        let (op, dtype) = (&cell.op, cell.signature.dtype);
        let is_contradiction = self.disclaims(dtype)
            && (cell.pass, cell.status, cell.works) == (Pass::Forward, Status::Ok, Some(true))
            && cell.signature.with.is_empty()
            && cell.workaround.is_none()
            && cell.outputs.contains(&dtype)
            && !self.traits.takes_storage_dtypes;
        is_contradiction.then(|| {
            let message =
                format!("the device disclaims {dtype}, yet {op} gives right answers in it");
            finding(Status::Ok, SymptomKind::Disclaimed, message, disclaimed_cause(dtype))
        })
    }
}

/// The cause that all findings in a disclaimed dtype share.
pub(super) fn disclaimed_cause(dtype: DType) -> String {
    format!("the device disclaims {dtype}, yet does not refuse it")
}

/// Whether a kernel for one dtype could as well take the other. The kinds are bool, the integers,
/// the floats of 16 bits or more, the 8-bit floats and the complex dtypes. An extra dtype is of a kind
/// of its own.
fn are_of_one_kind(a: DType, b: DType) -> bool {
    let kind =
        |d: DType| (d.is_extra(), d.is_integer(), d.is_float(), d.is_mini_float(), d.is_complex());
    kind(a) == kind(b)
}

fn finding(status: Status, symptom: SymptomKind, message: String, cause: String) -> Finding {
    Finding { symptom: Some(symptom), ..Finding::new(status, Family::Basic, message, cause) }
}
