//! The parent's side: starts workers, sends them calls and replaces those that fail.
//!
//! From the top down: a [`PooledWorker`] runs the calls of a cell on a worker from a device's
//! [`Pool`]. It sends them in a `batch`, and `call` turns each response into an outcome. `process`
//! waits on one worker under the limits of `clock` and `memory`, and `channel` holds that worker's
//! frames.

mod batch;
mod call;
mod channel;
mod clock;
mod describe;
mod device_lock;
mod error;
mod failure;
mod gradient;
mod history;
mod launcher;
mod memory;
mod pool;
mod pooled_worker;
mod process;
mod program;
mod references;
mod retry_budget;

pub use describe::describe;
pub use error::{CallError, DescribeError, StartError};
pub use history::OpCell;
pub use launcher::Launcher;
pub use pool::{Opened, Pool};
pub use pooled_worker::{PooledWorker, SHORT_LIMIT_DIVISOR};
