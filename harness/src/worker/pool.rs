//! The workers of one device.

use std::borrow::Cow;
use std::collections::HashSet;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use opinfo_core::probe::Outcome;
use opinfo_core::{Attrs, Call, DType, DeviceSettings};
use opinfo_wire::answer::{Answer, DeviceFacts};
use opinfo_wire::request::Request;

use super::clock::Clock;
use super::doubts::Doubts;
use super::failure::Failure;
use super::lock::DeviceLock;
use super::process::Worker;
use super::{Launch, Lease};
use crate::locked;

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
    pub(super) launch: Launch,
    pub(super) device: DeviceSettings,
    facts: DeviceFacts,
    capacity: usize,
    /// Whether a worker has shown that it can answer a call.
    pub(super) has_answered: AtomicBool,
    seats: Mutex<Seats>,
    returned: Condvar,
    doubts: Mutex<Doubts>,
    // After `seats`, so that it is released only when the worker is gone.
    lock: Option<DeviceLock>,
}

#[derive(Default)]
struct Seats {
    idle: Vec<Worker>,
    leased: usize,
    /// Counted, since waking no one costs a system call too.
    waiting: usize,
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
        let mut pool = Self {
            launch: if device.exclusive { launch.clone() } else { launch.sharing_cores() },
            device: device.clone(),
            facts: DeviceFacts::default(),
            capacity,
            has_answered: AtomicBool::new(!launch.is_foreign()),
            seats: Mutex::new(Seats::default()),
            returned: Condvar::new(),
            doubts: Mutex::new(Doubts::new()),
            lock: device.exclusive.then(|| DeviceLock::acquire(&device.name)).transpose()?,
        };
        // An exclusive device's worker must inherit the lock, and gets no thread limits.
        launch.limit_spares(if device.exclusive { 0 } else { capacity });
        match pool.start()? {
            Ok((worker, facts)) => {
                pool.seats().idle.push(worker);
                pool.facts = facts;
                Ok(Opened::Ready(pool))
            }
            Err(reason) => Ok(Opened::Absent(reason)),
        }
    }

    /// What the first worker told of the device.
    pub fn facts(&self) -> &DeviceFacts {
        &self.facts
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
        let mut seats = self.seats();
        seats.waiting += 1;
        let free = self.returned.wait_while(seats, |seats| seats.leased == self.capacity);
        let mut seats = free.unwrap_or_else(PoisonError::into_inner);
        seats.waiting -= 1;
        seats.leased += 1;
        Lease::new(self, seats.idle.pop())
    }

    pub(super) fn give_back(&self, worker: Option<Worker>) {
        let mut seats = self.seats();
        seats.idle.extend(worker);
        seats.leased -= 1;
        if seats.waiting > 0 {
            self.returned.notify_one();
        }
    }

    pub(crate) fn doubts(&self) -> MutexGuard<'_, Doubts> {
        locked(&self.doubts)
    }

    fn seats(&self) -> MutexGuard<'_, Seats> {
        locked(&self.seats)
    }

    /// Whether an outcome may be what an earlier panic left behind, such as a poisoned lock. A hang
    /// is taken as it is, since asking again would cost a second time limit.
    pub(super) fn is_suspect(&self, outcome: &Outcome, is_shaken: bool) -> bool {
        match outcome {
            Outcome::Panicked { location, .. } if !is_shaken => {
                self.seats().first_panics.insert(location.clone());
                false
            }
            Outcome::Panicked { location, .. } => !self.seats().first_panics.contains(location),
            Outcome::Refused { .. } | Outcome::Crashed(_) => is_shaken,
            _ => false,
        }
    }

    /// The inner error says why the device is absent.
    fn start(&self) -> Result<Result<(Worker, DeviceFacts), String>, String> {
        let who = format!("the worker for device {:?}", self.device.name);
        let (mut clock, lock) = (Clock::start(self.device.start_limit), self.lock.as_ref());
        let spawn = || Worker::spawn(&self.launch, lock.map(DeviceLock::file), &who);
        let mut worker =
            self.launch.take_spare().map_or_else(spawn, Ok)?.greeted(&mut clock, &who)?;
        match worker.ask(&Request::Open(self.device.name.clone()), &mut clock) {
            Ok(Answer::Opened(facts)) => {
                worker.take_printed();
                worker.limit_memory();
                Ok(Ok((worker, facts)))
            }
            Ok(Answer::Absent(reason)) => Ok(Err(reason)),
            Ok(Answer::Fault(message)) => Err(worker.with_printed(message)),
            Ok(_) => Err(worker.blame_start(&who, &Failure::out_of_turn())),
            Err(failure) => Err(worker.blame_start(&who, &failure)),
        }
    }

    pub(super) fn start_another(&self) -> Result<Worker, String> {
        let name = &self.device.name;
        let started = self.start()?.map(|(worker, _)| worker);
        started.map_err(|reason| format!("device {name:?} opened once, but not again: {reason}"))
    }

    /// Tells a kernel that kills its worker from a worker that no call could get an answer from.
    pub(super) fn check_answers_at_all(&self) -> Result<(), String> {
        if self.has_answered.load(Ordering::Relaxed) {
            return Ok(());
        }
        let (op, attrs) = (String::new(), Attrs::default());
        let nothing = Call { op, dtype: DType::F32, inputs: Vec::new(), attrs, upstream: None };
        let (mut worker, mut clock) =
            (self.start_another()?, Clock::start(self.device.sample_limit));
        if let Err(failure) = worker.ask(&Request::Call(Cow::Owned(nothing)), &mut clock) {
            let who = "the worker answers no call. Even on one that names no op, it";
            return Err(worker.blame(who, &failure));
        }
        self.has_answered.store(true, Ordering::Relaxed);
        Ok(())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // So that they all close their devices at once.
        self.seats().idle.iter_mut().for_each(Worker::stop);
    }
}
