//! A command that is still running, on a terminal or not, so that a test can watch and interrupt it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::ptr;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Far longer than anything here takes, and far shorter than the time limit of a hanging call.
const PATIENCE: Duration = Duration::from_secs(60);

/// Dropping it kills the command.
pub struct Running {
    child: Child,
    /// Our end of the terminal or the pipe.
    stream: File,
    printed: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Running {
    /// Starts the command with both output streams on one pipe.
    pub fn piped(command: Command) -> Self {
        let (reader, writer) = io::pipe().unwrap();
        Self::start(command, reader.into(), writer.into())
    }

    /// Starts the command in the foreground of a new terminal.
    pub fn on_terminal(mut command: Command) -> Self {
        let (mut ours, mut theirs) = (0, 0);
        let size = libc::winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: the pointers are valid or null, and nothing else owns the new descriptors.
        let (ours, theirs) = unsafe {
            assert_eq!(
                libc::openpty(&mut ours, &mut theirs, ptr::null_mut(), ptr::null(), &size),
                0
            );
            (OwnedFd::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
        };
        // Other processes would inherit the descriptors of `openpty`, but not their copies.
        let [ours, theirs] = [ours, theirs].map(|end| end.try_clone().unwrap());
        command.env("TERM", "xterm");
        Self::start(command, ours, theirs)
    }

    fn start(mut command: Command, ours: OwnedFd, theirs: OwnedFd) -> Self {
        command.stdout(theirs.try_clone().unwrap()).stderr(theirs);
        // SAFETY: these calls are safe after a `fork`. The `ioctl` fails harmlessly on a pipe.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(libc::STDOUT_FILENO, libc::TIOCSCTTY, 0);
                // The tests may run as a background job, which ignores Ctrl-C.
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        let (stream, printed) = (File::from(ours), Arc::<Mutex<Vec<u8>>>::default());
        let (mut source, sink) = (stream.try_clone().unwrap(), Arc::clone(&printed));
        let reader = thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(len @ 1..) = source.read(&mut chunk) {
                sink.lock().unwrap().extend(&chunk[..len]);
            }
        });
        Self { child: command.spawn().unwrap(), stream, printed, reader }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.printed.lock().unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_until(&self, condition: impl Fn() -> bool) {
        let start = Instant::now();
        while !condition() {
            assert!(start.elapsed() < PATIENCE, "it never happened:\n{}", self.text());
            thread::sleep(Duration::from_millis(10));
        }
    }

    #[track_caller]
    pub fn wait_until_it_shows(&self, part: &str) {
        self.wait_until(|| self.text().contains(part));
    }

    pub fn press_ctrl_c(&self) {
        (&self.stream).write_all(b"\x03").unwrap();
    }

    /// Waits for the command to end. Returns the signal that it died of, and all that it printed.
    #[track_caller]
    pub fn end(mut self) -> (Option<i32>, String) {
        self.wait_until(|| self.reader.is_finished());
        (self.child.wait().unwrap().signal(), self.text())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn send(signal: i32, process: u32) {
    // SAFETY: the call takes plain values.
    assert_eq!(unsafe { libc::kill(process as libc::pid_t, signal) }, 0);
}
