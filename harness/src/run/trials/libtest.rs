//! Has libtest-mimic run the trials, even if no one reads what it prints.

use libtest_mimic::{Arguments, Completion, Conclusion, Trial};

use crate::config::Flags;
use crate::run::panics::catch_silently;

const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// Runs the trials that `is_selected` accepts by name. With `is_silent` it prints nothing.
///
/// libtest-mimic panics when a reader such as `head` has closed the pipe. The trials are then made
/// and run again without output. That is cheap, since each keeps what it has measured.
pub fn run(
    flags: &Flags,
    is_silent: bool,
    is_selected: impl Fn(&str) -> bool,
    make_trials: impl Fn() -> Vec<Trial>,
) -> Conclusion {
    let run = |logfile: Option<String>| {
        let trials = make_trials();
        let left_out = trials.iter().map(Trial::name).filter(|name| !is_selected(name));
        let arguments = Arguments { logfile, ..flags.leaving_out(left_out) };
        libtest_mimic::run(&arguments, trials)
    };
    let logfile = flags.libtest.logfile.clone().or_else(|| is_silent.then(|| NULL_DEVICE.into()));
    let (conclusion, _) = catch_silently(|| run(logfile));
    conclusion.unwrap_or_else(|| run(Some(NULL_DEVICE.into())))
}

/// A trial that is listed as ignored, and does nothing even under `--include-ignored`.
///
/// nextest reads which trials are ignored from the list. It shows a trial as passed if that trial
/// says only as it runs that it is ignored.
pub fn ignored_trial(name: String) -> Trial {
    Trial::ignorable_test(name, || Ok(Completion::ignored())).with_ignored_flag(true)
}
