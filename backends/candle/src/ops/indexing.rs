use candle_core::{Result, Tensor, WithDType};
use candle_nn::Embedding;
use opinfo::ops::{self, StandardOp};

use super::{Args, Binding, with_attrs};
use crate::Candle;
use crate::element::with_element;

opinfo::register! { Candle:
    OpInfo::standard(ops::EMBEDDING).run(embedding),
    with_attrs(ops::GATHER, |x, args| x.gather(&args["index"], args.size("axis"))),
    with_attrs(ops::INDEX_SELECT, |x, args| x.index_select(&args["index"], args.size("axis"))),
    writing(ops::INDEX_ADD, Tensor::index_add),
    writing(ops::SCATTER, Tensor::scatter),
    writing(ops::SCATTER_ADD, Tensor::scatter_add),
    in_place(ops::SCATTER, Tensor::scatter_set),
    in_place(ops::SCATTER_ADD, Tensor::scatter_add_set),
    with_attrs(ops::ONE_HOT, one_hot),
}

fn embedding(args: &Args) -> Result<Tensor> {
    let weight = &args["weight"];
    args["indices"].apply(&Embedding::new(weight.clone(), weight.dim(1)?))
}

fn one_hot(input: &Tensor, args: &Args) -> Result<Tensor> {
    with_element!(input.dtype(), T => {
        let [on, off] = [1.0, 0.0].map(<T as WithDType>::from_f64);
        candle_nn::encoding::one_hot(input.clone(), args.size("classes"), on, off)
    })
}

#[track_caller]
fn writing(
    op: StandardOp,
    call: fn(&Tensor, &Tensor, &Tensor, usize) -> Result<Tensor>,
) -> Binding {
    with_attrs(op, move |x, args| call(x, &args["index"], &args["source"], args.size("axis")))
}

#[track_caller]
fn in_place(op: StandardOp, call: fn(&Tensor, &Tensor, &Tensor, usize) -> Result<()>) -> Binding {
    Binding::standard(op)
        .run_in_place(move |args, x| call(x, &args["index"], &args["source"], args.size("axis")))
}
