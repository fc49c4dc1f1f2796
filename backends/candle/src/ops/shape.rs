use candle_core::{Result, Tensor, WithDType};
use opinfo::{Limit, ops};

use super::{Args, with_attrs};
use crate::Candle;
use crate::element::{candle_dtype, with_element};

opinfo::register! { Candle:
    with_attrs(ops::CAST, |x, args| x.to_dtype(candle_dtype(args.target("to"))?)),
    OpInfo::standard(ops::CAT).run(|args| Tensor::cat(&args.tensors(), args.size("axis"))),
    OpInfo::standard(ops::STACK).run(|args| Tensor::stack(&args.tensors(), args.size("axis"))),
    with_attrs(ops::SLICE, slice).limit(Limit::fixed("step", 1)),
    with_attrs(ops::PERMUTE, |x, args| x.permute(args.sizes("axes"))),
    with_attrs(ops::RESHAPE, |x, args| x.reshape(args.sizes("shape"))),
    with_attrs(ops::EXPAND, |x, args| x.expand(args.sizes("shape"))),
    with_attrs(ops::REPEAT, |x, args| x.repeat(args.sizes("repeats"))),
    with_attrs(ops::FLIP, |x, args| x.flip(args.sizes("axes"))),
    with_attrs(ops::ROLL, |x, args| x.roll(args.int("shift").try_into()?, args.size("axis"))),
    with_attrs(ops::PAD, pad)
        .limit(Limit::one_of("mode", ["constant", "replicate"]))
        .limit(Limit::fixed("value", 0.0)),
    OpInfo::standard(ops::ARANGE).run(arange),
    OpInfo::standard(ops::EYE).run(eye),
    OpInfo::standard(ops::FULL).run(full),
    OpInfo::standard(ops::FULL).run_into(fill),
}

fn slice(input: &Tensor, args: &Args) -> Result<Tensor> {
    input.narrow(args.size("axis"), args.size("start"), args.size("end") - args.size("start"))
}

/// candle pads one axis in each call.
fn pad(input: &Tensor, args: &Args) -> Result<Tensor> {
    let pad_axis = match args.text("mode") {
        "replicate" => Tensor::pad_with_same,
        _ => Tensor::pad_with_zeros,
    };
    let (before, after) = (args.sizes("before"), args.sizes("after"));
    (0..input.rank())
        .try_fold(input.clone(), |x, axis| pad_axis(&x, axis, before[axis], after[axis]))
}

fn arange(args: &Args) -> Result<Tensor> {
    with_element!(candle_dtype(args.dtype())?, T => {
        let [start, end, step] = ["start", "end", "step"].map(|name| scalar::<T>(args, name));
        Tensor::arange_step(start, end, step, args.device())
    })
}

/// candle makes only square ones.
fn eye(args: &Args) -> Result<Tensor> {
    let (rows, columns) = (args.size("rows"), args.size("columns"));
    let square = Tensor::eye(rows.max(columns), candle_dtype(args.dtype())?, args.device())?;
    square.narrow(0, 0, rows)?.narrow(1, 0, columns)
}

fn full(args: &Args) -> Result<Tensor> {
    with_element!(candle_dtype(args.dtype())?, T => {
        Tensor::full(scalar::<T>(args, "value"), args.sizes("shape"), args.device())
    })
}

fn fill(args: &Args, out: &mut Tensor) -> Result<()> {
    with_element!(out.dtype(), T => out.const_set(scalar::<T>(args, "value").to_scalar()))
}

/// The conversion is exact, because attributes arrive rounded to the cell's dtype.
fn scalar<T: WithDType>(args: &Args, name: &str) -> T {
    T::from_f64(args.float(name))
}
