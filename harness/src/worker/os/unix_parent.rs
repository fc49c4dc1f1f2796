//! A worker process on Unix, driven from the calling thread by `poll`.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};
use std::sync::{LazyLock, mpsc};
use std::time::Duration;

use super::{CHUNK, Inbox};

/// No pipe holds more chunks than this, so whatever follows comes from a flood.
const MOST_CHUNKS: usize = 16;

/// The leader of a process group of its own, with its pipes.
pub struct Process {
    child: Child,
    stdin: ChildStdin,
    stdout: ChildStdout,
    stderr: ChildStderr,
    chunk: Vec<u8>,
}

impl Process {
    /// The worker inherits `lock`, which therefore outlasts a parent that is killed.
    pub fn spawn(mut command: Command, lock: Option<&File>) -> io::Result<Self> {
        let (lock, parent) = (lock.map(File::as_raw_fd), std::process::id());
        // SAFETY: `before_exec` makes only system calls, which are safe after a fork.
        unsafe { command.process_group(0).pre_exec(move || before_exec(lock, parent)) };
        let mut child = spawn_from_lasting_thread(command)?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("a launch pipes all three")
        };
        for pipe in [stdin.as_raw_fd(), stdout.as_raw_fd(), stderr.as_raw_fd()] {
            // SAFETY: the descriptor is open, and this cannot fail on a pipe.
            unsafe { libc::fcntl(pipe, libc::F_SETFL, libc::O_NONBLOCK) };
        }
        Ok(Self { child, stdin, stdout, stderr, chunk: vec![0; CHUNK] })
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

fn before_exec(lock: Option<RawFd>, parent: u32) -> io::Result<()> {
    // SAFETY: these calls take plain values, and a pointer to a live `rlimit`.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        if let Some(lock) = lock {
            libc::fcntl(lock, libc::F_SETFD, 0);
        }
        // This also reaches a worker that stalls before it can watch its parent.
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
    }
    if std::os::unix::process::parent_id() != parent {
        return Err(ErrorKind::BrokenPipe.into());
    }
    Ok(())
}

/// Linux sends the parent-death signal when the spawning *thread* ends, so that one never does.
fn spawn_from_lasting_thread(command: Command) -> io::Result<Child> {
    type Order = (Command, mpsc::Sender<io::Result<Child>>);
    static ORDERS: LazyLock<mpsc::Sender<Order>> = LazyLock::new(|| {
        let (orders, received) = mpsc::channel::<Order>();
        std::thread::spawn(move || {
            for (mut command, spawned) in received {
                let _ = spawned.send(command.spawn());
            }
        });
        orders
    });
    let (spawned, child) = mpsc::channel();
    ORDERS.send((command, spawned)).map_err(|error| io::Error::other(error.to_string()))?;
    child.recv().map_err(io::Error::other)?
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

/// How long each thread of a process has waited for a core. Only Linux tells.
pub fn time_queued(process: u32) -> HashMap<u32, Duration> {
    let read = |thread: fs::DirEntry| {
        let statistics = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        let nanoseconds = statistics.split(' ').nth(1)?.parse().ok()?;
        Some((thread.file_name().to_str()?.parse().ok()?, Duration::from_nanos(nanoseconds)))
    };
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten();
    threads.flatten().filter_map(read).collect()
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
