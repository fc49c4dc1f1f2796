//! Catches a panic without printing it, so that it can be reported once, as an error of the run.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};

/// A panic that was not printed.
pub struct SilencedPanic {
    /// `file:line`
    pub location: String,
    pub message: String,
}

/// What the hook does with a panic on one thread.
#[derive(Default)]
enum Mode {
    #[default]
    Print,
    /// Keep the latest panic, and print nothing.
    Keep(Option<SilencedPanic>),
}

thread_local! {
    static MODE: RefCell<Mode> = RefCell::default();
}

/// Installs the panic hook that [`catch_silently`] relies on.
pub fn install_hook() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        MODE.with_borrow_mut(|mode| match mode {
            Mode::Print => print(panic),
            Mode::Keep(latest) => {
                let location = panic.location().map(|at| format!("{}:{}", at.file(), at.line()));
                let message = panic.payload_as_str().unwrap_or("a panic").to_owned();
                *latest = Some(SilencedPanic { location: location.unwrap_or_default(), message });
            }
        });
    }));
}

/// Runs `work`, and returns its value unless it panicked. Also returns the latest panic on this
/// thread, even if `work` caught that panic itself.
pub fn catch_silently<T>(work: impl FnOnce() -> T) -> (Option<T>, Option<SilencedPanic>) {
    MODE.set(Mode::Keep(None));
    let value = panic::catch_unwind(AssertUnwindSafe(work)).ok();
    match MODE.take() {
        Mode::Keep(panic) => (value, panic),
        Mode::Print => (value, None),
    }
}
