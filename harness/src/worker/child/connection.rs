//! A worker's end of the protocol: reads requests and writes responses.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::process;

use opinfo_wire::reader::Reader;
use opinfo_wire::request::Request;
use opinfo_wire::response::Response;
use opinfo_wire::writer::Writer;

use super::panics;
use crate::worker::contract::CLOSED_PIPES_STATUS;
use crate::worker::os;

/// The pipes to the parent. A worker is useless without them, so any error here ends the process.
pub struct Connection {
    requests: File,
    responses: File,
    incoming: Reader,
    outgoing: Writer,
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
            incoming: Reader::default(),
            outgoing: Writer::default(),
            request_number: 0,
            pid: process::id(),
        })
    }

    /// Waits for the next request.
    pub fn next_request(&mut self) -> Request<'static> {
        loop {
            match self.incoming.take_request() {
                Ok(Some((number, request))) => {
                    self.request_number = number;
                    return request;
                }
                Ok(None) => self.read_more(),
                Err(error) => {
                    eprintln!("error: the worker was sent {error}");
                    process::exit(2)
                }
            }
        }
    }

    fn read_more(&mut self) {
        match self.incoming.read_some(&mut self.requests) {
            Ok(0) => os::exit_with_children(),
            Ok(_) => {}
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
        if let Err(error) = response.encode(&mut self.outgoing, self.request_number) {
            return self.respond(&Response::Fault(format!("it returned {error}")));
        }
        // The parent would attribute text that is still buffered to the next call.
        let _ = io::stdout().flush();
        while !self.outgoing.is_empty() {
            if let Err(error) = self.outgoing.write_some(&mut self.responses)
                && error.kind() != ErrorKind::Interrupted
            {
                process::exit(CLOSED_PIPES_STATUS);
            }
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
