//! Tensors in block formats.

use std::panic::{AssertUnwindSafe, catch_unwind};

use candle_core::quantized::ggml_file::qtensor_from_ggml;
use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{DType, Result, Tensor};

use crate::fatal::assert_never_returns;
use crate::{CPU, assert_defect, flat, ones};

fn product(input: &Tensor, weight: &Tensor, format: GgmlDType) -> Result<Tensor> {
    input.apply(&QMatMul::from_qtensor(QTensor::quantize(weight, format)?)?)
}

fn panics<T>(call: impl FnOnce() -> T) -> bool {
    catch_unwind(AssertUnwindSafe(call)).is_err()
}

#[test]
fn a_block_of_equal_positive_values_is_quantized_to_zeros() {
    for format in [GgmlDType::Q2K, GgmlDType::Q4K, GgmlDType::Q5K] {
        let quantized = QTensor::quantize(&ones(&[256], DType::F32), format).unwrap();
        assert_defect(quantized.dequantize(CPU), &[0.0; 256], &[1.0; 256]);
    }
}

#[test]
fn quantizing_takes_the_whole_storage_of_a_view() {
    let view = ones(&[3, 32], DType::F32).narrow(0, 1, 1).unwrap();
    assert!(panics(|| QTensor::quantize(&view, GgmlDType::Q4_0)));

    let ramp = Tensor::arange(0_f32, 258.0, CPU).unwrap();
    let decoded =
        |start| QTensor::quantize(&ramp.narrow(0, start, 256)?, GgmlDType::Q3K)?.dequantize(CPU);
    assert_eq!(flat(decoded(1)), flat(decoded(0)));
}

#[test]
fn a_product_needs_an_even_number_of_blocks() {
    for format in [GgmlDType::Q4_1, GgmlDType::Q5_0, GgmlDType::Q5_1] {
        let with_depth =
            |depth| product(&ones(&[1, depth], DType::F32), &ones(&[1, depth], DType::F32), format);
        assert!(with_depth(64).is_ok());
        assert!(panics(|| with_depth(96)));
    }
}

#[test]
fn the_sum_of_a_block_of_activations_overflows_f16() {
    let (input, zeros) = (
        Tensor::full(8192_f32, (1, 64), CPU).unwrap(),
        Tensor::zeros((1, 64), DType::F32, CPU).unwrap(),
    );
    for format in [GgmlDType::Q4_1, GgmlDType::Q5_1] {
        assert_defect(product(&input, &zeros, format), &[f32::NAN], &[0.0]);
    }
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only the dev profile checks alignment")]
fn an_empty_tensor_is_read_through_a_pointer_that_is_not_aligned() {
    assert_never_returns(&["unsafe precondition"], || {
        _ = qtensor_from_ggml(GgmlDType::Q4_0, &Vec::new(), vec![0, 32], CPU);
    });
}
