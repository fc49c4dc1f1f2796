//! Has libtest-mimic run the trials, even if no one reads what it prints.

use libtest_mimic::{Arguments, Conclusion, Trial};

use super::panics;
use crate::config::flags::Flags;

const NOWHERE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// libtest-mimic panics when a reader such as `head` has gone. The trials are then run again without
/// output, which costs little, since each keeps what it has measured.
pub fn run(flags: &Flags, trials: impl Fn() -> Vec<Trial>) -> Conclusion {
    let run = |logfile: Option<String>| {
        let trials = trials();
        let arguments = Arguments { logfile, ..flags.for_trials(trials.iter().map(Trial::name)) };
        libtest_mimic::run(&arguments, trials)
    };
    let printed = panics::quietly(|| Ok(run(flags.arguments.logfile.clone())));
    printed.unwrap_or_else(|_| run(Some(NOWHERE.into())))
}
