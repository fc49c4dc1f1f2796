//! The workers of one device.

use std::collections::HashSet;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use opinfo_core::probe::{Outcome, Reply, Runner};
use opinfo_core::{Call, DeviceSettings};

use super::Launch;
use super::lock::DeviceLock;
use super::process::{Started, Worker};

/// What came of opening a device.
#[expect(clippy::large_enum_variant, reason = "there is one for each device")]
pub enum Opened {
    /// It is there.
    Ready(Pool),
    /// It is not on this machine, for the reason that the backend gave.
    Absent(String),
}

/// The workers of one device. Dropping it stops them.
pub struct Pool {
    launch: Launch,
    device: DeviceSettings,
    capacity: usize,
    seats: Mutex<Seats>,
    returned: Condvar,
    // After `seats`, so that it is released only when the worker is gone.
    lock: Option<DeviceLock>,
}

#[derive(Default)]
struct Seats {
    idle: Vec<Worker>,
    leased: usize,
    /// Where workers have panicked that had not panicked before.
    first_panics: HashSet<String>,
}

impl Pool {
    /// Starts one worker and has it open the device. It runs no kernel.
    ///
    /// For an exclusive device it first waits until no other pool has it, in any process.
    pub fn open(launch: &Launch, device: &DeviceSettings) -> Result<Opened, String> {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let capacity = if device.exclusive { 1 } else { device.workers.unwrap_or_else(cores) };
        if capacity == 0 {
            return Err(format!("device {:?} needs at least one worker", device.name));
        }
        let pool = Self {
            launch: if device.exclusive { launch.clone() } else { launch.sharing_cores() },
            device: device.clone(),
            capacity,
            seats: Mutex::new(Seats::default()),
            returned: Condvar::new(),
            lock: device.exclusive.then(|| DeviceLock::acquire(&device.name)).transpose()?,
        };
        match pool.start()? {
            Started::Ready(worker) => pool.seats().idle.push(worker),
            Started::Absent(reason) => return Ok(Opened::Absent(reason)),
        }
        Ok(Opened::Ready(pool))
    }

    /// How many leases can be out at once.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Takes a worker for a run of calls, waiting until one is free.
    ///
    /// A rayon task that holds a lease must not wait for rayon work: its thread may meanwhile take
    /// up a task that waits for that lease.
    pub fn lease(&self) -> Lease<'_> {
        let free = self.returned.wait_while(self.seats(), |seats| seats.leased == self.capacity);
        let mut seats = free.unwrap_or_else(PoisonError::into_inner);
        seats.leased += 1;
        Lease { pool: self, worker: seats.idle.pop() }
    }

    fn seats(&self) -> MutexGuard<'_, Seats> {
        self.seats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether an outcome may be what an earlier panic left behind, such as a poisoned lock. A hang
    /// is taken as it is, since asking again would cost a second time limit.
    fn is_suspect(&self, outcome: &Outcome, has_panicked: bool) -> bool {
        match outcome {
            Outcome::Panicked { location, .. } if !has_panicked => {
                self.seats().first_panics.insert(location.clone());
                false
            }
            Outcome::Panicked { location, .. } => !self.seats().first_panics.contains(location),
            Outcome::Refused { .. } | Outcome::Crashed(_) => has_panicked,
            _ => false,
        }
    }

    fn start(&self) -> Result<Started, String> {
        Worker::start(&self.launch, &self.device, self.lock.as_ref().map(DeviceLock::file))
    }

    fn start_another(&self) -> Result<Worker, String> {
        match self.start()? {
            Started::Ready(worker) => Ok(worker),
            Started::Absent(reason) => {
                Err(format!("device {:?} opened once, but not again: {reason}", self.device.name))
            }
        }
    }
}

/// The use of one worker, which is replaced whenever it crashes or hangs.
pub struct Lease<'a> {
    pool: &'a Pool,
    worker: Option<Worker>,
}

impl Runner for Lease<'_> {
    fn run(&mut self, call: &Call) -> Result<Reply, String> {
        let limit = self.pool.device.sample_limit;
        // A worker that died while idle, or that a panic has spoiled, says nothing about this call,
        // so a fresh one gets it.
        for _ in 0..2 {
            let worker = match &mut self.worker {
                Some(worker) => worker,
                empty => empty.insert(self.pool.start_another()?),
            };
            let has_panicked = worker.has_panicked();
            let reply = worker.call(call, limit);
            self.worker.take_if(|worker| !worker.is_sound());
            match reply? {
                Some(reply) if !self.pool.is_suspect(&reply.outcome, has_panicked) => {
                    return Ok(reply);
                }
                _ => self.worker = None,
            }
        }
        Err(format!(
            "the workers of device {:?} end before they take a call",
            self.pool.device.name
        ))
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut seats = self.pool.seats();
        seats.idle.extend(self.worker.take());
        seats.leased -= 1;
        self.pool.returned.notify_one();
    }
}
