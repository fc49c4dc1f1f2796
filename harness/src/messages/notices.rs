//! Short remarks that a run makes along the way.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use opinfo_core::{DeviceSettings, Family};
use opinfo_reports::text::{count, escape_controls, list};

use super::text::sanitize;

pub const NO_SAMPLE: &str = "no sample is selected";
pub const RUN_FAILED: &str = "the run could not be made; its last line says why";
pub const BLESSED_IN_CI: &str = "the gate fails, since blessing changed files while CI is set. Take \
    OPINFO_BLESS out of the job, bless on your own machine, and commit the files";
pub const STARTING_WORKER: &str = "waiting for the worker to start";
pub const OPENING_DEVICES: &str = "opening the devices";
pub const PREPARING_TRIALS: &str = "preparing the trials";
pub const FINISHING: &str = "stopping the workers and writing the results";

/// Why the trials of an absent device fail, and are not just ignored.
#[derive(Clone, Copy)]
pub enum Requirement {
    /// `OPINFO_REQUIRE` names the device, or nextest started one of its trials.
    Requested,
    /// The device has claims, and the run is in CI.
    ClaimedInCi,
    /// No device of the run is present.
    NoOtherDevice,
}

pub fn absent_device(device: &str, reason: &str, is_required: bool) -> String {
    let consequence = if is_required { "fail" } else { "are ignored" };
    let reason = escape_controls(reason.trim());
    sanitize(&format!("device {device} is absent, so its trials {consequence}: {reason}"))
}

/// The failure of each trial of an absent device that is required.
pub fn required_device(device: &str, requirement: Requirement) -> String {
    let why = match requirement {
        Requirement::Requested => "",
        Requirement::ClaimedInCi => {
            " In CI, a device with claims must be present, unless it is declared optional."
        }
        Requirement::NoOtherDevice => " Without it, this run would check nothing.",
    };
    format!("device {device} is required, but absent.{why}")
}

/// What stands beside the progress bar.
pub fn running_trials(running: impl IntoIterator<Item = impl Display>, failed: usize) -> String {
    let failed = if failed > 0 { format!("{failed} FAILED  ") } else { String::new() };
    sanitize(&(failed + &list(running)))
}

pub fn trials_done(done: usize, trials: usize) -> String {
    format!("{done} of {} done", count(trials, "trial"))
}

/// Takes the place of the progress bar, since libtest-mimic's own time then leaves out the measuring.
pub fn measured(cells: usize, time: Duration) -> String {
    format!("measured {} in {:.1}s", count(cells, "cell"), time.as_secs_f64())
}

/// A failure that was found after libtest-mimic had reported the trial.
pub fn late_failure(trial: &str, failure: &str) -> String {
    format!("a later trial showed that {trial} fails:\n\n---- {trial} ----\n{failure}\n")
}

pub fn foreign_file_kept(path: &Path, new_path: &Path) -> String {
    let (path, new_path) = (path.display(), new_path.display());
    sanitize(&format!("opinfo did not write {path}, so it is kept as {new_path}"))
}

pub fn no_job_summary(error: &impl Display) -> String {
    format!("warning: the job gets no summary: {}", sanitize(&error.to_string()))
}

/// Describes which samples a device gets, if its own settings leave some out.
pub fn device_limits(device: &DeviceSettings) -> Option<String> {
    let mut limits = Vec::new();
    if device.quick {
        limits.push(match device.in_full.is_empty() {
            true => "a quick subset of the samples".to_owned(),
            false => format!("a quick subset of the samples, but all of {}", list(&device.in_full)),
        });
    }
    if Family::USUAL.iter().any(|family| !device.families.contains(family)) {
        limits.push(format!("only the families {}", list(&device.families)));
    }
    if device.largest_sample < usize::MAX {
        limits.push(format!("no sample of over {} elements", device.largest_sample));
    }
    (!limits.is_empty()).then(|| limits.join("; "))
}
