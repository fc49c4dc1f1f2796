//! Runs the tests of the HTML page. They are the `test_*.py` files in this folder, and drive
//! Chromium through Playwright.
//!
//! To run only some of them: `PYTEST_ADDOPTS='-k search' cargo test -p opinfo-cli --test page`.

#[path = "../runs/mod.rs"]
mod runs;
mod synthetic;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use opinfo_test_python::{is_required, pytest, skips};
use tempfile::TempDir;

const SUBJECT: &str = "the tests of the page";
const NO_CHROMIUM: &str = "no chromium is on PATH, and OPINFO_CHROMIUM is not set";

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let lacks_chromium = find_chromium().is_none() && !is_required();
    if lacks_chromium && !arguments.list {
        eprintln!("skipping {SUBJECT}: {NO_CHROMIUM}");
    }
    let is_skipped = lacks_chromium || skips(SUBJECT, arguments.list);
    let trial = Trial::test("html_page", run_pytest).with_ignored_flag(is_skipped);
    libtest_mimic::run(&arguments, vec![trial]).exit_code()
}

/// The browser that `OPINFO_CHROMIUM` names, or else the first one on `PATH`.
fn find_chromium() -> Option<PathBuf> {
    if let Some(named) = env::var_os("OPINFO_CHROMIUM").filter(|path| !path.is_empty()) {
        return Some(named.into());
    }
    let names = ["chromium", "chromium-browser", "google-chrome"];
    env::split_paths(&env::var_os("PATH")?)
        .flat_map(|dir| names.map(|name| dir.join(name)))
        .find(|file| file.is_file())
}

fn run_pytest() -> Result<(), Failed> {
    let chromium = find_chromium().ok_or(NO_CHROMIUM)?;
    let results = TempDir::new()?;
    for (name, run) in synthetic::results() {
        fs::write(results.path().join(format!("{name}.json")), run.to_string())?;
    }
    let output = pytest(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/page"), |command| {
        command.env("TEST_OPINFO_COMMAND", env!("CARGO_BIN_EXE_opinfo"));
        command.env("TEST_CHROMIUM", chromium);
        command.env("TEST_SYNTHETIC_RESULTS", results.path());
    })?;
    print!("{output}");
    Ok(())
}
