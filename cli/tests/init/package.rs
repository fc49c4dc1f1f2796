//! A directory of packages in which `opinfo init` is run.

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

    /// One package, whose manifest goes on with this text.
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

    /// What it prints. A second run must then change nothing.
    #[track_caller]
    pub fn init(&self, dir: &str, flags: &[&str]) -> String {
        let printed = self.run(dir, flags).unwrap();
        let after = self.contents();
        let again = self.run(dir, flags).unwrap();
        assert!(!again.contains("added") && !again.contains("created"), "{again}");
        assert_eq!(self.contents(), after);
        printed
    }

    #[track_caller]
    pub fn refuses(&self, dir: &str, flags: &[&str], cause: &str) {
        let before = self.contents();
        let error = self.run(dir, flags).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert_eq!(self.contents(), before);
    }

    fn run(&self, dir: &str, flags: &[&str]) -> Result<String, String> {
        let mut command = Command::new(&self.command);
        let output = command.arg("init").args(flags).current_dir(self.path(dir)).output().unwrap();
        match output.status.code() {
            Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
            Some(2) => Err(String::from_utf8(output.stderr).unwrap()),
            _ => panic!("{output:?}"),
        }
    }

    /// Every file with its text, and every directory.
    fn contents(&self) -> BTreeMap<PathBuf, Option<String>> {
        let (mut found, mut pending) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(path) = pending.pop() {
            pending.extend(fs::read_dir(&path).into_iter().flatten().map(|it| it.unwrap().path()));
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
