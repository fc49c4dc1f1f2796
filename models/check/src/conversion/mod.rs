//! Works out what converting the model to another dtype would change. No model is written.
//!
//! A conversion to f16 follows ONNX Runtime's `float16.py` with its default settings. Other dtypes
//! have no such script, so only the inputs and weights are converted, as by PyTorch's `Module.to`.

mod options;
mod plan;

pub use options::{ConversionError, ConversionOptions};
pub use plan::Conversion;
