//! What started this run, where its files go, and the command that starts it again.

use std::env;
use std::path::{Path, PathBuf};

use super::cargo::Cargo;
use super::variable::Variable;

/// Takes the place of an argument that must not be written to a file or a log.
const HIDDEN: &str = "<hidden>";

/// A Cargo package.
#[derive(Debug, Clone)]
pub struct Package {
    /// Its name.
    pub name: String,
    /// The directory of its `Cargo.toml`.
    pub dir: PathBuf,
}

/// How the running program was started.
#[derive(Clone)]
pub struct Invocation {
    pub kind: InvocationKind,
    /// The words that run the program again, without flags and filters.
    pub command: Vec<String>,
    /// Where the claims file is looked for.
    pub package_dir: PathBuf,
    /// Where results and reports go.
    pub out_dir: PathBuf,
    /// Whether the variable `CI` is set, as it is by every CI service.
    pub is_ci: bool,
    /// The ID that all processes of one run share. nextest and pytest start one for each trial.
    pub shared_run: Option<String>,
}

#[derive(Clone)]
pub enum InvocationKind {
    /// An integration test that `cargo test` can run again.
    CargoTest,
    /// Any other test binary.
    Binary,
    /// `opinfo run`, which the pytest plugin has started for a trial of this test file.
    Pytest { file: String },
    /// `opinfo run`, with the command that starts its worker.
    OpinfoRun {
        worker: Vec<String>,
        /// The same command with only the program and the arguments that name files. Any other
        /// argument could be a token or a password.
        redacted_worker: Vec<String>,
    },
}

impl Invocation {
    pub fn of_opinfo_run(worker: &[String]) -> Self {
        if let (Ok(file), Ok(run)) = (env::var("OPINFO_PYTEST_FILE"), env::var("OPINFO_PYTEST_RUN"))
        {
            let (kind, command) = (InvocationKind::Pytest { file }, vec!["pytest".into()]);
            return Self {
                shared_run: Some(run),
                ..Self::new(kind, command, PathBuf::new(), None)
            };
        }
        let program = env::args_os().next().unwrap_or_else(|| "opinfo".into());
        let command = vec![program.to_string_lossy().into_owned(), "run".into()];
        let redact = |(index, word): (usize, &String)| match index == 0 || names_a_file(word) {
            true => word.clone(),
            false => HIDDEN.to_owned(),
        };
        let redacted_worker = worker.iter().enumerate().map(redact).collect();
        let kind = InvocationKind::OpinfoRun { worker: worker.to_vec(), redacted_worker };
        Self::new(kind, command, PathBuf::new(), None)
    }

    /// `package` is the one that the binary was compiled in. It is used if Cargo names none.
    pub fn of_test_binary(package: Option<&Package>) -> Self {
        let program = env::current_exe().unwrap_or_default();
        let package_dir = path_variable("CARGO_MANIFEST_DIR")
            .or_else(|| Some(package?.dir.clone()))
            .unwrap_or_else(|| ".".into());
        let cargo = Cargo::query(&package_dir);
        let (kind, command) = match cargo.as_ref().and_then(|cargo| cargo.test_command(&program)) {
            Some(command) => (InvocationKind::CargoTest, command),
            None => (InvocationKind::Binary, vec![program.display().to_string()]),
        };
        Self::new(kind, command, package_dir, cargo.map(|cargo| cargo.target_dir()))
    }

    fn new(
        kind: InvocationKind,
        command: Vec<String>,
        package_dir: PathBuf,
        target_dir: Option<PathBuf>,
    ) -> Self {
        let target_dir = target_dir
            .or_else(|| path_variable("CARGO_TARGET_DIR"))
            .unwrap_or_else(|| package_dir.join("target"));
        // This is read apart from the settings, since a run with invalid settings must still find
        // the earlier results to mark them as stale.
        let out_dir = match env::var(Variable::Out.to_string()).unwrap_or_default().trim() {
            "" => target_dir.join("opinfo"),
            dir => dir.into(),
        };
        let is_ci =
            env::var("CI").is_ok_and(|ci| !["", "0", "false"].contains(&&*ci.to_lowercase()));
        let shared_run = env::var("NEXTEST_RUN_ID").ok().filter(|run| !run.is_empty());
        Self { kind, command, package_dir, out_dir, is_ci, shared_run }
    }

    pub fn is_opinfo_run(&self) -> bool {
        matches!(self.kind, InvocationKind::OpinfoRun { .. } | InvocationKind::Pytest { .. })
    }

    pub fn is_pytest(&self) -> bool {
        matches!(self.kind, InvocationKind::Pytest { .. })
    }

    /// Whether other processes run the other trials of this run.
    pub fn is_one_of_many(&self) -> bool {
        self.shared_run.is_some()
    }
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// A program on the `PATH` counts too, such as `python` in `env python worker.py`.
fn names_a_file(word: &str) -> bool {
    let programs = env::var_os("PATH").unwrap_or_default();
    Path::new(word).exists() || env::split_paths(&programs).any(|dir| dir.join(word).is_file())
}
