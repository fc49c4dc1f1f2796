//! A worker process on Unix, driven from the calling thread by `poll`.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};
use std::sync::Mutex;
use std::time::Duration;

use super::{CHUNK, Inbox};
use crate::locked;

/// No pipe holds more chunks than this, so whatever follows comes from a flood.
const MOST_CHUNKS: usize = 16;

/// The leader of a process group of its own, with its pipes.
pub struct Process {
    child: Child,
    stdin: ChildStdin,
    stdout: ChildStdout,
    stderr: ChildStderr,
    chunk: Vec<u8>,
    /// Closes when this process ends, however it does.
    _lifeline: PipeWriter,
}

impl Process {
    /// The worker inherits `lock`, which therefore outlasts a parent that is killed.
    pub fn spawn(mut command: Command, lock: Option<&File>) -> io::Result<Self> {
        let (far_end, lifeline) = io::pipe()?;
        let inherited = Vec::from_iter(lock.map(File::as_fd).into_iter().chain([far_end.as_fd()]));
        let mut child = spawn_with(command.process_group(0), &inherited)?;
        #[cfg(target_os = "linux")]
        super::linux::restrain(child.id(), far_end.as_fd());
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("a launch pipes all three")
        };
        for pipe in [stdin.as_raw_fd(), stdout.as_raw_fd(), stderr.as_raw_fd()] {
            // SAFETY: the descriptor is open, and this cannot fail on a pipe.
            unsafe { libc::fcntl(pipe, libc::F_SETFL, libc::O_NONBLOCK) };
        }
        Ok(Self { child, stdin, stdout, stderr, chunk: vec![0; CHUNK], _lifeline: lifeline })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends as much as fits without waiting.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdin.write(bytes).or_else(|error| if is_passing(&error) { Ok(0) } else { Err(error) })
    }

    /// Waits until something comes, or until there is room if `is_sending`.
    pub fn receive(&mut self, inbox: &mut Inbox, is_sending: bool, timeout: Duration) {
        let watch = |fd, events, is_wanted| libc::pollfd {
            fd: if is_wanted { fd } else { -1 },
            events,
            revents: 0,
        };
        // stderr is looked at after stdout, so all that was printed before an answer comes with it.
        let mut pipes = [
            watch(self.stdout.as_raw_fd(), libc::POLLIN, !inbox.frames_ended),
            watch(self.stderr.as_raw_fd(), libc::POLLIN, !inbox.printed_ended),
            watch(self.stdin.as_raw_fd(), libc::POLLOUT, is_sending),
        ];
        // SAFETY: the array has three entries. A failure leaves them unready, like a time-out.
        unsafe { libc::poll(pipes.as_mut_ptr(), 3, timeout.as_millis() as libc::c_int) };
        if pipes[0].revents != 0 {
            let keep = |bytes: &[u8]| inbox.frames.extend_from_slice(bytes);
            inbox.frames_ended = drain(&mut self.stdout, &mut self.chunk, keep);
        }
        if pipes[1].revents != 0 {
            let keep = |bytes: &[u8]| inbox.printed.push(bytes);
            inbox.printed_ended = drain(&mut self.stderr, &mut self.chunk, keep)
                || pipes[1].revents & libc::POLLHUP != 0;
        }
    }

    /// Takes what a dead worker left in its pipes.
    pub fn receive_rest(&mut self, inbox: &mut Inbox) {
        self.receive(inbox, false, Duration::ZERO);
    }

    /// Leaves the process unreaped, so that its id still names its group.
    pub fn has_exited(&mut self) -> bool {
        let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        // SAFETY: zeros are a valid `siginfo_t`, which `waitid` fills only if the child has exited.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_PID, self.id() as libc::id_t, &mut info, options) != 0
                || info.si_signo != 0
        }
    }

    /// Asks the worker to say its last words and end.
    pub fn interrupt(&mut self) {
        // SAFETY: the child is not reaped yet, so the id is still its own.
        unsafe { libc::kill(self.id() as libc::pid_t, libc::SIGTERM) };
    }

    /// Kills the worker and the processes that it started, and waits until it is gone. Call it once.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        // SAFETY: the child is not reaped yet, so the id is still that of its group.
        unsafe { libc::killpg(self.id() as libc::pid_t, libc::SIGKILL) };
        let _ = self.child.kill();
        self.child.wait()
    }
}

/// Reads what is there. Returns whether the pipe has ended.
fn drain(pipe: &mut impl Read, chunk: &mut [u8], mut keep: impl FnMut(&[u8])) -> bool {
    for _ in 0..MOST_CHUNKS {
        match pipe.read(chunk) {
            Ok(0) => return true,
            Ok(len) if len < chunk.len() => {
                keep(&chunk[..len]);
                break;
            }
            Ok(_) => keep(chunk),
            Err(error) => return !is_passing(&error),
        }
    }
    false
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Without `pre_exec`, with which every start would copy the parent's page tables, and have the
/// parent fault in all its memory again.
fn spawn_with(command: &mut Command, inherited: &[BorrowedFd<'_>]) -> io::Result<Child> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _held = locked(&ONE_AT_A_TIME);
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

/// Whether this is how [`Process::kill`] ends a worker.
pub fn was_killed(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGKILL)
}

/// "SIGSEGV", or "exit status 3".
pub fn describe(status: ExitStatus) -> String {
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

/// Opens a file to other users, whatever the umask.
pub fn let_all_read(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o644))
}

/// Judging frees large arrays after every sample. glibc would hand them back to the system each
/// time, and the next sample would fault them in again.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set parameters of the allocator, which has its own lock.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 64 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
    }
}
