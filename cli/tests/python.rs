//! Runs the tests of the Python package, which drive `opinfo run`.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let is_required = env::var("OPINFO_REQUIRE").is_ok_and(|what| what == "all");
    let missing = interpreter().err().filter(|_| !is_required);
    if let Some(reason) = missing.filter(|_| !arguments.list) {
        eprintln!("skipping the tests of the Python package: {reason}");
    }
    let trial = Trial::test("python_package", pytest).with_ignored_flag(missing.is_some());
    libtest_mimic::run(&arguments, vec![trial]).exit_code()
}

fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A Python with pytest, NumPy and PyTorch.
fn interpreter() -> Result<PathBuf, &'static str> {
    let named = env::var_os("TORCH_PYTHON").filter(|path| !path.is_empty()).map(PathBuf::from);
    let installed = Some(in_workspace("target/python/bin/python")).filter(|path| path.exists());
    named.or(installed).ok_or("TORCH_PYTHON is not set, and .ci/setup has not made target/python")
}

fn pytest() -> Result<(), Failed> {
    let python = interpreter()?;
    let output = Command::new(&python)
        .args(["-m", "pytest", "-q", "-p", "no:cacheprovider"])
        .arg(in_workspace("python/tests"))
        .env("TEST_OPINFO_COMMAND", env!("CARGO_BIN_EXE_opinfo"))
        .output()
        .map_err(|error| format!("cannot start {}: {error}", python.display()))?;
    let text = [output.stdout, output.stderr].concat();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&text).into()) }
}
