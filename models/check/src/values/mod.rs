//! The tensors that flow through a model, which ONNX calls values, and where each gets its dtype.

pub mod trace;
mod value;

pub use value::{DTypeOrigin, ElementType, NodeId, Value, ValueId, Values};
