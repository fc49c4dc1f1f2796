//! The bindings, one file for each family of ops.

/// Binds a standard op to a call on tensors of these kinds and of any rank.
///
/// The closure names the operands that share the op's kind, and after a `;` the arguments. Those
/// operands get one rank, `D`, by leading unit axes. `K` is their kind.
macro_rules! bind {
    ($op:ident, $kinds:tt, |$($operand:ident),+| $call:expr) => {
        bind!($op, $kinds, |$($operand),+; _args| $call)
    };
    ($op:ident, $kinds:tt, |$first:ident $(, $rest:ident)*; $args:ident| $call:expr) => {
        $crate::ops::binding(opinfo::ops::$op, |$args| {
            use $crate::erased::{with_kind, with_rank};
            let $first = $args[stringify!($first)].take();
            $(let $rest = $args[stringify!($rest)].take();)*
            let rank = $first.rank$(.max($rest.rank))*;
            with_kind!($first.kind, K in $kinds => with_rank!(rank, D => {
                let $first = $first.unsqueezed::<D, K>();
                $(let $rest = $rest.unsqueezed::<D, K>();)*
                $crate::ops::Results::into_values($call)
            }))
        })
        .limit($crate::ops::any_rank(stringify!($first)))
        $(.limit($crate::ops::any_rank(stringify!($rest))))*
    };
}

mod activation;
mod attention;
mod binary;
mod convolution;
mod fourier;
mod indexing;
mod linear;
mod loss;
mod normalization;
mod pooling;
mod quantized;
mod random;
mod recurrent;
mod reduction;
mod shape;
mod shared;
mod unary;

use burn::module::{Param, ParamId};
use burn::tensor::{Float, Tensor};
use opinfo::Limit;
use opinfo::ops::StandardOp;

use crate::Burn;
use crate::erased::{Erased, HIGHEST_RANK, array};
use crate::refusal::caught;
use crate::value::Value;

type Args<'a> = opinfo::Args<'a, Burn>;
type Binding = opinfo::OpInfo<Burn>;

/// Binds an op to a closure that fetches the operands from the arguments itself.
#[track_caller]
fn binding<R: Results + 'static>(op: StandardOp, call: fn(&Args) -> R) -> Binding {
    Binding::standard(op).run(move |args| caught(|| call(args).into_values()))
}

/// burn has no tensors of rank 0.
fn any_rank(operand: &str) -> Limit {
    Limit::rank(operand, 1..=HIGHEST_RANK)
}

fn float<const D: usize>(args: &Args, name: &str) -> Tensor<D> {
    args[name].typed()
}

fn optional<const D: usize>(args: &Args, name: &str) -> Option<Tensor<D>> {
    args.get(name).map(Value::typed::<D, Float>)
}

/// A tensor as a layer's parameter, tracked only if it already is.
fn parameter<const D: usize>(tensor: Tensor<D>) -> Param<Tensor<D>> {
    Param::initialized(ParamId::new(), tensor)
}

fn sizes<const N: usize>(args: &Args, name: &str) -> [usize; N] {
    array(args.sizes(name))
}

/// What a call to burn returns.
trait Results {
    fn into_values(self) -> Vec<Value>;
}

impl<const D: usize, K> Results for Tensor<D, K>
where
    K: burn::tensor::kind::Basic + 'static,
{
    fn into_values(self) -> Vec<Value> {
        vec![self.into()]
    }
}

impl<A: Into<Erased>, B: Into<Erased>> Results for (A, B) {
    fn into_values(self) -> Vec<Value> {
        vec![self.0.into().into(), self.1.into().into()]
    }
}

impl Results for Value {
    fn into_values(self) -> Vec<Value> {
        vec![self]
    }
}

impl Results for Vec<Value> {
    fn into_values(self) -> Vec<Value> {
        self
    }
}
