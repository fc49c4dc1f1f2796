//! Runs `test_defects.py`, which shows each known defect with the runtime alone.

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use opinfo_test_python::{pytest, skips};

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let is_skipped = skips("ONNX Runtime's defects", arguments.list);
    let trial = Trial::test("each_cause_shows_with_the_runtime_alone", || {
        pytest(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/defects"), |command| {
            command.env("PYTHONDONTWRITEBYTECODE", "1");
        })?;
        Ok(())
    });
    libtest_mimic::run(&arguments, vec![trial.with_ignored_flag(is_skipped)]).exit_code()
}
