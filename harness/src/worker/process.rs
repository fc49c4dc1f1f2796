//! One worker, as the parent sees it.

use std::borrow::Cow;
use std::fs::File;
use std::time::{Duration, Instant};

use opinfo_core::probe::{Outcome, Reply};
use opinfo_core::{Call, DeviceSettings};

use super::clock::{Clock, TICK};
use super::frame::{self, FrameError};
use super::message::{Answer, LOST_PIPES, Request};
use super::os::{self, Inbox};
use super::{Launch, printed};

/// How long a worker gets to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(2);
const CLOSED_PIPES: &str = "closed its pipes";

pub enum Started {
    Ready(Worker),
    Absent(String),
}

/// A worker with an open device. Dropping it ends the process and all that it started.
pub struct Worker {
    process: Box<os::Process>,
    outgoing: Vec<u8>,
    inbox: Inbox,
    /// That of the latest request. The greeting answers number 0.
    number: u32,
    has_greeted: bool,
    has_panicked: bool,
    has_ended: bool,
}

/// Why no answer came.
enum Failure {
    /// The worker was gone before the request.
    Undelivered,
    Died,
    TimedOut,
    CutShort,
    Garbled(FrameError),
}

impl Worker {
    pub fn start(
        launch: &Launch,
        device: &DeviceSettings,
        lock: Option<&File>,
    ) -> Result<Started, String> {
        let name = &device.name;
        let process = launch.to_command().and_then(|command| os::Process::spawn(command, lock));
        let process = process.map_err(|error| {
            format!("cannot start {launch} as a worker for device {name:?}: {error}")
        })?;
        let mut worker = Self {
            process: Box::new(process),
            outgoing: Vec::new(),
            inbox: Inbox::default(),
            number: 0,
            has_greeted: false,
            has_panicked: false,
            has_ended: false,
        };
        let trouble = match worker.open(device) {
            Ok(Answer::Opened) => {
                worker.inbox.printed.take();
                return Ok(Started::Ready(worker));
            }
            Ok(Answer::Absent(reason)) => return Ok(Started::Absent(reason)),
            Ok(Answer::Fault(message)) => return Err(message),
            Ok(_) => Failure::Garbled(out_of_turn()),
            Err(failure) => failure,
        };
        let (ending, printed) = worker.end(&trouble);
        let what = match trouble {
            Failure::Undelivered | Failure::Died => format!("died as it started: {ending}"),
            Failure::TimedOut => format!("did not start within {:?}", device.start_limit),
            Failure::CutShort => "sent a truncated frame".to_owned(),
            Failure::Garbled(error) => format!("sent {error}"),
        };
        let output = match printed.trim() {
            "" => String::new(),
            text => format!("\nit printed:\n{text}"),
        };
        Err(format!("the worker for device {name:?} {what}{output}"))
    }

    fn open(&mut self, device: &DeviceSettings) -> Result<Answer, Failure> {
        let mut clock = Clock::start(device.start_limit);
        if self.exchange(&mut clock)? != Answer::Hello {
            return Err(Failure::Garbled(out_of_turn()));
        }
        self.prepare(&Request::Open(device.name.clone())).map_err(Failure::Garbled)?;
        self.exchange(&mut clock)
    }

    /// Gives `None` if the worker had died before it could be asked.
    pub fn call(&mut self, call: &Call, limit: Duration) -> Result<Option<Reply>, String> {
        let request = Request::Call(Cow::Borrowed(call));
        self.prepare(&request).map_err(|error| format!("op {:?} was given {error}", call.op))?;
        let failure = match self.exchange(&mut Clock::start(limit)) {
            Ok(Answer::Outcome(outcome)) => {
                self.has_panicked |= matches!(outcome, Outcome::Panicked { .. });
                return Ok(Some(Reply { outcome, printed: self.inbox.printed.take() }));
            }
            Ok(Answer::Fault(message)) => {
                self.inbox.printed.take();
                return Err(format!("op {:?}: {message}", call.op));
            }
            Ok(_) => Failure::Garbled(out_of_turn()),
            Err(failure) => failure,
        };
        let (ending, printed) = self.end(&failure);
        let outcome = match failure {
            Failure::Undelivered => return Ok(None),
            Failure::Died => Outcome::Crashed(ending),
            Failure::TimedOut => Outcome::Hung(limit),
            // Without details, since garbage differs from run to run.
            Failure::CutShort | Failure::Garbled(_) => {
                Outcome::Crashed("garbled its answer".into())
            }
        };
        Ok(Some(Reply { outcome, printed }))
    }

    /// Whether it can take another call, and what that call prints would be heard.
    pub fn is_sound(&self) -> bool {
        !self.has_ended && !self.inbox.printed_ended
    }

    pub fn has_panicked(&self) -> bool {
        self.has_panicked
    }

    fn prepare(&mut self, request: &Request<'_>) -> Result<(), FrameError> {
        self.number = self.number.wrapping_add(1);
        request.encode(&mut self.outgoing, self.number)
    }

    /// Sends what was prepared and waits for its answer, reading the worker's output all along.
    fn exchange(&mut self, clock: &mut Clock) -> Result<Answer, Failure> {
        let mut sent = 0;
        loop {
            if sent < self.outgoing.len() {
                match self.process.send(&self.outgoing[sent..]) {
                    Ok(len) => sent += len,
                    Err(_) if sent == 0 => return Err(Failure::Undelivered),
                    Err(_) => return Err(Failure::Died),
                }
            }
            self.process.receive(&mut self.inbox, sent < self.outgoing.len(), TICK);
            if let Some(answer) = self.take_answer().map_err(Failure::Garbled)? {
                return Ok(answer);
            }
            if self.inbox.frames_ended {
                return Err(Failure::Died);
            }
            if !clock.tick() {
                continue;
            }
            // A forked child keeps the pipes open, so their end cannot be relied on.
            if self.process.has_exited() {
                return Err(Failure::Died);
            }
            if clock.has_run_out(self.process.id()) {
                let is_silent = self.inbox.frames.is_empty();
                return Err(if is_silent { Failure::TimedOut } else { Failure::CutShort });
            }
        }
    }

    fn take_answer(&mut self) -> Result<Option<Answer>, FrameError> {
        let Inbox { frames, printed, .. } = &mut self.inbox;
        if !self.has_greeted {
            printed.push(frames.drain(..frame::noise_len(frames)).as_slice());
        }
        let Some(frame) = frame::decode(frames)? else { return Ok(None) };
        if frame.number != self.number || frame.len() != frames.len() {
            return Err(out_of_turn());
        }
        let answer = Answer::decode(&frame)?;
        frames.clear();
        self.has_greeted = true;
        Ok(Some(answer))
    }

    /// Ends the process. Returns how it ended, and what it printed.
    fn end(&mut self, failure: &Failure) -> (String, String) {
        if !matches!(failure, Failure::Undelivered | Failure::Died) {
            self.process.interrupt();
        }
        let ended_by_itself = self.wait_for_exit();
        let status = self.process.kill();
        self.has_ended = true;
        self.process.receive_rest(&mut self.inbox);
        let printed = self.inbox.printed.take();
        let ending = match status {
            _ if printed::tells_of_stack_overflow(&printed) => "stack overflow".to_owned(),
            Ok(status) if !ended_by_itself && os::was_killed(status) => CLOSED_PIPES.to_owned(),
            Ok(status) if status.code() == Some(LOST_PIPES) => CLOSED_PIPES.to_owned(),
            Ok(status) => os::describe(status),
            Err(error) => format!("lost: {error}"),
        };
        (ending, printed)
    }

    fn wait_for_exit(&mut self) -> bool {
        let start = Instant::now();
        while !self.process.has_exited() {
            if start.elapsed() > GRACE {
                return false;
            }
            self.process.receive(&mut self.inbox, false, Duration::from_millis(1));
            self.inbox.frames.clear();
        }
        true
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.has_ended {
            return;
        }
        // An orderly stop lets the library close its device.
        if self.prepare(&Request::Stop).is_ok() && self.process.send(&self.outgoing).is_ok() {
            self.wait_for_exit();
        }
        let _ = self.process.kill();
    }
}

fn out_of_turn() -> FrameError {
    FrameError::Senseless("it answers nothing that was asked".into())
}
