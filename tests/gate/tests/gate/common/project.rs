//! A scratch project in which the mock library is gated, and assertions on what a run printed.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

pub const MOCK_BINARY: &str = env!("CARGO_BIN_EXE_mock-gate");

/// A temporary directory, and the variables with which commands run in it.
pub struct Project {
    dir: TempDir,
    variables: BTreeMap<String, String>,
}

/// What a command printed, on both streams, and its exit status.
pub struct Run {
    pub stdout: String,
    pub text: String,
    pub status: Option<i32>,
}

impl Project {
    /// `ops` is the mock library's script.
    pub fn new(ops: &str) -> Self {
        // Commands that we print must survive a path like this.
        let dir = tempfile::Builder::new().prefix("it's a project").tempdir().unwrap();
        Self { dir, variables: BTreeMap::new() }.with("MOCK_OPS", ops)
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.insert(variable.into(), value.into());
        self
    }

    pub fn with_ops(self, ops: &str) -> Self {
        self.with("MOCK_OPS", ops)
    }

    pub fn with_devices(self, devices: &str) -> Self {
        self.with("MOCK_DEVICES", devices)
    }

    /// Writes the claims file. `body` starts on its second line.
    pub fn with_claims(self, body: &str) -> Self {
        self.write("claims.toml", &format!("format = 1\n{body}"));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn claims(&self) -> String {
        self.read("claims.toml")
    }

    /// The names in a directory of the project.
    pub fn files(&self, dir: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(dir)).unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[track_caller]
    pub fn results(&self) -> Value {
        serde_json::from_str(&self.read("out/mock.json")).unwrap()
    }

    /// What the last run concluded. It leaves out line numbers, so that two spellings of one claims
    /// file can be compared.
    #[track_caller]
    pub fn outcome(&self) -> Value {
        let results = self.results();
        let each = |list: &Value, key: &str| {
            Value::from_iter(list.as_array().unwrap().iter().map(|item| item[key].clone()))
        };
        let cell = |cell: &Value| {
            let known = cell["findings"].as_array().unwrap().iter().map(|f| f["known"].is_string());
            json!([
                cell["op"],
                cell["dtype"],
                cell["claimed"],
                cell["status"],
                Value::from_iter(known)
            ])
        };
        let cells = Value::from_iter(results["cells"].as_array().unwrap().iter().map(cell));
        json!([each(&results["failures"], "trial"), cells, results["skipped"]])
    }

    /// Finds a cell of an op by a name such as `backward/f32,to=f64`, on the first device that has
    /// it.
    #[track_caller]
    pub fn cell(&self, op: &str, name: &str) -> Value {
        let (pass, signature) = name.split_once('/').unwrap_or(("forward", name));
        let mut parts = signature.split(',');
        let dtype = parts.next().unwrap();
        let with = Value::from_iter(parts.map(|part| part.split_once('=').unwrap()));
        let results = self.results();
        let mut cells = results["cells"].as_array().unwrap().iter().filter(|c| c["op"] == op);
        let found = cells.find(|c| c["pass"] == pass && c["dtype"] == dtype && c["with"] == with);
        found.unwrap().clone()
    }

    /// Checks that a file of the project has each of these parts.
    #[track_caller]
    pub fn file_contains(&self, name: &str, parts: &[&str]) {
        let text = self.read(name);
        for part in parts {
            assert!(text.contains(part), "expected {part:?} in:\n{text}");
        }
    }

    /// Checks that the run ends in an error, and that even blessing writes nothing.
    #[track_caller]
    pub fn is_rejected(&self, parts: &[&str]) {
        let before = fs::read(self.path("claims.toml")).ok();
        self.run("OPINFO_BLESS=all").is_error(parts);
        assert_eq!(fs::read(self.path("claims.toml")).ok(), before);
        assert!(!self.path("SUPPORT.md").exists() && !self.path("out/mock.json").exists());
    }

    /// A command that runs in the project and inherits no variable of the enclosing test run.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let inherited =
            ["OPINFO_", "NEXTEST", "RUST_TEST_", "CARGO_PKG_", "CARGO_TARGET_DIR", "GITHUB_", "CI"];
        for (name, _) in std::env::vars_os() {
            if inherited.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.current_dir(self.dir.path()).env("CARGO_MANIFEST_DIR", self.dir.path());
        command.env("OPINFO_OUT", self.path("out")).env("NO_COLOR", "1").envs(&self.variables);
        command
    }

    /// Runs the gate. The line holds variables and then arguments, as in
    /// `OPINFO_QUICK=1 --exact x`.
    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.gate_command(line))
    }

    /// The command that [`run`](Self::run) runs.
    pub fn gate_command(&self, line: &str) -> Command {
        let mut command = self.command(MOCK_BINARY);
        for word in line.split_whitespace() {
            match word.split_once('=').filter(|_| word.starts_with(char::is_uppercase)) {
                Some((name, value)) => command.env(name, value),
                None => command.arg(word),
            };
        }
        command
    }

    /// Runs a command that a run printed, from a shell that knows nothing of the project.
    pub fn run_in_shell(&self, line: &str) -> Run {
        let mut shell = self.command("sh");
        Run::of(shell.env_remove("CARGO_MANIFEST_DIR").env_remove("OPINFO_OUT").args(["-c", line]))
    }

    /// Blesses, checks that the gate then passes and that blessing again changes nothing, and
    /// returns the claims file.
    #[track_caller]
    pub fn bless(&self, level: &str) -> String {
        let line = format!("OPINFO_BLESS={level}");
        self.run(&line).passes();
        let claims = self.claims();
        self.run("").passes();
        self.run(&line).passes().says("blessing changed nothing");
        assert_eq!(self.claims(), claims);
        claims
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let text = stdout.clone() + &String::from_utf8(output.stderr).unwrap();
        Self { stdout, text, status: output.status.code() }
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn passes(&self) -> &Self {
        self.exits(0)
    }

    /// Checks that exactly these trials fail. They are named without the backend.
    #[track_caller]
    pub fn fails(&self, trials: &[&str]) -> &Self {
        let headers = self.text.lines().filter_map(|line| line.strip_prefix("---- mock::"));
        let mut failed: Vec<_> = headers.map(|line| line.trim_end_matches(" ----")).collect();
        failed.sort();
        assert_eq!(failed, trials, "{}", self.text);
        self.exits(101)
    }

    /// Checks that the run could not be made, and that one error says why.
    #[track_caller]
    pub fn is_error(&self, parts: &[&str]) -> &Self {
        assert_eq!(self.text.matches("error: ").count(), 1, "{}", self.text);
        for part in parts {
            self.says(part);
        }
        self.exits(2).omits("panicked at").omits("unsupported")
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

    /// The rest of the first line that begins with `start`, not counting its indent.
    #[track_caller]
    pub fn line_after(&self, start: &str) -> &str {
        let found = self.text.lines().find_map(|line| line.trim_start().strip_prefix(start));
        found.unwrap_or_else(|| panic!("no line starts with {start:?} in:\n{}", self.text))
    }
}
