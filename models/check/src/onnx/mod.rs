//! Tables of what ONNX allows for each operator, and of the nodes that ONNX Runtime loads.
//!
//! `models/check/generate/main.py` writes the two JSON files from the installed Python packages.

mod kernels;
mod schema;
mod table;
mod typed_node;

pub use kernels::KERNELS;
pub use schema::Schema;
pub use typed_node::TypedNode;
