//! All that depends on the operating system, for the parent and for the worker.

use std::time::Duration;

use super::printed::Printed;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg(windows)]
mod portable_parent;
#[cfg(unix)]
mod unix_parent;
#[cfg(unix)]
mod unix_worker;
#[cfg(windows)]
mod windows_worker;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use not_linux::*;
#[cfg(windows)]
pub use {portable_parent::*, windows_worker::*};
#[cfg(unix)]
pub use {unix_parent::*, unix_worker::*};

/// How much is read from a pipe at a time.
pub const CHUNK: usize = 64 << 10;

/// What has come from a worker.
#[derive(Default)]
pub struct Inbox {
    /// From its stdout.
    pub frames: Vec<u8>,
    pub frames_ended: bool,
    /// From its stderr.
    pub printed: Printed,
    pub printed_ended: bool,
}

/// How long a thread has had a core, and has waited for one.
#[derive(Clone, Copy, Default)]
pub struct ThreadTimes {
    pub running: Duration,
    pub queued: Duration,
}
