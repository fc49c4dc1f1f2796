//! What a result file holds: everything that one run measured of one backend.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::described::LimitForm;
use opinfo_core::{Cell, DType, Hardware, Pass, Signature, Status};
use serde::{Deserialize, Serialize};

use super::trial::trial_name;

/// The version of the result file that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 1;

/// The content of `<backend>.json`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// The version of the file's format.
    pub format: u64,
    /// The backend's name.
    pub backend: String,
    /// The library's version.
    pub version: String,
    /// The error that ended a later run. If it is set, these results are out of date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stale: Option<String>,
    /// The version of opinfo that measured it.
    #[serde(default)]
    pub opinfo: String,
    /// The operating system, as Rust names it.
    #[serde(default)]
    pub os: String,
    /// The processor's architecture, as Rust names it.
    #[serde(default)]
    pub arch: String,
    /// `dev` or `release`.
    #[serde(default)]
    pub profile: String,
    /// The tags that `when` conditions saw.
    #[serde(default)]
    pub tags: BTreeSet<String>,
    /// The seed of the samples; 0 is the default.
    #[serde(default)]
    pub seed: u64,
    /// The effort of the search; 1 is the default.
    #[serde(default = "default_effort")]
    pub effort: u32,
    /// The id of the nextest run, by which its processes recognize each other's results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// `K/N`, if the run was one of `N` shards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// A digest of the claims that the run checked. A run that blesses has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claims: Option<String>,
    /// The settings that left out cells or samples, such as `OPINFO_DTYPES=f32`.
    #[serde(default)]
    pub narrowed: Vec<String>,
    /// The trials that did not run, as `device::op`. Those of absent devices are not listed.
    #[serde(default)]
    pub missing: BTreeSet<String>,
    /// Those of the `missing` trials that were to run when the run was interrupted. Some of their
    /// cells may be here, but were not held against the claims.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub interrupted: BTreeSet<String>,
    /// The devices that are absent, each with the reason.
    #[serde(default)]
    pub absent: BTreeMap<String, String>,
    /// The adapter and the driver of each device that ran, where the backend states them.
    #[serde(default)]
    pub hardware: BTreeMap<String, Hardware>,
    /// For each device that ran, the library's own answers to "do you support this dtype?".
    #[serde(default)]
    pub library_supports: BTreeMap<String, BTreeMap<DType, bool>>,
    /// The devices whose own settings leave out samples, each with a description.
    #[serde(default)]
    pub limited: BTreeMap<String, String>,
    /// What no run of this backend probes.
    #[serde(default)]
    pub not_covered: NotCovered,
    /// The heading that each op is listed under.
    #[serde(default)]
    pub groups: BTreeMap<String, String>,
    /// For each op, the calls that the library's API cannot express, and that were not measured.
    #[serde(default)]
    pub limits: BTreeMap<String, Vec<LimitForm>>,
    /// The command that runs one sample again. `{sample}` and `{trial}` stand for shell words.
    #[serde(default)]
    pub rerun: String,
    /// What failed the gate, in the order of trials. Early files do not record this.
    #[serde(default)]
    pub failures: Option<Vec<GateFailure>>,
    /// How the check of `SUPPORT.md` would fail, in a part of a run that left that check out.
    /// Merging the parts adds it to `failures`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outdated_support: Option<GateFailure>,
    /// In a part of a run, the known entries that may prove stale once the parts are merged.
    #[serde(default, rename = "silences")]
    pub possibly_stale: Vec<PossiblyStale>,
    /// The cells that were not probed, for a stated reason.
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    /// The cells that were probed.
    pub cells: Vec<Cell>,
}

fn default_effort() -> u32 {
    1
}

/// What no run of a backend probes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct NotCovered {
    /// The standard ops that the backend does not bind.
    pub ops: Vec<String>,
    /// The library's dtypes that opinfo does not have.
    pub dtypes: Vec<String>,
    /// The extra dtypes and block formats that no device lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra_dtypes: Vec<DType>,
}

/// A cell that was not probed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skipped {
    /// The device's name.
    pub device: String,
    /// The op's name.
    pub op: String,
    /// Forward or backward.
    pub pass: Pass,
    /// The dtypes.
    #[serde(flatten)]
    pub signature: Signature,
    /// Why the cell was skipped.
    pub reason: String,
}

/// One reason why the gate failed. A trial can have several.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateFailure {
    /// `device::op`, or `SUPPORT.md`. It is empty for a failure that spans trials.
    pub trial: String,
    /// What the run printed. The first line sums it up.
    pub message: String,
    /// The file of the claim, known entry or registration at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in that file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// A known entry that covers several trials, and whose defect did not occur in those that ran.
///
/// The entry is stale only if the defect occurs in none of its trials, and one part of a run cannot
/// tell that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PossiblyStale {
    /// The failure to report if the entry proves stale.
    pub failure: GateFailure,
    /// The trials in which the defect did not occur, as `device::op`.
    pub trials: BTreeSet<String>,
    /// How many trials the entry covers.
    pub of: usize,
}

impl Results {
    /// Whether every trial ran on every device that is present, with nothing left out by a setting.
    pub fn is_whole(&self) -> bool {
        self.narrowed.is_empty() && self.missing.is_empty() && !self.found_no_device()
    }

    /// Whether every device was absent. Such a run must not replace one that measured something.
    pub fn found_no_device(&self) -> bool {
        self.cells.is_empty() && self.missing.is_empty() && !self.absent.is_empty()
    }

    /// Whether a cell is of a trial that an interruption left unfinished.
    pub(crate) fn is_of_unfinished_trial(&self, cell: &Cell) -> bool {
        !self.interrupted.is_empty()
            && self.interrupted.contains(&trial_name(&cell.device, &cell.op))
    }

    /// If the results are stale, a sentence that says so and gives the reason.
    pub fn staleness(&self) -> Option<String> {
        let error = self.stale.as_ref()?;
        Some(format!("these results are stale, since a later run ended in an error: {error}"))
    }

    /// The devices that have a cell, probed or skipped.
    pub fn devices(&self) -> BTreeSet<&str> {
        let probed = self.cells.iter().map(|cell| &*cell.device);
        probed.chain(self.skipped.iter().map(|skip| &*skip.device)).collect()
    }

    /// The ops that have a cell, probed or skipped.
    pub fn ops(&self) -> BTreeSet<&str> {
        let probed = self.cells.iter().map(|cell| &*cell.op);
        probed.chain(self.skipped.iter().map(|skip| &*skip.op)).collect()
    }

    /// The heading that an op is listed under.
    pub fn group_of(&self, op: &str) -> &str {
        self.groups.get(op).map_or("ops", String::as_str)
    }

    /// The cells of each device that refuses everything.
    pub fn refusing_devices(&self) -> impl Iterator<Item = &[Cell]> {
        let devices = self.cells.chunk_by(|a, b| a.device == b.device);
        devices.filter(|cells| cells.iter().all(|cell| cell.status == Status::Refused))
    }

    /// The command that runs a whole trial again: `rerun` without its choice of one sample.
    /// `{trial}` stands for a shell word. Returns `None` if `rerun` does not have the usual form.
    pub fn rerun_trial(&self) -> Option<&str> {
        self.rerun.strip_prefix("OPINFO_SAMPLE={sample} ")
    }

    /// Sorts the cells as the file has them, by device, op, pass and signature. Of two cells with
    /// the same key, the first is kept.
    pub fn sort(&mut self) {
        self.cells.sort_by(|a, b| cell_key(a).cmp(&cell_key(b)));
        self.cells.dedup_by(|a, b| cell_key(a) == cell_key(b));
        self.skipped.sort();
        self.skipped.dedup();
    }
}

/// What tells a cell from the others of its run.
pub(super) fn cell_key(cell: &Cell) -> (&str, &str, Pass, &Signature) {
    (&cell.device, &cell.op, cell.pass, &cell.signature)
}
