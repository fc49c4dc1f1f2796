//! How this run was started: where its files go, and how to start it again.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Package;

/// How the running program was started.
pub struct Invocation {
    /// Where the claims file is looked for.
    pub package_dir: PathBuf,
    /// Cargo's target directory.
    pub target_dir: PathBuf,
    /// The words that run the program again, up to its filters.
    pub command: Vec<String>,
    pub form: Form,
}

pub enum Form {
    /// A test binary that Cargo starts, and so finds the package of by itself.
    Cargo,
    /// Any other test binary.
    Binary,
    /// `opinfo run`, with the words that start its worker.
    Command(Vec<String>),
}

impl Invocation {
    pub fn of_command(worker: &[String]) -> Self {
        let program = env::args_os().next().unwrap_or_else(|| "opinfo".into());
        let target_dir = env::var_os("CARGO_TARGET_DIR").filter(|dir| !dir.is_empty());
        Self {
            package_dir: PathBuf::new(),
            target_dir: target_dir.unwrap_or_else(|| "target".into()).into(),
            command: vec![program.to_string_lossy().into_owned(), "run".into()],
            form: Form::Command(worker.to_vec()),
        }
    }

    pub fn of_test_binary(compiled_in: Option<&Package>) -> Self {
        let program = env::current_exe().unwrap_or_default();
        let package_dir = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        let package_dir = package_dir.or_else(|| Some(compiled_in?.dir.clone()));
        let package_dir = package_dir.unwrap_or_else(|| ".".into());
        let package = env::var("CARGO_PKG_NAME").ok().or_else(|| Some(compiled_in?.name.clone()));

        let layout = Layout::around(&program);
        let cargo = layout.as_ref().zip(package).and_then(|(l, p)| l.test_command(&program, &p));
        Self {
            target_dir: layout.map_or_else(|| package_dir.join("target"), |l| l.target.to_owned()),
            package_dir,
            form: if cargo.is_some() { Form::Cargo } else { Form::Binary },
            command: cargo.unwrap_or_else(|| vec![program.display().to_string()]),
        }
    }
}

/// The directories `target[/TRIPLE]/PROFILE` around a program.
struct Layout<'a> {
    target: &'a Path,
    triple: Option<&'a str>,
    profile: &'a Path,
}

impl<'a> Layout<'a> {
    fn around(program: &'a Path) -> Option<Self> {
        let profile = program.ancestors().find(|dir| dir.join(".fingerprint").is_dir())?;
        let above = profile.parent()?;
        let is_target = |dir: &&Path| dir.join(".rustc_info.json").exists();
        Some(match above.parent().filter(|top| is_target(top) && !is_target(&above)) {
            Some(target) => Self { target, triple: above.file_name()?.to_str(), profile },
            None => Self { target: above, triple: None, profile },
        })
    }

    /// `None` if the program is not one of the package's integration tests.
    fn test_command(&self, program: &Path, package: &str) -> Option<Vec<String>> {
        let (_, hash) = program.file_stem()?.to_str()?.rsplit_once('-')?;
        let records =
            fs::read_dir(self.profile.join(format!(".fingerprint/{package}-{hash}"))).ok()?;
        let (test, record) = records.flatten().find_map(|record| {
            let name = record.file_name().into_string().ok()?;
            let test = name.strip_prefix("test-integration-test-")?.strip_suffix(".json")?;
            Some((test.to_owned(), record.path()))
        })?;
        let mut words = vec!["cargo", "test", "-p", package, "--test", &test];
        match self.profile.file_name()?.to_str()? {
            "debug" => {}
            "release" => words.push("--release"),
            other => words.extend(["--profile", other]),
        }
        words.extend(self.triple.into_iter().flat_map(|triple| ["--target", triple]));
        let features = fs::read_to_string(record).map(|text| feature_flags(&text));
        let words = words.into_iter().map(str::to_owned).chain(features.unwrap_or_default());
        Some(words.chain(["--".to_owned()]).collect())
    }
}

/// Cargo tells a running test nothing of its features, but its record of the build lists them.
fn feature_flags(record: &str) -> Vec<String> {
    let record: serde_json::Value = serde_json::from_str(record).unwrap_or_default();
    let list = |key: &str| -> Vec<String> {
        serde_json::from_str(record[key].as_str().unwrap_or_default()).unwrap_or_default()
    };
    let is_default = |feature: &String| feature == "default";
    let (default, others): (Vec<_>, Vec<_>) = list("features").into_iter().partition(is_default);
    let mut flags = Vec::new();
    if default.is_empty() && list("declared_features").iter().any(is_default) {
        flags.push("--no-default-features".to_owned());
    }
    if !others.is_empty() {
        flags.extend(["--features".to_owned(), others.join(",")]);
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_repeats_profile_target_and_features() {
        let target = tempfile::tempdir().unwrap();
        let profile = target.path().join("some-triple/release");
        let records = profile.join(".fingerprint/my-lib-00ff");
        fs::create_dir_all(&records).unwrap();
        fs::write(target.path().join(".rustc_info.json"), "").unwrap();
        let record = r#"{"features": "[\"a\", \"b\"]", "declared_features": "[\"default\"]"}"#;
        fs::write(records.join("test-integration-test-the-gate.json"), record).unwrap();

        let program = profile.join("deps/the_gate-00ff");
        let layout = Layout::around(&program).unwrap();
        assert_eq!(layout.target, target.path());
        assert_eq!(
            layout.test_command(&program, "my-lib").unwrap().join(" "),
            "cargo test -p my-lib --test the-gate --release --target some-triple \
             --no-default-features --features a,b --"
        );
        assert_eq!(layout.test_command(&profile.join("my-tool"), "my-lib"), None);
    }
}
