//! The inside of a worker that is written in Rust.

mod connection;
mod execute;
pub mod panics;
mod serve;

pub use serve::{is_worker, serve};
