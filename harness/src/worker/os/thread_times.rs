//! What the scheduler reports about one thread.

use std::time::Duration;

/// How a thread has spent its time since it started.
#[derive(Clone, Copy, Default)]
pub struct ThreadTimes {
    /// The time in which it ran on a core.
    pub running: Duration,
    /// The time in which it was ready to run, but waited for a core.
    pub queued: Duration,
}
