//! Runs the pytest files beside this one.

use std::env;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let is_required = env::var("OPINFO_REQUIRE").is_ok_and(|what| what == "all");
    let missing = opinfo_torch::interpreter().err().filter(|_| !is_required);
    if let Some(reason) = missing.filter(|_| !arguments.list) {
        eprintln!("skipping PyTorch's checks: {reason}");
    }
    let trial = |name: &'static str| {
        Trial::test(name, move || pytest(name)).with_ignored_flag(missing.is_some())
    };
    libtest_mimic::run(&arguments, ["defects", "probe"].map(trial).into()).exit_code()
}

fn pytest(name: &str) -> Result<(), Failed> {
    let python = opinfo_torch::interpreter()?;
    let output = Command::new(&python)
        .args(["-m", "pytest", "-q", "-s", "-p", "no:cacheprovider"])
        .arg(PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests", name]))
        .env("PYTHONPATH", opinfo_torch::python_path())
        .env("TEST_TORCH_GATE", env!("CARGO_BIN_EXE_torch-gate"))
        .output()
        .map_err(|error| format!("cannot start {}: {error}", python.display()))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if !output.status.success() {
        return Err(text.into());
    }
    eprint!("{text}");
    Ok(())
}
