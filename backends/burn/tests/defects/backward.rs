//! Gradients. Their formulas are shared by all devices.

use burn::tensor::DType::{self, F16, F32, F64};
use burn::tensor::ops::{ConvOptions, GridSampleOptions};
use burn::tensor::{Device, Tensor, activation, module};

use crate::{NAN, assert_defect, assert_off, flat, floats};

fn slope(at: f64, dtype: DType, function: impl Fn(Tensor<1>) -> Tensor<1>) -> Tensor<1> {
    let input = floats(&[at], dtype, &Device::flex().autodiff()).require_grad();
    input.grad(&function(input.clone()).backward()).unwrap()
}

fn constant(value: f64) -> Tensor<1> {
    floats(&[value], F32, &Device::flex())
}

#[test]
fn dividing_f64_by_a_scalar_has_the_gradient_of_f32() {
    assert_defect(slope(1.0, F64, |x| x / 3.0), &[f64::from(1f32 / 3.0)], &[1.0 / 3.0]);
}

#[test]
fn the_branch_that_elu_does_not_take_overflows() {
    assert_defect(slope(100.0, F32, |x| activation::elu(x, 1.0)), &[NAN], &[1.0]);
    assert_off(slope(100.0, F32, activation::selu), 1.050_701, 0.1);
}

#[test]
fn a_power_of_zero_has_no_gradient_at_zero() {
    assert_defect(slope(0.0, F32, |x| x.powf(constant(0.0))), &[NAN], &[0.0]);
}

#[test]
fn the_gradient_of_fmod_overflows() {
    assert_off(slope(1e-10, F32, |divisor| constant(1e24).fmod(divisor)), -1e34, 0.1);
}

#[test]
fn the_gradients_of_quotients_and_running_products_use_what_has_underflowed() {
    assert_off(slope(1e-30, F32, |divisor| constant(1e-30) / divisor), -1e30, 0.1);
    let tiny = floats(&[-1e-4], F16, &Device::flex());
    assert_defect(slope(3e4, F16, |divisor| tiny.clone().remainder(divisor)), &[0.0], &[1.0]);
    let last_product = |x| Tensor::cat(vec![tiny.clone(), x], 0).cumprod(0).narrow(0, 1, 1);
    assert_off(slope(1e-4, F16, last_product), -1e-4, 0.1);
}

#[test]
fn the_gradient_of_approximate_gelu_overflows_f16() {
    assert_defect(slope(189.0, F16, activation::gelu_approximate), &[NAN], &[1.0]);
}

/// The attention's values are all equal, so the right gradient of the keys is zero.
#[test]
fn the_largest_key_gets_what_is_left_over_of_the_gradient_of_attention() {
    let flex = &Device::flex().autodiff();
    let ones = |length: usize| floats(&vec![1.0; length], F16, flex).reshape([1, 1, length, 1]);
    let keys = ones(256).detach().require_grad();
    let output = module::attention(ones(1), keys.clone(), ones(256), None, None, <_>::default());
    let slopes = flat(keys.grad(&output.backward()).unwrap());
    assert!(slopes[0].abs() > 0.5 && slopes[1].abs() < 0.01, "right is 0: {slopes:?}");
}

#[test]
fn the_gradient_of_grid_sample_overflows() {
    let flex = &Device::flex().autodiff();
    let slopes = |value: f64| {
        let grid = floats(&[-1.1, -0.3], F32, flex).reshape([1, 1, 1, 2]).detach().require_grad();
        let image = floats(&[value], F32, flex).reshape([1, 1, 1, 1]);
        let output = image.grid_sample_2d(grid.clone(), GridSampleOptions::default());
        flat(grid.grad(&(output * 2.0).backward()).unwrap())
    };
    // The gradient is proportional to the image, and less than it.
    assert!(slopes(1.0).iter().all(|slope| slope.abs() < 1.0));
    assert!(slopes(2.5e38).iter().any(|slope| !slope.is_finite()));
}

#[test]
fn repeating_an_empty_tensor_has_a_gradient_that_is_not() {
    let input = Tensor::<3>::ones([0, 1, 1], &Device::flex().autodiff()).require_grad();
    let gradients = input.clone().repeat(&[3, 1, 2]).backward();
    assert_eq!(input.grad(&gradients).unwrap().dims(), [1, 1, 1]);
}

#[test]
fn a_grouped_conv1d_whose_stride_leaves_a_remainder_mixes_the_gradients_of_its_filters() {
    let flex = &Device::flex().autodiff();
    let by_weight = |length: usize| {
        let weight = Tensor::<3>::ones([4, 1, 2], flex).require_grad();
        let (input, options) =
            (Tensor::ones([1, 2, length], flex), ConvOptions::new([2], [0], [1], 2));
        let upstream = floats(&[1., 2., 3., 4.], F32, flex).reshape([1, 4, 1]);
        let output = module::conv1d(input, weight.clone(), None, options) * upstream;
        weight.grad(&output.backward()).unwrap()
    };
    assert_defect(by_weight(3), &[1., 1., 1., 2., 3., 3., 3., 4.], &flat(by_weight(2)));
}
