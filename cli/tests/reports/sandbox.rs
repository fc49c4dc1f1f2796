//! A temporary directory to run the `opinfo` command in, and assertions on what it prints.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A sandbox that has a file `BACKEND.json` for each run.
    pub fn with_runs(runs: &[&Value]) -> Self {
        let sandbox = Self::new();
        for run in runs {
            sandbox.write(&format!("{}.json", run["backend"].as_str().unwrap()), &run.to_string());
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names of the files in a directory, sorted.
    pub fn files(&self, dir: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(dir)).unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs `opinfo` with these arguments, and returns its exit status, its stdout and its stderr.
    pub fn run(&self, line: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_opinfo"));
        command.current_dir(self.0.path()).env_remove("OPINFO_OUT").env_remove("CARGO_TARGET_DIR");
        let output = command.args(line.split_whitespace()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    /// Asserts that the command succeeds, and returns its stdout.
    #[track_caller]
    pub fn prints(&self, line: &str) -> String {
        let (status, printed, errors) = self.run(line);
        assert_eq!((status, &*errors), (0, ""), "{line}");
        printed
    }

    /// Asserts that the command exits with 2, and prints only an error that mentions `problem`.
    #[track_caller]
    pub fn fails_with(&self, line: &str, problem: &str) {
        let (status, printed, errors) = self.run(line);
        assert_eq!((status, &*printed), (2, ""), "{line}");
        errors.shows(&[problem]);
    }
}

/// Assertions on a text. They ignore how lines are broken and padded.
pub trait Shows {
    /// Asserts that the text contains each of these parts.
    fn shows(&self, parts: &[&str]) -> &Self;
    /// Asserts that the text contains none of these parts.
    fn omits(&self, parts: &[&str]) -> &Self;
}

fn has(text: &str, part: &str) -> bool {
    let single_spaced = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    single_spaced(text).contains(&single_spaced(part))
}

impl Shows for str {
    #[track_caller]
    fn shows(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(has(self, part), "expected {part:?} in:\n{self}");
        }
        self
    }

    #[track_caller]
    fn omits(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(!has(self, part), "did not expect {part:?} in:\n{self}");
        }
        self
    }
}
