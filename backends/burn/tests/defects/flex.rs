//! The forward pass on flex, and in the code that all devices share.

use std::process::Command;

use burn::module::Param;
use burn::nn::{RmsNormConfig, RotaryEncodingConfig};
use burn::tensor::DType::{F32, F64, I8, I32, I64, U8};
use burn::tensor::{Bool, Device, Tensor, module};

use crate::{INFINITY, NAN, assert_defect, assert_off, flat, floats, ints, panics};

#[test]
fn linear_on_an_empty_batch_kills_the_process() {
    const CHILD: &str = "BURN_DEFECT_CHILD";
    if std::env::var_os(CHILD).is_some() {
        let flex = &Device::flex();
        module::linear(Tensor::<3>::ones([0, 1, 1], flex), Tensor::ones([1, 1], flex), None);
        return;
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "flex::linear_on_an_empty_batch_kills_the_process"]).env(CHILD, "1");
    let status = child.output().unwrap().status;
    assert!(!matches!(status.code(), Some(0 | 101)), "it returned or panicked: {status}");
}

#[test]
fn matmul_refuses_integers_that_the_device_advertises() {
    let flex = &Device::flex();
    let square = |dtype| ints(&[2], dtype, flex).reshape([1, 1]);
    assert_eq!(flat(square(I32).matmul(square(I32))), [4.0]);
    for dtype in [I8, U8] {
        assert!(flex.supports_dtype(dtype));
        assert!(panics(|| square(dtype).matmul(square(dtype))));
    }
}

#[test]
fn nan_wins_a_pair_only_when_it_comes_first() {
    let of = |value| floats(&[value], F32, &Device::flex());
    assert!(flat(of(NAN).max_pair(of(1.0)))[0].is_nan());
    assert_defect(of(1.0).max_pair(of(NAN)), &[1.0], &[NAN]);
    assert_defect(of(1.0).min_pair(of(NAN)), &[1.0], &[NAN]);
}

#[test]
fn the_indices_of_integers_ignore_the_default_dtype() {
    let flex = &Device::flex();
    assert_eq!(floats(&[1.0], F32, flex).argmax(0).dtype(), I32);
    assert_eq!(ints(&[1], I32, flex).argmax(0).dtype(), I64);
    assert_eq!(ints(&[1], I32, flex).argsort(0).dtype(), I64);
}

#[test]
fn gathered_booleans_are_u8() {
    let flex = &Device::flex();
    let mask = Tensor::<1, Bool>::from_data([true], flex);
    assert_eq!(mask.clone().gather(0, ints(&[0], I32, flex)).dtype(), U8);
    assert_eq!(mask.select(0, ints(&[0], I32, flex)).dtype(), U8);
}

#[test]
fn an_integer_mean_truncates_after_each_axis() {
    let matrix = ints(&[1, 3, 0, 0], I32, &Device::flex()).reshape([2, 2]);
    assert_defect(matrix.mean_dims(&[0, 1]), &[0.0], &[1.0]);
}

#[test]
fn rms_norm_of_f64_is_right_to_seven_digits() {
    let flex = &Device::flex();
    let mut layer = RmsNormConfig::new(1).init(flex);
    layer.gamma = Param::from_tensor(floats(&[1.0], F64, flex));
    assert_off(layer.forward(floats(&[1.0], F64, flex)), (1.0 + 1e-5f64).sqrt().recip(), 1e-9);
}

#[test]
fn rope_multiplies_infinity_by_zero() {
    let flex = &Device::flex();
    let input = floats(&[0.0, 0.0, INFINITY, 0.0], F32, flex).reshape([1, 2, 2]);
    let second = RotaryEncodingConfig::new(2, 2).init(flex).forward(input).narrow(1, 1, 1);
    assert_defect(second, &[NAN, NAN], &[INFINITY, INFINITY]);
}

#[test]
fn attention_makes_zero_of_nan() {
    let of = |value| floats(&[value], F32, &Device::flex()).reshape([1, 1, 1, 1]);
    let output = module::attention(of(NAN), of(1.0), of(1.0), None, None, Default::default());
    assert_defect(output, &[0.0], &[NAN]);
}

#[test]
fn fmod_subtracts_a_rounded_multiple() {
    let of = |value| floats(&[value], F32, &Device::flex());
    assert_off(of(8_388_609.0).fmod(of(0.999_999_94)), 0.5, 0.5);
}

#[test]
fn atanh_loses_its_digits_near_minus_one() {
    let input = f64::from(-0.999_999_94_f32);
    let right = -(-input).atanh();
    assert_off(floats(&[input], F32, &Device::flex()).atanh(), right, 0.01);
}

#[test]
fn round_loses_the_sign_of_zero() {
    assert_defect(floats(&[-0.5], F32, &Device::flex()).round(), &[0.0], &[-0.0]);
}
