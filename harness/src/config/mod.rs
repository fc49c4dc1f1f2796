//! How the run was started: its flags, its variables and its Cargo package.

mod bless;
pub mod cargo;
pub mod flags;
pub mod invocation;
pub mod settings;
pub mod shard;

use std::path::PathBuf;

pub use bless::BlessLevel;

pub const MOST_WORKERS: usize = 1024;

/// A Cargo package.
#[derive(Debug, Clone)]
pub struct Package {
    /// Its name.
    pub name: String,
    /// The directory of its `Cargo.toml`.
    pub dir: PathBuf,
}
