//! The trials of a backend that this machine cannot start at all.

use std::env;
use std::process::ExitCode;

use libtest_mimic::Trial;

use super::libtest::ignored_trial;
use crate::config::{Environment, Flags};
use crate::messages::notices;
use crate::run::error::RunError;

/// Runs one trial for each device. It is ignored, or fails if `OPINFO_REQUIRE` names the device.
pub fn run_skipped(backend: &str, devices: &[&str], reason: &str) -> Result<ExitCode, RunError> {
    let flags = Flags::parse(env::args_os())?;
    let required = Environment::of_this_process()?.required_devices(devices.iter().copied())?;
    let mut trials = Vec::new();
    for &device in devices {
        let (name, is_required) = (format!("{backend}::{device}"), required.contains(device));
        let notice = notices::absent_device(device, reason, is_required);
        if flags.selects(&name) && flags.runs_trials() {
            flags.console().print(&notice);
        }
        trials.push(match is_required {
            true => Trial::test(name, || Err(notice.into())),
            false => ignored_trial(name),
        });
    }
    let arguments =
        flags.leaving_out(trials.iter().map(Trial::name).filter(|name| !flags.selects(name)));
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}
