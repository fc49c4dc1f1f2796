//! Drives the HTML page in headless Chromium, which is looked for on `PATH` or in `OPINFO_CHROMIUM`.

mod browser;
mod checks;
#[path = "../runs/mod.rs"]
mod runs;

use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use libtest_mimic::{Arguments, Trial};

use browser::Browser;

/// The trials share one browser, since starting it costs more than all of them.
static BROWSER: Mutex<Option<Browser>> = Mutex::new(None);

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let missing = browser::program().err().filter(|_| !opinfo_test_python::is_required());
    if let Some(reason) = missing.as_ref().filter(|_| !arguments.list) {
        eprintln!("skipping the tests of the page: {reason}");
    }
    let shared = || BROWSER.lock().unwrap_or_else(PoisonError::into_inner);
    let trials = checks::ALL.iter().map(|&(name, check)| {
        let trial = Trial::test(name, move || {
            let mut shared = shared();
            let mut browser = shared.take().map_or_else(Browser::start, Ok)?;
            check(&mut browser);
            browser.assert_quiet();
            *shared = Some(browser);
            Ok(())
        });
        trial.with_ignored_flag(missing.is_some())
    });
    let conclusion = libtest_mimic::run(&arguments, trials.collect());
    shared().take();
    conclusion.exit_code()
}
