//! Learns about the running test from `cargo metadata` and from Cargo's own command line.
//!
//! The layout of Cargo's build directory is not stable, so nothing is inferred from it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

/// The package of the running test, and how Cargo was called.
pub struct Cargo {
    package: PackageMetadata,
    target_directory: PathBuf,
    /// The command line of the `cargo` that started this test, up to `--`. Empty if it is unknown.
    arguments: Vec<String>,
    /// The directory in which that `cargo` ran.
    dir: PathBuf,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<PackageMetadata>,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct PackageMetadata {
    name: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
    features: serde_json::Map<String, serde_json::Value>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    rename: Option<String>,
}

/// The command line and the working directory of the process that started this one.
#[cfg(target_os = "linux")]
fn parent_process() -> Option<(Vec<String>, PathBuf)> {
    let parent = std::os::unix::process::parent_id();
    let line = std::fs::read_to_string(format!("/proc/{parent}/cmdline")).ok()?;
    let dir = std::fs::read_link(format!("/proc/{parent}/cwd")).ok()?;
    Some((line.split_terminator('\0').map(str::to_owned).collect(), dir))
}

#[cfg(not(target_os = "linux"))]
fn parent_process() -> Option<(Vec<String>, PathBuf)> {
    None
}

impl Cargo {
    /// Returns `None` without Cargo or without a package, as for a binary that was copied
    /// elsewhere.
    pub fn query(package_dir: &Path) -> Option<Self> {
        let manifest = package_dir.join("Cargo.toml").canonicalize().ok()?;
        let is_cargo = |(words, _): &(Vec<String>, PathBuf)| {
            let program = words.first().and_then(|word| Path::new(word).file_stem());
            program.is_some_and(|name| name == "cargo" || name == "cargo-nextest")
        };
        let (mut arguments, dir) =
            parent_process().filter(is_cargo).unwrap_or((Vec::new(), package_dir.to_owned()));
        arguments
            .truncate(arguments.iter().position(|word| word == "--").unwrap_or(arguments.len()));

        let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command.args([
            "metadata",
            "--no-deps",
            "--offline",
            "--format-version=1",
            "--manifest-path",
        ]);
        command.arg(&manifest).current_dir(&dir).stderr(Stdio::null());
        command.args(flag_values(&arguments, "--config").flat_map(|setting| ["--config", setting]));
        let Metadata { packages, target_directory } =
            serde_json::from_slice(&command.output().ok()?.stdout).ok()?;
        let is_ours = |package: &PackageMetadata| {
            package.manifest_path.canonicalize().is_ok_and(|path| path == manifest)
        };
        let package = packages.into_iter().find(is_ours)?;
        Some(Self { package, target_directory, arguments, dir })
    }

    pub fn target_dir(&self) -> PathBuf {
        let named = flag_values(&self.arguments, "--target-dir").next();
        named.map_or_else(|| self.target_directory.clone(), |dir| self.dir.join(dir))
    }

    /// The command that builds and runs the same test again. Returns `None` if `program` is not one
    /// of the package's integration tests.
    pub fn test_command(&self, program: &Path) -> Option<Vec<String>> {
        let (stem, _hash) = program.file_stem()?.to_str()?.rsplit_once('-')?;
        let is_program =
            |target: &&Target| target.kind == ["test"] && target.name.replace('-', "_") == stem;
        let test = self.package.targets.iter().find(is_program)?;
        let mut words = vec!["cargo", "test", "-p", &self.package.name, "--test", &test.name];

        let has = |flag: &str| self.arguments.iter().any(|word| word == flag);
        // For nextest, `--profile` names one of nextest's own profiles.
        let flag = if has("nextest") { "--cargo-profile" } else { "--profile" };
        match flag_values(&self.arguments, flag).next() {
            Some(profile) => words.extend(["--profile", profile]),
            None if has("--release") || has("-r") => words.push("--release"),
            None if self.arguments.is_empty() && !cfg!(debug_assertions) => words.push("--release"),
            None => {}
        }
        for flag in ["--target", "--target-dir"] {
            words.extend(flag_values(&self.arguments, flag).flat_map(|value| [flag, value]));
        }
        words.extend(
            ["--no-default-features", "--all-features"].into_iter().filter(|flag| has(flag)),
        );
        let features = self.features().join(",");
        words.extend(["--features", &features].into_iter().filter(|_| !features.is_empty()));
        Some(words.into_iter().chain(["--"]).map(str::to_owned).collect())
    }

    /// The features on the command line that are still valid when only this package is built.
    fn features(&self) -> Vec<&str> {
        let PackageMetadata { name, features, dependencies, .. } = &self.package;
        let lists =
            flag_values(&self.arguments, "--features").chain(flag_values(&self.arguments, "-F"));
        let asked = lists.flat_map(|list| list.split([',', ' ']));
        let is_dependency = |owner: &str| {
            dependencies.iter().any(|used| used.rename.as_ref().unwrap_or(&used.name) == owner)
        };
        let usable = asked.filter_map(|feature| match feature.split_once('/') {
            Some((owner, own)) if owner == name => Some(own),
            Some((owner, _)) => is_dependency(owner).then_some(feature),
            None => features.contains_key(feature).then_some(feature),
        });
        usable.collect()
    }
}

/// The values of each `FLAG VALUE` and `FLAG=VALUE`.
fn flag_values<'a>(arguments: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    arguments.iter().enumerate().filter_map(move |(index, word)| match word.strip_prefix(flag)? {
        "" => arguments.get(index + 1).map(String::as_str),
        rest => rest.strip_prefix('='),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_repeats_profile_target_and_the_features_of_this_package() {
        let package = r#"{
            "name": "my-lib", "manifest_path": "", "features": {"a": [], "b": []},
            "targets": [{"name": "the-gate", "kind": ["test"]}, {"name": "tool", "kind": ["bin"]}],
            "dependencies": [{"name": "half", "rename": null}]
        }"#;
        let line = "cargo test --workspace -r --target=some-triple --no-default-features \
                    --features a,other/x,half/serde -F my-lib/b";
        let cargo = Cargo {
            package: serde_json::from_str(package).unwrap(),
            target_directory: PathBuf::new(),
            arguments: line.split(' ').map(str::to_owned).collect(),
            dir: PathBuf::new(),
        };
        assert_eq!(
            cargo.test_command(Path::new("anywhere/the_gate-00ff")).unwrap().join(" "),
            "cargo test -p my-lib --test the-gate --release --target some-triple \
             --no-default-features --features a,half/serde,b --"
        );
        assert_eq!(cargo.test_command(Path::new("anywhere/tool-00ff")), None);
    }
}
