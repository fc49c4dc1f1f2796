//! The processes in which the library under test runs.
//!
//! The parent holds a [`Pool`] for each device and sends calls through a [`Lease`]. The worker's
//! side is [`serve`]. Between them run frames, over the worker's stdin and stdout, as
//! docs/reference/protocol.md lays down. Any other program that speaks them can [`describe`] itself.

mod calls;
mod clock;
mod describe;
mod description;
mod doubts;
mod execute;
mod failure;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod gradient;
mod launch;
mod lease;
mod lock;
#[cfg(test)]
mod manual;
mod memory;
mod os;
pub mod panics;
mod parent;
mod pool;
mod printed;
mod process;
mod references;
mod serve;
mod trail;

pub use describe::describe;
pub(crate) use description::NO_SOURCE;
pub use launch::{Launch, is_worker};
pub use lease::Lease;
pub(crate) use lease::SHORT_LIMIT;
pub use opinfo_wire::answer::DeviceFacts;
pub(crate) use os::keep_freed_memory;
pub use pool::{Opened, Pool};
pub use serve::serve;
pub(crate) use trail::Visit;
