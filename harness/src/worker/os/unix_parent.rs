//! The parent's handle on a worker on Unix. The calling thread serves all three pipes with `poll`.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, PipeWriter, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};
use std::sync::Mutex;
use std::time::Duration;

use opinfo_wire::writer::Writer;

use super::inbox::{CHUNK_LEN, Inbox};
use crate::sync::locked;

/// This many chunks empty any pipe. Reading stops there, so that a worker that prints without end
/// cannot keep the parent from checking its limits.
const MAX_CHUNKS_PER_READ: usize = 16;

/// A worker and its pipes. The worker leads a process group, so that its children can be killed
/// with it.
pub struct Process {
    child: Child,
    stdin: ChildStdin,
    stdout: ChildStdout,
    stderr: ChildStderr,
    chunk: Vec<u8>,
    /// Nothing is written to this pipe. It closes when the parent ends, however that happens, and
    /// on Linux that kills the worker.
    _liveness_writer: PipeWriter,
}

impl Process {
    /// The worker inherits `lock`, so the device stays locked while the worker outlives a killed
    /// parent.
    pub fn spawn(mut command: Command, lock: Option<&File>) -> io::Result<Self> {
        let (liveness_reader, liveness_writer) = io::pipe()?;
        let inherited =
            Vec::from_iter(lock.map(File::as_fd).into_iter().chain([liveness_reader.as_fd()]));
        let mut child = spawn_inheriting(command.process_group(0), &inherited)?;
        #[cfg(target_os = "linux")]
        {
            super::linux::kill_with_parent(child.id(), liveness_reader.as_fd());
            super::linux::make_expendable(child.id());
            super::linux::use_short_time_slices(child.id());
        }
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("the command pipes all three streams")
        };
        for pipe in [stdin.as_raw_fd(), stdout.as_raw_fd(), stderr.as_raw_fd()] {
            // SAFETY: the descriptor is open, and this cannot fail on a pipe.
            unsafe { libc::fcntl(pipe, libc::F_SETFL, libc::O_NONBLOCK) };
        }
        #[cfg(target_os = "linux")]
        [stdin.as_fd(), stdout.as_fd()].into_iter().for_each(super::linux::enlarge_pipe);
        Ok(Self {
            child,
            stdin,
            stdout,
            stderr,
            chunk: vec![0; CHUNK_LEN],
            _liveness_writer: liveness_writer,
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Writes as much as the pipe takes without blocking.
    pub fn send(&mut self, frames: &mut Writer) -> io::Result<()> {
        let written = frames.write_some(&mut self.stdin);
        written.or_else(|error| if is_temporary(&error) { Ok(()) } else { Err(error) })
    }

    /// Waits for at most `timeout` until the worker has written something, and reads that. With
    /// `has_more_to_send`, the wait also ends when there is room in the worker's stdin.
    pub fn receive(&mut self, inbox: &mut Inbox, has_more_to_send: bool, timeout: Duration) {
        let watch = |fd, events, is_wanted| libc::pollfd {
            fd: if is_wanted { fd } else { -1 },
            events,
            revents: 0,
        };
        // stderr is read after stdout, so that a response arrives with all that was printed before
        // it.
        let mut pipes = [
            watch(self.stdout.as_raw_fd(), libc::POLLIN, !inbox.is_stdout_closed),
            watch(self.stderr.as_raw_fd(), libc::POLLIN, !inbox.is_stderr_closed),
            watch(self.stdin.as_raw_fd(), libc::POLLOUT, has_more_to_send),
        ];
        // SAFETY: the array has three entries. If the call fails, none is ready, as after a
        // time-out.
        unsafe { libc::poll(pipes.as_mut_ptr(), 3, timeout.as_millis() as libc::c_int) };
        if pipes[0].revents != 0 {
            // One read lets the caller see a large frame's header before its body is buffered.
            self.read_frames(inbox);
        }
        if pipes[1].revents != 0 {
            let keep = |bytes: &[u8]| inbox.printed.push(bytes);
            inbox.is_stderr_closed = read_available(&mut self.stderr, &mut self.chunk, keep)
                || pipes[1].revents & libc::POLLHUP != 0;
        }
    }

    /// Reads what a dead worker left in its pipes.
    pub fn receive_rest(&mut self, inbox: &mut Inbox) {
        let mut total_len = 0;
        while total_len < MAX_CHUNKS_PER_READ * CHUNK_LEN
            && let len @ 1.. = self.read_frames(inbox)
        {
            total_len += len;
        }
        self.receive(inbox, false, Duration::ZERO);
    }

    /// Reads once from the worker's stdout, and returns how many bytes came.
    fn read_frames(&mut self, inbox: &mut Inbox) -> usize {
        let read = inbox.frames.read_some(&mut self.stdout);
        inbox.is_stdout_closed = match &read {
            Ok(len) => *len == 0,
            Err(error) => !is_temporary(error),
        };
        read.unwrap_or(0)
    }

    /// Unlike `Child::try_wait`, this does not reap the process. Its id therefore cannot be reused
    /// before [`Self::kill`] has killed the group of that id.
    pub fn has_exited(&mut self) -> bool {
        let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        // SAFETY: zeros are a valid `siginfo_t`, which `waitid` fills only if the child has exited.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_PID, self.id() as libc::id_t, &mut info, options) != 0
                || info.si_signo != 0
        }
    }

    /// Sends `SIGTERM`, on which the worker flushes its output and dies.
    pub fn terminate(&mut self) {
        // SAFETY: the child has not been reaped, so the id is still its own.
        unsafe { libc::kill(self.id() as libc::pid_t, libc::SIGTERM) };
    }

    /// Kills the worker and the processes that it started, and waits until it is gone. Call it
    /// once.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        // SAFETY: the child has not been reaped, so the id is still that of its group.
        unsafe { libc::killpg(self.id() as libc::pid_t, libc::SIGKILL) };
        let _ = self.child.kill();
        self.child.wait()
    }
}

/// Passes what the pipe holds to `keep`. Returns whether the pipe has been closed.
fn read_available(pipe: &mut impl Read, chunk: &mut [u8], mut keep: impl FnMut(&[u8])) -> bool {
    for _ in 0..MAX_CHUNKS_PER_READ {
        match pipe.read(chunk) {
            Ok(0) => return true,
            Ok(len) if len < chunk.len() => {
                keep(&chunk[..len]);
                break;
            }
            Ok(_) => keep(chunk),
            Err(error) => return !is_temporary(&error),
        }
    }
    false
}

fn is_temporary(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Starts a process that inherits these descriptors.
///
/// Their close-on-exec flags are cleared in the parent, under a lock so that no other worker
/// inherits them. Doing that in `pre_exec` would force a full `fork`, after which the parent takes
/// a page fault on all the memory that it writes to.
fn spawn_inheriting(command: &mut Command, inherited: &[BorrowedFd<'_>]) -> io::Result<Child> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = locked(&ONE_AT_A_TIME);
    let set_flags = |flags: libc::c_int| {
        for descriptor in inherited {
            // SAFETY: the descriptor is open.
            unsafe { libc::fcntl(descriptor.as_raw_fd(), libc::F_SETFD, flags) };
        }
    };
    set_flags(0);
    let child = command.spawn();
    set_flags(libc::FD_CLOEXEC);
    child
}

/// Whether [`Process::kill`] may be what ended a worker with this status.
pub fn was_killed(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGKILL)
}

/// Says how a process ended, as in "SIGSEGV" or "exit status 3".
pub fn describe_exit(status: ExitStatus) -> String {
    let Some(signal) = status.signal() else {
        return format!("exit status {}", status.code().unwrap_or_default());
    };
    let name = match signal {
        libc::SIGABRT => "SIGABRT",
        libc::SIGALRM => "SIGALRM",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGHUP => "SIGHUP",
        libc::SIGILL => "SIGILL",
        libc::SIGINT => "SIGINT",
        libc::SIGKILL => "SIGKILL",
        libc::SIGPIPE => "SIGPIPE",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGSYS => "SIGSYS",
        libc::SIGTERM => "SIGTERM",
        libc::SIGTRAP => "SIGTRAP",
        _ => return format!("signal {signal}"),
    };
    name.to_owned()
}

/// Lets other users read a file, whatever the umask.
pub fn make_readable_by_all(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o644))
}
