//! The bindings, one file for each family of ops.

mod activation;
mod attention;
mod binary;
mod convolution;
mod indexing;
mod linear;
mod loss;
mod normalization;
mod pooling;
mod quantized;
mod recurrent;
mod reduction;
mod shape;
mod unary;

use candle_core::{Result, Tensor};
use opinfo::ops::StandardOp;

use crate::Candle;

type Args<'a> = opinfo::Args<'a, Candle>;
type Binding = opinfo::OpInfo<Candle>;

/// Binds an op to a function of `input` alone.
#[track_caller]
fn unary(op: StandardOp, call: fn(&Tensor) -> Result<Tensor>) -> Binding {
    Binding::standard(op).run(move |args| call(&args["input"]))
}

/// Binds an op to a function of `input` and `other`.
#[track_caller]
fn binary(op: StandardOp, call: fn(&Tensor, &Tensor) -> Result<Tensor>) -> Binding {
    Binding::standard(op).run(move |args| call(&args["input"], &args["other"]))
}

/// Binds an op to a function of `input` and its attributes.
#[track_caller]
fn with_attrs(
    op: StandardOp,
    call: impl Fn(&Tensor, &Args) -> Result<Tensor> + 'static,
) -> Binding {
    Binding::standard(op).run(move |args| call(&args["input"], args))
}
