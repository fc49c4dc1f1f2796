//! The JSON in which a worker lists its backend's devices and ops.
//!
//! A Rust worker turns its [`Suite`](crate::suite::Suite) into a [`Description`], and the parent
//! turns any worker's description back into a suite. The names of the fields are the keys of the
//! protocol, which docs/reference/protocol.md explains, so they must not change.
//!
//! A `source` is the `file:line` that a failure points at. A claim, a skip, a constraint or a
//! workaround that gives none has the source of its op.

mod backend;
mod claim;
mod constraint;
mod device;
mod dtype_list;
mod error;
mod op;
mod tolerance;
mod workaround;

pub use backend::Description;
pub use error::DescriptionError;
pub use op::NO_SOURCE;
