//! Drives `opinfo run` and `opinfo merge` over a worker that knows only the protocol.

mod broken;
#[cfg(target_os = "linux")]
#[path = "../../../tests/gate/tests/gate/common/disk.rs"]
mod disk;
#[cfg(target_os = "linux")]
mod durability;
mod gate;
mod github;
mod merge;
mod safety;
mod worker;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const OPINFO: &str = env!("CARGO_BIN_EXE_opinfo");
/// What holds of the worker when it behaves. `neg` is claimed on line 4.
const CLAIMS: &str = "format = 1\nop.abs.cpu.dtypes = ['f32']\nop.cube.cpu.dtypes = ['f32']\n\
    op.neg.cpu.dtypes = ['f32']\nop.scale.cpu.dtypes = ['f32']\n";

struct Project(TempDir);

/// What a command printed, on both streams, and its exit status.
struct Run {
    text: String,
    status: Option<i32>,
}

impl Project {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("it's a project").tempdir().unwrap())
    }

    fn claiming(claims: &str) -> Self {
        let project = Self::new();
        project.write("claims.toml", claims);
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    fn results(&self, dir: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{dir}/demo.json"))).unwrap()
    }

    /// A command in the project, with nothing of the run that runs these tests.
    fn command(&self, program: &str) -> Command {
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

    /// The line holds variables and then arguments, as in `OPINFO_SEED=1 merge a b`.
    fn opinfo(&self, line: &str) -> Command {
        let mut command = self.command(OPINFO);
        for word in line.split_whitespace() {
            match word.split_once('=').filter(|_| word.starts_with(char::is_uppercase)) {
                Some((name, value)) => command.env(name, value),
                None => command.arg(word),
            };
        }
        command
    }

    fn run(&self, line: &str, mode: &str) -> Run {
        Run::of(self.opinfo(&format!("run {line} --")).args(worker::command(mode)))
    }

    fn merge(&self, line: &str) -> Run {
        Run::of(&mut self.opinfo(&format!("merge {line}")))
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Self { text, status: output.status.code() }
    }

    #[track_caller]
    fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.text);
        self
    }

    #[track_caller]
    fn says(&self, part: &str) -> &Self {
        assert!(self.text.contains(part), "expected {part:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    fn omits(&self, part: &str) -> &Self {
        assert!(!self.text.contains(part), "did not expect {part:?} in:\n{}", self.text);
        self
    }

    /// The lines that start so, after their indent.
    fn lines(&self, start: &str) -> Vec<&str> {
        self.text.lines().map(str::trim_start).filter(|line| line.starts_with(start)).collect()
    }
}
