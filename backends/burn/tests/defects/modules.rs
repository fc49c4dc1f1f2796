//! Losses, recurrent layers, scattered extremes, splits and random numbers.

use burn::module::{Initializer, Module, ModuleMapper, Param};
use burn::nn::loss::{CTCLossConfig, Reduction, TripletMarginLossConfig};
use burn::nn::{LstmConfig, LstmState};
use burn::tensor::DType::{F16, F32, F64, I32};
use burn::tensor::IndexingUpdateOp::Max;
use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Distribution, Int, Tensor};

use crate::{NAN, assert_defect, assert_off, flat, floats, ints};

/// The one label 1, and the lengths of the input and of the labels.
fn labels(steps: i64, device: &Device) -> (Tensor<2, Int>, Tensor<1, Int>, Tensor<1, Int>) {
    let [one, steps] = [1, steps].map(|value| ints(&[value], I32, device));
    (one.clone().reshape([1, 1]), steps, one)
}

#[test]
fn the_gradient_of_ctc_loss_is_wrong_where_paths_tie() {
    let device = Device::flex().autodiff();
    let input = floats(&[1.0; 12], F64, &device).require_grad();
    let (target, steps, count) = labels(6, &device);
    let logs = log_softmax(input.clone().reshape([6, 1, 2]), 2);
    let loss = CTCLossConfig::new().init().forward(logs, target, steps, count);
    // 15 of the 21 paths start with a blank.
    assert_off(input.grad(&loss.backward()).unwrap(), 0.5 - 15.0 / 21.0, 0.5);
}

#[test]
#[should_panic(expected = "dtype mismatch")]
fn the_mean_of_ctc_loss_divides_by_lengths_in_f32() {
    let device = Device::flex();
    let (target, steps, count) = labels(1, &device);
    let logs = floats(&[-1.0; 2], F64, &device).reshape([1, 1, 2]);
    CTCLossConfig::new().init().forward_with_reduction(logs, target, steps, count, Reduction::Mean);
}

#[test]
fn the_gradient_of_a_distance_of_zero_is_nan() {
    let point = |x| floats(&[x], F32, &Device::flex().autodiff()).reshape([1, 1]);
    let anchor = point(0.0).require_grad();
    let loss = TripletMarginLossConfig::new().with_margin(3.0).init();
    let loss = loss.forward_no_reduction(anchor.clone(), point(0.0), point(1.0));
    assert_defect(anchor.grad(&loss.backward()).unwrap(), &[NAN], &[1.0]);
}

#[test]
#[should_panic(expected = "dtype mismatch")]
fn a_recurrent_layer_collects_its_states_in_f32() {
    let device = Device::flex();
    let mut layer = LstmConfig::new(1, 1, false).with_initializer(Initializer::Ones).init(&device);
    layer = layer.map(&mut Widen);
    let state = || floats(&[0.0], F64, &device).reshape([1, 1]);
    layer.forward(state().reshape([1, 1, 1]), Some(LstmState::new(state(), state())));
}

#[test]
fn the_sum_for_a_gate_overflows_on_the_way() {
    let device = Device::flex();
    let layer = LstmConfig::new(192, 1, false).with_initializer(Initializer::Ones).init(&device);
    let input: [f64; 192] = std::array::from_fn(|at| if at < 64 { 3e38 } else { -3e38 });
    let (_, state) = layer.forward(floats(&input, F32, &device).reshape([1, 1, 192]), None);
    assert_ne!(flat(state.cell), [0.0]);
}

struct Widen;

impl ModuleMapper for Widen {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|tensor| tensor.cast(F64))
    }
}

#[test]
fn a_scattered_maximum_loses_nan() {
    let device = Device::flex();
    let (index, source) = (ints(&[0], I32, &device), floats(&[NAN], F32, &device));
    assert_defect(floats(&[1.0], F32, &device).scatter(0, index, source, Max), &[1.0], &[NAN]);
}

#[test]
fn a_split_leaves_out_an_empty_part() {
    assert_eq!(floats(&[1.0], F32, &Device::flex()).split_with_sizes(vec![0, 1], 0).len(), 1);
}

#[test]
fn a_uniform_in_16_bits_reaches_its_upper_limit() {
    let options = (&Device::flex(), F16);
    let values = Tensor::<1>::random([1 << 18], Distribution::Uniform(0.0, 1.0), options);
    assert!(flat(values).contains(&1.0));
}
