//! Checks the library's own answer to "does this device support this dtype?" against the cells.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, DType, Family, Finding, Pass, Status, SymptomKind};

use crate::suite::catalog::CellKey;

/// The groups whose ops only move data. Libraries disclaim dtypes that they can store but not compute in.
const MOVERS: [&str; 2] = ["shape", "indexing"];
/// The ops that a library may well keep to signed integers.
const SIGNED_OPS: [&str; 3] = ["abs", "neg", "sign"];
const UNSIGNED: [DType; 4] = [DType::U8, DType::U16, DType::U32, DType::U64];

/// What one trial's cells are checked against.
pub struct Advertised<'a> {
    pub supports: &'a BTreeMap<DType, bool>,
    /// The op's group.
    pub group: &'a str,
    /// These stand in for the cells that a narrowed run leaves out.
    pub claimed: BTreeSet<&'a CellKey>,
}

impl Advertised<'_> {
    /// Notes the disclaimed dtypes of each cell, and adds a finding where the answer is contradicted.
    pub fn check(&self, cells: &mut [Cell]) {
        for place in 0..cells.len() {
            let signature = &cells[place].signature;
            let dtypes = [&signature.dtype].into_iter().chain(signature.with.values()).copied();
            let disclaimed: BTreeSet<DType> = dtypes.filter(|&d| self.says(d, false)).collect();
            let cell = &cells[place];
            let finding = self.refusal(cell, cells).or_else(|| self.success(cell));
            cells[place].findings.extend(finding);
            cells[place].disclaimed = Vec::from_iter(disclaimed);
        }
    }

    fn says(&self, dtype: DType, answer: bool) -> bool {
        self.supports.get(&dtype) == Some(&answer)
    }

    /// An op that takes no integers at all contradicts nothing, but one that takes some does.
    fn refusal(&self, cell: &Cell, cells: &[Cell]) -> Option<Finding> {
        let (op, dtype) = (&cell.op, cell.signature.dtype);
        if cell.status != Status::Refused
            || !cell.signature.with.is_empty()
            || !self.says(dtype, true)
        {
            return None;
        }
        let refusal = cell.findings.iter().find(|finding| finding.family == Family::Basic)?;
        let needs_unsigned = UNSIGNED.contains(&dtype)
            && op.split('.').next().is_some_and(|op| SIGNED_OPS.contains(&op));
        let is_alike = |other: &DType| {
            kind(*other) == kind(dtype) && (!needs_unsigned || UNSIGNED.contains(other))
        };
        let mut alike = DType::ALL.iter().copied().filter(is_alike);
        let works =
            alike.find(|&other| !self.says(other, false) && self.works(cell.pass, other, cells))?;
        let message = format!(
            "the device advertises {dtype}, and {op} works in {works}: {}",
            refusal.message
        );
        let cause = "is refused in a dtype that the device advertises";
        Some(finding(Status::Refused, SymptomKind::Advertised, message, cause.into()))
    }

    fn works(&self, pass: Pass, dtype: DType, cells: &[Cell]) -> bool {
        let key = (pass, opinfo_core::Signature::plain(dtype));
        match cells.iter().find(|cell| (cell.pass, &cell.signature) == (key.0, &key.1)) {
            Some(cell) => cell.works_natively() == Some(true),
            None => self.claimed.contains(&key),
        }
    }

    /// Flags and indices can be right by luck, so only a result in the dtype itself counts.
    fn success(&self, cell: &Cell) -> Option<Finding> {
        let (op, dtype) = (&cell.op, cell.signature.dtype);
        let is_contradicted = self.says(dtype, false)
            && (cell.pass, cell.status, cell.works) == (Pass::Forward, Status::Ok, Some(true))
            && cell.signature.with.is_empty()
            && cell.workaround.is_none()
            && cell.outputs.contains(&dtype)
            && !MOVERS.contains(&self.group);
        is_contradicted.then(|| {
            let message =
                format!("the device disclaims {dtype}, yet {op} gives right answers in it");
            finding(Status::Ok, SymptomKind::Disclaimed, message, not_refused(dtype))
        })
    }
}

/// The one cause of whatever happens in a disclaimed dtype.
pub fn not_refused(dtype: DType) -> String {
    format!("the device disclaims {dtype}, yet does not refuse it")
}

/// What dtypes share if a kernel for one could as well take the other.
fn kind(dtype: DType) -> impl PartialEq {
    (
        dtype == DType::Bool,
        DType::INTS.contains(&dtype),
        DType::FLOATS.contains(&dtype),
        dtype.is_float(),
    )
}

fn finding(status: Status, symptom: SymptomKind, message: String, cause: String) -> Finding {
    Finding { symptom: Some(symptom), ..Finding::new(status, Family::Basic, message, cause) }
}
