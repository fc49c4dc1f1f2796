//! Workers where there is no `poll`: a thread serves each pipe.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::{CHUNK, Inbox};

/// Bytes from a pipe. None at all is its end.
enum Event {
    Frames(Vec<u8>),
    Printed(Vec<u8>),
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
            unreachable!("a launch pipes all three")
        };
        let (requests, to_send) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || to_send.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
        let (sink, events) = mpsc::sync_channel(16);
        forward(stdout, Event::Frames, sink.clone());
        forward(stderr, Event::Printed, sink);
        Ok(Self { child, requests, events })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.has_exited() || self.requests.send(bytes.to_vec()).is_err() {
            return Err(ErrorKind::BrokenPipe.into());
        }
        Ok(bytes.len())
    }

    pub fn receive(&mut self, inbox: &mut Inbox, _is_sending: bool, timeout: Duration) {
        let first = self.events.recv_timeout(timeout).ok();
        for event in first.into_iter().chain(self.events.try_iter().take(32)) {
            match event {
                Event::Frames(bytes) if bytes.is_empty() => inbox.frames_ended = true,
                Event::Frames(bytes) => inbox.frames.extend_from_slice(&bytes),
                Event::Printed(bytes) if bytes.is_empty() => inbox.printed_ended = true,
                Event::Printed(bytes) => inbox.printed.push(&bytes),
            }
        }
    }

    /// Not for long, since a kernel's child may keep the pipe open.
    pub fn receive_rest(&mut self, inbox: &mut Inbox) {
        let (start, patience) = (Instant::now(), Duration::from_millis(500));
        while !inbox.printed_ended && start.elapsed() < patience {
            self.receive(inbox, false, patience);
        }
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn interrupt(&mut self) {
        let _ = self.child.kill();
    }

    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        self.interrupt();
        self.child.wait()
    }
}

fn forward(
    mut pipe: impl Read + Send + 'static,
    event: fn(Vec<u8>) -> Event,
    sink: SyncSender<Event>,
) {
    thread::spawn(move || {
        let mut chunk = vec![0; CHUNK];
        loop {
            let len = pipe.read(&mut chunk).unwrap_or(0);
            if sink.send(event(chunk[..len].to_vec())).is_err() || len == 0 {
                break;
            }
        }
    });
}

pub fn was_killed(_status: ExitStatus) -> bool {
    true
}

pub fn describe(status: ExitStatus) -> String {
    match status.code() {
        Some(code) if code < 0 => format!("exception {code:#x}"),
        Some(code) => format!("exit status {code}"),
        None => status.to_string(),
    }
}

pub fn let_all_read(_file: &File) -> io::Result<()> {
    Ok(())
}

/// Only glibc needs to be told.
pub fn keep_freed_memory() {}
