//! The result file: what one run measured of one backend.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use opinfo_core::described::LimitForm;
use opinfo_core::{Cell, DType, Hardware, Pass, Signature};
use serde::{Deserialize, Serialize};

use crate::files;

/// The version of the result file that this release writes, and the newest that it reads.
pub const FORMAT: u64 = 1;
/// The most bytes of a result file.
pub(crate) const LARGEST: u64 = 512 << 20;

/// The content of `<backend>.json`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// The version of the file's format.
    pub format: u64,
    /// The backend's name.
    pub backend: String,
    /// The library's version.
    pub version: String,
    /// The error that ended a later run. These results then say nothing of the present code.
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
    /// What the processes of one nextest run know each other's results by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// `K/N`, if the run was one of `N` shards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// A digest of the claims that the run was gated by. A run that blesses has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claims: Option<String>,
    /// The settings that left out cells or samples, such as `OPINFO_DTYPES=f32`.
    #[serde(default)]
    pub narrowed: Vec<String>,
    /// The trials that did not run though their device was not found absent, as `device::op`.
    #[serde(default)]
    pub missing: BTreeSet<String>,
    /// The devices that are absent, each with the reason.
    #[serde(default)]
    pub absent: BTreeMap<String, String>,
    /// What each device that ran really is, where the backend says so.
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
    /// For each op that has some, what the library's API cannot express. No such call was measured.
    #[serde(default)]
    pub limits: BTreeMap<String, Vec<LimitForm>>,
    /// The command that runs one sample again. `{sample}` and `{trial}` stand for shell words.
    #[serde(default)]
    pub rerun: String,
    /// What failed the gate, in the order of trials. It is absent where the file does not say.
    #[serde(default)]
    pub failures: Option<Vec<Failure>>,
    /// In a part that left out the trial of `SUPPORT.md`, how that would fail. Merging counts it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outdated_support: Option<Failure>,
    /// In a part of a run, the known defects that may prove stale once the other parts are in.
    #[serde(default)]
    pub silences: Vec<Silence>,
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
    /// The standard ops that it does not bind.
    pub ops: Vec<String>,
    /// The library's dtypes that opinfo does not have.
    pub dtypes: Vec<String>,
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
    /// Why.
    pub reason: String,
}

/// One reason why the gate failed. A trial can have several.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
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

/// A known defect that spans trials, and has not occurred in some of them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Silence {
    /// What fails the gate if it occurs in none.
    pub failure: Failure,
    /// The trials in which it has not occurred, as `device::op`.
    pub trials: BTreeSet<String>,
    /// How many it spans.
    pub of: usize,
}

/// A file that cannot be read as a result file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ReadError {
    path: PathBuf,
    problem: String,
}

impl Results {
    /// The cells of each device on which every cell is refused.
    pub fn refusing_devices(&self) -> impl Iterator<Item = &[Cell]> {
        let devices = self.cells.chunk_by(|a, b| a.device == b.device);
        devices.filter(|cells| cells.iter().all(|cell| cell.status == opinfo_core::Status::Refused))
    }

    /// Reads a result file of this or an earlier format.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let bytes = files::read_at_most(path, LARGEST);
        let bytes = bytes.map_err(|error| format!("cannot be read: {error}"));
        let parsed = bytes.and_then(|bytes| Self::parse(&bytes));
        parsed.map_err(|problem| ReadError { path: path.to_owned(), problem })
    }

    /// Reads the bytes of one. An error is what follows the name of the file.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err("is saved as UTF-16; a result file is UTF-8".into());
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let parsed = serde_json::from_slice::<Self>(bytes);
        // A newer file may not parse at all, and its version is then the better explanation.
        let format = match &parsed {
            Ok(results) => Some(results.format),
            Err(_) => serde_json::from_slice::<Version>(bytes).ok().map(|version| version.format),
        };
        match (parsed, format) {
            (_, Some(format)) if format > FORMAT => Err(format!(
                "has format {format}, but this opinfo reads only format {FORMAT}; update opinfo"
            )),
            (Ok(_), Some(0)) => Err("is not an opinfo result file: its format is 0".into()),
            (Ok(results), _) => Ok(results),
            (Err(error), _) if error.is_eof() => Err(format!("is truncated: {error}")),
            (Err(error), _) => Err(format!("is not an opinfo result file: {error}")),
        }
    }

    /// Whether every trial ran on every device that is present, with nothing left out by a setting.
    pub fn is_whole(&self) -> bool {
        self.narrowed.is_empty() && self.missing.is_empty() && !self.found_no_device()
    }

    /// Says that they are stale and why, if they are.
    pub fn staleness(&self) -> Option<String> {
        let error = self.stale.as_ref()?;
        Some(format!("these results are stale, since a later run ended in an error: {error}"))
    }

    /// Such a run has measured nothing, and must not replace one that has.
    pub fn found_no_device(&self) -> bool {
        self.cells.is_empty() && self.missing.is_empty() && !self.absent.is_empty()
    }

    /// Puts cells in the order of the file: by device, op, pass and signature.
    pub fn sort(&mut self) {
        fn key(cell: &Cell) -> (&str, &str, Pass, &Signature) {
            (&cell.device, &cell.op, cell.pass, &cell.signature)
        }
        self.cells.sort_by(|a, b| key(a).cmp(&key(b)));
        self.cells.dedup_by(|a, b| key(a) == key(b));
        self.skipped.sort();
        self.skipped.dedup();
    }

    /// The file's text. Each cell takes one line, so that two files can be compared with `diff`.
    pub fn to_json(&self) -> String {
        let fields = [
            ("format", json(&self.format)),
            ("backend", json(&self.backend)),
            ("version", json(&self.version)),
            ("whole", json(&self.is_whole())),
            ("stale", json(&self.stale)),
            ("opinfo", json(&self.opinfo)),
            ("os", json(&self.os)),
            ("arch", json(&self.arch)),
            ("profile", json(&self.profile)),
            ("tags", json(&self.tags)),
            ("seed", json(&self.seed)),
            ("effort", json(&self.effort)),
            ("run", json(&self.run)),
            ("shard", json(&self.shard)),
            ("claims", json(&self.claims)),
            ("narrowed", json(&self.narrowed)),
            ("missing", json(&self.missing)),
            ("absent", json(&self.absent)),
            ("hardware", json(&self.hardware)),
            ("library_supports", json(&self.library_supports)),
            ("limited", json(&self.limited)),
            ("not_covered", json(&self.not_covered)),
            ("groups", json(&self.groups)),
            ("limits", json(&self.limits)),
            ("rerun", json(&self.rerun)),
            ("failures", self.failures.as_deref().map_or("null".into(), json_lines)),
            (
                "silences",
                if self.silences.is_empty() { "null".into() } else { json_lines(&self.silences) },
            ),
            ("outdated_support", json(&self.outdated_support)),
            ("skipped", json_lines(&self.skipped)),
            ("cells", json_lines(&self.cells)),
        ];
        let present = fields.iter().filter(|(_, value)| value != "null");
        let lines: Vec<_> = present.map(|(key, value)| format!("  \"{key}\": {value}")).collect();
        format!("{{\n{}\n}}\n", lines.join(",\n"))
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("result data has only strings as keys")
}

fn json_lines(items: &[impl Serialize]) -> String {
    if items.is_empty() {
        return "[]".into();
    }
    format!("[\n    {}\n  ]", items.iter().map(json).collect::<Vec<_>>().join(",\n    "))
}
