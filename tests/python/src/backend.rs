//! The two tests of a backend that is written in Python.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use crate::{interpreter, pytest, skips};

/// Where the `opinfo` package is imported from, so that it need not be installed.
fn python_path() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../python/src")
}

/// Checks a backend's claims against the worker that a script makes.
pub fn gate(backend: &str, script: &str) -> ExitCode {
    match interpreter() {
        Ok(python) => {
            opinfo::Worker::new(python).args([script]).env("PYTHONPATH", python_path()).main()
        }
        Err(reason) => opinfo::skipped(backend, &["cpu"], reason),
    }
}

/// Runs pytest on each of these folders of a package's `tests`, as one test.
pub fn checks(
    package: &'static str,
    folders: &[&'static str],
    variables: &'static [(&str, &str)],
) -> ExitCode {
    let arguments = Arguments::from_args();
    let is_skipped = skips(&format!("the checks of {package}"), arguments.list);
    let trial = |&folder: &&'static str| {
        let check = move || {
            let printed = pytest(&PathBuf::from_iter([package, "tests", folder]), |command| {
                command.arg("-s").env("PYTHONPATH", python_path()).envs(variables.iter().copied());
            })?;
            eprint!("{printed}");
            Ok(())
        };
        Trial::test(folder, check).with_ignored_flag(is_skipped)
    };
    libtest_mimic::run(&arguments, folders.iter().map(trial).collect()).exit_code()
}
