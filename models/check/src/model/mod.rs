//! Reads an ONNX model without loading its weights.

mod decode;
mod elements;
mod error;
mod graph;
mod order;
mod protobuf;
mod read;

pub use error::ModelError;
pub use graph::{Graph, Model, Node, Shape, TensorInfo};
pub use read::read;
