//! Views an ONNX node as a call of a standard op, by way of `opinfo_onnx_table`.
//!
//! The results describe a kernel in the op's terms, such as "`weight` axis 1 is a multiple of 4".
//! This folder finds those operands and attributes in the node, and tests them.

mod attributes;
mod compliance;
pub mod constraints;
pub mod limits;
mod matching;
mod node_call;
pub mod opset_rules;
pub mod shapes;

pub use compliance::Compliance;
pub use matching::{EMBEDDING_BAG, MappedOp, matching_ops, why_no_op_matches};
pub use node_call::NodeCall;
