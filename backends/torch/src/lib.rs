//! Gates `worker.py`, PyTorch's adapter, from `cargo test`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// Where the `opinfo` package is imported from, so that it need not be installed.
pub fn python_path() -> PathBuf {
    Path::new(PACKAGE).join("../../python/src")
}

/// Checks the claims against the worker that a script of this package makes.
pub fn gate(script: &str) -> ExitCode {
    match opinfo_test_python::interpreter() {
        Ok(python) => opinfo::Worker::new(python)
            .args([Path::new(PACKAGE).join(script)])
            .env("PYTHONPATH", python_path())
            .main(),
        Err(reason) => opinfo::skipped("torch", &["cpu"], reason),
    }
}
