//! Sums that are kept in 16 bits.

use burn::tensor::DType::{BF16, F16};
use burn::tensor::ops::{ConvOptions, ConvTransposeOptions, GridSampleOptions};
use burn::tensor::quantization::{QuantScheme, QuantStore};
use burn::tensor::{Device, Tensor, module};

use crate::wgpu::on_wgpu;
use crate::{INFINITY, assert_defect, assert_off, floats};

#[test]
fn a_transposed_convolution_on_wgpu_has_one_running_sum_in_f16() {
    on_wgpu(|wgpu| {
        let (image, weight) =
            (Tensor::ones([1, 1100, 2], (wgpu, F16)), Tensor::ones([1100, 1, 2], (wgpu, F16)));
        let options = ConvTransposeOptions::new([1], [0], [0], [1], 1);
        let output = module::conv_transpose1d(image, weight, None, options);
        assert_defect(output, &[1100.0, 2048.0, 1100.0], &[1100.0, 2200.0, 1100.0]);
    });
}

#[test]
fn a_convolution_with_one_filter_sums_in_f16() {
    let flex = &Device::flex();
    let mut values = vec![1.0; 1025];
    (values[0], values[1024]) = (32768.0, -32768.0);
    let image = floats(&values, F16, flex).reshape([1, 1025, 1, 1, 1]).repeat_dim(2, 2);
    let weight = Tensor::ones([1, 1025, 1, 1, 1], (flex, F16));
    let output = module::conv3d(image, weight, None, ConvOptions::new([1; 3], [0; 3], [1; 3], 1));
    assert_off(output, 1023.0, 0.005);
}

#[test]
fn the_gradient_of_a_pixel_that_is_sampled_often_is_summed_in_bf16() {
    let flex = &Device::flex().autodiff();
    let image = floats(&[1.0], BF16, flex).reshape([1, 1, 1, 1]).detach().require_grad();
    let grid = Tensor::zeros([1, 1, 1000, 2], (flex, BF16));
    let output = image.clone().grid_sample_2d(grid, GridSampleOptions::default());
    assert_defect(image.grad(&output.backward()).unwrap(), &[256.0], &[1000.0]);
}

#[test]
fn a_partial_sum_of_the_gradient_of_a_transposed_convolution_overflows_f16() {
    let flex = &Device::flex().autodiff();
    let image = floats(&[40000.0, 40000.0, -40000.0], F16, flex).reshape([1, 1, 1, 3]);
    let weight = floats(&[1.0], F16, flex).reshape([1, 1, 1, 1]).detach().require_grad();
    let options = ConvTransposeOptions::new([1; 2], [0; 2], [0; 2], [1; 2], 1);
    let output = module::conv_transpose2d(image, weight.clone(), None, options);
    assert_defect(weight.grad(&output.backward()).unwrap(), &[INFINITY], &[40000.0]);
}

#[test]
fn a_product_with_a_quantized_weight_sums_in_f16() {
    let flex = &Device::flex();
    let scheme = QuantScheme::default().with_store(QuantStore::Native);
    let with_ones = |values: &[f64]| {
        let weight = Tensor::<2>::ones([values.len(), 2], flex).quantize_dynamic(&scheme);
        floats(values, F16, flex).unsqueeze::<2>().matmul(weight).dequantize()
    };
    let mut values = vec![1.0; 384];
    (values[0], values[383]) = (32768.0, -32768.0);
    assert_off(with_ones(&values), 382.0, 0.01);
    assert_off(with_ones(&[6e4, 6e4, -6e4]), 6e4, 0.1);
}
