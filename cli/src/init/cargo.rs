//! What Cargo says of the package in the current directory. Nothing here writes or downloads.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The manifest of the package, and that of its workspace's root.
pub fn manifests() -> Result<(PathBuf, PathBuf), String> {
    let locate = |flags: &[&str]| {
        let path = run(cargo().args(["locate-project", "--message-format", "plain"]).args(flags));
        let path = path.map_err(|error| format!("cannot find the package to gate: {error}"))?;
        Ok::<_, String>(PathBuf::from(path.trim_end()))
    };
    Ok((locate(&[])?, locate(&["--workspace"])?))
}

/// Has Cargo read a manifest, and those of its workspace.
pub fn check(manifest: &Path) -> Result<(), String> {
    let words = ["metadata", "--format-version", "1", "--no-deps", "--offline", "--manifest-path"];
    let read = run(cargo().args(words).arg(manifest));
    read.map(drop).map_err(|error| format!("Cargo would refuse the package: {error}"))
}

fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["--color", "never"]);
    cargo
}

fn run(cargo: &mut Command) -> Result<String, String> {
    let output = cargo.output().map_err(|error| format!("cannot start cargo: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => {
            let errors = String::from_utf8_lossy(&output.stderr);
            Err(errors
                .trim_start_matches("error: ")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "))
        }
    }
}
