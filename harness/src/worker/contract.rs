//! What the parent and a worker agree on outside the frames of the protocol.

/// The environment variable that tells a program that it is a worker.
pub const WORKER_VARIABLE: &str = "OPINFO_WORKER";

/// The argument that does the same where no variable reaches the program, as behind `ssh`.
pub const WORKER_FLAG: &str = "--worker";

/// The exit status of a worker that cannot reach the parent, because a kernel closed the pipes.
pub const CLOSED_PIPES_STATUS: i32 = 113;
