//! Each cause of a `wrong` or `crashed` cell, shown by calls to burn alone.
//!
//! A test states what burn gives and what is right, so it fails once burn is mended.

mod backward;
mod flex;
mod invalid;
mod layers;
mod modules;
mod sums;
mod transforms;
mod wgpu;
mod wgpu_invalid;

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::tensor::kind::Basic;
use burn::tensor::{DType, Device, Int, Tensor, TensorData};

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

fn floats(values: &[f64], dtype: DType, device: &Device) -> Tensor<1> {
    Tensor::from_data(TensorData::new(values.to_vec(), [values.len()]), (device, dtype))
}

fn ints(values: &[i64], dtype: DType, device: &Device) -> Tensor<1, Int> {
    Tensor::from_data(TensorData::new(values.to_vec(), [values.len()]), (device, dtype))
}

/// The elements in row-major order, converted on the host.
fn flat<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Vec<f64> {
    tensor.into_data().iter::<f64>().collect()
}

/// Asserts that burn gives `got`, and that this is not `right`. NaN equals NaN.
#[track_caller]
fn assert_defect<const D: usize, K: Basic>(result: Tensor<D, K>, got: &[f64], right: &[f64]) {
    let [actual, got, right] = [&flat(result), got, right].map(|values| format!("{values:?}"));
    assert_ne!(actual, right, "burn is right now");
    assert_eq!(actual, got);
}

/// Asserts that the first element is off by more than this fraction. It is for defects whose exact
/// bits depend on the driver.
#[track_caller]
fn assert_off<const D: usize, K: Basic>(result: Tensor<D, K>, right: f64, fraction: f64) {
    let actual = flat(result)[0];
    let is_close = (actual - right).abs() <= fraction * right.abs();
    assert!(!is_close, "burn is right now: {actual} for {right}");
}

fn panics<T>(call: impl FnOnce() -> T) -> bool {
    catch_unwind(AssertUnwindSafe(call)).is_err()
}
