//! The findings in which PyTorch, and not the reference, is at fault or knowingly different.

use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};
use opinfo_core::ops::STANDARD;
use opinfo_core::{Cell, Family, Finding, Pass, Status};
use serde::Deserialize;

use crate::python::Python;

pub static EXCEPTIONS: LazyLock<Vec<Exception>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        exception: Vec<Exception>,
    }
    let file: Result<File, _> = toml::from_str(include_str!("../../exceptions.toml"));
    file.unwrap_or_else(|error| panic!("exceptions.toml: {error}")).exception
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    pub reason: String,
    /// The function of `torch_differences.py` that shows it with PyTorch alone.
    shown_by: String,
    pub op: String,
    pass: Pass,
    signature: String,
    statuses: Vec<Status>,
    /// Left out, any family.
    families: Option<Vec<Family>>,
    /// What the name of every failing sample holds one of. Left out, any name.
    samples: Option<Vec<String>>,
}

impl Exception {
    pub fn excuses(&self, cell: &Cell, finding: &Finding) -> bool {
        let named = |parts: &Vec<String>| {
            finding.samples.iter().all(|name| parts.iter().any(|part| name.contains(part)))
        };
        (&self.op, self.pass) == (&cell.op, cell.pass)
            && self.signature == cell.signature.to_string()
            && self.statuses.contains(&finding.status)
            && self.families.as_ref().is_none_or(|families| families.contains(&finding.family))
            && self.samples.as_ref().is_none_or(named)
    }

    pub fn occurs_in(&self, cells: &[Cell]) -> bool {
        cells.iter().any(|cell| cell.findings.iter().any(|finding| self.excuses(cell, finding)))
    }
}

pub fn trial() -> Trial {
    Trial::test("torch_alone_shows_every_exception", check)
}

fn check() -> Result<(), Failed> {
    let (shown, _): (Vec<String>, _) = Python::start("torch_differences.py")?.receive()?;
    let problem = |exception: &Exception| {
        let Exception { op, shown_by, .. } = exception;
        if STANDARD.iter().all(|standard| standard.name() != *op) {
            return Some(format!("{op} is no standard op"));
        }
        (!shown.contains(shown_by))
            .then(|| format!("{shown_by} does not show the difference in {op}"))
    };
    let problems: Vec<String> = EXCEPTIONS.iter().filter_map(problem).collect();
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}
