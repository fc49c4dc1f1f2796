//! A worker's end of the protocol: reads requests and writes responses.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::ops::Range;
use std::process;

use opinfo_wire::error::FrameError;
use opinfo_wire::frame;
use opinfo_wire::request::Request;
use opinfo_wire::response::Response;

use super::panics;
use crate::worker::contract::CLOSED_PIPES_STATUS;
use crate::worker::os;

/// The pipes to the parent. A worker is useless without them, so any error here ends the process.
pub struct Connection {
    requests: File,
    responses: File,
    incoming: Vec<u8>,
    /// The part of `incoming` that has been received but not yet decoded.
    unread: Range<usize>,
    outgoing: Vec<u8>,
    /// The number of the latest request, which its response repeats.
    request_number: u32,
    /// The id of the process that connected. A forked copy of that process has another.
    pid: u32,
}

impl Connection {
    /// Takes stdin and stdout for the protocol, and ties the life of this process to the parent's.
    pub fn open() -> io::Result<Self> {
        let (requests, responses) = os::take_standard_streams()?;
        os::exit_with_parent(&requests)?;
        os::prepare_for_crash(flush_before_death)?;
        Ok(Self {
            requests,
            responses,
            incoming: vec![0; os::CHUNK_LEN],
            unread: 0..0,
            outgoing: Vec::new(),
            request_number: 0,
            pid: process::id(),
        })
    }

    /// Waits for the next request.
    pub fn next_request(&mut self) -> Request<'static> {
        loop {
            match self.decode_request() {
                Ok(Some(request)) => return request,
                Ok(None) => self.read_more(),
                Err(error) => {
                    eprintln!("error: the worker was sent {error}");
                    process::exit(2)
                }
            }
        }
    }

    /// Returns `None` if the next request has not arrived in full.
    fn decode_request(&mut self) -> Result<Option<Request<'static>>, FrameError> {
        let Some(frame) = frame::decode(&self.incoming[self.unread.clone()])? else {
            return Ok(None);
        };
        self.unread.start += frame.size();
        self.request_number = frame.number;
        Request::decode(&frame).map(Some)
    }

    fn read_more(&mut self) {
        if self.unread.start > 0 {
            self.incoming.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        if self.unread.end == self.incoming.len() {
            // Doubles the buffer. In an unoptimized build, `resize` would write the zeros one by
            // one.
            self.incoming.append(&mut vec![0; self.unread.end]);
        }
        match self.requests.read(&mut self.incoming[self.unread.end..]) {
            Ok(0) => os::exit_with_children(),
            Ok(len) => self.unread.end += len,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(_) => process::exit(CLOSED_PIPES_STATUS),
        }
    }

    /// Writes the response at once. The parent blames a crash on the first call that has no
    /// response, so none may wait in a buffer while the next call runs.
    pub fn respond(&mut self, response: &Response) {
        // A kernel that forks may return in both processes, and only the original may respond.
        if process::id() != self.pid {
            os::exit_forked_copy();
        }
        self.outgoing.clear();
        if let Err(error) = response.encode(&mut self.outgoing, self.request_number) {
            return self.respond(&Response::Fault(format!("it returned {error}")));
        }
        // The parent would attribute text that is still buffered to the next call.
        let _ = io::stdout().flush();
        if self.responses.write_all(&self.outgoing).is_err() {
            process::exit(CLOSED_PIPES_STATUS);
        }
    }
}

/// Prints what a crash would otherwise lose: an unfinished line, and a panic that could not unwind.
fn flush_before_death() {
    let _ = io::stdout().flush();
    if let Some(panic) = panics::first_uncaught() {
        let _ = writeln!(io::stderr(), "\npanicked at {}: {}", panic.location, panic.message);
    }
}
