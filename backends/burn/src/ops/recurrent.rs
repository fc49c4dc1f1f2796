use burn::module::Initializer;
use burn::nn::gru::GruConfig;
use burn::nn::{GateController, Linear, LstmConfig, LstmState};
use burn::tensor::Tensor;
use opinfo::ops;

use super::{Args, binding, float, parameter};
use crate::Burn;

opinfo::register! { Burn:
    binding(ops::LSTM, lstm),
    binding(ops::GRU, gru),
}

/// burn has a pair of linear layers for each gate, whose weights are [in, out].
fn gates<const N: usize>(args: &Args) -> [GateController; N] {
    let layers = |weight, bias| {
        let weights = float::<2>(args, weight).transpose().chunk(N, 1);
        let parts = weights.into_iter().zip(float::<1>(args, bias).chunk(N, 0));
        parts
            .map(|(weight, bias)| Linear { weight: parameter(weight), bias: Some(parameter(bias)) })
    };
    let pairs = layers("input_weight", "input_bias").zip(layers("hidden_weight", "hidden_bias"));
    let mut gates = pairs.map(|(input_transform, hidden_transform)| GateController {
        input_transform,
        hidden_transform,
    });
    std::array::from_fn(|_| gates.next().expect("the parameters have a part for each gate"))
}

fn lstm(args: &Args) -> (Tensor<3>, Tensor<2>) {
    let (input, hidden) = (float::<3>(args, "input"), float::<2>(args, "hidden"));
    let config = LstmConfig::new(input.dims()[2], hidden.dims()[1], true).with_batch_first(false);
    let mut layer = config.with_initializer(Initializer::Zeros).init(&input.device());
    let [input_gate, forget_gate, cell_gate, output_gate] = gates(args);
    (layer.input_gate, layer.forget_gate) = (input_gate, Some(forget_gate));
    (layer.cell_gate, layer.output_gate) = (cell_gate, output_gate);
    let (states, last) = layer.forward(input, Some(LstmState::new(float(args, "cell"), hidden)));
    (states, last.cell)
}

fn gru(args: &Args) -> Tensor<3> {
    let (input, hidden) = (float::<3>(args, "input"), float::<2>(args, "hidden"));
    let config = GruConfig::new(input.dims()[2], hidden.dims()[1], true);
    let mut layer = config.with_initializer(Initializer::Zeros).init(&input.device());
    [layer.reset_gate, layer.update_gate, layer.new_gate] = gates(args);
    layer.forward(input.swap_dims(0, 1), Some(hidden)).swap_dims(0, 1)
}
