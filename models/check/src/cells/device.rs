//! The cells of one device and pass, indexed by op and signature.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::described::LimitForm;
use opinfo_core::{Cell, Pass, Signature, Status, UnknownName};
use opinfo_reports::results::Results;
use opinfo_reports::text::list;

use super::behavior;

/// Why the results have no device to check a model against.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what the variants mean")]
pub enum DeviceError {
    #[error(transparent)]
    Unknown(UnknownName),
    #[error("the results have no cells of that device, as {device} was absent: {reason}")]
    Absent { device: String, reason: String },
    #[error("the results are of {}: choose with --device", list(.devices))]
    NotChosen { devices: Vec<String> },
    /// `absent` has the reason for each device that the run could not open.
    #[error("the results have no cells{}", describe_absent(.absent))]
    NoCells { absent: BTreeMap<String, String> },
}

fn describe_absent(absent: &BTreeMap<String, String>) -> String {
    absent.iter().map(|(device, reason)| format!("; {device} was absent: {reason}")).collect()
}

pub struct DeviceCells<'r> {
    pub results: &'r Results,
    pub device: &'r str,
    pass: Pass,
    by_op: BTreeMap<&'r str, BTreeMap<&'r Signature, &'r Cell>>,
}

impl<'r> DeviceCells<'r> {
    pub fn new(
        results: &'r Results,
        device: Option<&str>,
        pass: Pass,
    ) -> Result<Self, DeviceError> {
        let device = choose_device(results, device)?;
        let mut by_op: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for cell in &results.cells {
            if cell.device == device && cell.pass == pass && cell.samples > 0 {
                by_op.entry(cell.op.as_str()).or_default().insert(&cell.signature, cell);
            }
        }
        Ok(Self { results, device, pass, by_op })
    }

    pub fn get(&self, op: &str, signature: &Signature) -> Option<&'r Cell> {
        self.by_op.get(op)?.get(signature).copied()
    }

    pub fn has_op(&self, op: &str) -> bool {
        self.by_op.contains_key(op)
    }

    /// Whether a cell answers ordinary input, or `None` if it was not measured.
    pub fn runs(&self, op: &str, signature: &Signature) -> Option<bool> {
        self.get(op, signature).map(behavior::runs)
    }

    /// ONNX Runtime loads the model's file itself, so ONNX's own rules apply to it. For any other
    /// backend, the model only stands for the same calls made in that library.
    pub fn is_onnx_runtime(&self) -> bool {
        self.results.backend == "onnxruntime"
    }

    /// The limits of an op, which describe the calls that the library's API cannot express.
    ///
    /// ONNX Runtime has none here. Its limits describe calls for which ONNX has no node, so they
    /// cannot apply to a node of a model.
    pub fn limits(&self, op: &str) -> &'r [LimitForm] {
        self.results.limits.get(op).filter(|_| !self.is_onnx_runtime()).map_or(&[], Vec::as_slice)
    }

    /// The settings that made the run leave out samples on this device.
    fn narrowing_settings(&self) -> impl Iterator<Item = &'r String> {
        self.results.narrowed.iter().chain(self.results.limited.get(self.device))
    }

    /// A remark if the run left out samples on this device.
    pub fn narrowing_note(&self) -> Option<String> {
        let settings = Some(list(self.narrowing_settings())).filter(|list| !list.is_empty())?;
        Some(format!("the results are limited ({settings}), so defects may be missing"))
    }

    /// Why the results have no cell of this op and signature.
    pub fn why_missing(&self, op: &str, signature: &Signature) -> String {
        let skip = self.results.skipped.iter().find(|skip| {
            (&*skip.device, &*skip.op, skip.pass, &skip.signature)
                == (self.device, op, self.pass, signature)
        });
        match skip {
            Some(skip) => format!("{op} was skipped in {signature}: {}", skip.reason),
            None if self.has_op(op) => format!("{op} was not measured in {signature}"),
            None => format!("{op} was not measured"),
        }
    }

    /// For a cell that does not block a model: why it still is not known to be right on all
    /// ordinary input. Returns `None` if it is.
    pub fn why_uncertain(&self, cell: &Cell) -> Option<String> {
        let partial = cell
            .findings
            .iter()
            .find(|finding| finding.status == Status::Partial && behavior::is_ordinary(finding));
        let is_full_run = self.narrowing_settings().next().is_none();
        let why = match partial {
            // The results do not say which calls the kernel refuses, so the node may be one of
            // them.
            Some(finding) => format!("refuses some ordinary input: {}", finding.message),
            // A result file need not have `nothing_judged`, so the counts are read as well.
            None if cell.is_unjudged() || cell.passed == 0 && cell.unjudged > 0 => {
                "runs, but its values were not judged".into()
            }
            None if cell.cut_short => "was cut short by a hang or by crashes".into(),
            None if !cell.works.unwrap_or(is_full_run) => {
                "was not measured on all ordinary input".into()
            }
            None => return None,
        };
        Some(format!("{} in {} {why}", cell.op, cell.signature))
    }
}

fn choose_device<'r>(results: &'r Results, name: Option<&str>) -> Result<&'r str, DeviceError> {
    let devices: BTreeSet<&str> = results.cells.iter().map(|cell| &*cell.device).collect();
    match (name, devices.first()) {
        (Some(name), _) => {
            devices.get(name).copied().ok_or_else(|| match results.absent.get(name) {
                Some(reason) => DeviceError::Absent { device: name.into(), reason: reason.clone() },
                None => DeviceError::Unknown(UnknownName::new("device", name, &devices)),
            })
        }
        (None, Some(only)) if devices.len() == 1 => Ok(only),
        (None, Some(_)) => {
            Err(DeviceError::NotChosen { devices: devices.into_iter().map(String::from).collect() })
        }
        (None, None) => Err(DeviceError::NoCells { absent: results.absent.clone() }),
    }
}
