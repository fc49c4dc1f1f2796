//! Answers from the result file: which cells a call needs, how they behave, and what to use
//! instead.

pub mod behavior;
mod device;
pub mod fixes;
mod lookup;

pub use device::{DeviceCells, DeviceError};
pub use lookup::{CellLookup, NeededCells, TypedInput};
