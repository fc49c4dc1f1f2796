//! Dtypes, scalars and tensors in host memory.

mod blocks;
mod bulk;
mod dense;
mod dtype;
mod float;
mod packed;
mod scalar;
mod strides;
mod window;

pub(crate) use blocks::{BlockFormat, Field};
pub use dense::{Element, Tensor, TensorError};
pub(crate) use dtype::Class;
pub use dtype::{DType, dtype_spellings, parse_dtypes};
pub(crate) use float::{FloatFormat, is_whole, nearest_f64, power_of_two, truncated};
pub use scalar::Scalar;
pub(crate) use strides::{Strided, broadcast_shape, strides, unravel};
pub(crate) use window::Window;
