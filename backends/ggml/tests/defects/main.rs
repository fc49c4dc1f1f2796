//! Runs `test_ggml_alone.py`, which shows each known defect with ggml alone.

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use opinfo_test_python::{is_required, pytest, skips};

fn main() -> ExitCode {
    let (arguments, library) = (Arguments::from_args(), opinfo_ggml::library_path());
    let lacks_library = library.is_err() && !is_required();
    let is_skipped = skips("ggml's defects", arguments.list) || lacks_library;
    let trial = Trial::test("each_cause_shows_with_ggml_alone", || {
        let library = library?;
        pytest(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/defects"), |command| {
            command.env("GGML_LIBRARY", library).env("PYTHONDONTWRITEBYTECODE", "1");
        })?;
        Ok(())
    });
    libtest_mimic::run(&arguments, vec![trial.with_ignored_flag(is_skipped)]).exit_code()
}
