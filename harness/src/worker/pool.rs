//! The workers of one device.

use std::borrow::Cow;
use std::collections::HashSet;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use opinfo_core::probe::{Outcome, Reply, Runner};
use opinfo_core::{Attrs, Call, DType, DeviceSettings};

use super::Launch;
use super::answer::{Answer, DeviceFacts, Health};
use super::calls::{self, Attempt};
use super::clock::Clock;
use super::lock::DeviceLock;
use super::process::{Failure, Worker};
use super::request::Request;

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
    facts: DeviceFacts,
    capacity: usize,
    /// Whether a worker has shown that it can answer a call.
    has_answered: AtomicBool,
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
        let mut pool = Self {
            launch: if device.exclusive { launch.clone() } else { launch.sharing_cores() },
            device: device.clone(),
            facts: DeviceFacts::default(),
            capacity,
            has_answered: AtomicBool::new(!launch.is_foreign()),
            seats: Mutex::new(Seats::default()),
            returned: Condvar::new(),
            lock: device.exclusive.then(|| DeviceLock::acquire(&device.name)).transpose()?,
        };
        // An exclusive device's worker must inherit the lock, and gets no thread limits.
        let spare = launch.take_spare().filter(|_| !device.exclusive);
        match pool.start(spare)? {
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
    fn is_suspect(&self, outcome: &Outcome, is_shaken: bool) -> bool {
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
    fn start(
        &self,
        spare: Option<Worker>,
    ) -> Result<Result<(Worker, DeviceFacts), String>, String> {
        let who = format!("the worker for device {:?}", self.device.name);
        let (mut clock, lock) = (Clock::start(self.device.start_limit), self.lock.as_ref());
        let start = || Worker::start(&self.launch, lock.map(DeviceLock::file), &mut clock, &who);
        let mut worker = spare.map_or_else(start, Ok)?;
        match worker.ask(&Request::Open(self.device.name.clone()), &mut clock) {
            Ok(Answer::Opened(facts)) => {
                worker.take_printed();
                Ok(Ok((worker, facts)))
            }
            Ok(Answer::Absent(reason)) => Ok(Err(reason)),
            Ok(Answer::Fault(message)) => Err(worker.with_printed(message)),
            Ok(_) => Err(worker.blame_start(&who, &Failure::out_of_turn())),
            Err(failure) => Err(worker.blame_start(&who, &failure)),
        }
    }

    fn start_another(&self) -> Result<Worker, String> {
        let name = &self.device.name;
        let started = self.start(None)?.map(|(worker, _)| worker);
        started.map_err(|reason| format!("device {name:?} opened once, but not again: {reason}"))
    }

    /// Tells a kernel that kills its worker from a worker that no call could get an answer from.
    fn check_answers_at_all(&self) -> Result<(), String> {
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

/// The use of one worker, which is replaced whenever it crashes or hangs.
pub struct Lease<'a> {
    pool: &'a Pool,
    worker: Option<Worker>,
}

impl Runner for Lease<'_> {
    fn run(&mut self, call: &Call) -> Result<Reply, String> {
        let pool = self.pool;
        let mut error = None;
        // A worker that died while idle, or that an earlier call has spoiled, says nothing about
        // this call, so a fresh one gets it.
        for _ in 0..2 {
            let mut worker = self.worker.take().map_or_else(|| pool.start_another(), Ok)?;
            let is_shaken = worker.is_shaken;
            let attempt = calls::attempt(&mut worker, call, pool.device.sample_limit);
            let (reply, health) = match attempt {
                Ok(Attempt::Answered(reply, health)) => {
                    pool.has_answered.store(true, Ordering::Relaxed);
                    (reply, health)
                }
                Ok(Attempt::Undelivered) => continue,
                // Our own worker can garble only if a kernel writes to its pipe.
                Ok(Attempt::Garbled(_, text)) if pool.launch.is_foreign() => {
                    error = Some(text);
                    continue;
                }
                Ok(Attempt::Lost(reply) | Attempt::Garbled(reply, _)) => {
                    pool.check_answers_at_all()?;
                    (reply, Health::Spent)
                }
                Err(fault) => {
                    self.worker = Some(worker).filter(Worker::is_sound);
                    return Err(fault);
                }
            };
            if !pool.is_suspect(&reply.outcome, is_shaken) {
                worker.is_shaken |= health == Health::Shaken;
                self.worker = Some(worker).filter(|w| w.is_sound() && health != Health::Spent);
                return Ok(reply);
            }
        }
        Err(error.unwrap_or_else(|| {
            format!("the workers of device {:?} end before they take a call", pool.device.name)
        }))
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
