//! The workers of one device, which are started as they are needed and reused between cells.

use std::borrow::Cow;
use std::collections::HashSet;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use opinfo_core::probe::Outcome;
use opinfo_core::{Attrs, Call, DType, DeviceSettings};
use opinfo_wire::error::MessageError;
use opinfo_wire::request::Request;
use opinfo_wire::response::{DeviceFacts, Response};

use super::clock::Clock;
use super::device_lock::DeviceLock;
use super::error::{CallError, Purpose, StartError};
use super::launcher::Launcher;
use super::process::WorkerProcess;
use super::retry_budget::RetryBudget;
use crate::sync::locked;

/// What came of asking a worker to open a device.
pub enum Opened<T = Pool> {
    /// The device is open.
    Ready(T),
    /// The device is not on this machine, for the reason that the backend gave.
    Absent(String),
}

/// The workers of one device. Dropping the pool stops them.
pub struct Pool {
    launcher: Launcher,
    device: DeviceSettings,
    facts: DeviceFacts,
    capacity: usize,
    /// Whether the program is known to be able to answer a call.
    workers_answer: AtomicBool,
    workers: Mutex<Workers>,
    worker_returned: Condvar,
    /// The locations of the panics that happened in workers that had not panicked before.
    first_panic_locations: Mutex<HashSet<String>>,
    /// The ops of which a call has hung, although it was given time to compile.
    hanging_ops: Mutex<HashSet<String>>,
    retry_budget: Mutex<RetryBudget>,
    /// Fields are dropped in order. This one is last, so that the device stays locked until its
    /// worker is gone.
    lock: Option<DeviceLock>,
}

#[derive(Default)]
struct Workers {
    idle: Vec<WorkerProcess>,
    checked_out: usize,
    /// The number of threads that wait for a worker. Notifying costs a system call even if none
    /// does.
    waiting_threads: usize,
}

impl Pool {
    /// Starts one worker and has it open the device. No kernel runs.
    ///
    /// For an exclusive device, this first waits until no other pool on the machine has the device.
    pub fn open(launcher: &Launcher, device: &DeviceSettings) -> Result<Opened, StartError> {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let capacity = if device.exclusive { 1 } else { device.workers.unwrap_or_else(cores) };
        if capacity == 0 {
            return Err(StartError::NoWorkersAllowed { device: device.name.clone() });
        }
        let mut pool = Self {
            launcher: launcher.clone(),
            device: device.clone(),
            facts: DeviceFacts::default(),
            capacity,
            workers_answer: AtomicBool::new(!launcher.is_foreign),
            workers: Mutex::default(),
            worker_returned: Condvar::new(),
            first_panic_locations: Mutex::default(),
            hanging_ops: Mutex::default(),
            retry_budget: Mutex::new(RetryBudget::new()),
            lock: device.exclusive.then(|| DeviceLock::acquire(&device.name)).transpose()?,
        };
        // A spare is of no use to an exclusive device, whose worker must inherit the lock and must
        // not have the thread limits.
        launcher.limit_spares(if device.exclusive { 0 } else { capacity });
        Ok(match pool.start_and_open()? {
            Opened::Ready((worker, facts)) => {
                locked(&pool.workers).idle.push(worker);
                pool.facts = facts;
                Opened::Ready(pool)
            }
            Opened::Absent(reason) => Opened::Absent(reason),
        })
    }

    /// What the first worker reported about the device.
    pub fn facts(&self) -> &DeviceFacts {
        &self.facts
    }

    /// How many workers can be in use at once.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub(crate) fn retry_budget(&self) -> MutexGuard<'_, RetryBudget> {
        locked(&self.retry_budget)
    }

    pub(super) fn device(&self) -> &DeviceSettings {
        &self.device
    }

    pub(super) fn is_foreign(&self) -> bool {
        self.launcher.is_foreign
    }

    /// Waits until fewer than `capacity` workers are in use. Returns an idle worker, or `None` if
    /// the caller is to start one. Either way the caller must call [`Self::check_in`] later.
    pub(super) fn check_out(&self) -> Option<WorkerProcess> {
        let mut workers = locked(&self.workers);
        workers.waiting_threads += 1;
        let is_full = |workers: &mut Workers| workers.checked_out == self.capacity;
        let waited = self.worker_returned.wait_while(workers, is_full);
        let mut workers = waited.unwrap_or_else(PoisonError::into_inner);
        workers.waiting_threads -= 1;
        workers.checked_out += 1;
        workers.idle.pop()
    }

    pub(super) fn check_in(&self, worker: Option<WorkerProcess>) {
        let mut workers = locked(&self.workers);
        workers.idle.extend(worker);
        workers.checked_out -= 1;
        if workers.waiting_threads > 0 {
            self.worker_returned.notify_one();
        }
    }

    /// Starts a further worker, with the device open.
    pub(super) fn start_worker(&self) -> Result<WorkerProcess, StartError> {
        match self.start_and_open()? {
            Opened::Ready((worker, _)) => Ok(worker),
            Opened::Absent(reason) => {
                Err(StartError::DeviceVanished { device: self.device.name.clone(), reason })
            }
        }
    }

    fn start_and_open(&self) -> Result<Opened<(WorkerProcess, DeviceFacts)>, StartError> {
        let purpose = Purpose::Device(self.device.name.clone());
        let mut clock = Clock::start(self.device.start_limit);
        let program = &self.launcher.program;
        let mut worker = match (self.launcher.take_spare(), &self.lock) {
            (Some(spare), _) => spare.wait_for_greeting(&purpose, &mut clock),
            (None, Some(lock)) => {
                WorkerProcess::start(program, Some(lock.file()), &purpose, &mut clock)
            }
            (None, None) => {
                WorkerProcess::start(&program.with_thread_limits(), None, &purpose, &mut clock)
            }
        }?;
        let cause = match worker.ask(&Request::Open(self.device.name.clone()), &mut clock) {
            Ok(Response::Opened(facts)) => {
                // What the library printed as it started does not belong to the first call.
                worker.take_printed();
                worker.watch_memory();
                return Ok(Opened::Ready((worker, facts)));
            }
            Ok(Response::Absent(reason)) => return Ok(Opened::Absent(reason)),
            Ok(Response::Fault(message)) => return Err(worker.reported_fault(message).into()),
            Ok(_) => MessageError::UnexpectedResponse.into(),
            Err(cause) => cause,
        };
        Err(StartError::from_failure(purpose, worker.end_for_error(cause)))
    }

    /// Whether an outcome may be the effect of an earlier panic in the same worker, as through a
    /// poisoned lock. Such a call has to be repeated in a fresh worker.
    ///
    /// A panic is trusted if a worker that had not panicked before has panicked at the same
    /// location. A hang is always trusted, because repeating it would cost a second time limit.
    pub(super) fn may_stem_from_earlier_panic(
        &self,
        outcome: &Outcome,
        has_panicked: bool,
    ) -> bool {
        match outcome {
            Outcome::Panicked { location, .. } => {
                let mut trusted = locked(&self.first_panic_locations);
                if !has_panicked {
                    trusted.insert(location.clone());
                }
                !trusted.contains(location)
            }
            Outcome::Refused { .. } | Outcome::Crashed(_) => has_panicked,
            _ => false,
        }
    }

    pub(super) fn note_hang_of(&self, op: &str) {
        locked(&self.hanging_ops).insert(op.to_owned());
    }

    pub(super) fn has_seen_hang_of(&self, op: &str) -> bool {
        locked(&self.hanging_ops).contains(op)
    }

    pub(super) fn note_that_workers_answer(&self) {
        // This runs after every call. Reading first keeps the threads from contending for the cache
        // line.
        if !self.workers_answer.load(Ordering::Relaxed) {
            self.workers_answer.store(true, Ordering::Relaxed);
        }
    }

    /// Checks that a crash or a hang was the kernel's doing, and not that of a worker that fails on
    /// every call. Unless a worker has answered before, a fresh one must answer a call that names
    /// no op.
    pub(super) fn check_that_workers_answer(&self) -> Result<(), CallError> {
        if self.workers_answer.load(Ordering::Relaxed) {
            return Ok(());
        }
        let empty_call = Call::new("", DType::F32, Vec::new(), Attrs::default());
        let mut worker = self.start_worker()?;
        let mut clock = Clock::start(self.device.sample_limit);
        if let Err(cause) = worker.ask(&Request::Call(Cow::Owned(empty_call)), &mut clock) {
            return Err(CallError::AnswersNoCall(worker.end_for_error(cause)));
        }
        self.note_that_workers_answer();
        Ok(())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // Asking all workers before waiting for any lets them close their devices at the same time.
        locked(&self.workers).idle.iter_mut().for_each(WorkerProcess::stop);
    }
}
