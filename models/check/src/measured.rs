//! What a result file says of one device.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::described::LimitForm;
use opinfo_core::{Cell, DType, Family, Finding, Pass, Signature, Status, UnknownName};
use opinfo_reports::Results;
use opinfo_reports::text::list;

use crate::report::{Defect, Fix};

pub struct Measured<'r> {
    pub results: &'r Results,
    pub device: &'r str,
    cells: BTreeMap<&'r str, BTreeMap<&'r Signature, &'r Cell>>,
}

impl<'r> Measured<'r> {
    pub fn of(results: &'r Results, device: Option<&str>) -> Result<Self, String> {
        let devices: BTreeSet<&str> = results.cells.iter().map(|cell| &*cell.device).collect();
        let absent = |name: &str| Some(format!("{name} was absent: {}", results.absent.get(name)?));
        let device = match (device, devices.first()) {
            (Some(name), _) => *devices.get(name).ok_or_else(|| match absent(name) {
                Some(absent) => format!("the results have no cells of that device, as {absent}"),
                None => UnknownName::new("device", name, devices.iter().copied()).to_string(),
            })?,
            (None, Some(only)) if devices.len() == 1 => only,
            (None, Some(_)) => {
                return Err(format!("the results are of {}: choose with --device", list(devices)));
            }
            (None, None) => {
                let why = results.absent.keys().filter_map(|name| absent(name));
                let why: String = why.map(|why| format!("; {why}")).collect();
                return Err(format!("the results have no cells{why}"));
            }
        };
        let mut cells: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for cell in &results.cells {
            if cell.device == device && cell.pass == Pass::Forward && cell.samples > 0 {
                cells.entry(cell.op.as_str()).or_default().insert(&cell.signature, cell);
            }
        }
        Ok(Self { results, device, cells })
    }

    pub fn cell(&self, op: &str, signature: &Signature) -> Option<&'r Cell> {
        self.cells.get(op)?.get(signature).copied()
    }

    /// Whether the backend reads ONNX files, and so holds a model to ONNX's rules.
    pub fn is_onnx_runtime(&self) -> bool {
        self.results.backend == "onnxruntime"
    }

    /// What the library's API cannot express of an op.
    ///
    /// ONNX Runtime's API is the node itself. Its limits say which calls have no node, or no meaning
    /// in ONNX, and so they say nothing against a node.
    pub fn limits(&self, op: &str) -> &'r [LimitForm] {
        self.results.limits.get(op).filter(|_| !self.is_onnx_runtime()).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, op: &str) -> bool {
        self.cells.contains_key(op)
    }

    /// Whether a cell runs, if it was measured.
    pub fn runs(&self, op: &str, signature: &Signature) -> Option<bool> {
        self.cell(op, signature).map(runs)
    }

    pub fn why_missing(&self, op: &str, signature: &Signature) -> String {
        let skip = self.results.skipped.iter().find(|skip| {
            (&*skip.device, &*skip.op, skip.pass, &skip.signature)
                == (self.device, op, Pass::Forward, signature)
        });
        match skip {
            Some(skip) => format!("{op} was skipped in {signature}: {}", skip.reason),
            None if self.has(op) => format!("{op} was not measured in {signature}"),
            None => format!("{op} was not measured"),
        }
    }

    /// Why a cell that does not fail is not known to be right for a given node.
    pub fn doubt(&self, cell: &Cell) -> Option<String> {
        let is_partial = |finding: &&Finding| {
            (finding.status, finding.family) == (Status::Partial, Family::Basic)
        };
        let is_limited =
            !self.results.narrowed.is_empty() || self.results.limited.contains_key(self.device);
        let why = match cell.findings.iter().find(is_partial) {
            // The results do not say which calls it refuses.
            Some(finding) => format!("refuses some ordinary input: {}", finding.message),
            // Older files lack `nothing_judged`, and only their counts tell.
            None if cell.is_unjudged() || cell.passed == 0 && cell.unjudged > 0 => {
                "runs, but its values were not judged".into()
            }
            None if cell.cut_short => "was cut short by a hang or by crashes".into(),
            None if !cell.works.unwrap_or(!is_limited) => {
                "was not measured on all ordinary input".into()
            }
            None => return None,
        };
        Some(format!("{} in {} {why}", cell.op, cell.signature))
    }

    /// The least change by which the nodes of a cell that fails would run rightly.
    pub fn remedy(&self, cell: &Cell) -> Option<Fix> {
        let Signature { dtype: from, with } = &cell.signature;
        let (dtype, loss) = match &cell.suggested_cast {
            Some(cast) => match &cast.role {
                Some(role) => return Some(Fix::CastRole { role: role.clone(), to: cast.to }),
                None => (cast.to, cast.loss.clone()),
            },
            None => {
                let dtype = self.other_dtype(cell, |_| true)?;
                let is_narrower = dtype.size() < from.size();
                (dtype, is_narrower.then(|| format!("{dtype} does not hold every value of {from}")))
            }
        };
        Some(match with.contains_key("to") {
            true => Fix::CastThrough { dtype, loss },
            false => Fix::Keep { dtype, loss },
        })
    }

    /// A wider dtype in which the op of a cell with defects has none.
    pub fn refuge(&self, cell: &Cell) -> Option<Fix> {
        let Signature { dtype: from, with } = &cell.signature;
        let dtype = self.other_dtype(cell, |other| {
            defects(other).is_empty() && other.signature.dtype.size() > from.size()
        })?;
        (!with.contains_key("to")).then_some(Fix::Keep { dtype, loss: None })
    }

    fn other_dtype(&self, cell: &Cell, is_good: impl Fn(&Cell) -> bool) -> Option<DType> {
        let candidates: &[DType] = match cell.signature.dtype {
            from if from.is_float() => &[DType::F32, DType::F64],
            from if from.is_complex() => &[],
            _ => &[DType::I64],
        };
        candidates.iter().copied().find(|&dtype| {
            let signature = Signature { dtype, with: cell.signature.with.clone() };
            let is_right = |other: &&Cell| !fails(other) && self.doubt(other).is_none();
            self.cell(&cell.op, &signature).filter(is_right).is_some_and(&is_good)
        })
    }
}

/// The finding by which a cell gives no answer to ordinary input, or else a wrong one.
pub fn failure(cell: &Cell) -> Option<&Finding> {
    let is_wrong =
        |finding: &&Finding| (finding.status, finding.family) == (Status::Wrong, Family::Basic);
    refusal(cell).or_else(|| cell.findings.iter().find(is_wrong))
}

fn refusal(cell: &Cell) -> Option<&Finding> {
    use Status::{Crashed, Hung, Panicked, Refused};
    cell.findings.iter().find(|finding| {
        cell.status == Refused
            || finding.family == Family::Basic
                && matches!(finding.status, Hung | Crashed | Panicked | Refused)
    })
}

/// Whether it answers ordinary input, rightly or not.
pub fn runs(cell: &Cell) -> bool {
    cell.status != Status::Refused && refusal(cell).is_none()
}

/// Whether it blocks a model.
pub fn fails(cell: &Cell) -> bool {
    cell.status == Status::Refused || failure(cell).is_some()
}

/// What a valid model can meet with.
pub fn defects(cell: &Cell) -> Vec<Defect> {
    let matters =
        |finding: &&Finding| finding.status.is_defect() && finding.family != Family::Invalid;
    let defect = |finding: &Finding| Defect {
        status: finding.status,
        family: finding.family,
        inputs: inputs(finding.family),
        evidence: finding.evidence.clone(),
        reason: finding.known.as_ref().unwrap_or(&finding.cause).clone(),
        smallest: finding.smallest.clone(),
        message: finding.message.clone(),
    };
    cell.findings.iter().filter(matters).map(defect).collect()
}

/// What is to be said of a cell that runs, besides its defects.
pub fn remarks(cell: &Cell) -> Vec<String> {
    let detour = cell.workaround.iter().filter(|used| used.helps()).map(|used| {
        let loss = used.detail.as_ref().map(|loss| format!("; {loss}")).unwrap_or_default();
        format!("it needs the workaround {:?}: {}{loss}", used.name, used.reason)
    });
    detour.collect()
}

fn inputs(family: Family) -> &'static str {
    match family {
        Family::Basic => "ordinary input",
        Family::Exact => "small integers",
        Family::Shape => "some shapes or attributes",
        Family::Layout => "strided operands",
        Family::Long => "axes of thousands of elements",
        Family::Range => "very large or very small values",
        Family::Special => "NaN, infinities, zeros or ties",
        _ => "some values",
    }
}
