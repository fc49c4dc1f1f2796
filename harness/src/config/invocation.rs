//! How this run was started: where its files go, and how to start it again.

use std::env;
use std::path::{Path, PathBuf};

use crate::config::Package;
use crate::config::cargo::Cargo;

/// Stands for an argument that is not written to any file.
const HIDDEN: &str = "<hidden>";

/// How the running program was started.
#[derive(Clone)]
pub struct Invocation {
    /// Where the claims file is looked for.
    pub package_dir: PathBuf,
    /// Cargo's target directory.
    target_dir: PathBuf,
    /// The words that run the program again, up to its filters.
    pub command: Vec<String>,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    /// A test binary that Cargo starts, and so finds the package of by itself.
    Cargo,
    /// Any other test binary.
    Binary,
    /// `opinfo run`
    Command(WorkerCommand),
}

/// The words that start a worker.
#[derive(Clone)]
pub struct WorkerCommand {
    pub typed: Vec<String>,
    /// The program and the arguments that name files. Any other could be a token or a password.
    pub public: Vec<String>,
}

impl Invocation {
    pub fn of_command(worker: &[String]) -> Self {
        let program = env::args_os().next().unwrap_or_else(|| "opinfo".into());
        let shown = |(place, word): (usize, &String)| match place == 0 || names_a_file(word) {
            true => word.clone(),
            false => HIDDEN.to_owned(),
        };
        let public = worker.iter().enumerate().map(shown).collect();
        Self {
            package_dir: PathBuf::new(),
            target_dir: directory("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()),
            command: vec![program.to_string_lossy().into_owned(), "run".into()],
            form: Form::Command(WorkerCommand { typed: worker.to_vec(), public }),
        }
    }

    pub fn of_test_binary(compiled_in: Option<&Package>) -> Self {
        let program = env::current_exe().unwrap_or_default();
        let package_dir =
            directory("CARGO_MANIFEST_DIR").or_else(|| Some(compiled_in?.dir.clone()));
        let package_dir = package_dir.unwrap_or_else(|| ".".into());
        let cargo = Cargo::ask(&package_dir);
        let command = cargo.as_ref().and_then(|cargo| cargo.test_command(&program));
        let target_dir =
            cargo.map(|cargo| cargo.target_dir()).or_else(|| directory("CARGO_TARGET_DIR"));
        Self {
            target_dir: target_dir.unwrap_or_else(|| package_dir.join("target")),
            package_dir,
            form: if command.is_some() { Form::Cargo } else { Form::Binary },
            command: command.unwrap_or_else(|| vec![program.display().to_string()]),
        }
    }

    /// Where results and reports go.
    pub fn out_dir(&self) -> PathBuf {
        let named = env::var("OPINFO_OUT").ok().filter(|dir| !dir.trim().is_empty());
        named.map_or_else(|| self.target_dir.join("opinfo"), |dir| dir.trim().into())
    }
}

fn directory(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|dir| !dir.is_empty()).map(PathBuf::from)
}

/// A program counts too, such as the `python` after `env`.
fn names_a_file(word: &str) -> bool {
    let programs = env::var_os("PATH").unwrap_or_default();
    Path::new(word).exists() || env::split_paths(&programs).any(|dir| dir.join(word).is_file())
}
