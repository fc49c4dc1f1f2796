//! Waits for processes to end, by watching `/proc`.

use std::fs;
use std::time::{Duration, Instant};

use crate::support::LONG_LIMIT;

/// Calls `poll` until it gives a value.
#[track_caller]
pub fn eventually<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = poll() {
            return found;
        }
        assert!(start.elapsed() < LONG_LIMIT, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A zombie does not count as running. In some containers nothing reaps an orphan, so it stays one.
pub fn is_running(pid: u32) -> bool {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let mut states =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("stat")).ok());
    states.any(|stat| !stat.contains(") Z ") && !stat.contains(") X "))
}

#[track_caller]
pub fn assert_ends(pid: u32) {
    eventually(|| (!is_running(pid)).then_some(()));
}
