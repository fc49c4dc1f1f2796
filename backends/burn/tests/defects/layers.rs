//! Patches, transposed convolutions in three dimensions, medians and factors.

use burn::tensor::DType::{F16, F32, F64};
use burn::tensor::module::{conv_transpose3d, fold4d, unfold4d};
use burn::tensor::ops::{ConvTransposeOptions, InterpolateMode, InterpolateOptions, UnfoldOptions};
use burn::tensor::{Device, Tensor, activation, module};

use crate::wgpu::on_wgpu;
use crate::{NAN, assert_defect, assert_off, flat, floats};

#[test]
fn patches_are_products_with_zeros_which_spread_nan() {
    let values = || floats(&[NAN, 1.0], F32, &Device::flex());
    let options = || UnfoldOptions::new([1, 1], [0, 0], [1, 1]);
    let padded = UnfoldOptions::new([1, 1], [0, 1], [1, 1]);
    let patches = unfold4d(values().reshape([1, 1, 1, 2]), [1, 2], padded);
    assert_defect(patches, &[NAN, NAN, 1.0, NAN, NAN, 0.0], &[0.0, NAN, 1.0, NAN, 1.0, 0.0]);
    let image = fold4d(values().reshape([1, 2, 1]), [1, 2], [1, 2], options());
    assert_defect(image, &[NAN, NAN], &[NAN, 1.0]);
}

#[test]
fn the_median_sorts_nan_last() {
    let (median, _) = floats(&[0.0, NAN], F32, &Device::flex()).median_with_indices(0);
    assert_defect(median, &[0.0], &[NAN]);
}

#[test]
fn qr_squares_its_columns() {
    let column = floats(&[7e20, 7e20], F32, &Device::flex()).reshape([1, 2, 1]);
    let (_, r) = burn_linalg::qr::<3>(column, true);
    assert!(!flat(r)[0].is_finite());
}

#[test]
fn qr_takes_a_small_column_for_zero() {
    let column = floats(&[3e-9, 4e-9], F32, &Device::flex()).reshape([1, 2, 1]);
    let (_, r) = burn_linalg::qr::<3>(column, true);
    assert_off(r.abs(), 5e-9, 0.1);
}

#[test]
#[should_panic(expected = "dtype mismatch")]
fn qr_starts_from_an_identity_in_f32() {
    let column = floats(&[3.0, 4.0], F64, &Device::flex()).reshape([1, 2, 1]);
    burn_linalg::qr::<3>(column, true);
}

#[test]
fn the_gradients_of_celu_and_softsign_overflow() {
    let slope = |at: f64, dtype, function: fn(Tensor<1>) -> Tensor<1>| {
        let input = floats(&[at], dtype, &Device::flex().autodiff()).require_grad();
        input.grad(&function(input.clone()).backward()).unwrap()
    };
    assert_defect(slope(100.0, F32, |x| activation::celu(x, 1.0)), &[NAN], &[1.0]);
    assert_off(slope(-302.0, F16, activation::softsign), 1.09e-5, 1.0);
}

#[test]
fn a_stride_above_the_kernel_drops_terms_on_wgpu() {
    let result = |device: &Device| {
        let ones = |shape| Tensor::<5>::ones(shape, device);
        let options = ConvTransposeOptions::new([1, 1, 2], [0; 3], [0; 3], [1; 3], 1);
        conv_transpose3d(ones([1, 1, 1, 1, 2]), ones([1; 5]), None, options)
    };
    on_wgpu(|wgpu| assert_ne!(flat(result(wgpu)), flat(result(&Device::flex()))));
    assert_eq!(flat(result(&Device::flex())), [1.0, 0.0, 1.0]);
}

#[test]
fn the_weights_of_a_bicubic_resize_are_f32_on_wgpu() {
    let resized = |device: &Device| {
        let options = InterpolateOptions::new(InterpolateMode::Bicubic).with_output_size([1, 8]);
        let image = floats(&[0.0, 1.0, 3.0], F64, device).reshape([1, 1, 1, 3]);
        module::interpolate(image, options)
    };
    on_wgpu(|wgpu| {
        assert_off(resized(wgpu).slice_dim(3, 1..2), flat(resized(&Device::flex()))[1], 1e-12)
    });
}
