//! One worker process, from its start to its end.

use std::fs::File;
use std::io;
use std::time::{Duration, Instant};

use opinfo_wire::error::{FrameError, MessageError};
use opinfo_wire::request::Request;
use opinfo_wire::response::Response;

use super::channel::Channel;
use super::clock::{Clock, TICK};
use super::error::{Purpose, ReportedFault, StartError};
use super::failure::{NoResponse, Termination, WorkerFailure};
use super::history::WorkerHistory;
use super::memory::MemoryWatch;
use super::program::Program;
use crate::worker::contract::CLOSED_PIPES_STATUS;
use crate::worker::os;

/// How long a worker gets to exit by itself before it is killed.
const EXIT_GRACE: Duration = Duration::from_secs(2);

/// A worker process. Dropping it ends the process, and every process that the worker started.
pub struct WorkerProcess {
    process: os::Process,
    channel: Channel,
    /// `None` until the device is open.
    memory: Option<MemoryWatch>,
    state: State,
    /// The latest text that [`Self::take_printed`] returned, other than white space.
    last_printed: String,
    /// Whether a call has panicked in this worker, which may be why a later call fails.
    pub has_panicked: bool,
    pub history: WorkerHistory,
}

#[derive(PartialEq)]
enum State {
    Running,
    /// The worker has been sent `stop`.
    Stopping,
    /// The process is gone.
    Ended,
}

impl WorkerProcess {
    /// Starts the process and waits for its greeting. The process inherits `lock`.
    pub fn start(
        program: &Program,
        lock: Option<&File>,
        purpose: &Purpose,
        clock: &mut Clock,
    ) -> Result<Self, StartError> {
        let worker = Self::spawn(program, lock).map_err(|error| StartError::Spawn {
            program: program.to_string(),
            purpose: purpose.clone(),
            error,
        })?;
        worker.wait_for_greeting(purpose, clock)
    }

    /// Starts the process without waiting for it.
    pub fn spawn(program: &Program, lock: Option<&File>) -> io::Result<Self> {
        Ok(Self {
            process: os::Process::spawn(program.to_command()?, lock)?,
            channel: Channel::new(),
            memory: None,
            state: State::Running,
            last_printed: String::new(),
            has_panicked: false,
            history: WorkerHistory::default(),
        })
    }

    /// Waits for the greeting, unless it has already come.
    pub fn wait_for_greeting(
        mut self,
        purpose: &Purpose,
        clock: &mut Clock,
    ) -> Result<Self, StartError> {
        if self.channel.has_greeted() {
            return Ok(self);
        }
        let cause = match self.next_response(clock) {
            Ok(Response::Hello) => return Ok(self),
            Ok(Response::Fault(message)) => return Err(self.reported_fault(message).into()),
            Ok(_) => MessageError::UnexpectedResponse.into(),
            Err(cause) => cause,
        };
        Err(StartError::from_failure(purpose.clone(), self.end_for_error(cause)))
    }

    /// Says whether the next response is to a call that may take gigabytes.
    pub fn expect_huge_call(&mut self, is_huge: bool) {
        self.memory.iter_mut().for_each(|watch| watch.is_huge = is_huge);
    }

    /// Limits the memory that the worker takes from here on.
    pub fn watch_memory(&mut self) {
        self.memory = Some(MemoryWatch::start(self.process.id()));
    }

    /// Sends one request and waits for its response.
    pub fn ask(
        &mut self,
        request: &Request<'_>,
        clock: &mut Clock,
    ) -> Result<Response, NoResponse> {
        self.enqueue(request).map_err(NoResponse::Unsendable)?;
        self.next_response(clock)
    }

    /// Queues a request, which is sent while [`Self::next_response`] waits.
    pub fn enqueue(&mut self, request: &Request<'_>) -> Result<(), FrameError> {
        self.channel.enqueue(request)
    }

    /// Waits for the response to the earliest request that has none. Meanwhile it sends the queued
    /// requests and reads what the worker prints, so that neither side blocks on a full pipe.
    pub fn next_response(&mut self, clock: &mut Clock) -> Result<Response, NoResponse> {
        let mut has_exited = false;
        loop {
            if let Some(response) = self.channel.take_response().map_err(NoResponse::Garbled)? {
                self.memory.iter_mut().for_each(MemoryWatch::end_call);
                return Ok(response);
            }
            let is_mid_frame = !self.channel.inbox.frames.is_empty();
            if self.channel.inbox.is_stdout_closed || has_exited {
                return Err(if is_mid_frame { NoResponse::DiedMidFrame } else { NoResponse::Died });
            }
            if let Some(excess) = self.memory.as_mut().and_then(MemoryWatch::check) {
                return Err(NoResponse::OutOfMemory(excess));
            }
            if clock.tick() {
                // The pipes of a dead worker stay open if a process that it forked holds them.
                has_exited = self.process.has_exited();
                if has_exited {
                    self.process.receive_rest(&mut self.channel.inbox);
                    continue;
                }
                if clock.has_run_out(self.process.id()) {
                    return Err(match is_mid_frame {
                        true => NoResponse::TimedOutMidFrame,
                        false => NoResponse::TimedOut(clock.limit()),
                    });
                }
            }
            self.send()?;
            let has_more_to_send = !self.channel.outgoing.is_empty();
            self.process.receive(&mut self.channel.inbox, has_more_to_send, TICK);
        }
    }

    /// Writes as much of the queued requests as the pipe takes without blocking.
    fn send(&mut self) -> Result<(), NoResponse> {
        if self.channel.outgoing.is_empty() {
            return Ok(());
        }
        let is_first_write = !self.channel.outgoing.has_begun();
        // Writing to a dead worker succeeds if a process that it forked holds the pipe.
        if is_first_write && self.channel.has_greeted() && self.process.has_exited() {
            return Err(NoResponse::DiedWhileIdle);
        }
        match self.process.send(&mut self.channel.outgoing) {
            Ok(()) => {}
            Err(_) if is_first_write => return Err(NoResponse::DiedWhileIdle),
            // The worker died part of the way through. Its responses will show in which call.
            Err(_) => self.channel.outgoing.clear(),
        }
        Ok(())
    }

    /// Reads all that the worker printed before its latest response. [`Self::next_response`] is
    /// sure to have done so only if a single request was in flight.
    pub fn read_pending_output(&mut self) {
        self.process.receive(&mut self.channel.inbox, false, Duration::ZERO);
    }

    /// Returns what the worker has printed since the last call of this method.
    pub fn take_printed(&mut self) -> String {
        let printed = self.channel.inbox.printed.take();
        if !printed.trim().is_empty() {
            self.last_printed.clone_from(&printed);
        }
        printed
    }

    /// Joins the message of a `fault` response with what the worker printed.
    pub fn reported_fault(&mut self, message: String) -> ReportedFault {
        ReportedFault { message, printed: self.take_printed() }
    }

    /// Whether the worker is alive but has closed its stderr, so that what it prints is lost.
    pub fn has_closed_stderr(&self) -> bool {
        self.state != State::Ended && self.channel.inbox.is_stderr_closed
    }

    /// Whether the worker can take another call, and what that call prints would arrive.
    pub fn is_reusable(&self) -> bool {
        self.is_idle() && !self.channel.inbox.is_stderr_closed
    }

    fn is_idle(&self) -> bool {
        self.state == State::Running && self.channel.is_idle()
    }

    /// Asks an idle worker to exit, which lets the library close its device. Dropping the worker
    /// waits for the exit.
    pub fn stop(&mut self) {
        if self.is_idle() && self.enqueue(&Request::Stop).is_ok() && self.send().is_ok() {
            self.state = State::Stopping;
        }
    }

    /// Ends the process of a worker that gave no response.
    pub fn end(&mut self, cause: NoResponse) -> Box<WorkerFailure> {
        use NoResponse::{Died, DiedMidFrame, DiedWhileIdle, OutOfMemory};

        if !matches!(cause, DiedWhileIdle | Died | DiedMidFrame) {
            self.process.terminate();
        }
        // A worker that is taking too much memory gets no time to take more.
        let exited_by_itself = !matches!(cause, OutOfMemory(_)) && self.wait_for_exit();
        let status = self.process.kill();
        self.state = State::Ended;
        let inbox = &mut self.channel.inbox;
        self.process.receive_rest(inbox);
        let printed = inbox.printed.take();
        let termination = match status {
            _ if reports_stack_overflow(&printed) => Termination::StackOverflow,
            Ok(status) if !exited_by_itself && os::was_killed(status) => Termination::ClosedPipes,
            Ok(status) if status.code() == Some(CLOSED_PIPES_STATUS) => Termination::ClosedPipes,
            Ok(status) => Termination::Status(status),
            Err(error) => Termination::Unknown(error),
        };
        Box::new(WorkerFailure { cause, termination, printed })
    }

    /// Like [`Self::end`], for a failure that ends the run. If the worker printed nothing as it
    /// failed, the failure has what it printed earlier, since a warning at its start may explain
    /// the error.
    pub fn end_for_error(&mut self, cause: NoResponse) -> Box<WorkerFailure> {
        let mut failure = self.end(cause);
        if failure.printed.trim().is_empty() {
            failure.printed.clone_from(&self.last_printed);
        }
        failure
    }

    /// Returns whether the process exited within [`EXIT_GRACE`].
    fn wait_for_exit(&mut self) -> bool {
        let start = Instant::now();
        while !self.process.has_exited() {
            if start.elapsed() > EXIT_GRACE {
                return false;
            }
            let inbox = &mut self.channel.inbox;
            if inbox.is_stdout_closed && inbox.is_stderr_closed {
                // A process closes its pipes a moment before it is gone.
                std::thread::sleep(start.elapsed().min(TICK) / 4);
            } else {
                self.process.receive(inbox, false, Duration::from_millis(1));
            }
            inbox.frames.clear();
        }
        true
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.stop();
        if self.state == State::Stopping {
            self.wait_for_exit();
        }
        if self.state != State::Ended {
            let _ = self.process.kill();
        }
    }
}

/// Whether the Rust runtime announced a stack overflow. The exit status shows only the abort that
/// follows.
fn reports_stack_overflow(printed: &str) -> bool {
    printed.lines().rev().take(8).any(|line| line.ends_with("has overflowed its stack"))
}
