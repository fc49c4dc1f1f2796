//! The run of a backend that this machine cannot start at all.

use std::env;
use std::process::ExitCode;

use libtest_mimic::{Completion, Trial};

use crate::config::flags::Flags;
use crate::config::settings;
use crate::messages;

pub fn skip(backend: &str, devices: &[&str], reason: &str) -> Result<ExitCode, String> {
    let flags = Flags::read(env::args_os())?;
    let devices: Vec<String> = devices.iter().map(|&device| device.to_owned()).collect();
    let required = settings::required(env::vars_os(), &devices)?;
    let mut trials = Vec::new();
    for device in &devices {
        let (name, is_required) = (format!("{backend}::{device}"), required.contains(device));
        let absence = messages::absent_device(device, reason, is_required);
        if flags.selects(&name) && flags.runs_trials() {
            flags.say(&absence);
        }
        trials.push(match is_required {
            true => Trial::test(name, || Err(absence.into())),
            false => {
                Trial::ignorable_test(name, || Ok(Completion::ignored())).with_ignored_flag(true)
            }
        });
    }
    let arguments = flags.for_trials(trials.iter().map(Trial::name));
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}
