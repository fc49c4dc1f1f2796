//! The parent's handle on a worker on Windows. Pipes cannot be polled there, so a thread serves
//! each.
//!
//! `unix_parent.rs` documents the items that both files have.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use opinfo_wire::writer::Writer;

use super::inbox::{CHUNK_LEN, Inbox};

/// Bytes that were read from one of the worker's pipes. An empty list means that the pipe was
/// closed.
enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

pub struct Process {
    child: Child,
    requests: Sender<Vec<u8>>,
    events: Receiver<Event>,
}

impl Process {
    pub fn spawn(mut command: Command, _lock: Option<&File>) -> io::Result<Self> {
        let mut child = command.spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("the command pipes all three streams")
        };
        let (requests, to_send) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || to_send.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
        let (sender, events) = mpsc::sync_channel(16);
        forward(stdout, Event::Stdout, sender.clone());
        forward(stderr, Event::Stderr, sender);
        Ok(Self { child, requests, events })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn send(&mut self, frames: &mut Writer) -> io::Result<()> {
        if self.has_exited() || self.requests.send(frames.to_bytes()).is_err() {
            return Err(ErrorKind::BrokenPipe.into());
        }
        frames.clear();
        Ok(())
    }

    pub fn receive(&mut self, inbox: &mut Inbox, _has_more_to_send: bool, timeout: Duration) {
        let first = self.events.recv_timeout(timeout).ok();
        for event in first.into_iter().chain(self.events.try_iter().take(32)) {
            match event {
                Event::Stdout(bytes) if bytes.is_empty() => inbox.is_stdout_closed = true,
                Event::Stdout(bytes) => {
                    let mut rest = &bytes[..];
                    while inbox.frames.read_some(&mut rest).is_ok_and(|len| len > 0) {}
                }
                Event::Stderr(bytes) if bytes.is_empty() => inbox.is_stderr_closed = true,
                Event::Stderr(bytes) => inbox.printed.push(&bytes),
            }
        }
    }

    /// Gives up after half a second, because a process that a kernel started may keep the pipe
    /// open.
    pub fn receive_rest(&mut self, inbox: &mut Inbox) {
        let (start, timeout) = (Instant::now(), Duration::from_millis(500));
        while !inbox.is_stderr_closed && start.elapsed() < timeout {
            self.receive(inbox, false, timeout);
        }
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn terminate(&mut self) {
        let _ = self.child.kill();
    }

    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        self.terminate();
        self.child.wait()
    }
}

/// Starts a thread that sends on what it reads from `pipe`, until the pipe is closed.
fn forward(
    mut pipe: impl Read + Send + 'static,
    event: fn(Vec<u8>) -> Event,
    sender: SyncSender<Event>,
) {
    thread::spawn(move || {
        let mut chunk = vec![0; CHUNK_LEN];
        loop {
            let len = pipe.read(&mut chunk).unwrap_or(0);
            if sender.send(event(chunk[..len].to_vec())).is_err() || len == 0 {
                break;
            }
        }
    });
}

/// The exit status of a killed process cannot be told from others here.
pub fn was_killed(_status: ExitStatus) -> bool {
    true
}

pub fn describe_exit(status: ExitStatus) -> String {
    match status.code() {
        Some(code) if code < 0 => format!("exception {code:#x}"),
        Some(code) => format!("exit status {code}"),
        None => status.to_string(),
    }
}

pub fn make_readable_by_all(_file: &File) -> io::Result<()> {
    Ok(())
}
