//! One worker, as the parent sees it.

use std::fs::File;
use std::time::{Duration, Instant};

use super::answer::Answer;
use super::clock::{Clock, TICK};
use super::frame::{self, FrameError};
use super::message::{LOST_PIPES, senseless};
use super::os::{self, Inbox};
use super::request::Request;
use super::{Launch, printed};

/// How long a worker gets to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(2);
const CLOSED_PIPES: &str = "closed its pipes";

/// A worker that has greeted. Dropping it ends the process and all that it started.
pub struct Worker {
    process: Box<os::Process>,
    outgoing: Vec<u8>,
    inbox: Inbox,
    /// That of the latest request. The greeting answers number 0.
    number: u32,
    has_greeted: bool,
    has_ended: bool,
    /// The latest text that it printed, and that was taken.
    earlier: String,
    /// Whether one of its answers said that later failures may not be their calls' own.
    pub is_shaken: bool,
}

/// Why no answer came.
pub enum Failure {
    /// The request is too large for a frame.
    Unsendable(FrameError),
    /// The worker was gone before the request.
    Undelivered,
    Died,
    DiedInFrame,
    TimedOut(Duration),
    CutShort,
    Garbled(FrameError),
}

impl Failure {
    pub fn out_of_turn() -> Self {
        Self::Garbled(out_of_turn())
    }

    /// What the worker did. `ending` is how its process ended.
    pub fn describe(&self, ending: &str) -> String {
        match self {
            Self::Unsendable(error) => format!("cannot be sent {error}"),
            Self::Undelivered | Self::Died => format!("died: {ending}"),
            Self::DiedInFrame => format!("sent a truncated frame and died: {ending}"),
            Self::TimedOut(limit) => format!("did not answer within {limit:?}"),
            Self::CutShort => "sent a truncated frame".to_owned(),
            Self::Garbled(error) => format!("sent {error}"),
        }
    }
}

impl Worker {
    /// Starts the process and waits for its greeting. `who` is what an error calls it.
    pub fn start(
        launch: &Launch,
        lock: Option<&File>,
        clock: &mut Clock,
        who: &str,
    ) -> Result<Self, String> {
        let process = launch.to_command().and_then(|command| os::Process::spawn(command, lock));
        let process =
            process.map_err(|error| format!("cannot start {launch} as {who}: {error}"))?;
        let mut worker = Self {
            process: Box::new(process),
            outgoing: Vec::new(),
            inbox: Inbox::default(),
            number: 0,
            has_greeted: false,
            has_ended: false,
            earlier: String::new(),
            is_shaken: false,
        };
        match worker.exchange(clock) {
            Ok(Answer::Hello) => Ok(worker),
            Ok(Answer::Fault(message)) => Err(worker.with_printed(message)),
            Ok(_) => Err(worker.blame_start(who, &Failure::out_of_turn())),
            Err(failure) => Err(worker.blame_start(who, &failure)),
        }
    }

    pub fn ask(&mut self, request: &Request<'_>, clock: &mut Clock) -> Result<Answer, Failure> {
        self.prepare(request).map_err(Failure::Unsendable)?;
        self.exchange(clock)
    }

    /// Ends the process, and gives the error of the run that this failure is.
    pub fn blame(&mut self, who: &str, failure: &Failure) -> String {
        let (ending, printed) = self.end(failure);
        with_output(format!("{who} {}", failure.describe(&ending)), self.or_earlier(&printed))
    }

    /// The same, for a worker that is not yet ready for its job.
    pub fn blame_start(&mut self, who: &str, failure: &Failure) -> String {
        let (ending, printed) = self.end(failure);
        let what = match failure {
            Failure::Undelivered | Failure::Died => format!("died as it started: {ending}"),
            Failure::TimedOut(limit) => format!("did not start within {limit:?}"),
            _ => failure.describe(&ending),
        };
        with_output(format!("{who} {what}"), self.or_earlier(&printed))
    }

    pub fn with_printed(&mut self, error: String) -> String {
        with_output(error, &self.take_printed())
    }

    /// What it has printed since this was last asked.
    pub fn take_printed(&mut self) -> String {
        let printed = self.inbox.printed.take();
        if !printed.trim().is_empty() {
            self.earlier.clone_from(&printed);
        }
        printed
    }

    /// A worker that fails in silence may have said why as it started.
    fn or_earlier<'a>(&'a self, printed: &'a str) -> &'a str {
        if printed.trim().is_empty() { &self.earlier } else { printed }
    }

    /// Whether it can take another call, and what that call prints would be heard.
    pub fn is_sound(&self) -> bool {
        !self.has_ended && !self.inbox.printed_ended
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
                return Err(self.death());
            }
            if !clock.tick() {
                continue;
            }
            // A forked child keeps the pipes open, so their end cannot be relied on.
            if self.process.has_exited() {
                return Err(self.death());
            }
            if clock.has_run_out(self.process.id()) {
                let is_silent = self.inbox.frames.is_empty();
                return Err(if is_silent {
                    Failure::TimedOut(clock.limit())
                } else {
                    Failure::CutShort
                });
            }
        }
    }

    fn death(&self) -> Failure {
        if self.inbox.frames.is_empty() { Failure::Died } else { Failure::DiedInFrame }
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
    pub fn end(&mut self, failure: &Failure) -> (String, String) {
        if !matches!(failure, Failure::Undelivered | Failure::Died | Failure::DiedInFrame) {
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
    senseless("it answers nothing that was asked")
}

/// Adds to an error what the worker printed. The margin keeps its lines from passing for ours.
pub fn with_output(error: String, printed: &str) -> String {
    match printed.trim() {
        "" => error,
        text => format!("{error}\nit printed:\n| {}", text.replace('\n', "\n| ")),
    }
}
