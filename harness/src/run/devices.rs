//! Opens devices, and gives each the threads that feed its workers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use opinfo_core::DeviceSettings;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Session;
use crate::worker::{Opened, Pool};

/// A device that is present.
pub struct OpenDevice {
    pub settings: DeviceSettings,
    pub pool: Pool,
    /// One for each worker, so that none waits for a worker and a slow device holds up no other.
    pub threads: ThreadPool,
}

#[derive(Default)]
pub struct Devices {
    pub open: BTreeMap<String, Arc<OpenDevice>>,
    /// Each with the reason.
    pub absent: BTreeMap<String, String>,
}

impl Devices {
    /// Every process takes the locks of exclusive devices in the order of their names, so no two
    /// can wait for each other.
    pub fn open(session: &Session, names: BTreeSet<&str>) -> Result<Self, String> {
        let mut devices = Self::default();
        for name in names {
            let settings = adjusted(&session.catalog().devices[name], session);
            match Pool::open(&session.launch, &settings)? {
                Opened::Absent(reason) => drop(devices.absent.insert(name.to_owned(), reason)),
                Opened::Ready(pool) => {
                    let threads = ThreadPoolBuilder::new().num_threads(pool.capacity()).build();
                    let threads =
                        threads.map_err(|error| format!("cannot start a thread: {error}"))?;
                    let open = OpenDevice { settings, pool, threads };
                    devices.open.insert(name.to_owned(), Arc::new(open));
                }
            }
        }
        Ok(devices)
    }
}

/// The settings of a device in this run.
fn adjusted(device: &DeviceSettings, session: &Session) -> DeviceSettings {
    let asked = session.settings.workers.or(session.flags.arguments.test_threads);
    DeviceSettings {
        workers: device.workers.into_iter().chain(asked).min(),
        sample_limit: session.settings.timeout.unwrap_or(device.sample_limit),
        start_limit: session.settings.start_timeout.unwrap_or(device.start_limit),
        ..device.clone()
    }
}
