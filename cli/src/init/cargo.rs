//! Asks Cargo about the package in the current directory. Nothing here writes or downloads.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::error::{CargoError, InitError};

/// The path of the package's manifest, and then that of its workspace's root manifest.
pub fn locate_manifests() -> Result<(PathBuf, PathBuf), InitError> {
    let locate = |flags: &[&str]| {
        stdout_of(cargo().args(["locate-project", "--message-format", "plain"]).args(flags))
            .map(|path| PathBuf::from(path.trim_end()))
            .map_err(InitError::NoPackage)
    };
    Ok((locate(&[])?, locate(&["--workspace"])?))
}

/// Checks that Cargo accepts a manifest and the other manifests of its workspace.
pub fn validate(manifest: &Path) -> Result<(), InitError> {
    let args = ["metadata", "--format-version", "1", "--no-deps", "--offline", "--manifest-path"];
    stdout_of(cargo().args(args).arg(manifest)).map(drop).map_err(InitError::InvalidPackage)
}

fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["--color", "never"]);
    cargo
}

fn stdout_of(cargo: &mut Command) -> Result<String, CargoError> {
    let output = cargo.output().map_err(CargoError::CannotStart)?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let words: Vec<&str> = stderr.trim_start_matches("error: ").split_whitespace().collect();
        return Err(CargoError::Failed { message: words.join(" ") });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
