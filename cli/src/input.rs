//! Finding and reading result files.

use std::env;
use std::path::PathBuf;

use opinfo_reports::{Results, result_files};

/// Reads files, and the latest results in directories. With no path, those that a test run wrote.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Results>, String> {
    if paths.is_empty() {
        return read(&[usual_directory()?]);
    }
    let mut files = Vec::new();
    for path in paths {
        let found = if path.is_dir() { result_files(path)? } else { vec![path.clone()] };
        if found.is_empty() {
            return Err(format!("{}: holds no result file", path.display()));
        }
        files.extend(found);
    }
    files.iter().map(|file| Results::read(file).map_err(|error| error.to_string())).collect()
}

fn usual_directory() -> Result<PathBuf, String> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_target = || variable("CARGO_TARGET_DIR").map(|target| target.join("opinfo"));
    let nearest = || {
        let here = env::current_dir().ok()?;
        here.ancestors().map(|dir| dir.join("target/opinfo")).find(|dir| dir.is_dir())
    };
    variable("OPINFO_OUT").or_else(in_target).or_else(nearest).ok_or_else(|| {
        "there is no target/opinfo here or above; run the tests first, or name a result file".into()
    })
}
