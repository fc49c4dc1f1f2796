//! Opens the devices of a run, and decides whether an absent one fails it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use opinfo_core::DeviceSettings;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::selection::Selection;
use crate::config::Config;
use crate::messages::notices::Requirement;
use crate::run::error::RunError;
use crate::worker::{Launcher, Opened, Pool, StartError};

/// The devices that have a selected trial, by name.
#[derive(Clone, Default)]
pub struct Devices {
    pub open: BTreeMap<String, Arc<OpenDevice>>,
    pub absent: BTreeMap<String, AbsentDevice>,
}

pub struct OpenDevice {
    pub settings: DeviceSettings,
    pub pool: Pool,
    /// The threads that make samples and judge results. There is one for each worker, so no thread
    /// waits for a worker, and a slow device holds up no other.
    pub threads: ThreadPool,
}

#[derive(Clone)]
pub struct AbsentDevice {
    /// What the backend said when it could not open the device.
    pub reason: String,
    /// Why the device's trials fail. Without a requirement, they are ignored.
    pub requirement: Option<Requirement>,
}

impl Devices {
    pub fn open(launcher: &Launcher, selection: Selection<'_>) -> Result<Self, RunError> {
        let flags = &selection.config.flags;
        // `--list` alone does not show which trials are ignored, so it needs no device.
        if !flags.runs_trials() && !flags.libtest.ignored {
            return Ok(Self::default());
        }
        let (mut open, mut reasons) = (BTreeMap::new(), BTreeMap::new());
        // Every process locks exclusive devices in the order of their names, so no two deadlock.
        for name in BTreeSet::from_iter(selection.trials().map(|(device, _)| device)) {
            let settings = &selection.gate.catalog().devices[name];
            match open_pool(launcher, settings, selection.config)? {
                Opened::Absent(reason) => drop(reasons.insert(name, reason)),
                Opened::Ready(pool) => {
                    let threads = ThreadPoolBuilder::new().num_threads(pool.capacity()).build()?;
                    let settings = with_overrides(settings, selection.config);
                    open.insert(name.to_owned(), Arc::new(OpenDevice { settings, pool, threads }));
                }
            }
        }
        let absent = reasons.into_iter().map(|(name, reason)| {
            let requirement = requirement(name, selection, open.is_empty());
            (name.to_owned(), AbsentDevice { reason, requirement })
        });
        Ok(Self { absent: absent.collect(), open })
    }
}

/// Starts the first worker of a device.
pub fn open_pool(
    launcher: &Launcher,
    device: &DeviceSettings,
    config: &Config,
) -> Result<Opened, StartError> {
    Pool::open(launcher, &with_overrides(device, config))
}

/// Applies the run's number of workers and its time limits to a device.
fn with_overrides(device: &DeviceSettings, config: &Config) -> DeviceSettings {
    let Config { settings, flags, .. } = config;
    let requested_workers = settings.workers.or(flags.libtest.test_threads);
    DeviceSettings {
        workers: device.workers.into_iter().chain(requested_workers).min(),
        sample_limit: settings.timeout.unwrap_or(device.sample_limit),
        start_limit: settings.start_timeout.unwrap_or(device.start_limit),
        ..device.clone()
    }
}

/// Why an absent device fails the run, if it does.
fn requirement(device: &str, selection: Selection<'_>, all_absent: bool) -> Option<Requirement> {
    let Config { invocation, flags, settings, .. } = selection.config;
    let (devices, claims) = (&selection.gate.catalog().devices, selection.gate.claims);
    // nextest starts a trial only if its device was present when nextest listed the trials.
    let was_present = invocation.is_one_of_many()
        && !invocation.is_pytest()
        && flags.runs_trials()
        && flags.libtest.exact
        && !flags.libtest.include_ignored;
    if was_present || settings.required_devices.contains(device) {
        Some(Requirement::Requested)
    } else if invocation.is_ci && !devices[device].optional && claims.names_device(device) {
        Some(Requirement::ClaimedInCi)
    } else {
        // A backend whose devices are all optional is meant to be skipped on most machines.
        let expects_a_device = devices.values().any(|device| !device.optional);
        // Under pytest, each process opens only the device of its own trial.
        let all_absent = all_absent && (!invocation.is_pytest() || devices.len() == 1);
        (all_absent && expects_a_device).then_some(Requirement::NoOtherDevice)
    }
}
