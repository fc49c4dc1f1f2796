//! All that depends on the operating system, for the parent and for the worker.

use super::printed::Printed;

#[cfg(windows)]
mod portable_parent;
#[cfg(unix)]
mod unix_parent;
#[cfg(unix)]
mod unix_worker;
#[cfg(windows)]
mod windows_worker;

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
