//! One worker, as the parent sees it.

use std::fs::File;
use std::time::{Duration, Instant};

use opinfo_wire::answer::Answer;
use opinfo_wire::frame::{self, FrameError};
use opinfo_wire::request::Request;

use super::clock::{Clock, TICK};
use super::failure::{Failure, out_of_turn, with_output};
use super::memory::Memory;
use super::os::{self, Inbox};
use super::parent::LOST_PIPES;
use super::trail::Trail;
use super::{Launch, printed};

/// How long a worker gets to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(2);
const CLOSED_PIPES: &str = "closed its pipes";

/// A worker process. Dropping it ends the process and all that it started.
pub struct Worker {
    process: Box<os::Process>,
    outgoing: Vec<u8>,
    /// How much of `outgoing` the worker has been sent.
    sent: usize,
    inbox: Inbox,
    /// How much of the inbox's frames has been read.
    taken: usize,
    /// The number of the next request, and of the next answer. The greeting answers number 0.
    next_request: u32,
    next_answer: u32,
    memory: Option<Memory>,
    has_greeted: bool,
    is_stopping: bool,
    has_ended: bool,
    /// The latest text that it printed, and that was taken.
    earlier: String,
    /// Whether one of its answers said that later failures may not be their calls' own.
    pub is_shaken: bool,
    pub trail: Trail,
}

impl Worker {
    /// Starts the process and waits for its greeting. `who` is what an error calls it.
    pub fn start(launch: &Launch, clock: &mut Clock, who: &str) -> Result<Self, String> {
        Self::spawn(launch, None, who)?.greeted(clock, who)
    }

    pub fn spawn(launch: &Launch, lock: Option<&File>, who: &str) -> Result<Self, String> {
        let process = launch.to_command().and_then(|command| os::Process::spawn(command, lock));
        let process =
            process.map_err(|error| format!("cannot start {launch} as {who}: {error}"))?;
        Ok(Self {
            process: Box::new(process),
            outgoing: Vec::new(),
            sent: 0,
            inbox: Inbox::default(),
            taken: 0,
            next_request: 1,
            next_answer: 0,
            memory: None,
            has_greeted: false,
            is_stopping: false,
            has_ended: false,
            earlier: String::new(),
            is_shaken: false,
            trail: Trail::default(),
        })
    }

    /// Waits for the greeting, unless that has come.
    pub fn greeted(mut self, clock: &mut Clock, who: &str) -> Result<Self, String> {
        if self.has_greeted {
            return Ok(self);
        }
        match self.answer(clock) {
            Ok(Answer::Hello) => Ok(self),
            Ok(Answer::Fault(message)) => Err(self.with_printed(message)),
            Ok(_) => Err(self.blame_start(who, &Failure::out_of_turn())),
            Err(failure) => Err(self.blame_start(who, &failure)),
        }
    }

    /// Limits the memory that it takes on top of what it has now.
    pub fn limit_memory(&mut self) {
        self.memory = Some(Memory::of(self.process.id()));
    }

    pub fn ask(&mut self, request: &Request<'_>, clock: &mut Clock) -> Result<Answer, Failure> {
        self.enqueue(request).map_err(Failure::Unsendable)?;
        self.answer(clock)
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

    /// Takes in all that it printed before its latest answer. Waiting for an answer does that only
    /// if no other request was under way.
    pub fn listen(&mut self) {
        self.process.receive(&mut self.inbox, false, Duration::ZERO);
    }

    /// Whether it lives, though what it prints is no longer heard.
    pub fn is_mute(&self) -> bool {
        !self.has_ended && self.inbox.printed_ended
    }

    /// Whether it can take another call, and what that call prints would be heard.
    pub fn is_sound(&self) -> bool {
        self.is_idle() && !self.inbox.printed_ended
    }

    fn is_idle(&self) -> bool {
        !self.has_ended && self.next_answer == self.next_request
    }

    /// The request is sent while [`Self::answer`] waits.
    pub fn enqueue(&mut self, request: &Request<'_>) -> Result<(), FrameError> {
        if self.sent == self.outgoing.len() {
            self.outgoing.clear();
            self.sent = 0;
        }
        request.encode(&mut self.outgoing, self.next_request)?;
        self.next_request = self.next_request.wrapping_add(1);
        Ok(())
    }

    /// Waits for the answer to the earliest request that has none, reading the worker's output all
    /// along.
    pub fn answer(&mut self, clock: &mut Clock) -> Result<Answer, Failure> {
        let mut has_exited = false;
        loop {
            if let Some(answer) = self.take_answer().map_err(Failure::Garbled)? {
                return Ok(answer);
            }
            let is_silent = self.taken == self.inbox.frames.len();
            if self.inbox.frames_ended || has_exited {
                return Err(if is_silent { Failure::Died } else { Failure::DiedInFrame });
            }
            if let Some(excess) = self.memory.as_mut().and_then(Memory::excess) {
                return Err(Failure::OutOfMemory(excess));
            }
            if clock.tick() {
                // A forked child keeps the pipes open, so their end cannot be relied on.
                has_exited = self.process.has_exited();
                if has_exited {
                    self.process.receive_rest(&mut self.inbox);
                    continue;
                }
                if clock.has_run_out(self.process.id()) {
                    let limit = clock.limit();
                    return Err(if is_silent {
                        Failure::TimedOut(limit)
                    } else {
                        Failure::CutShort
                    });
                }
            }
            self.send()?;
            self.inbox.frames.drain(..std::mem::take(&mut self.taken));
            self.process.receive(&mut self.inbox, self.sent < self.outgoing.len(), TICK);
        }
    }

    fn send(&mut self) -> Result<(), Failure> {
        if self.sent < self.outgoing.len() {
            // The pipe of a dead worker stays open while some forked process holds it.
            if self.sent == 0 && self.has_greeted && self.process.has_exited() {
                return Err(Failure::Undelivered);
            }
            match self.process.send(&self.outgoing[self.sent..]) {
                Ok(len) => self.sent += len,
                Err(_) if self.sent == 0 => return Err(Failure::Undelivered),
                // Only its answers tell how far it got.
                Err(_) => self.sent = self.outgoing.len(),
            }
        }
        Ok(())
    }

    fn take_answer(&mut self) -> Result<Option<Answer>, FrameError> {
        let Inbox { frames, printed, .. } = &mut self.inbox;
        if !self.has_greeted {
            printed.push(frames.drain(..frame::noise_len(frames)).as_slice());
        }
        let Some(frame) = frame::decode(&frames[self.taken..])? else { return Ok(None) };
        self.taken += frame.size();
        let is_last = self.next_answer.wrapping_add(1) == self.next_request;
        if frame.number != self.next_answer || is_last && self.taken != frames.len() {
            return Err(out_of_turn());
        }
        let answer = Answer::decode(&frame)?;
        self.next_answer = self.next_answer.wrapping_add(1);
        self.has_greeted = true;
        self.memory.iter_mut().for_each(Memory::call_ended);
        Ok(Some(answer))
    }

    /// Asks it to end in order, which lets the library close its device. Dropping it waits for that.
    pub fn stop(&mut self) {
        if self.is_idle() && self.enqueue(&Request::Stop).is_ok() {
            self.is_stopping = self.send().is_ok();
        }
    }

    /// Ends the process. Returns how it ended, and what it printed.
    pub fn end(&mut self, failure: &Failure) -> (String, String) {
        if !matches!(failure, Failure::Undelivered | Failure::Died | Failure::DiedInFrame) {
            self.process.interrupt();
        }
        let ended_by_itself = !matches!(failure, Failure::OutOfMemory(_)) && self.wait_for_exit();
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
            match self.inbox.frames_ended && self.inbox.printed_ended {
                // A process closes its pipes a moment before it is gone.
                true => std::thread::sleep(start.elapsed().min(TICK) / 4),
                false => self.process.receive(&mut self.inbox, false, Duration::from_millis(1)),
            }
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
        self.stop();
        if self.is_stopping {
            self.wait_for_exit();
        }
        let _ = self.process.kill();
    }
}
