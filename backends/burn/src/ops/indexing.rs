use burn::tensor::IndexingUpdateOp::{self, Add, Assign};
use burn::tensor::kind::Kind;
use burn::tensor::module::embedding;
use burn::tensor::{Bool, Int, Tensor};
use opinfo::{Limit, ops};

use super::{Args, any_rank, binding, float};
use crate::Burn;
use crate::erased::{with_kind, with_rank};
use crate::value::Value;

opinfo::register! { Burn:
    binding(ops::EMBEDDING, |args| embedding(float(args, "weight"), args["indices"].typed()))
        .limit(Limit::rank("indices", 2..=2)),
    bind!(GATHER, [Float, Int, Bool], |input; args| {
        input.gather(args.size("axis"), args["index"].typed())
    }),
    bind!(INDEX_SELECT, [Float, Int, Bool], |input; args| {
        input.select(args.size("axis"), args["index"].typed())
    }),
    binding(ops::INDEX_ADD, index_add),
    binding(ops::SCATTER, |args| scatter(args, Assign)),
    binding(ops::SCATTER_ADD, |args| scatter(args, Add)),
    binding(ops::SCATTER_REDUCE, |args| match args.text("reduce") {
        "amax" => scatter(args, IndexingUpdateOp::Max),
        "amin" => scatter(args, IndexingUpdateOp::Min),
        "prod" => scatter(args, IndexingUpdateOp::Mul),
        _ => scatter(args, Add),
    })
    .limit(Limit::one_of("reduce", ["amax", "amin", "sum", "prod"]))
    .limit(Limit::fixed("include_self", true)),
    binding(ops::MASKED_FILL, masked_fill).limit(any_rank("input")).limit(any_rank("mask")),
    bind!(MASKED_SELECT, [Float, Int], |input; args| input.mask_select(args["mask"].typed()))
        .limit(Limit::same_shapes()),
    bind!(ONE_HOT, [Float, Int], |input; args| input.one_hot::<{ D + 1 }>(args.size("classes"))),
    binding(ops::NONZERO, nonzero).limit(any_rank("input")),
}

pub(super) fn index_add(args: &Args) -> Value {
    let (input, axis) = (args["input"].take(), args.size("axis"));
    with_kind!(input.kind, K => with_rank!(input.rank, D => {
        let (index, source) = (args["index"].typed(), args["source"].typed());
        input.typed::<D, K>().select_assign(axis, index, source, Add).into()
    }))
}

pub(super) fn scatter(args: &Args, update: IndexingUpdateOp) -> Value {
    let (input, axis) = (args["input"].take(), args.size("axis"));
    with_kind!(input.kind, K => with_rank!(input.rank, D => {
        let (index, source) = (args["index"].typed(), args["source"].typed());
        input.typed::<D, K>().scatter(axis, index, source, update).into()
    }))
}

pub(super) fn masked_fill(args: &Args) -> Value {
    let input = args["input"].take();
    with_kind!(input.kind, K => with_rank!(input.rank, D => {
        let mask = args["mask"].take().unsqueezed();
        input.typed::<D, K>().mask_fill(mask, args.float("value")).into()
    }))
}

/// burn has `argwhere` only for masks, so numbers are first turned into a mask by `bool`.
fn nonzero(args: &Args) -> Tensor<2, Int> {
    let input = args["input"].take();
    with_rank!(input.rank, D => match input.kind {
        Kind::Bool => input.typed::<D, Bool>().argwhere(),
        kind => with_kind!(kind, K in [Float, Int] => input.typed::<D, K>().bool().argwhere()),
    })
}
