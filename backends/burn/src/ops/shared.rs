//! The variant `shared`: the caller keeps its operands, so burn may not write into them.
//!
//! Elementwise ops choose between their two paths in a few common helpers, and one op stands for
//! each helper.

use burn::tensor::IndexingUpdateOp::Add;
use opinfo::ops::{self, StandardOp};

use super::binary::choose;
use super::indexing::{index_add, masked_fill, scatter};
use super::{Args, Binding, any_rank};
use crate::Burn;
use crate::erased::{with_kind, with_rank};
use crate::refusal::caught;
use crate::value::Value;

/// A call on an `input` of numbers, and on `other` if the closure names it.
macro_rules! numeric {
    (|$input:ident $(, $other:ident)?| $call:expr) => {
        |args| {
            let $input = args["input"].take();
            $(let $other = args["other"].take();)?
            let rank = $input.rank$(.max($other.rank))?;
            with_kind!($input.kind, K in [Float, Int] => with_rank!(rank, D => {
                let $input = $input.unsqueezed::<D, K>();
                $(let $other = $other.unsqueezed::<D, K>();)?
                $call.into()
            }))
        }
    };
}

opinfo::register! { Burn:
    shared(ops::ABS, &["input"], numeric!(|input| input.abs())),
    shared(ops::SUB, &["input", "other"], numeric!(|input, other| input.sub(other))),
    shared(ops::LT, &["input", "other"], numeric!(|input, other| input.lower(other))),
    shared(ops::WHERE, &["condition", "input", "other"], choose),
    shared(ops::MASKED_FILL, &["input", "mask"], masked_fill),
    shared(ops::INDEX_ADD, &[], index_add),
    shared(ops::SCATTER_ADD, &[], |args| scatter(args, Add)),
}

/// `never_scalar` names the operands that some sample would give rank 0.
#[track_caller]
fn shared(op: StandardOp, never_scalar: &[&str], call: fn(&Args) -> Value) -> Binding {
    let limits = never_scalar.iter().copied().map(any_rank);
    limits.fold(Binding::standard(op), Binding::limit).variant("shared").run(move |args| {
        args.tensors().into_iter().for_each(Value::keep);
        caught(|| call(args))
    })
}
