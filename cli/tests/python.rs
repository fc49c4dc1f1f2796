//! Runs the tests of the Python package, which drive `opinfo run`.

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use opinfo_test_python::{pytest, skips};

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let is_skipped = skips("the tests of the Python package", arguments.list);
    let trial = Trial::test("python_package", python_package).with_ignored_flag(is_skipped);
    libtest_mimic::run(&arguments, vec![trial]).exit_code()
}

fn python_package() -> Result<(), Failed> {
    pytest(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../python/tests"), |command| {
        command.args(["-n", "2"]).env("TEST_OPINFO_COMMAND", env!("CARGO_BIN_EXE_opinfo"));
    })?;
    Ok(())
}
