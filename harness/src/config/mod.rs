//! How the run was started: its flags, its `OPINFO_*` variables, its Cargo package and its terminal.

mod bless;
mod cargo;
mod combined;
mod console;
mod environment;
mod error;
mod flags;
mod invocation;
mod progress;
mod settings;
mod shard;
mod values;
mod variable;

pub use bless::BlessLevel;
pub use combined::Config;
pub use console::Console;
pub use environment::{Environment, MAX_WORKERS};
pub use error::ConfigError;
pub use flags::Flags;
pub use invocation::{Invocation, InvocationKind, Package};
pub use progress::Progress;
pub use settings::Settings;
pub use shard::Shard;
pub use variable::Variable;
