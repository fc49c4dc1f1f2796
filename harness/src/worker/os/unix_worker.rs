//! The inside of a worker on Unix: its streams, its signals, and the watch on its parent.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::process::parent_id;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;
use std::{mem, ptr};

const FATAL_SIGNALS: [c_int; 7] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    libc::SIGFPE,
    libc::SIGTRAP,
    libc::SIGABRT,
    libc::SIGTERM,
];

/// What the signal handler needs.
struct Guard {
    parent: u32,
    /// Says the last words, which take locks and so cannot be said in a handler.
    speaker: Thread,
    earlier_handlers: [libc::sigaction; FATAL_SIGNALS.len()],
}

static GUARD: OnceLock<Guard> = OnceLock::new();
static IS_DYING: AtomicBool = AtomicBool::new(false);
static HAS_SPOKEN: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    #[cfg_attr(any(target_vendor = "apple", target_os = "freebsd"), link_name = "__stdoutp")]
    #[cfg(any(target_os = "linux", target_vendor = "apple", target_os = "freebsd"))]
    static stdout: *mut libc::FILE;
}

/// Returns private copies of stdin and stdout. Then stdin is empty, and stdout leads to stderr.
pub fn take_standard_streams() -> io::Result<(File, File)> {
    let requests = io::stdin().as_fd().try_clone_to_owned()?;
    let answers = io::stdout().as_fd().try_clone_to_owned()?;
    let nothing = File::open("/dev/null")?;
    for (from, to) in [(nothing.as_raw_fd(), 0), (2, 1)] {
        // SAFETY: both are open, and nothing owns a standard descriptor.
        if unsafe { libc::dup2(from, to) } < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    // SAFETY: C's `stdout` is a valid stream, and `_IONBF` needs no buffer.
    #[cfg(any(target_os = "linux", target_vendor = "apple", target_os = "freebsd"))]
    unsafe {
        libc::fflush(stdout);
        libc::setvbuf(stdout, ptr::null_mut(), libc::_IONBF, 0);
    }
    Ok((requests.into(), answers.into()))
}

/// Ends the worker when its parent goes, and runs `last_words` before a signal ends it.
pub fn guard(requests: &File, last_words: fn()) -> io::Result<()> {
    let (parent, requests) = (parent_id(), requests.as_raw_fd());
    thread::Builder::new().spawn(move || watch(parent, requests))?;
    let speaker = thread::Builder::new().spawn(move || {
        // A handler on this thread would wait for itself.
        block_interruption();
        while !IS_DYING.load(Ordering::SeqCst) {
            thread::park();
        }
        last_words();
        HAS_SPOKEN.store(true, Ordering::SeqCst);
    })?;
    let earlier_handlers = FATAL_SIGNALS.map(handle);
    GUARD.get_or_init(|| Guard { parent, speaker: speaker.thread().clone(), earlier_handlers });
    // SAFETY: the function lives as long as the process, and the `rlimit` as long as the call.
    unsafe {
        libc::atexit(flush_at_exit);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    Ok(())
}

/// The pipe tells of a parent at the far end of ssh too; the id, of one whose pipe was closed here.
fn watch(parent: u32, requests: RawFd) -> ! {
    let mut pipe = libc::pollfd { fd: requests, events: 0, revents: 0 };
    while parent_id() == parent && pipe.revents & libc::POLLHUP == 0 {
        if pipe.revents != 0 {
            pipe.fd = -1;
        }
        // SAFETY: there is one entry.
        unsafe { libc::poll(&mut pipe, 1, 250) };
    }
    end_with_children()
}

/// For a worker whose parent is gone: kills it and the processes that it started.
pub fn end_with_children() -> ! {
    // SAFETY: these calls take plain values. A group has our id only if we lead it.
    unsafe {
        libc::killpg(libc::getpid(), libc::SIGKILL);
        libc::_exit(1)
    }
}

/// Ends a forked copy of the worker, without touching what the two share.
pub fn end_fork() -> ! {
    // SAFETY: `_exit` has no conditions.
    unsafe { libc::_exit(0) }
}

/// C's `exit` knows nothing of Rust's buffer.
extern "C" fn flush_at_exit() {
    if GUARD.get().is_some_and(|guard| guard.parent == parent_id()) {
        let _ = io::stdout().flush();
    }
}

fn block_interruption() {
    // SAFETY: the set is initialized before it is used.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGTERM);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
    }
}

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Returns the handler that the signal had.
fn handle(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that SA_SIGINFO asks for.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = on_fatal_signal as Handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, &mut earlier);
        earlier
    }
}

extern "C" fn on_fatal_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    if let Some(guard) = GUARD.get() {
        if signal == libc::SIGTERM && guard.parent != parent_id() {
            end_with_children();
        }
        wait_for_last_words(guard);
        let place = FATAL_SIGNALS.iter().position(|fatal| *fatal == signal).unwrap_or_default();
        let earlier = &guard.earlier_handlers[place];
        // Rust's own handler is the one that recognizes a stack overflow. It then aborts.
        if earlier.sa_flags & libc::SA_SIGINFO != 0 && earlier.sa_sigaction > libc::SIG_IGN {
            // SAFETY: with SA_SIGINFO, a handler has this type.
            unsafe {
                libc::signal(libc::SIGABRT, libc::SIG_DFL);
                mem::transmute::<usize, Handler>(earlier.sa_sigaction)(signal, info, context);
            }
        }
    }
    // SAFETY: both are safe in a handler. The signal arrives when this returns.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Not for long, since the thread that crashed may hold a lock that the speaker needs.
fn wait_for_last_words(guard: &Guard) {
    IS_DYING.store(true, Ordering::SeqCst);
    guard.speaker.unpark();
    for turn in 0..200 {
        if HAS_SPOKEN.load(Ordering::SeqCst) {
            break;
        }
        thread::sleep(Duration::from_micros(25 * turn));
    }
}
