//! Inside a worker on Unix: flushes the worker's output before a signal or C's `exit` ends it.
//!
//! Flushing takes locks, which a signal handler must not do. So the handler wakes a thread that
//! flushes, waits a moment for that thread, and then lets the signal end the process.

use std::ffi::{c_int, c_void};
use std::io::{self, Write};
use std::os::unix::process::parent_id;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;
use std::{mem, ptr};

use super::unix_child::exit_with_children;

/// The parent sends `SIGTERM` to a worker that hangs. The others come from a crash.
const FATAL_SIGNALS: [c_int; 7] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    libc::SIGFPE,
    libc::SIGTRAP,
    libc::SIGABRT,
    libc::SIGTERM,
];

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// What the signal handler needs.
struct HandlerState {
    parent: u32,
    flush_thread: Thread,
    /// The handler that each of [`FATAL_SIGNALS`] had before ours.
    previous_handlers: [libc::sigaction; FATAL_SIGNALS.len()],
}

static STATE: OnceLock<HandlerState> = OnceLock::new();
static IS_FLUSH_REQUESTED: AtomicBool = AtomicBool::new(false);
static IS_FLUSH_DONE: AtomicBool = AtomicBool::new(false);

/// Arranges for `flush` to run before a signal ends this process, and for no core file to be
/// written.
pub fn prepare_for_crash(flush: fn()) -> io::Result<()> {
    let parent = parent_id();
    let flusher = thread::Builder::new().spawn(move || {
        // If the handler ran on this thread, it would wait for itself.
        block_sigterm();
        while !IS_FLUSH_REQUESTED.load(Ordering::SeqCst) {
            thread::park();
        }
        flush();
        IS_FLUSH_DONE.store(true, Ordering::SeqCst);
    })?;
    let previous_handlers = FATAL_SIGNALS.map(install_handler);
    let flush_thread = flusher.thread().clone();
    STATE.get_or_init(|| HandlerState { parent, flush_thread, previous_handlers });
    // SAFETY: the function lives as long as the process, and the `rlimit` as long as the call.
    unsafe {
        libc::atexit(flush_at_exit);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    Ok(())
}

/// C's `exit` does not flush Rust's stdout. A forked copy, which has another parent, must not
/// either.
extern "C" fn flush_at_exit() {
    if STATE.get().is_some_and(|state| state.parent == parent_id()) {
        let _ = io::stdout().flush();
    }
}

fn block_sigterm() {
    // SAFETY: the set is initialized before it is used.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGTERM);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
    }
}

/// Returns the handler that the signal had before.
fn install_handler(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that SA_SIGINFO asks for.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = on_fatal_signal as Handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, &mut previous);
        previous
    }
}

extern "C" fn on_fatal_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    if let Some(state) = STATE.get() {
        if signal == libc::SIGTERM && state.parent != parent_id() {
            exit_with_children();
        }
        wait_for_flush(state);
        let index = FATAL_SIGNALS.iter().position(|fatal| *fatal == signal).unwrap_or_default();
        let previous = &state.previous_handlers[index];
        // Only Rust's own handler recognizes a stack overflow. It prints a message, and then
        // aborts.
        if previous.sa_flags & libc::SA_SIGINFO != 0 && previous.sa_sigaction > libc::SIG_IGN {
            // SAFETY: a handler that was installed with SA_SIGINFO has this type.
            unsafe {
                libc::signal(libc::SIGABRT, libc::SIG_DFL);
                mem::transmute::<usize, Handler>(previous.sa_sigaction)(signal, info, context);
            }
        }
    }
    // SAFETY: both calls are allowed in a handler. The signal is delivered when the handler
    // returns.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Gives up after about half a second, because the thread that crashed may hold the lock on stdout.
fn wait_for_flush(state: &HandlerState) {
    IS_FLUSH_REQUESTED.store(true, Ordering::SeqCst);
    state.flush_thread.unpark();
    for attempt in 0..200 {
        if IS_FLUSH_DONE.load(Ordering::SeqCst) {
            break;
        }
        thread::sleep(Duration::from_micros(25 * attempt));
    }
}
