//! Ops whose operands and outputs have dtypes and checks of their own.

use opinfo::DType::{F8E4M3, F32, I8, I32};
use opinfo::{Dimension, Host, OpInfo, Operand, Output, Tensor};

use super::{FLOATS, floats, matrix, rounded};

/// Gives each block of 32 values a scale. The kernel rounds toward zero, and the formula to nearest.
pub fn quantize(fault: &'static str) -> OpInfo<Host> {
    OpInfo::<Host>::new("quantize")
        .dimensions([Dimension::batch("rows"), Dimension::channel("width")])
        .operand(Operand::new("input", "rows, width").within(-8.0..=8.0))
        .output(Output::new("rows, width").dtype(I8).within_one_step())
        .output(Output::new("rows, width / 32").dtype(F32))
        .formula(|args| {
            let &[rows, width] = args["input"].shape() else { unreachable!() };
            let blocks = args["input"].reshape([rows, width / 32, 32]);
            let scales = blocks.abs().max([2]).maximum(0.5) / 127.0;
            ((blocks / &scales).round().reshape([rows, width]), scales.squeeze([2]))
        })
        .dtypes("cpu", FLOATS)
        .run(move |args| {
            let (input, [rows, width]) = (floats(args, "input")?, matrix(&args["input"]));
            let scale = |block: &[f32]| block.iter().fold(0.5, |most, x| x.abs().max(most)) / 127.0;
            let scales = Vec::from_iter(input.chunks(32).map(scale));
            let offset = if fault == "offset" { 2.0 } else { 0.0 };
            let steps =
                input.iter().enumerate().map(|(at, x)| (x / scales[at / 32] + offset) as i8);
            Ok((
                Tensor::new([rows, width], &Vec::from_iter(steps))?,
                Tensor::new([rows, width / 32], &scales)?,
            ))
        })
}

pub fn dequantize(fault: &'static str) -> OpInfo<Host> {
    OpInfo::<Host>::new("dequantize")
        .dimensions([Dimension::batch("rows"), Dimension::channel("width")])
        .operand(Operand::new("data", "rows, width").dtype(F8E4M3))
        .operand(Operand::new("scales", "rows, width / 32").dtype(F32).within(0.5..=2.0))
        .output(Output::new("rows, width"))
        .formula(|args| {
            let &[rows, width] = args["data"].shape() else { unreachable!() };
            let blocks = args["data"].reshape([rows, width / 32, 32]);
            (blocks * args["scales"].unsqueeze(2)).reshape([rows, width])
        })
        .dtypes("cpu", FLOATS)
        .run(move |args| {
            assert_eq!(args["data"].dtype(), F8E4M3);
            let (data, scales) = (floats(args, "data")?, args["scales"].as_slice::<f32>()?);
            let block = if fault == "block" { 64 } else { 32 };
            let values = data.iter().enumerate().map(|(at, x)| x * scales[at / block]);
            rounded(args.dtype(), args["data"].shape(), values)
        })
}

/// The two best experts of each token. The kernel breaks ties the other way than the formula does.
pub fn route(fault: &'static str) -> OpInfo<Host> {
    OpInfo::<Host>::new("route")
        .dimensions([Dimension::batch("tokens"), Dimension::reduced("experts").at_least(2)])
        .operand(Operand::new("scores", "tokens, experts").within(-4.0..=4.0))
        .output(Output::new("tokens, k").dtype(I32).points_into("scores", 1))
        .attr("k", 2)
        .samples(|samples| {
            samples.basic("tied").values("scores", [1, 4], &[3.0, 1.0, 3.0, 3.0]);
        })
        .formula(|args| args["scores"].argsort(1).flip(1).narrow(1, 0, args.size("k")))
        .dtypes("cpu", FLOATS)
        .run(move |args| {
            let (scores, [tokens, experts]) = (floats(args, "scores")?, matrix(&args["scores"]));
            let best = scores.chunks(experts).flat_map(|row| {
                let mut order = Vec::from_iter(0..experts as i32);
                order.sort_by(|&a, &b| row[b as usize].total_cmp(&row[a as usize]));
                let is_repeated =
                    fault == "repeats" && row[order[0] as usize] == row[order[1] as usize];
                [order[0], order[usize::from(!is_repeated)]]
            });
            Ok(Tensor::new([tokens, 2], &Vec::from_iter(best))?)
        })
}
