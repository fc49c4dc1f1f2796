//! Finds the runtime's shared library.

use std::path::{Path, PathBuf};
use std::{env, fs};

const VARIABLE: &str = "ORT_DYLIB_PATH";

/// The file that the variable names, or else that of the wheel in the workspace's Python.
pub fn path() -> Result<PathBuf, String> {
    if let Some(given) = env::var_os(VARIABLE).filter(|given| !given.is_empty()) {
        return fs::canonicalize(&given)
            .map_err(|error| format!("{VARIABLE} is {given:?}, which cannot be read: {error}"));
    }
    let python = opinfo_test_python::interpreter()
        .map_err(|reason| format!("{VARIABLE} is not set, {reason}"))?;
    // The interpreter lies in `bin` or `Scripts` of its environment.
    let prefix = python.ancestors().nth(2).unwrap_or(&python);
    let homes = children(&prefix.join("lib")).into_iter().chain([prefix.join("Lib")]);
    let mut files = homes.flat_map(|home| children(&home.join("site-packages/onnxruntime/capi")));
    files.find(|file| is_runtime(file)).ok_or_else(|| {
        format!("{} has no onnxruntime wheel: run .ci/setup, or set {VARIABLE}", python.display())
    })
}

/// The version in a name such as `libonnxruntime.so.1.32.0`. Only workers may load the library.
pub fn version(path: &Path) -> Option<String> {
    let parts = path.file_name()?.to_str()?.split('.');
    let numbers: Vec<&str> = parts.filter(|part| part.parse::<u32>().is_ok()).collect();
    (!numbers.is_empty()).then(|| numbers.join("."))
}

fn is_runtime(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("libonnxruntime.") || name == "onnxruntime.dll"
}

fn children(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
