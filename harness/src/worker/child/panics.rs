//! Catches panics without printing them, and reports where they happened.
//!
//! A panic's payload has no location. Only the panic hook sees that, so the hook records it for
//! [`catch`] to pick up.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use opinfo_core::Misuse;
use opinfo_wire::response::UNKNOWN_LOCATION;

use crate::sync::locked;

const MAX_RECORDED: usize = 64;

/// The panics since the last [`catch`], on any thread.
static RECORDED: Mutex<Vec<(ThreadId, Panic)>> = Mutex::new(Vec::new());

/// The message and location of a panic.
#[derive(Debug, Clone)]
pub struct Panic {
    /// The text that was given to `panic!`.
    pub message: String,
    /// `file:line`, without the directories that are particular to this machine.
    pub location: String,
}

/// The panic that [`catch`] caught.
#[derive(Debug)]
pub enum Unwound {
    /// opinfo raised it, with this message, because the user's code misused opinfo's API.
    Misuse(String),
    /// Any other panic.
    Panic(Panic),
}

/// Replaces the process's panic hook with one that records each panic and prints nothing.
pub fn record() {
    panic::set_hook(Box::new(|info| {
        let location =
            info.location().map(|at| format!("{}:{}", portable_path(at.file()), at.line()));
        let panic =
            Panic { message: payload_text(info.payload()), location: location.unwrap_or_default() };
        let mut recorded = locked(&RECORDED);
        recorded.truncate(MAX_RECORDED - 1);
        recorded.push((thread::current().id(), panic));
    }));
}

/// Runs `work`, and catches a panic in it.
///
/// Call [`record`] first, or the panic has no location. Only one thread may be in `catch` at a
/// time.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Unwound> {
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let recorded = std::mem::take(&mut *locked(&RECORDED));
    result.map_err(|payload| match payload.downcast::<Misuse>() {
        Ok(misuse) => Unwound::Misuse(misuse.0),
        Err(payload) => Unwound::Panic(root_cause(&recorded, payload_text(&*payload))),
    })
}

/// The first panic since the last [`catch`]. If the worker is aborting, that panic is probably why.
pub(super) fn first_uncaught() -> Option<Panic> {
    locked(&RECORDED).first().map(|(_, panic)| panic.clone())
}

/// Picks the recorded panic that caused the one that was caught with `message`.
///
/// A panic on one of the library's threads reaches the caller either unchanged, as with rayon, or
/// as a second panic that says less, as with `join().unwrap()`. So a panic on another thread is
/// preferred.
fn root_cause(recorded: &[(ThreadId, Panic)], message: String) -> Panic {
    let this_thread = thread::current().id();
    let mut on_other_threads = recorded.iter().filter(|(thread, _)| *thread != this_thread);
    let with_same_message = on_other_threads.clone().find(|(_, panic)| panic.message == message);
    match with_same_message.or(on_other_threads.next()).or(recorded.last()) {
        Some((_, panic)) => panic.clone(),
        None => Panic { message, location: UNKNOWN_LOCATION.into() },
    }
}

fn payload_text(payload: &(dyn Any + Send)) -> String {
    let formatted = || payload.downcast_ref::<String>().map(String::as_str);
    let text = payload.downcast_ref::<&str>().copied().or_else(formatted);
    text.unwrap_or("a panic without a message").to_owned()
}

/// Shortens a source path to start at its crate's folder, so that it reads the same on every
/// machine.
fn portable_path(file: &str) -> String {
    let parts: Vec<&str> = file.split(['/', '\\']).collect();
    let is_absolute = parts[0].is_empty() || parts[0].ends_with(':');
    if !is_absolute {
        return parts.join("/");
    }
    // The index of the part that follows the last `marker` and `skipped` further parts.
    let after = |marker: &[&str], skipped: usize| {
        let index = parts.windows(marker.len()).rposition(|window| window == marker)?;
        Some(index + marker.len() + skipped).filter(|start| *start < parts.len())
    };
    let in_registry = after(&["registry", "src"], 1);
    let in_git_checkout = after(&["git", "checkouts"], 2);
    let in_std = after(&["library"], 0).filter(|_| file.contains("rust")).map(|index| index - 1);
    let in_local_crate = after(&["src"], 0).map(|index| index.saturating_sub(2).max(1));
    let start = in_registry.or(in_git_checkout).or(in_std).or(in_local_crate);
    parts[start.unwrap_or(parts.len() - 1)..].join("/")
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_lose_the_directories_of_the_machine() {
        for (path, expected) in [
            (
                "/home/a/.cargo/registry/src/index-12/lib-0.1.0/src/a/src/b.rs",
                "lib-0.1.0/src/a/src/b.rs",
            ),
            (r"C:\Users\a\.cargo\registry\src\index-12\lib-0.1.0\src\b.rs", "lib-0.1.0/src/b.rs"),
            ("/home/a/.cargo/git/checkouts/lib-12/3abc/core/src/b.rs", "core/src/b.rs"),
            ("/rustc/5980/library/core/src/ops/arith.rs", "library/core/src/ops/arith.rs"),
            (
                "/home/a/.rustup/toolchains/x/lib/rustlib/src/rust/library/core/src/b.rs",
                "library/core/src/b.rs",
            ),
            ("/home/a/src/lib/src/cpu/b.rs", "lib/src/cpu/b.rs"),
            ("/home/a/target/out/generated.rs", "generated.rs"),
            (r"examples\kernels\src\norm.rs", "examples/kernels/src/norm.rs"),
        ] {
            assert_eq!(super::portable_path(path), expected);
        }
    }
}
