//! The buffers into which a worker's stdout and stderr are read.

use opinfo_wire::reader::Reader;

use super::printed::Printed;

/// How many bytes are read from a pipe at a time.
pub(super) const CHUNK_LEN: usize = 64 << 10;

/// What has been read from a worker.
#[derive(Default)]
pub struct Inbox {
    /// The bytes from its stdout.
    pub frames: Reader,
    pub is_stdout_closed: bool,
    /// The text from its stderr.
    pub printed: Printed,
    pub is_stderr_closed: bool,
}
