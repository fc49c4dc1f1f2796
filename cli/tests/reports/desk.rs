//! A directory in which the `opinfo` command is run.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a file `BACKEND.json` for each run.
    pub fn with(runs: &[&Value]) -> Self {
        let desk = Self::new();
        for run in runs {
            desk.write(&format!("{}.json", run["backend"].as_str().unwrap()), &run.to_string());
        }
        desk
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

    pub fn files(&self, dir: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(dir)).unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The exit status, the output and the errors of a command line.
    pub fn run(&self, line: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_opinfo"));
        command.current_dir(self.0.path()).env_remove("OPINFO_OUT").env_remove("CARGO_TARGET_DIR");
        let output = command.args(line.split_whitespace()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    #[track_caller]
    pub fn prints(&self, line: &str) -> String {
        let (status, printed, errors) = self.run(line);
        assert_eq!((status, &*errors), (0, ""), "{line}");
        printed
    }

    #[track_caller]
    pub fn refuses(&self, line: &str, problem: &str) {
        let (status, printed, errors) = self.run(line);
        assert_eq!((status, &*printed), (2, ""), "{line}");
        errors.shows(&[problem]);
    }
}

pub trait Shows {
    /// Asserts that it has these parts, however the lines are broken and padded.
    fn shows(&self, parts: &[&str]) -> &Self;
    fn omits(&self, parts: &[&str]) -> &Self;
}

fn has(text: &str, part: &str) -> bool {
    let flowed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    flowed(text).contains(&flowed(part))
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
