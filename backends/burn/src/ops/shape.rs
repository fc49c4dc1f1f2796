use burn::tensor::kind::Kind;
use burn::tensor::ops::PadMode;
use burn::tensor::{FloatDType, IntDType, Shape, Slice, Tensor};
use opinfo::{Limit, ops};

use super::{Args, any_rank, binding, sizes};
use crate::Burn;
use crate::data::{burn_dtype, burn_shape};
use crate::erased::{kind_of, with_kind, with_rank};
use crate::value::Value;

opinfo::register! { Burn:
    binding(ops::CAST, cast).limit(any_rank("input")),
    bind!(CAT, [Float, Int, Bool], |first; args| {
        Tensor::cat(parts(first, args), args.size("axis"))
    }),
    bind!(STACK, [Float, Int, Bool], |first; args| {
        Tensor::stack::<{ D + 1 }>(parts(first, args), args.size("axis"))
    }),
    bind!(SLICE, [Float, Int, Bool], |input; args| input.slice_dim(args.size("axis"), slice(args))),
    bind!(SPLIT, [Float, Int, Bool], |input; args| {
        let (axis, head) = (args.size("axis"), args.size("head"));
        let rest = input.dims()[axis].saturating_sub(head);
        Vec::from_iter(input.split_with_sizes(vec![head, rest], axis).into_iter().map(Value::from))
    }),
    bind!(PERMUTE, [Float, Int, Bool], |input; args| input.permute(sizes::<D>(args, "axes"))),
    bind!(RESHAPE, [Float, Int, Bool], |input; args| {
        let shape = shape(args);
        with_rank!(shape.len(), R => in_shape(input.reshape::<R, _>(shape), args))
    }),
    bind!(EXPAND, [Float, Int, Bool], |input; args| {
        let shape = shape(args);
        with_rank!(shape.len(), R => in_shape(input.expand::<R, _>(shape), args))
    }),
    bind!(REPEAT, [Float, Int, Bool], |input; args| input.repeat(args.sizes("repeats"))),
    bind!(FLIP, [Float, Int, Bool], |input; args| {
        let count = args.sizes("axes").len();
        with_rank!(count, N in [0, 1, 2, 3] => input.flip(sizes::<N>(args, "axes")))
    }),
    bind!(ROLL, [Float, Int, Bool], |input; args| {
        input.roll_dim(args.int("shift"), args.size("axis"))
    }),
    bind!(PAD, [Float, Int], |input; args| input.pad(padding(args), pad_mode(args)))
        .limit(Limit::single_precision("value")),
    bind!(TRIL, [Float, Int], |input; args| input.tril(args.int("diagonal"))),
    bind!(TRIU, [Float, Int], |input; args| input.triu(args.int("diagonal"))),
    binding(ops::ARANGE, arange).limit(unsigned_step()),
    binding(ops::FULL, full),
}

fn cast(args: &Args) -> Value {
    let (input, to) = (args["input"].take(), burn_dtype(args.target("to")));
    let from = input.kind;
    with_rank!(input.rank, D => match kind_of(to) {
        Kind::Float => {
            with_kind!(from, K => input.typed::<D, K>().cast(FloatDType::from(to)).into())
        }
        Kind::Int => with_kind!(from, K => input.typed::<D, K>().cast(IntDType::from(to)).into()),
        Kind::Bool => with_kind!(from, K in [Float, Int] => input.typed::<D, K>().bool().into()),
    })
}

fn parts<const D: usize, K>(first: Tensor<D, K>, args: &Args) -> Vec<Tensor<D, K>>
where
    K: burn::tensor::kind::Basic + 'static,
{
    let others = args.tensors().into_iter().skip(1).map(Value::typed);
    [first].into_iter().chain(others).collect()
}

fn slice(args: &Args) -> Slice {
    let [start, end, step] = ["start", "end", "step"].map(|name| args.int(name) as isize);
    Slice::new(start, Some(end), step)
}

fn shape(args: &Args) -> Shape {
    burn_shape(args.sizes("shape")).into()
}

fn in_shape(result: impl Into<Value>, args: &Args) -> Value {
    result.into().in_shape(args.sizes("shape"))
}

fn padding(args: &Args) -> Vec<(usize, usize)> {
    args.sizes("before").iter().copied().zip(args.sizes("after").iter().copied()).collect()
}

fn pad_mode(args: &Args) -> PadMode {
    match args.text("mode") {
        "reflect" => PadMode::Reflect,
        "replicate" => PadMode::Edge,
        _ => PadMode::Constant(args.float("value") as f32),
    }
}

/// The step is a `usize`. A limit can only list values, so these are the small ones and the first
/// that f32 does not hold.
fn unsigned_step() -> Limit {
    Limit::one_of("step", (1..=255).chain([0, (1 << 24) + 1]).map(f64::from))
}

fn arange(args: &Args) -> Value {
    let dtype = burn_dtype(args.dtype());
    let [start, end, step] = ["start", "end", "step"].map(|name| args.float(name) as i64);
    let options = (&args.device().device, dtype);
    with_kind!(kind_of(dtype), K in [Int] => {
        Tensor::<1, K>::arange_step(start..end, step as usize, options).into()
    })
}

fn full(args: &Args) -> Value {
    let (dtype, shape) = (burn_dtype(args.dtype()), shape(args));
    let options = (&args.device().device, dtype);
    with_kind!(kind_of(dtype), K => with_rank!(shape.len(), D => {
        in_shape(Tensor::<D, K>::full(shape, args.float("value"), options), args)
    }))
}
