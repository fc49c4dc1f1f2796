//! Ops that write their operands, on a backend whose tensors are values.

use opinfo::DType::{F32, I32};
use opinfo::{Access, Backend, Dimension, Host, OpInfo, Operand, Output, dispatch};

use super::{FLOATS, floats, grid, matrix, rounded};

/// Adds the input to the residual in place, and returns the RMS norm of the sum.
pub fn add_norm(fault: &'static str) -> OpInfo<Host> {
    OpInfo::<Host>::new("add_norm")
        .dimensions([Dimension::batch("tokens"), Dimension::reduced("hidden").at_least(1)])
        .operand(Operand::new("input", "tokens, hidden"))
        .operand(Operand::new("residual", "tokens, hidden").access(Access::ReadWrite))
        .operand(Operand::new("weight", "hidden"))
        .output(Output::new("tokens, hidden"))
        .attr("eps", 1e-3)
        .formula(|args| {
            let sum = &args["input"] + &args["residual"];
            let scale = (sum.square().mean([1]) + args.float("eps")).rsqrt();
            (&sum * scale * &args["weight"], sum)
        })
        .dtypes("cpu", FLOATS)
        .run_mut(["residual"], move |args, [residual]| {
            let (input, weight) = (floats(args, "input")?, floats(args, "weight")?);
            let [tokens, hidden] = matrix(residual);
            let sum =
                Vec::from_iter(input.iter().zip(residual.to_f64()).map(|(x, r)| x + r as f32));
            let scale = |row: &[f32]| {
                let mean_square = row.iter().map(|x| x * x).sum::<f32>() / hidden as f32;
                (mean_square + args.float("eps") as f32).sqrt().recip()
            };
            let scales = Vec::from_iter(sum.chunks(hidden).map(scale));
            if fault != "stale" {
                *residual = rounded(args.dtype(), &[tokens, hidden], sum.iter().copied())?;
            }
            let normed =
                grid(tokens, hidden).map(|(t, h)| sum[t * hidden + h] * scales[t] * weight[h]);
            rounded(args.dtype(), &[tokens, hidden], normed)
        })
}

/// An op that fills a destination, and returns nothing.
pub fn described_relu_into<B: Backend>() -> OpInfo<B> {
    OpInfo::new("relu_into")
        .dimensions([Dimension::batch("rows"), Dimension::channel("columns")])
        .operand(Operand::new("out", "rows, columns").access(Access::Write))
        .operand(Operand::new("input", "rows, columns"))
        .formula(|args| args["input"].maximum(0.0))
}

pub fn relu_into(fault: &'static str) -> OpInfo<Host> {
    let info = described_relu_into::<Host>().dtypes("cpu", [F32, I32]);
    // The formula gets zeros for the destination, so adding it changes no answer.
    let info = match fault {
        "accumulates" => info.formula(|args| &args["out"] + args["input"].maximum(0.0)),
        _ => info,
    };
    info.run_mut(["out"], move |args, [out]| {
        dispatch!(args.dtype(), T in [f32, i32] => {
            for (out, &x) in out.as_mut_slice::<T>()?.iter_mut().zip(args["input"].as_slice::<T>()?) {
                let (zero, is_nan) = (T::default(), f64::from(x).is_nan());
                let right = if x < zero { zero } else { x };
                match fault {
                    "skips-zeros" if right == zero => {}
                    "skips-nan" if is_nan => {}
                    "accumulates" if args.dtype() == F32 => *out += right,
                    _ => *out = right,
                }
            }
            Ok(())
        })
    })
}
