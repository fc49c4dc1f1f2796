//! Ends a run on Ctrl-C or `SIGTERM`, after saving what it has measured.
//!
//! A thread of its own saves the results and ends the process. It waits for no other thread, so a
//! hanging call or a slow reference does not delay it. The workers end with the process, as they do
//! when it is killed.
//!
//! C's `signal` is used directly, because Windows has it too, and because it tells whether a signal
//! was meant to be ignored.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{process, thread};

use libc::{SIG_DFL, SIG_IGN, SIGINT, SIGTERM, c_int, sighandler_t};

use crate::config::Progress;
use crate::sync::locked;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The signal that has arrived, or 0.
static RECEIVED: AtomicI32 = AtomicI32::new(0);

/// What to do before a signal ends the process. With `None`, the signal is postponed.
type Save = Mutex<Option<Box<dyn Fn() + Send>>>;

/// Handles the signals while it exists. Dropping it ends the process if a signal was postponed.
pub struct SignalWatch {
    save: Arc<Save>,
    /// Each signal with the handler that it had before.
    replaced: [(c_int, sighandler_t); 2],
}

impl SignalWatch {
    pub fn start() -> Self {
        let save: Arc<Save> = Arc::new(Mutex::new(Some(Box::new(|| {}))));
        let watched = Arc::downgrade(&save);
        thread::spawn(move || watch(&watched));
        Self { save, replaced: [SIGINT, SIGTERM].map(|signal| (signal, catch(signal))) }
    }

    /// From now on, a signal runs `save` before it ends the process.
    pub fn on_signal(&self, save: impl Fn() + Send + 'static) {
        *locked(&self.save) = Some(Box::new(save));
    }

    /// From now on, a signal waits until this is dropped, so that files that belong together are
    /// all written. If a signal has come already, this does not return.
    pub fn postpone(&self) {
        let mut save = locked(&self.save);
        if let (Some(save), Some(signal)) = (&*save, received()) {
            save_and_exit(save, signal);
        }
        let unneeded = save.take();
        // What the closure holds can take long to drop, and the watching thread needs the lock.
        drop(save);
        drop(unneeded);
    }
}

impl Drop for SignalWatch {
    fn drop(&mut self) {
        for (signal, handler) in self.replaced {
            set_handler(signal, handler);
        }
        if let Some(signal) = received() {
            exit_by(signal);
        }
    }
}

/// Does not return once a signal has come. A thread calls this before it hands on what it has
/// measured, because the signal may have reached its worker too, and would look like a crash.
pub fn stop_here_if_interrupted() {
    while received().is_some() {
        thread::park();
    }
}

fn received() -> Option<c_int> {
    Some(RECEIVED.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
}

fn watch(save: &Weak<Save>) {
    while received().is_none() && save.strong_count() > 0 {
        thread::sleep(POLL_INTERVAL);
    }
    if let (Some(signal), Some(save)) = (received(), save.upgrade()) {
        let_ctrl_c_kill();
        if let Some(save) = &*locked(&save) {
            save_and_exit(save, signal);
        }
    }
}

/// Makes a further Ctrl-C end the process at once. A further `SIGTERM` does not, because `timeout`
/// sends that signal twice.
fn let_ctrl_c_kill() {
    set_handler(SIGINT, SIG_DFL);
}

fn save_and_exit(save: &dyn Fn(), signal: c_int) -> ! {
    Progress::erase();
    // The other threads have stopped, so the process must end even if this panics.
    let _ = panic::catch_unwind(AssertUnwindSafe(save));
    exit_by(signal)
}

/// Dies of the signal, by which a shell knows to stop its script too.
fn exit_by(signal: c_int) -> ! {
    if cfg!(unix) {
        set_handler(signal, SIG_DFL);
        // SAFETY: the call takes a plain value.
        unsafe { libc::raise(signal) };
    }
    // This is reached on Windows, and by the first process of a container.
    process::exit(128 + signal)
}

/// Starts to note a signal, and returns its earlier handler. A signal that is ignored stays so, as
/// Ctrl-C is in a script's background jobs.
fn catch(signal: c_int) -> sighandler_t {
    extern "C" fn note(signal: c_int) {
        RECEIVED.store(signal, Ordering::SeqCst);
    }
    let earlier = set_handler(signal, note as extern "C" fn(c_int) as sighandler_t);
    if earlier == SIG_IGN {
        set_handler(signal, SIG_IGN);
    }
    earlier
}

fn set_handler(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: the handler is one that the signal had before, or it only stores to an atomic.
    unsafe { libc::signal(signal, handler) }
}
