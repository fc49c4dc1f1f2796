//! ONNX Runtime's dtype claims, checked by opinfo.
//!
//! Each call is a model of one node, whose inputs have the cell's dtypes. `opinfo-onnx-table` says
//! which node.

mod attributes;
mod backend;
mod bindings;
mod fourier;
mod library;
mod model;
mod quantized;
mod random;
mod recurrent;
mod runtime;
mod shapes;
mod value;

pub use backend::OnnxRuntime;

/// Why this machine cannot run the gate, if it cannot.
pub fn absence() -> Option<String> {
    library::path().err()
}
