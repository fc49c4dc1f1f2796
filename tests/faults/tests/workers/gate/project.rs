//! Runs the `faults` binary as a user's test binary, and checks its output and its result file.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::procfs::assert_ends;
use crate::support::FAULTS_BINARY;

/// The dtypes in which every sample is judged.
pub const JUDGED_DTYPES: &str = "bool,u8,u16,u32,u64,i8,i16,i32,i64,f16,bf16,f32,f64";

/// A temporary project with the ops of a script, which `src/scripted.rs` explains. Each op is
/// claimed in f32 and f64.
pub struct Project {
    folder: TempDir,
    pub command: Command,
}

/// One finished run of a project's gate.
pub struct Run {
    /// stdout, followed by stderr.
    pub text: String,
    status: i32,
    /// The cells of the result file, by op and dtype as in `copy/f32`.
    pub cells: BTreeMap<String, Value>,
    /// How many workers were started.
    pub workers: usize,
}

impl Project {
    pub fn new(ops: &str) -> Self {
        let (folder, mut command) = (TempDir::new().unwrap(), Command::new(FAULTS_BINARY));
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
        command.env("OPS", ops).env("PID_FOLDER", folder.path()).env("OPINFO_OUT", folder.path());
        command.env("CARGO_MANIFEST_DIR", folder.path()).current_dir(folder.path());
        let project = Self { folder, command };
        let names = ops.split_whitespace().flat_map(|op| op.split(':').next());
        let claims = names.map(|op| format!("op.{op}.cpu.dtypes = ['f32', 'f64']\n"));
        project
            .with_claims_text(&format!("format = 1\n{}", String::from_iter(claims)))
            .env("OPINFO_DTYPES", "f32,f64")
    }

    pub fn env(mut self, variable: &str, value: &str) -> Self {
        self.command.env(variable, value);
        self
    }

    /// Makes the cells run in order, each in the worker that ran all earlier ones.
    pub fn on_one_worker(self) -> Self {
        self.env("OPINFO_WORKERS", "1").env("RUST_TEST_THREADS", "1")
    }

    /// Appends to the claims file.
    pub fn with_claims_text(self, text: &str) -> Self {
        fs::write(self.folder.path().join("claims.toml"), self.read("claims.toml") + text).unwrap();
        self
    }

    /// Removes the claims file, and probes all of [`JUDGED_DTYPES`].
    pub fn without_claims(self) -> Self {
        fs::remove_file(self.folder.path().join("claims.toml")).unwrap();
        self.env("OPINFO_DTYPES", JUDGED_DTYPES)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    /// Runs the gate, and checks that no process of the run is left.
    pub fn run(&mut self) -> Run {
        let output = self.command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let workers = self.read("workers");
        for id in workers.lines().chain(self.read("child").lines()) {
            assert_ends(id.parse().unwrap());
        }
        fs::remove_file(self.folder.path().join("workers")).expect(&text);
        let results: Value = serde_json::from_str(&self.read("faulty.json")).expect(&text);
        let named = |cell: &Value| {
            let [op, dtype] = ["op", "dtype"].map(|key| cell[key].as_str().unwrap());
            (format!("{op}/{dtype}"), cell.clone())
        };
        let cells = results["cells"].as_array().unwrap().iter().map(named).collect();
        Run { text, status: output.status.code().unwrap(), cells, workers: workers.lines().count() }
    }
}

impl Run {
    /// Checks that these cells have these statuses, and that all others are right on every sample.
    #[track_caller]
    pub fn blames(&self, expected: &[(&str, &str)]) -> &Self {
        let others =
            self.cells.iter().filter(|(_, cell)| cell["status"] != "ok" || cell["passed"] != 3);
        let found = others.map(|(name, cell)| (&**name, cell["status"].as_str().unwrap()));
        let expected = BTreeMap::from_iter(expected.iter().copied());
        assert_eq!(BTreeMap::from_iter(found), expected, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(&self, part: &str) -> &Self {
        assert!(self.text.contains(part), "expected {part:?} in:\n{}", self.text);
        self
    }

    /// The text under `key` in a cell's first finding.
    #[track_caller]
    pub fn finding(&self, cell: &str, key: &str) -> &str {
        self.cells[cell]["findings"][0][key].as_str().unwrap()
    }
}
