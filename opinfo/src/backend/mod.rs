//! What opinfo knows of a tensor library: how to reach it, its devices, and its conventions.

mod args;
pub mod conventions;
mod device;
mod library;
mod precision;
mod presets;
mod rule;
mod settled;

pub use args::Args;
pub use device::{Device, DeviceSettings, Hardware};
pub use library::{Autograd, Backend};
pub use precision::Precision;
pub(crate) use settled::Settled;
