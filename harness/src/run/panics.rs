//! Turns a panic in a sample generator or a reference into one error, with nothing else printed.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};

/// The place and the text of a panic.
type Noted = Option<(String, String)>;

thread_local! {
    /// `Some` while panics on this thread are noted in place of being printed.
    static NOTED: RefCell<Option<Noted>> = const { RefCell::new(None) };
}

pub fn install_hook() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        NOTED.with_borrow_mut(|noted| match noted {
            Some(noted) => {
                let place = panic
                    .location()
                    .map(|at| format!("{}:{}", at.file(), at.line()))
                    .unwrap_or_default();
                *noted = Some((place, panic.payload_as_str().unwrap_or("a panic").to_owned()));
            }
            None => usual(panic),
        });
    }));
}

/// Runs work that may catch panics itself. If it fails after one, the error says where that was.
pub fn quietly<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    NOTED.set(Some(None));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    match (outcome, NOTED.take().flatten()) {
        (Ok(Err(error)), Some((place, _))) => Err(format!("{error} (at {place})")),
        (Ok(result), _) => result,
        (Err(_), Some((place, text))) => Err(format!("{text} (at {place})")),
        (Err(_), None) => Err("probing it panicked".into()),
    }
}
