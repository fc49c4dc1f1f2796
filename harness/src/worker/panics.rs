//! Catches panics without printing them, and tells where they happened.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard};
use std::thread::{self, ThreadId};

use opinfo_core::Misuse;

use crate::locked;

const MOST_RECORDED: usize = 64;

static RECORDED: Mutex<Vec<(ThreadId, Panic)>> = Mutex::new(Vec::new());

/// A panic's text and place.
#[derive(Debug, Clone)]
pub struct Panic {
    /// The text.
    pub message: String,
    /// `file:line`, without the directories of this machine.
    pub location: String,
}

/// What unwound out of [`catch`].
#[derive(Debug)]
pub enum Unwound {
    /// A mistake in how opinfo was used.
    Misuse(String),
    /// Any other panic.
    Panic(Panic),
}

/// Replaces the process's panic hook with one that records and prints nothing.
pub fn record() {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(|at| format!("{}:{}", portable(at.file()), at.line()));
        let panic = Panic { message: text(info.payload()), location: place.unwrap_or_default() };
        let mut recorded = recorded();
        recorded.truncate(MOST_RECORDED - 1);
        recorded.push((thread::current().id(), panic));
    }));
}

/// Runs `work`. A panic has its location only after [`record`], and one thread may catch at a time.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Unwound> {
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let recorded = std::mem::take(&mut *recorded());
    result.map_err(|payload| match payload.downcast::<Misuse>() {
        Ok(misuse) => Unwound::Misuse(misuse.0),
        Err(payload) => Unwound::Panic(cause(&recorded, text(&*payload))),
    })
}

/// The first panic that was recorded and not caught, for a worker that is dying of it.
pub(super) fn uncaught() -> Option<Panic> {
    recorded().first().map(|(_, panic)| panic.clone())
}

/// A panic on one of the library's threads reaches the caller as it is (rayon), or as a second
/// panic that says less (`join().unwrap()`). Either way the one on that thread is the cause.
fn cause(recorded: &[(ThreadId, Panic)], message: String) -> Panic {
    let here = thread::current().id();
    let mut elsewhere = recorded.iter().filter(|(thread, _)| *thread != here);
    let resumed = elsewhere.clone().find(|(_, panic)| panic.message == message);
    let found = resumed.or(elsewhere.next()).or(recorded.last());
    found.map_or(Panic { message, location: "an unknown place".into() }, |found| found.1.clone())
}

fn recorded() -> MutexGuard<'static, Vec<(ThreadId, Panic)>> {
    locked(&RECORDED)
}

fn text(payload: &(dyn Any + Send)) -> String {
    let formatted = || payload.downcast_ref::<String>().map(String::as_str);
    let text = payload.downcast_ref::<&str>().copied().or_else(formatted);
    text.unwrap_or("a panic without a message").to_owned()
}

/// A source path as it reads on every machine: from the crate's own folder on.
fn portable(file: &str) -> String {
    let parts: Vec<&str> = file.split(['/', '\\']).collect();
    if !(parts[0].is_empty() || parts[0].ends_with(':')) {
        return parts.join("/");
    }
    let after = |marker: &[&str], skipped: usize| {
        let place = parts.windows(marker.len()).rposition(|window| window == marker)?;
        Some(place + marker.len() + skipped).filter(|start| *start < parts.len())
    };
    let start = after(&["registry", "src"], 1)
        .or_else(|| after(&["git", "checkouts"], 2))
        .or_else(|| after(&["library"], 0).filter(|_| file.contains("rust")).map(|at| at - 1))
        .or_else(|| after(&["src"], 0).map(|at| at.saturating_sub(2).max(1)));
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
            assert_eq!(super::portable(path), expected);
        }
    }
}
