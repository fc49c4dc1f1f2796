//! Ops whose operands' axes are tied to each other.

use opinfo::DType::{BF16, I32};
use opinfo::{Args, Dimension, Host, OpInfo, Operand, Output, Tensor};

use super::{FLOATS, floats, grid, matrix, rounded};
use crate::backend::Error;

pub fn linear(fault: &'static str) -> OpInfo<Host> {
    OpInfo::<Host>::new("linear")
        .dimensions([
            Dimension::batch("tokens"),
            Dimension::channel("features"),
            Dimension::reduced("depth"),
        ])
        .operand(Operand::new("input", "tokens, depth"))
        .operand(Operand::new("weight", "depth, features"))
        .output(Output::new("tokens, features"))
        .formula(|args| args["input"].matmul(&args["weight"]))
        .dtypes("cpu", [&FLOATS[..], &[I32]].concat())
        .backward("cpu", FLOATS)
        .run(move |args| product(args, fault))
        .run_backward(move |args, upstream| {
            let (input, weight) = (floats(args, "input")?, floats(args, "weight")?);
            let ([tokens, depth], [_, features]) = (matrix(&args["input"]), matrix(upstream));
            let upstream = upstream.to_f64();
            let from = |token: usize, feature: usize| upstream[token * features + feature] as f32;
            let of_input = grid(tokens, depth)
                .map(|(t, k)| (0..features).map(|f| from(t, f) * weight[k * features + f]).sum());
            let first = usize::from(fault == "gradient");
            let of_weight = grid(depth, features)
                .map(|(k, f)| (first..tokens).map(|t| from(t, f) * input[t * depth + k]).sum());
            Ok(vec![
                Some(rounded(args.dtype(), &[tokens, depth], of_input)?),
                Some(rounded(args.dtype(), &[depth, features], of_weight)?),
            ])
        })
}

fn product(args: &Args<'_, Host>, fault: &str) -> Result<Tensor, Error> {
    let ([tokens, depth], [_, features]) = (matrix(&args["input"]), matrix(&args["weight"]));
    let used = if fault == "tail" && depth > 16 { depth / 16 * 16 } else { depth };
    let pairs = |(t, f)| (0..used).map(move |k| (t * depth + k, k * features + f));
    let terms = grid(tokens, features).map(pairs);
    if args.dtype() == I32 {
        let (input, weight) = (args["input"].as_slice::<i32>()?, args["weight"].as_slice::<i32>()?);
        let sums = terms.map(|terms| {
            terms.map(|(a, b)| input[a].wrapping_mul(weight[b])).fold(0, i32::wrapping_add)
        });
        return Ok(Tensor::new([tokens, features], &Vec::from_iter(sums))?);
    }
    let (input, weight) = (floats(args, "input")?, floats(args, "weight")?);
    let scale = if fault == "scaled" && args.dtype() == BF16 && depth >= 1024 { 1.05 } else { 1.0 };
    let sums = terms.map(|terms| scale * terms.map(|(a, b)| input[a] * weight[b]).sum::<f32>());
    rounded(args.dtype(), &[tokens, features], sums)
}

pub fn swiglu() -> OpInfo<Host> {
    OpInfo::<Host>::new("swiglu")
        .dimensions([Dimension::batch("tokens"), Dimension::channel("hidden")])
        .operand(Operand::new("input", "tokens, 2 * hidden"))
        .output(Output::new("tokens, hidden"))
        .formula(|args| {
            let hidden = args["input"].shape()[1] / 2;
            let [gate, up] = [0, hidden].map(|start| args["input"].narrow(1, start, hidden));
            &gate * gate.sigmoid() * up
        })
        .dtypes("cpu", FLOATS)
        .run(|args| {
            let (input, [tokens, both]) = (floats(args, "input")?, matrix(&args["input"]));
            let results = grid(tokens, both / 2).map(|(t, h)| {
                let (gate, up) = (input[t * both + h], input[t * both + both / 2 + h]);
                gate / (1.0 + (-gate).exp()) * up
            });
            rounded(args.dtype(), &[tokens, both / 2], results)
        })
}

/// The sum of each group of columns, times the group's gain.
pub fn pooled() -> OpInfo<Host> {
    OpInfo::<Host>::new("pooled")
        .dimensions([
            Dimension::batch("rows"),
            Dimension::channel("groups").at_least(1),
            Dimension::reduced("width"),
        ])
        .operand(Operand::new("input", "rows, groups * width"))
        .operand(Operand::new("gain", "groups").within(0.5..=2.0))
        .output(Output::shaped_by(|lengths| vec![lengths.of("rows"), lengths.of("groups"), 1]))
        .samples(|samples| {
            samples.basic("wide").length("width", 40);
            samples.basic("listed").operand("input", [2, 6]).operand("gain", [3]);
        })
        .formula(|args| {
            let (shape, groups) = (args["input"].shape(), args["gain"].shape()[0]);
            args["input"].reshape([shape[0], groups, shape[1] / groups]).sum([2])
                * args["gain"].unsqueeze(1)
        })
        .dtypes("cpu", FLOATS)
        .run(|args| {
            let (input, gain) = (floats(args, "input")?, floats(args, "gain")?);
            let ([rows, columns], groups) = (matrix(&args["input"]), gain.len());
            let width = columns / groups;
            let sums = grid(rows, groups).map(|(r, g)| {
                gain[g] * input[r * columns + g * width..][..width].iter().sum::<f32>()
            });
            rounded(args.dtype(), &[rows, groups, 1], sums)
        })
}

/// Adds the last keys to the queries. The kernel panics if there are more queries than keys.
pub fn newest() -> OpInfo<Host> {
    OpInfo::<Host>::new("newest")
        .dimensions([Dimension::batch("keys"), Dimension::batch("queries").at_most("keys")])
        .operand(Operand::new("query", "queries"))
        .operand(Operand::new("key", "keys"))
        .output(Output::new("queries"))
        .formula(|args| {
            let (queries, keys) = (args["query"].shape()[0], args["key"].shape()[0]);
            &args["query"] + args["key"].narrow(0, keys - queries, queries)
        })
        .dtypes("cpu", FLOATS)
        .run(|args| {
            let (query, key) = (floats(args, "query")?, floats(args, "key")?);
            let sums = query.iter().zip(&key[key.len() - query.len()..]).map(|(q, k)| q + k);
            rounded(args.dtype(), &[query.len()], sums)
        })
}

/// Picks rows of a table. The kernel panics on an index that is out of range.
pub fn lookup() -> OpInfo<Host> {
    OpInfo::<Host>::new("lookup")
        .dimensions([
            Dimension::batch("rows"),
            Dimension::channel("width"),
            Dimension::batch("tokens"),
        ])
        .operand(Operand::new("table", "rows, width"))
        .operand(Operand::indices("picks", "tokens", "rows"))
        .output(Output::new("tokens, width"))
        .attr("scale", 0.3)
        .samples(|samples| {
            samples.basic("listed").operand("table", [9, 2]).operand("picks", [4]);
        })
        .formula(|args| args["table"].index_select(0, &args["picks"]) * args.float("scale"))
        .dtypes("cpu", FLOATS)
        .run(|args| {
            let (table, picks) = (floats(args, "table")?, args["picks"].as_slice::<i64>()?);
            let ([_, width], scale) = (matrix(&args["table"]), args.float("scale") as f32);
            let picked =
                grid(picks.len(), width).map(|(t, w)| scale * table[picks[t] as usize * width + w]);
            rounded(args.dtype(), &[picks.len(), width], picked)
        })
}
