//! Gradients.

use candle_core::{DType, Result, Tensor, Var};
use candle_nn::attention::{AttnMask, flash_attn};
use candle_nn::{LayerNorm, loss, ops, rotary_emb};

use crate::{assert_defect, flat, ones, tensor};

/// The gradient of the sum of `function`, if candle gives one.
fn any_gradient(
    at: &Tensor,
    function: impl Fn(&Tensor) -> Result<Tensor>,
) -> Result<Option<Tensor>> {
    let variable = Var::from_tensor(at)?;
    Ok(function(&variable)?.sum_all()?.backward()?.get(&variable).cloned())
}

fn gradient(at: &Tensor, function: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    Ok(any_gradient(at, function)?.expect("there is a gradient"))
}

#[test]
fn fused_kernels_give_no_gradient_and_no_error() -> Result<()> {
    let (x, weight) = (tensor(&[[[[1f32, 2.]]]]), tensor(&[1f32, 3.]));
    let (layer, angle) = (LayerNorm::new(weight.clone(), weight.clone(), 0.5), tensor(&[[0.6f32]]));
    assert!(any_gradient(&x, |x| x.apply(&layer))?.is_none());
    assert!(any_gradient(&x, |x| ops::rms_norm(x, &weight, 0.5))?.is_none());
    assert!(any_gradient(&x, |x| ops::softmax_last_dim(x)?.broadcast_mul(&weight))?.is_none());
    assert!(any_gradient(&x, |x| rotary_emb::rope(x, &angle, &angle))?.is_none());
    let attend = |x: &Tensor| flash_attn::<f32>(x, x, x, 1.0, AttnMask::None, None, None);
    assert!(any_gradient(&x, attend)?.is_none());
    Ok(())
}

#[test]
fn max_pool2d_multiplies_by_the_share_of_maxima_where_it_should_divide_by_their_count() {
    let image = tensor(&[[[[1f32, 2.], [3., 4.]]]]);
    assert_defect(gradient(&image, |x| x.max_pool2d(2)), &[0., 0., 0., 0.25], &[0., 0., 0., 1.]);
}

#[test]
fn avg_pool2d_stretches_the_gradient_over_pixels_that_no_window_covers() {
    let row = ones(&[1, 1, 1, 3], DType::F32);
    assert_defect(gradient(&row, |x| x.avg_pool2d((1, 2))), &[0.5; 3], &[0.5, 0.5, 0.0]);
}

#[test]
fn the_gradient_of_conv1d_goes_through_conv_transpose1d() {
    let (input, kernel) = (ones(&[2, 1, 1], DType::F32), ones(&[2, 1, 1], DType::F32));
    let upstream = tensor(&[[[1f32], [2.]], [[10.], [20.]]]);
    let gradient = gradient(&input, |x| x.conv1d(&kernel, 0, 1, 1, 1)?.mul(&upstream));
    assert_defect(gradient, &[3.0, 12.0], &[3.0, 30.0]);
}

#[test]
fn scatter_and_scatter_add_have_each_others_gradient() {
    let (input, index, source) = (tensor(&[1f32]), tensor(&[0u32]), tensor(&[2f32]));
    assert_defect(gradient(&input, |x| x.scatter(&index, &source, 0)), &[1.0], &[0.0]);
    assert_defect(gradient(&input, |x| x.scatter_add(&index, &source, 0)), &[0.0], &[1.0]);
}

#[test]
fn the_gradients_of_gelu_have_constants_of_six_digits() -> Result<()> {
    let one = tensor(1f64);
    let (exact, tanh) = (gradient(&one, Tensor::gelu_erf)?, gradient(&one, Tensor::gelu)?);
    for (got, right) in [(exact, 1.083_315_470_587_686), (tanh, 1.082_964_083_845_783)] {
        assert!((1e-8..1e-6).contains(&(got.to_scalar::<f64>()? - right).abs()));
    }
    Ok(())
}

#[test]
fn the_gradient_of_selu_multiplies_an_overflow_by_zero() {
    let selu = |x: &Tensor| ops::selu(x, 1.67, 1.05);
    assert_defect(gradient(&tensor(&[100f32]), selu), &[f32::NAN], &[1.05]);
}

#[test]
fn the_gradient_of_gelu_multiplies_an_overflow_by_zero_in_f16() -> Result<()> {
    let at = tensor(&[-62f32]).to_dtype(DType::F16)?;
    assert_defect(gradient(&at, Tensor::gelu), &[f32::NAN], &[0.0]);
    Ok(())
}

#[test]
fn the_gradient_of_a_divisor_divides_by_a_square_that_underflowed() {
    let tiny = tensor(&[1e-30f32]);
    assert_defect(gradient(&tiny, |x| tiny.div(x)), &[f32::NEG_INFINITY], &[-1e30]);
}

#[test]
fn the_gradient_of_a_target_is_a_difference_of_rounded_logarithms() {
    let loss = |target: &Tensor| loss::binary_cross_entropy_with_logit(&tensor(&[1e-9f32]), target);
    assert_defect(gradient(&tensor(&[0.5f32]), loss), &[0.0], &[-1e-9]);
}

#[test]
fn the_gradient_of_pow_takes_the_logarithm_of_its_base() {
    let square = |x: &Tensor| x.pow(&tensor(&[2f32]));
    assert_defect(gradient(&tensor(&[0f32]), square), &[f32::NAN], &[0.0]);
}

#[test]
fn the_gradient_of_a_power_of_zero_multiplies_a_pole_by_zero() {
    assert_defect(gradient(&tensor(&[0f32]), |x| x.powf(0.0)), &[f32::NAN], &[0.0]);
}

#[test]
fn each_element_of_a_tie_gets_the_whole_gradient() {
    let twice = |x: &Tensor| x.broadcast_as(2)?.max(0);
    assert_defect(gradient(&tensor(&[5f32]), twice), &[2.0], &[1.0]);
}

#[test]
fn the_gradient_of_binary_cross_entropy_divides_by_a_rounded_sigmoid() {
    let loss = |x: &Tensor| loss::binary_cross_entropy_with_logit(x, &tensor(&[0f32]));
    assert_defect(gradient(&tensor(&[20f32]), loss), &[f32::NAN], &[1.0]);
}

/// The maximum that is subtracted should get a gradient of zero. What rounding leaves of it goes in
/// full to each element that ties for the maximum.
#[test]
fn softmax_and_its_kin_differentiate_through_their_maximum() -> Result<()> {
    const LENGTH: usize = 1500;
    let gradient = flat(gradient(&ones(&[LENGTH], DType::F16), |x| x.log_sum_exp(0)));
    assert!(
        (gradient[0] * LENGTH as f32 - 1.0).abs() > 1.0,
        "right is 1 / {LENGTH}: {}",
        gradient[0]
    );
    Ok(())
}

#[test]
fn conv_transpose2d_has_no_gradient_where_the_output_padding_reaches_the_stride() {
    let pixel = ones(&[1; 4], DType::F32);
    assert!(pixel.conv_transpose2d(&pixel, 0, 1, 1, 2).is_ok());
    assert!(any_gradient(&pixel, |x| x.conv_transpose2d(&pixel, 0, 1, 1, 2)).is_err());
}
