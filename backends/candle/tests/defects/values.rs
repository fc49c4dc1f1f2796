//! Special and extreme values.

use candle_core::{DType, Result, Tensor};
use candle_nn::attention::{AttnMask, flash_attn};
use candle_nn::rnn::{LSTMConfig, RNN, lstm};
use candle_nn::{VarBuilder, loss, ops};

use crate::{CPU, assert_defect, flat, ones, tensor};

const NAN: f32 = f32::NAN;
const INFINITY: f32 = f32::INFINITY;

#[test]
fn nan_wins_a_comparison_only_when_it_comes_first() {
    let (one, nan, both) = (tensor(&[1f32]), tensor(&[NAN]), tensor(&[1f32, NAN]));
    for extreme in [Tensor::maximum::<&Tensor>, Tensor::minimum::<&Tensor>] {
        assert!(flat(extreme(&nan, &one))[0].is_nan());
        assert_defect(extreme(&one, &nan), &[1.0], &[NAN]);
    }
    assert_defect(both.max(0), &[1.0], &[NAN]);
    assert_defect(both.argmax(0), &[0.0], &[1.0]);
    assert_defect(tensor(&[[[[1f32, NAN]]]]).max_pool2d((1, 2)), &[1.0], &[NAN]);
}

#[test]
fn relu_drops_nan() {
    assert_defect(tensor(&[NAN]).relu(), &[0.0], &[NAN]);
}

#[test]
fn nan_leaves_the_numbers_of_a_row_unsorted() {
    let sorted = tensor(&[2f32, NAN, 1.]).sort_last_dim(true).map(|(values, _)| values);
    assert_defect(sorted, &[2.0, NAN, 1.0], &[1.0, 2.0, NAN]);
}

#[test]
fn cumsum_multiplies_later_elements_by_zero() {
    assert_defect(tensor(&[1f32, INFINITY]).cumsum(0), &[NAN, INFINITY], &[1.0, INFINITY]);
}

#[test]
fn log_sum_exp_subtracts_an_infinite_maximum_from_itself() {
    assert_defect(tensor(&[1f32, INFINITY]).log_sum_exp(0), &[NAN], &[INFINITY]);
    assert_defect(tensor(&[-INFINITY]).log_sum_exp(0), &[NAN], &[-INFINITY]);
}

#[test]
fn pow_takes_the_logarithm_of_its_base() {
    assert_defect(tensor(&[-2f32, 0.]).pow(&tensor(&[2f32, 0.])), &[NAN, NAN], &[4.0, 1.0]);
}

#[test]
fn the_one_pass_variance_of_layer_norm_goes_negative() -> Result<()> {
    let input = tensor(&[8191.3804f32, 8191.3086]);
    let weight = ones(&[2], DType::F32);
    let normalized = flat(ops::layer_norm(&input, &weight, &weight.zeros_like()?, 0.0));
    assert!(normalized.iter().all(|value| value.is_nan()), "right is [1, -1]: {normalized:?}");
    Ok(())
}

#[test]
fn binary_cross_entropy_takes_the_logarithm_of_a_rounded_sigmoid() {
    let loss = loss::binary_cross_entropy_with_logit(&tensor(&[20f32]), &tensor(&[0f32]));
    assert_defect(loss, &[INFINITY], &[20.0]);
}

#[test]
fn flash_attention_of_one_batch_returns_f32() -> Result<()> {
    let x = ones(&[1; 4], DType::F64);
    let output = flash_attn::<f64>(&x, &x, &x, 1.0, AttnMask::None, None, None)?;
    assert_eq!(output.dtype(), DType::F32, "right is f64");
    Ok(())
}

#[test]
fn flash_attention_of_one_batch_takes_the_width_of_the_keys_for_that_of_the_values() -> Result<()> {
    let (key, value) = (ones(&[1; 4], DType::F32), ones(&[1, 1, 1, 5], DType::F32));
    let output = flash_attn::<f32>(&key, &key, &value, 1.0, AttnMask::None, None, None)?;
    assert_eq!(output.dims(), [1; 4], "right is [1, 1, 1, 5]");
    Ok(())
}

#[test]
fn mish_and_elu_round_an_exponential_beside_one() -> Result<()> {
    assert_defect(ops::mish(&tensor(&[-8f32]).to_dtype(DType::BF16)?), &[-0.0], &[-0.0027]);
    let small = tensor(&[-0.03f32]).to_dtype(DType::F8E4M3)?;
    assert_defect(small.elu(1.0), &[0.0], &[-0.029]);
    Ok(())
}

#[test]
fn sums_in_f8_stall_and_saturate() -> Result<()> {
    assert_defect(ones(&[64], DType::F8E4M3).sum(0), &[16.0], &[64.0]);
    let large = tensor(&[448f32, 448., -448.]).to_dtype(DType::F8E4M3)?;
    assert_defect(large.sum(0), &[0.0], &[448.0]);
    Ok(())
}

#[test]
fn the_mean_of_nothing_is_zero_in_f8() {
    assert!(flat(ones(&[0], DType::F32).mean(0))[0].is_nan());
    assert_defect(ones(&[0], DType::F8E4M3).mean(0), &[0.0], &[NAN]);
}

#[test]
fn transposed_convolutions_take_a_stride_of_zero() {
    let (row, image) = (ones(&[1, 1, 2], DType::F32), ones(&[1, 1, 2, 2], DType::F32));
    assert!(row.conv_transpose1d(&row, 0, 0, 0, 1, 1).is_ok(), "right is an error");
    assert!(image.conv_transpose2d(&image, 0, 0, 0, 1).is_ok(), "right is an error");
}

#[test]
fn a_scalar_product_turns_minus_zero_into_zero() {
    assert_defect(tensor(&[-0f32]) * 3.0, &[0.0], &[-0.0]);
}

#[test]
fn causal_attention_of_one_query_or_several_batches_ignores_its_offset() -> Result<()> {
    // With an offset of 0, the first query sees only the first value.
    let first = |batch: usize, queries: usize| {
        let value = tensor(&[0f32, 3., 6.]).reshape((1, 3, 1, 1))?.repeat((batch, 1, 1, 1))?;
        let (query, key) = (ones(&[batch, queries, 1, 1], DType::F32), value.ones_like()?);
        let output = flash_attn::<f32>(&query, &key, &value, 1.0, AttnMask::causal(), None, None)?;
        output.flatten_all()?.narrow(0, 0, 1)
    };
    assert_eq!(flat(first(1, 2)), [0.0]);
    assert_defect(first(1, 1), &[3.0], &[0.0]);
    assert_defect(first(2, 2), &[1.5], &[0.0]);
    Ok(())
}

#[test]
fn flash_attention_takes_keys_of_another_width_than_the_queries() {
    let (query, key) = (ones(&[1, 1, 1, 2], DType::F32), ones(&[1, 1, 1, 3], DType::F32));
    assert!(flash_attn::<f32>(&query, &key, &query, 1.0, AttnMask::None, None, None).is_ok());
}

#[test]
fn silu_in_f8_divides_by_an_exponential_that_has_saturated() -> Result<()> {
    let input = tensor(&[-44f32]).to_dtype(DType::F8E4M3)?;
    assert_defect(input.silu(), &[-0.1015625], &[-0.0]);
    Ok(())
}

#[test]
fn the_sum_for_a_gate_overflows_on_the_way() {
    let weights = [("weight_ih_l0", 192), ("weight_hh_l0", 1)]
        .map(|(name, length)| (name.to_owned(), ones(&[4, length], DType::F32)));
    let weights = VarBuilder::from_tensors(weights.into(), DType::F32, CPU);
    let layer = lstm(192, 1, LSTMConfig::default_no_bias(), weights).unwrap();
    let input: [f32; 192] = std::array::from_fn(|at| if at < 64 { 3e38 } else { -3e38 });
    let state = layer.step(&tensor(&[input]), &layer.zero_state(1).unwrap());
    assert_ne!(flat(state.map(|state| state.c)), [0.0]);
}
