//! The processes in which the library under test runs.
//!
//! The *parent* is the process that makes samples and judges results. A *worker* is a child process
//! that runs the library's kernels, so that a crash or a hang costs only one call. The two exchange
//! frames over the worker's stdin and stdout, as docs/reference/protocol.md specifies.
//!
//! | module | job |
//! |---|---|
//! | `parent` | starts workers, sends them calls and replaces those that fail |
//! | `child` | runs inside a worker that is written in Rust, and answers the parent |
//! | `description` | the JSON in which a worker lists its devices and ops |
//! | `contract` | what the two sides agree on outside the frames |
//! | `os` | everything that depends on the operating system |
//!
//! `parent` and `child` import the other three, and never each other. docs/internals/workers.md
//! follows a call through these modules.

mod child;
mod contract;
mod description;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod os;
mod parent;
#[cfg(test)]
mod protocol_examples;

pub use child::{is_worker, panics, serve};
pub(crate) use description::NO_SOURCE;
pub use opinfo_wire::response::DeviceFacts;
pub(crate) use os::keep_freed_memory;
pub use parent::{
    CallError, DescribeError, Launcher, Opened, Pool, PooledWorker, StartError, describe,
};
pub(crate) use parent::{OpCell, SHORT_LIMIT_DIVISOR};
