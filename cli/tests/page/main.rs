//! Drives the HTML page in headless Chromium, which is looked for on `PATH` or in `OPINFO_CHROMIUM`.

/// A list of checks, each under its own name.
macro_rules! named {
    ($($check:ident),+ $(,)?) => { &[$((stringify!($check), $check)),+] };
}

mod browser;
mod checks;
mod counts;
mod failures;
mod first_screen;
mod navigation;
mod plots;
mod real;
#[path = "../runs/mod.rs"]
mod runs;
mod search;
mod unanswered;

use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use libtest_mimic::{Arguments, Trial};

use browser::Browser;

type Check = fn(&mut Browser);

const CHECKS: &[&[(&str, Check)]] = &[
    checks::ALL,
    counts::ALL,
    failures::ALL,
    first_screen::ALL,
    navigation::ALL,
    plots::ALL,
    search::ALL,
    unanswered::ALL,
];
/// The names of the ops in a grid.
const ROWS: &str = "table.grid:not(.mixed) th[scope=row]";

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in: {text}");
    }
}

/// The trials share one browser, since starting it costs more than all of them.
static BROWSER: Mutex<Option<Browser>> = Mutex::new(None);

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let missing = browser::program().err().filter(|_| !opinfo_test_python::is_required());
    if let Some(reason) = missing.as_ref().filter(|_| !arguments.list) {
        eprintln!("skipping the tests of the page: {reason}");
    }
    let shared = || BROWSER.lock().unwrap_or_else(PoisonError::into_inner);
    let trials = CHECKS.concat().into_iter().map(|(name, check)| {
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
