//! A temporary project in which the tests run `opinfo`, and assertions on what it printed.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::worker;

const OPINFO: &str = env!("CARGO_BIN_EXE_opinfo");
/// The claims that are true of the worker in the mode `good`. `neg` is claimed on line 4.
pub const CLAIMS: &str = "format = 1\nop.abs.cpu.dtypes = ['f32']\nop.cube.cpu.dtypes = ['f32']\n\
    op.neg.cpu.dtypes = ['f32']\nop.scale.cpu.dtypes = ['f32']\n";

pub struct Project(TempDir);

/// What a command printed, on both streams, and its exit status.
pub struct Run {
    pub text: String,
    pub status: Option<i32>,
}

impl Project {
    pub fn new() -> Self {
        // The quote and the spaces test the quoting of the commands that opinfo prints.
        Self(tempfile::Builder::new().prefix("it's a project").tempdir().unwrap())
    }

    pub fn claiming(claims: &str) -> Self {
        let project = Self::new();
        project.write("claims.toml", claims);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The result file in an output directory.
    #[track_caller]
    pub fn results(&self, dir: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{dir}/demo.json"))).unwrap()
    }

    /// A command that runs in the project, without the variables of the test run around it.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let outer = ["OPINFO_", "NEXTEST", "RUST_TEST_", "CARGO_", "GITHUB_", "CI"];
        for (name, _) in std::env::vars_os() {
            if outer.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.current_dir(self.0.path()).env("NO_COLOR", "1");
        command
    }

    /// The `opinfo` command. `line` has its variables and arguments, as in `OPINFO_SEED=1 merge a
    /// b`.
    pub fn opinfo(&self, line: &str) -> Command {
        let mut command = self.command(OPINFO);
        for word in line.split_whitespace() {
            match word.split_once('=').filter(|_| word.starts_with(char::is_uppercase)) {
                Some((name, value)) => command.env(name, value),
                None => command.arg(word),
            };
        }
        command
    }

    /// `opinfo run` with the worker in one of its modes, which `worker.rs` defines.
    pub fn run(&self, line: &str, mode: &str) -> Run {
        Run::of(self.opinfo(&format!("run {line} --")).args(worker::command(mode)))
    }

    pub fn merge(&self, line: &str) -> Run {
        Run::of(&mut self.opinfo(&format!("merge {line}")))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Self { text, status: output.status.code() }
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(&self, part: &str) -> &Self {
        assert!(self.text.contains(part), "expected {part:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn omits(&self, part: &str) -> &Self {
        assert!(!self.text.contains(part), "did not expect {part:?} in:\n{}", self.text);
        self
    }

    /// The lines that begin with `start`, without their indent.
    pub fn lines(&self, start: &str) -> Vec<&str> {
        self.text.lines().map(str::trim_start).filter(|line| line.starts_with(start)).collect()
    }
}
