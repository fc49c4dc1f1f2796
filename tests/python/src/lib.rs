//! The Python that this workspace's tests use. It has the gated libraries, pytest and Playwright.

mod backend;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use backend::{checks, gate};

/// The one that `TEST_PYTHON` names or that `.ci/setup` installs, or why there is none.
pub fn interpreter() -> Result<PathBuf, &'static str> {
    let named = env::var_os("TEST_PYTHON").filter(|path| !path.is_empty()).map(PathBuf::from);
    let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/python/bin/python");
    let found = named.or(installed.exists().then_some(installed));
    found.ok_or("TEST_PYTHON is not set, and .ci/setup has not made target/python")
}

/// Whether a test must fail, and not be skipped, on a machine that lacks what it needs.
pub fn is_required() -> bool {
    env::var("OPINFO_REQUIRE").is_ok_and(|what| what == "all")
}

/// Whether the tests called `what` are skipped for want of Python. It says so, unless tests are
/// only being listed.
pub fn skips(what: &str, is_listing: bool) -> bool {
    let missing = interpreter().err().filter(|_| !is_required());
    if let Some(reason) = missing.filter(|_| !is_listing) {
        eprintln!("skipping {what}: {reason}");
    }
    missing.is_some()
}

/// Runs pytest on a directory, after `prepare` has added to its command. Either way the result is
/// what it printed.
pub fn pytest(dir: &Path, prepare: impl FnOnce(&mut Command)) -> Result<String, String> {
    let python = interpreter()?;
    let mut command = Command::new(&python);
    prepare(command.args(["-m", "pytest", "-q", "-p", "no:cacheprovider"]).arg(dir));
    let output =
        command.output().map_err(|error| format!("cannot start {}: {error}", python.display()))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(text) } else { Err(text) }
}
