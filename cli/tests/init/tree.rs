//! A temporary directory of packages, in which `opinfo init` is run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use toml_edit::DocumentMut;

pub const PACKAGE: &str = "[package]\nname = \"mine\"\nversion = \"1.0.0\"\nedition = \"2021\"\n";
pub const PROFILE: &str = include_str!("../../src/init/profile.toml");
pub const STARTER: &str = include_str!("../../src/init/starter.rs");
pub const TARGET: &str = "[[test]]\nname = \"conformance\"\nharness = false\n";

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub struct Tree {
    dir: TempDir,
    pub command: PathBuf,
}

impl Tree {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let tree =
            Self { dir: TempDir::new().unwrap(), command: env!("CARGO_BIN_EXE_opinfo").into() };
        files.iter().for_each(|(name, text)| tree.write(name, text));
        tree
    }

    /// One package, whose manifest ends with `rest`.
    pub fn package(rest: &str) -> Self {
        Self::of(&[("Cargo.toml", &format!("{PACKAGE}{rest}")), ("src/lib.rs", "")])
    }

    /// A virtual workspace with a package in `crates/mine`.
    pub fn workspace(rest: &str) -> Self {
        let root = format!("[workspace]\nresolver = \"2\"\nmembers = [\"crates/*\"]\n{rest}");
        let member = "crates/mine/Cargo.toml";
        Self::of(&[("Cargo.toml", &root), (member, PACKAGE), ("crates/mine/src/lib.rs", "")])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn toml(&self, name: &str) -> DocumentMut {
        self.read(name).parse().unwrap()
    }

    /// Runs the command in `dir` and returns what it printed. Asserts that a second run changes
    /// nothing.
    #[track_caller]
    pub fn init(&self, dir: &str, flags: &[&str]) -> String {
        let printed = self.run(dir, flags, 0);
        let after = self.contents();
        let again = self.run(dir, flags, 0);
        assert!(!again.contains("added") && !again.contains("created"), "{again}");
        assert_eq!(self.contents(), after);
        printed
    }

    /// Asserts that the command fails, names the cause, and changes nothing.
    #[track_caller]
    pub fn refuses(&self, dir: &str, flags: &[&str], cause: &str) {
        let before = self.contents();
        let error = self.run(dir, flags, 2);
        assert!(error.contains(cause), "{error}");
        assert_eq!(self.contents(), before);
    }

    /// Asserts the exit status. Returns standard output on success, and otherwise standard error.
    #[track_caller]
    fn run(&self, dir: &str, flags: &[&str], status: i32) -> String {
        let mut command = Command::new(&self.command);
        let output = command.arg("init").args(flags).current_dir(self.path(dir)).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        String::from_utf8(if status == 0 { output.stdout } else { output.stderr }).unwrap()
    }

    /// Every file with its text, and every directory.
    fn contents(&self) -> BTreeMap<PathBuf, Option<String>> {
        let (mut found, mut pending) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(path) = pending.pop() {
            pending.extend(
                fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()),
            );
            found.insert(path.clone(), fs::read_to_string(path).ok());
        }
        found
    }
}

/// Each setting of `[profile.dev.package]`, as `half.opt-level=2`.
pub fn profile_settings(manifest: &str) -> Vec<String> {
    let manifest: DocumentMut = manifest.parse().unwrap();
    let mut lines = Vec::new();
    for (package, settings) in manifest["profile"]["dev"]["package"].as_table_like().unwrap().iter()
    {
        for (key, value) in settings.as_table_like().unwrap().iter() {
            let value = value.as_value().unwrap().clone().decorated("", "");
            lines.push(format!("{package}.{key}={value}"));
        }
    }
    lines.sort();
    lines
}
