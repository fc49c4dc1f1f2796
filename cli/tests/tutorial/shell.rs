//! Runs the tutorial's commands in a scratch directory, offline and with as little compiling as can be.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

/// Overrides the profile that `opinfo init` writes. Optimizing these crates would double the time
/// of the build, and the tutorial's two ops run fast enough without.
const CARGO_CONFIG: &str = "\
[net]
offline = true

[profile.dev]
debug = false
incremental = false

[profile.dev.package]
opinfo-core.opt-level = 0
opinfo-wire.opt-level = 0
matrixmultiply.opt-level = 0
pxfm.opt-level = 0
rand_chacha.opt-level = 0
";

/// The starts of the names of variables that would change how Cargo or the gate behaves.
const UNSET: [&str; 5] = ["OPINFO_", "NEXTEST", "GITHUB_", "CI", "RUSTC_WORKSPACE_WRAPPER"];

pub struct Shell {
    /// It is outside the checkout, or `cargo new` would add the crate to this workspace.
    _scratch: TempDir,
    current_dir: PathBuf,
    /// It outlives the test, so that a later run compiles only what has changed.
    target_dir: PathBuf,
}

impl Shell {
    /// Starts in an empty directory that stands for the reader's clone.
    pub fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let current_dir = scratch.path().join("opinfo");
        fs::create_dir(&current_dir).unwrap();
        fs::create_dir(scratch.path().join(".cargo")).unwrap();
        fs::write(scratch.path().join(".cargo/config.toml"), CARGO_CONFIG).unwrap();
        let target_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial");
        Self { _scratch: scratch, current_dir, target_dir }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.current_dir.join(relative)
    }

    /// Runs one line, checks its exit status and returns its standard output.
    pub fn run(&mut self, line: &str, status: i32) -> String {
        if let Some(dir) = line.strip_prefix("cd ") {
            self.current_dir = self.path(dir).canonicalize().unwrap();
            return String::new();
        }
        self.use_the_locked_versions();
        let output = self.command().args(["-c", line]).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "`{line}` printed\n{printed}{errors}");
        printed
    }

    /// Gives the reader's crate this workspace's `Cargo.lock`, because only those versions are sure
    /// to have been downloaded. Each Cargo command drops what the crate does not need yet, so the
    /// file is copied for as long as it lacks opinfo.
    fn use_the_locked_versions(&self) {
        let lock = self.path("Cargo.lock");
        let has_opinfo = fs::read_to_string(&lock).is_ok_and(|text| text.contains("\"opinfo\""));
        if self.path("Cargo.toml").exists() && !has_opinfo {
            fs::write(lock, include_str!("../../../Cargo.lock")).unwrap();
        }
    }

    /// A shell that finds the `opinfo` under test, and the Cargo that built it.
    fn command(&self) -> Command {
        let programs = [env!("CARGO_BIN_EXE_opinfo"), env!("CARGO")];
        let dirs = programs.map(|program| Path::new(program).parent().unwrap().to_owned());
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(dirs.into_iter().chain(env::split_paths(&inherited))).unwrap();

        let mut command = Command::new("sh");
        for (name, _) in env::vars_os() {
            if UNSET.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.current_dir(&self.current_dir).env("PATH", path);
        command.env("CARGO_TARGET_DIR", &self.target_dir).env("CARGO_TERM_COLOR", "never");
        command
    }
}
