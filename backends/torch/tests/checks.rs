//! Runs the pytest files beside this one.

use std::path::PathBuf;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use opinfo_test_python::{pytest, skips};

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let is_skipped = skips("PyTorch's checks", arguments.list);
    let trial =
        |name: &'static str| Trial::test(name, move || check(name)).with_ignored_flag(is_skipped);
    libtest_mimic::run(&arguments, ["defects", "probe"].map(trial).into()).exit_code()
}

fn check(name: &str) -> Result<(), Failed> {
    let printed =
        pytest(&PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests", name]), |command| {
            command.arg("-s").env("PYTHONPATH", opinfo_torch::python_path());
            command.env("TEST_TORCH_GATE", env!("CARGO_BIN_EXE_torch-gate"));
        })?;
    eprint!("{printed}");
    Ok(())
}
