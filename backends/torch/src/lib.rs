//! Gates `worker.py`, PyTorch's adapter, from `cargo test`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// The Python that has PyTorch, or why there is none.
pub fn interpreter() -> Result<PathBuf, &'static str> {
    let named = env::var_os("TORCH_PYTHON").filter(|path| !path.is_empty()).map(PathBuf::from);
    let installed = Some(in_workspace("target/python/bin/python")).filter(|path| path.exists());
    named.or(installed).ok_or("TORCH_PYTHON is not set, and .ci/setup has not made target/python")
}

/// Where the `opinfo` package is imported from, so that it need not be installed.
pub fn python_path() -> PathBuf {
    in_workspace("python/src")
}

/// Checks the claims against the worker that a script of this package makes.
pub fn gate(script: &str) -> ExitCode {
    match interpreter() {
        Ok(python) => opinfo::Worker::new(python)
            .args([Path::new(PACKAGE).join(script)])
            .env("PYTHONPATH", python_path())
            .main(),
        Err(reason) => opinfo::skipped("torch", &["cpu"], reason),
    }
}

fn in_workspace(path: &str) -> PathBuf {
    Path::new(PACKAGE).join("../..").join(path)
}
