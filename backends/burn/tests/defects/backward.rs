//! Gradients. Their formulas are shared by all devices.

use burn::tensor::DType::{self, F32, F64};
use burn::tensor::ops::GridSampleOptions;
use burn::tensor::{Device, Tensor, activation};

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
