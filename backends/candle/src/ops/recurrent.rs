use candle_core::{Result, Tensor};
use candle_nn::VarBuilder;
use candle_nn::rnn::{GRUState, LSTMState, RNN, gru, lstm};
use opinfo::{OpInfo, ops};

use super::{Args, with_attrs};
use crate::Candle;

opinfo::register! { Candle:
    OpInfo::standard(ops::LSTM).run(|args| {
        let ([features, width], parameters) = parameters(args)?;
        let start = LSTMState::new(args["hidden"].clone(), args["cell"].clone());
        let layer = lstm(features, width, Default::default(), parameters)?;
        let states = layer.seq_init(&args["input"].transpose(0, 1)?, &start)?;
        let all = Tensor::stack(&Vec::from_iter(states.iter().map(LSTMState::h)), 0)?;
        Ok(vec![all, states.last().unwrap_or(&start).c().clone()])
    }),
    with_attrs(ops::GRU, |input, args| {
        let ([features, width], parameters) = parameters(args)?;
        let layer = gru(features, width, Default::default(), parameters)?;
        let states = layer.seq_init(&input.transpose(0, 1)?, &GRUState { h: args["hidden"].clone() })?;
        Tensor::stack(&Vec::from_iter(states.iter().map(GRUState::h)), 0)
    }),
}

/// The layer's sizes, and its parameters under the names by which it loads them.
fn parameters(args: &Args) -> Result<([usize; 2], VarBuilder<'static>)> {
    let names = [
        ("weight_ih_l0", "input_weight"),
        ("weight_hh_l0", "hidden_weight"),
        ("bias_ih_l0", "input_bias"),
        ("bias_hh_l0", "hidden_bias"),
    ];
    let tensors = names.map(|(name, operand)| (name.to_owned(), args[operand].clone()));
    let weight = &args["input_weight"];
    let sizes = [weight.dim(1)?, args["hidden_weight"].dim(1)?];
    Ok((sizes, VarBuilder::from_tensors(tensors.into(), weight.dtype(), weight.device())))
}
