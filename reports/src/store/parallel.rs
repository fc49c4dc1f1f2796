//! Renders on two threads, since rendering is slow in the unoptimized builds that users test with.

use std::{panic, thread};

/// Runs two closures at the same time, and returns what both return.
pub(super) fn in_parallel<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().unwrap_or_else(|payload| panic::resume_unwind(payload)), second)
    })
}
