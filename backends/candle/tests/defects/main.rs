//! Each cause of a `wrong`, `crashed` or `hung` cell, shown by calls to candle alone.
//!
//! A test states what candle gives and what is right, so it fails once candle is mended.

mod backward;
mod fatal;
mod integers;
mod layouts;
mod quantized;
mod values;

use candle_core::{DType, Device, NdArray, Result, Tensor};

const CPU: &Device = &Device::Cpu;

fn tensor(values: impl NdArray) -> Tensor {
    Tensor::new(values, CPU).unwrap()
}

fn ones(shape: &[usize], dtype: DType) -> Tensor {
    Tensor::ones(shape, dtype, CPU).unwrap()
}

/// The elements in row-major order. They pass through f32, since f8 cannot be cast to f64.
fn flat(result: Result<Tensor>) -> Vec<f32> {
    result.and_then(|tensor| tensor.flatten_all()?.to_dtype(DType::F32)?.to_vec1()).unwrap()
}

/// Asserts that candle gives `got`, and that this is not `right`. NaN equals NaN.
#[track_caller]
fn assert_defect(result: Result<Tensor>, got: &[f32], right: &[f32]) {
    let [actual, got, right] = [&flat(result), got, right].map(|values| format!("{values:?}"));
    assert_ne!(actual, right, "candle is right now");
    assert_eq!(actual, got);
}
