//! Names of trials. A trial is the test of one op on one device.

/// The name that result files give a trial: `cpu::sum`.
pub fn trial_name(device: &str, op: &str) -> String {
    format!("{device}::{op}")
}

/// The device and the op in a trial's name. Returns `None` for a test of another kind, such as
/// `SUPPORT.md`.
pub fn split_trial_name(trial: &str) -> Option<(&str, &str)> {
    trial.split_once("::")
}
