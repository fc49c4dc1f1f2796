//! Says whether an ONNX model would run on a backend, from the results of that backend's run.
//!
//! This is `opinfo check-model`. It reads the graph without its weights and visits the nodes in
//! order. For each node it looks up the measured *cells* (one op in one set of dtypes) that the
//! node needs. Those say whether the node runs, and which dtypes it passes on to the next nodes.
//!
//! Each folder imports only from those above it:
//!
//! | folder | job |
//! |---|---|
//! | `model` | reads the ONNX file |
//! | `onnx` | tables of what ONNX allows, and of what ONNX Runtime loads |
//! | `report` | the outcome of a check, as JSON and as text |
//! | `values` | the tensors that flow through the graph, and where their dtypes come from |
//! | `conversion` | what `--dtype` and its options change in the model |
//! | `call` | a node as a call of a standard op, with its operands and attributes |
//! | `cells` | what the result file says about such a call |
//! | `problems` | the problems of single nodes, grouped by cause |
//! | `walk` | visits the nodes and collects the problems |
//! | [`audit`] | the report of `opinfo audit`, whose calls get the same verdicts as nodes |
//!
//! This crate is a part of `opinfo`, and has no stable API.

pub mod audit;
mod call;
mod cells;
mod check;
mod conversion;
mod model;
mod onnx;
mod problems;
mod report;
mod values;
mod walk;

pub use cells::DeviceError;
pub use check::{CheckError, check};
pub use conversion::{ConversionError, ConversionOptions};
pub use model::ModelError;
pub use report::{Conclusion, ModelReport};
