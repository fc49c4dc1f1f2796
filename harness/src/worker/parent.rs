//! The parent, as a worker sees it.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::ops::Range;
use std::process;

use opinfo_wire::answer::Answer;
use opinfo_wire::frame::{self, FrameError};
use opinfo_wire::request::Request;

use super::{os, panics};

/// The exit status of a worker whose kernel closed the protocol's pipes.
pub const LOST_PIPES: i32 = 113;

/// The worker's end of the protocol. Where that fails, the process ends.
pub struct Parent {
    requests: File,
    answers: File,
    incoming: Vec<u8>,
    /// The part of `incoming` that has come and is not yet read.
    unread: Range<usize>,
    outgoing: Vec<u8>,
    number: u32,
    worker: u32,
}

impl Parent {
    pub fn connect() -> io::Result<Self> {
        let (requests, answers) = os::take_standard_streams()?;
        os::guard(&requests, last_words)?;
        let (incoming, outgoing) = (vec![0; os::CHUNK], Vec::new());
        Ok(Self {
            requests,
            answers,
            incoming,
            unread: 0..0,
            outgoing,
            number: 0,
            worker: process::id(),
        })
    }

    pub fn request(&mut self) -> Request<'static> {
        loop {
            match self.take_request() {
                Ok(Some(request)) => return request,
                Ok(None) => self.receive(),
                Err(error) => {
                    eprintln!("error: the worker was sent {error}");
                    process::exit(2)
                }
            }
        }
    }

    fn take_request(&mut self) -> Result<Option<Request<'static>>, FrameError> {
        let Some(frame) = frame::decode(&self.incoming[self.unread.clone()])? else {
            return Ok(None);
        };
        self.unread.start += frame.size();
        self.number = frame.number;
        Request::decode(&frame).map(Some)
    }

    fn receive(&mut self) {
        if self.unread.start > 0 {
            self.incoming.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        if self.unread.end == self.incoming.len() {
            self.incoming.append(&mut vec![0; self.unread.end]);
        }
        match self.requests.read(&mut self.incoming[self.unread.end..]) {
            Ok(0) => os::end_with_children(),
            Ok(len) => self.unread.end += len,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(_) => process::exit(LOST_PIPES),
        }
    }

    /// Sends it before the next call starts, so the parent knows in which one the worker dies.
    pub fn answer(&mut self, answer: &Answer) {
        // A kernel that forks may return twice.
        if process::id() != self.worker {
            os::end_fork();
        }
        self.outgoing.clear();
        if let Err(error) = answer.encode(&mut self.outgoing, self.number) {
            return self.answer(&Answer::Fault(format!("it returned {error}")));
        }
        // Output that is still buffered would be taken for that of the next call.
        let _ = io::stdout().flush();
        if self.answers.write_all(&self.outgoing).is_err() {
            process::exit(LOST_PIPES);
        }
    }
}

/// What a dying worker still has to say: an unfinished line, and a panic that could not unwind.
fn last_words() {
    let _ = io::stdout().flush();
    if let Some(panic) = panics::uncaught() {
        let _ = writeln!(io::stderr(), "\npanicked at {}: {}", panic.location, panic.message);
    }
}
