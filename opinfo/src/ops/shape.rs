//! Ops that move, make or convert elements without computing on them.

use super::StandardOp;
use super::kinds::{PAST_F32, data, elementwise};
use crate::call::Family::{Basic, Invalid, Long, Range, Shape};
use crate::op::Yields::Target;
use crate::op::{Op, RoleKind, Samples};
use crate::reference::{Array, Inputs, Num, NumKind, require, running_sums, wrap};
use crate::tensor::{DType, truncated};

const GROUP: &str = "shape";

fn movement(name: &str) -> Op {
    Op::new(name, GROUP, data(["input"])).exact()
}

fn cast(args: &Inputs) -> Array {
    let (input, target) = (&args["input"], args.target("to"));
    let (low, high) = target.exact_integers();
    let to_integer = |x: Num| match x.kind() {
        NumKind::Int(value, _) => Num::int(wrap(value, low, high)),
        NumKind::Real(real) => match truncated(real.value) {
            whole if real.value.is_finite() && (low..=high).contains(&whole) => Num::int(whole),
            whole if args.conventions.float_to_int_saturates => Num::int(whole.clamp(low, high)),
            _ => Num::UNKNOWN,
        },
    };
    match target {
        DType::Bool => input.map(|x| x.is_true().into()),
        _ if target.is_float() => input.map(Num::flushable),
        _ => input.map(to_integer),
    }
}

fn concatenate(parts: &[&Array], axis: usize) -> Array {
    parts.iter().for_each(|part| _ = part.shaped(&parts[0].shape_with(axis, part.dim(axis))));
    let shape = parts[0].shape_with(axis, parts.iter().map(|part| part.dim(axis)).sum());
    let mut values = Vec::new();
    for outer in 0..shape[..axis].iter().product() {
        for part in parts {
            let length: usize = part.shape()[axis..].iter().product();
            values.extend_from_slice(&part.values()[outer * length..][..length]);
        }
    }
    Array::new(&shape, values)
}

fn joining(name: &str) -> Op {
    let op = Op::new(name, GROUP, data(["first", "second", "third"]));
    op.role("other", RoleKind::Promoted, &["second"]).exact().attr("axis", 0)
}

fn triangle(name: &str, keeps: fn(i64, i64) -> bool) -> Op {
    movement(name)
        .attr("diagonal", 0)
        .cases(|samples| {
            samples.case(Basic, "wide", &[&[4, 6]]);
            samples.case(Basic, "above", &[&[2, 5, 3]]).attr("diagonal", 1);
            samples.case(Basic, "below", &[&[5, 4]]).attr("diagonal", -2);
            samples.case(Shape, "above-all", &[&[4, 6]]).attr("diagonal", 9);
            samples.case(Shape, "below-all", &[&[4, 6]]).attr("diagonal", -9);
            samples.case(Shape, "rank-4", &[&[2, 3, 4, 5]]).attr("diagonal", -1);
            samples.case(Invalid, "vector", &[&[5]]);
        })
        .reference(move |args| {
            let input = &args["input"];
            require(input.rank() >= 2, "the input is not a matrix");
            Array::from_fn(input.shape(), |index| {
                let offset = index[input.rank() - 1] as i64 - index[input.rank() - 2] as i64;
                if keeps(offset, args.int("diagonal")) { input.at(index) } else { Num::ZERO }
            })
        })
}

/// `input` converted to the dtype `to`. Floats become integers by truncation, and integers wrap.
///
/// Operands: `input`. Attributes: dtype `to`.
pub const CAST: StandardOp = StandardOp(|| {
    let op = elementwise("cast", GROUP, &data(["input"])).yields([Target]).role(
        "to",
        RoleKind::Target,
        &[],
    );
    op.exact().reference(cast)
});

/// `first`, `second` and `third` joined along `axis`.
///
/// Operands: `first`, `second`, `third`?. Attributes: size `axis`.
pub const CAT: StandardOp = StandardOp(|| {
    joining("cat")
        .cases(|samples| {
            samples.case(Basic, "last", &[&[2, 3, 5], &[2, 3, 4]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 4, 3], &[2, 1, 3], &[2, 5, 3]]).attr("axis", 1);
            samples.case(Basic, "first", &[&[3, 4], &[2, 4]]);
            samples.case(Basic, "channels", &[&[2, 3, 4, 5], &[2, 6, 4, 5]]).attr("axis", 1);
            samples.case(Shape, "vectors", &[&[3], &[0], &[5]]);
            samples.case(Invalid, "mismatch", &[&[3, 4], &[2, 5]]);
            samples.case(Invalid, "rank-mismatch", &[&[3, 4], &[3, 4, 2]]);
            samples.case(Invalid, "no-such-axis", &[&[3, 4], &[3, 4]]).attr("axis", 2);
        })
        .reference(|args| concatenate(&args.tensors(), args.size("axis")))
});

/// `first`, `second` and `third` joined along a new axis, which becomes `axis`.
///
/// Operands: `first`, `second`, `third`?. Attributes: size `axis`.
pub const STACK: StandardOp = StandardOp(|| {
    joining("stack")
        .cases(|samples| {
            samples.case(Basic, "last", &[&[3, 5], &[3, 5]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 4, 5][..]; 3]).attr("axis", 1);
            samples.case(Basic, "first", &[&[3, 4], &[3, 4]]);
            samples.case(Shape, "scalars", &[&[], &[]]);
            samples.case(Invalid, "mismatch", &[&[3, 4], &[2, 4]]);
            samples.case(Invalid, "no-such-axis", &[&[3, 4], &[3, 4]]).attr("axis", 3);
        })
        .reference(|args| {
            let (mut shape, axis) = (args["first"].shape().to_vec(), args.size("axis"));
            require(axis <= shape.len(), "an axis is out of range");
            shape.insert(axis, 1);
            let parts: Vec<Array> = args
                .tensors()
                .iter()
                .map(|part| part.shaped(args["first"].shape()).reshape(&shape))
                .collect();
            concatenate(&parts.iter().collect::<Vec<_>>(), axis)
        })
});

/// `input[start:end:step]` along `axis`. The range stays within the axis.
///
/// Operands: `input`. Attributes: size `axis`, size `start`, size `end`, size `step`.
pub const SLICE: StandardOp = StandardOp(|| {
    let add = |samples: &mut Samples<'_>,
               family,
               name,
               shape: &[usize],
               [axis, start, end, step]: [usize; 4]| {
        samples
            .case(family, name, &[shape])
            .attr("axis", axis)
            .attr("start", start)
            .attr("end", end)
            .attr("step", step);
    };
    movement("slice")
        .cases(move |samples| {
            add(samples, Basic, "last", &[3, 5, 7], [2, 2, 6, 1]);
            add(samples, Basic, "stepped", &[2, 8, 3], [1, 1, 8, 3]);
            add(samples, Basic, "first", &[5, 4], [0, 1, 4, 1]);
            add(samples, Shape, "nothing", &[5, 4], [0, 2, 2, 1]);
            add(samples, Shape, "whole", &[5, 4], [1, 0, 4, 1]);
            add(samples, Shape, "nothing-at-the-end", &[5, 4], [0, 5, 5, 1]);
            add(samples, Shape, "stepped-last", &[3, 70], [1, 3, 68, 2]);
            add(samples, Shape, "step-past-the-end", &[5, 4], [0, 1, 4, 7]);
            add(samples, Invalid, "zero-step", &[5, 4], [0, 1, 4, 0]);
            add(samples, Invalid, "no-such-axis", &[5, 4], [2, 0, 1, 1]);
        })
        .reference(|args| {
            let [axis, start, end, step] =
                ["axis", "start", "end", "step"].map(|name| args.size(name));
            require(step > 0, "the step is zero");
            require(end <= args["input"].dim(axis), "the slice ends past the axis");
            args["input"].along(axis, (end - start).div_ceil(step), &mut |row| {
                row[start..end].iter().copied().step_by(step).collect()
            })
        })
});

/// Axis `i` of the result is axis `axes[i]` of `input`.
///
/// Operands: `input`. Attributes: list `axes`.
pub const PERMUTE: StandardOp = StandardOp(|| {
    movement("permute")
        .cases(|samples| {
            samples.case(Basic, "rotated", &[&[3, 5, 7]]).attr("axes", [2, 0, 1]);
            samples.case(Basic, "rank-4", &[&[2, 3, 4, 5]]).attr("axes", [0, 2, 3, 1]);
            samples.case(Basic, "matrix", &[&[4, 6]]).attr("axes", [1, 0]);
            samples.case(Shape, "rank-5", &[&[2, 3, 1, 4, 5]]).attr("axes", [4, 2, 0, 3, 1]);
            samples.case(Shape, "blocks", &[&[67, 130]]).attr("axes", [1, 0]);
            samples.case(Shape, "scalar", &[&[]]).attr("axes", Vec::new());
            samples.case(Invalid, "repeated-axis", &[&[4, 6]]).attr("axes", [1, 1]);
            samples.case(Invalid, "too-few-axes", &[&[2, 4, 6]]).attr("axes", [1, 0]);
            samples.case(Invalid, "no-such-axis", &[&[4, 6]]).attr("axes", [2, 0]);
        })
        .reference(|args| args["input"].permute(args.sizes("axes")))
});

/// The elements of `input`, in row-major order, in the new `shape`.
///
/// Operands: `input`. Attributes: list `shape`.
pub const RESHAPE: StandardOp = StandardOp(|| {
    movement("reshape")
        .cases(|samples| {
            samples.case(Basic, "merged", &[&[3, 5, 7]]).attr("shape", [15, 7]);
            samples.case(Basic, "regrouped", &[&[4, 6]]).attr("shape", [3, 2, 4]);
            samples.case(Basic, "unit-axes", &[&[3, 1, 5]]).attr("shape", [1, 3, 5, 1]);
            samples.case(Basic, "split", &[&[6, 5]]).attr("shape", [2, 3, 5]);
            samples.case(Shape, "large", &[&[5, 7, 241]]).attr("shape", [241, 35]);
            samples.case(Shape, "to-scalar", &[&[1, 1]]).attr("shape", Vec::new());
            samples.case(Shape, "empty", &[&[0, 3]]).attr("shape", [3, 0]);
            samples.case(Invalid, "other-count", &[&[4, 6]]).attr("shape", [5, 5]);
        })
        .reference(|args| args["input"].reshape(args.sizes("shape")))
});

/// `input` broadcast to `shape`.
///
/// Operands: `input`. Attributes: list `shape`.
pub const EXPAND: StandardOp = StandardOp(|| {
    movement("expand")
        .cases(|samples| {
            samples.case(Basic, "middle", &[&[3, 1, 7]]).attr("shape", [3, 5, 7]);
            samples.case(Basic, "new-axis", &[&[4, 1]]).attr("shape", [2, 4, 6]);
            samples.case(Shape, "scalar", &[&[]]).attr("shape", [2, 3]);
            samples.case(Shape, "to-empty", &[&[1, 3]]).attr("shape", [0, 3]);
            samples.case(Shape, "large", &[&[1, 4100]]).attr("shape", [3, 4100]);
            samples.case(Long, "rows", &[&[1, 2]]).attr("shape", [4100, 2]);
            samples.case(Invalid, "mismatch", &[&[2, 3]]).attr("shape", [4, 3]);
            samples.case(Invalid, "lower-rank", &[&[2, 3]]).attr("shape", [3]);
        })
        .reference(|args| args["input"].broadcast_to(args.sizes("shape")))
});

/// `input` tiled `repeats[i]` times along each axis `i`.
///
/// Operands: `input`. Attributes: list `repeats`.
pub const REPEAT: StandardOp = StandardOp(|| {
    movement("repeat")
        .cases(|samples| {
            samples.case(Basic, "cube", &[&[2, 3, 5]]).attr("repeats", [3, 1, 2]);
            samples.case(Basic, "matrix", &[&[4, 3]]).attr("repeats", [2, 3]);
            samples.case(Shape, "never", &[&[4, 3]]).attr("repeats", [0, 2]);
            samples.case(Shape, "once", &[&[4, 3]]).attr("repeats", [1, 1]);
            samples.case(Long, "often", &[&[1, 2]]).attr("repeats", [600, 1]);
        })
        .reference(|args| {
            let input = &args["input"];
            let shape: Vec<usize> = input
                .shape()
                .iter()
                .zip(args.sizes("repeats"))
                .map(|(length, times)| length * times)
                .collect();
            input.rearranged(&shape, |to, from| {
                from.extend(
                    to.iter().zip(input.shape()).map(|(position, length)| position % length),
                )
            })
        })
});

/// `input` reversed along each of `axes`.
///
/// Operands: `input`. Attributes: list `axes`.
pub const FLIP: StandardOp = StandardOp(|| {
    movement("flip")
        .cases(|samples| {
            samples.case(Basic, "last", &[&[3, 5, 7]]).attr("axes", [2]);
            samples.case(Basic, "outer", &[&[2, 3, 4]]).attr("axes", [0, 2]);
            samples.case(Shape, "all-unsorted", &[&[2, 3, 4]]).attr("axes", [2, 0, 1]);
            samples.case(Invalid, "no-such-axis", &[&[4, 6]]).attr("axes", [2]);
        })
        .reference(|args| {
            let flip = |array: Array, &axis: &usize| {
                array.map_rows(axis, |row| row.iter().rev().copied().collect())
            };
            args.sizes("axes").iter().fold(args["input"].clone(), flip)
        })
});

/// `input` with every element moved `shift` places up along `axis`, wrapping around at the end.
///
/// Operands: `input`. Attributes: size `axis`, int `shift`.
pub const ROLL: StandardOp = StandardOp(|| {
    movement("roll")
        .cases(|samples| {
            samples.case(Basic, "last", &[&[3, 5, 7]]).attr("axis", 2).attr("shift", 2);
            samples.case(Basic, "backwards", &[&[5, 4]]).attr("axis", 0).attr("shift", -1);
            samples.case(Basic, "past-the-end", &[&[2, 4, 3]]).attr("axis", 1).attr("shift", 7);
            for shift in [0, 5, -5, -13] {
                samples
                    .case(Shape, &format!("by-{shift}"), &[&[3, 5]])
                    .attr("axis", 1)
                    .attr("shift", shift);
            }
            samples.case(Invalid, "no-such-axis", &[&[4, 6]]).attr("axis", 2).attr("shift", 1);
        })
        .reference(|args| {
            args["input"].map_rows(args.size("axis"), |row| {
                let mut row = row.to_vec();
                let shift = args.int("shift").rem_euclid(row.len() as i64);
                row.rotate_right(shift as usize);
                row
            })
        })
});

/// `input` with `before[i]` and `after[i]` elements added to each axis `i`. They are `value`, a
/// mirror image without the edge, or copies of the edge, as `mode` says.
///
/// Operands: `input`. Attributes: text `mode` (constant, reflect, replicate), float `value`, list
/// `before`, list `after`.
pub const PAD: StandardOp = StandardOp(|| {
    movement("pad")
        .attr("mode", "constant")
        .attr("value", 0.0)
        .cases(|samples| {
            samples
                .case(Basic, "zeros", &[&[3, 5, 7]])
                .attr("before", [0, 1, 2])
                .attr("after", [1, 0, 3]);
            samples
                .case(Basic, "replicate", &[&[2, 3, 5]])
                .attr("before", [0, 0, 1])
                .attr("after", [0, 0, 3])
                .attr("mode", "replicate");
            samples
                .case(Basic, "value", &[&[4, 6]])
                .attr("before", [2, 0])
                .attr("after", [0, 1])
                .attr("value", 2.5);
            samples
                .case(Basic, "reflect", &[&[2, 3, 4, 5]])
                .attr("before", [0, 0, 1, 3])
                .attr("after", [0, 0, 2, 0])
                .attr("mode", "reflect");
            samples
                .case(Shape, "replicate-past-the-axis", &[&[2, 3, 4, 2]])
                .attr("before", [0, 0, 2, 5])
                .attr("after", [0, 0, 6, 1])
                .attr("mode", "replicate");
            samples
                .case(Shape, "reflect-the-whole-axis", &[&[2, 3, 5]])
                .attr("before", [0, 0, 4])
                .attr("after", [0, 0, 4])
                .attr("mode", "reflect");
            samples
                .case(Range, "large-scalar", &[&[4, 6]])
                .attr("before", [1, 0])
                .attr("after", [0, 2])
                .attr("value", PAST_F32);
            samples
                .case(Invalid, "reflects-too-far", &[&[2, 3, 4]])
                .attr("before", [0, 0, 4])
                .attr("after", [0, 0, 0])
                .attr("mode", "reflect");
        })
        .reference(|args| {
            let (input, mode) = (&args["input"], args.text("mode"));
            require(
                mode == "constant" || !input.shape()[1..].contains(&0),
                "there is no edge to repeat",
            );
            (0..input.rank()).fold(input.clone(), |array, axis| {
                let (before, after, length) =
                    (args.sizes("before")[axis], args.sizes("after")[axis], array.dim(axis));
                require(
                    mode != "reflect" || before.max(after) < length.max(1),
                    "the padding is as long as the axis",
                );
                let last = length as i64 - 1;
                let element = |row: &[Num], position: i64| match mode {
                    _ if (0..=last).contains(&position) => row[position as usize],
                    "replicate" => row[position.clamp(0, last) as usize],
                    "reflect" => row[(last - (last - position.abs()).abs()) as usize],
                    _ => args.scalar("value"),
                };
                let positions = -(before as i64)..(length + after) as i64;
                array.along(axis, before + length + after, &mut |row| {
                    positions.clone().map(|position| element(row, position)).collect()
                })
            })
        })
});

/// `input[..., i, j]` where `j - i <= diagonal`, and 0 elsewhere.
///
/// Operands: `input`. Attributes: int `diagonal`.
pub const TRIL: StandardOp = StandardOp(|| triangle("tril", |offset, diagonal| offset <= diagonal));
/// `input[..., i, j]` where `j - i >= diagonal`, and 0 elsewhere.
///
/// Operands: `input`. Attributes: int `diagonal`.
pub const TRIU: StandardOp = StandardOp(|| triangle("triu", |offset, diagonal| offset >= diagonal));

/// `start`, `start + step` and so on, stopping before `end`, in the cell's dtype.
///
/// Attributes: float `start`, float `end`, float `step`.
pub const ARANGE: StandardOp = StandardOp(|| {
    Op::new("arange", GROUP, [])
        .cases(|samples| {
            let mut add = |family, name, start: f64, end: f64, step: f64| {
                samples
                    .case(family, name, &[])
                    .attr("start", start)
                    .attr("end", end)
                    .attr("step", step);
            };
            add(Basic, "counting", 0.0, 7.0, 1.0);
            add(Basic, "stepped", 2.0, 12.0, 3.0);
            add(Basic, "fractions", -1.0, 1.5, 0.5);
            add(Basic, "downward", 5.0, -4.0, -2.0);
            add(Shape, "empty", 3.0, 3.0, 1.0);
            add(Long, "thousands", 0.0, 4096.0, 1.0);
            add(Range, "large", PAST_F32, 3.5 * PAST_F32, PAST_F32);
            // One more step would leave i8 and u8.
            add(Range, "below-2-to-the-7", 80.0, 120.0, 32.0);
            add(Range, "below-2-to-the-8", 160.0, 240.0, 64.0);
            add(Invalid, "zero-step", 0.0, 5.0, 0.0);
        })
        .reference(|args| {
            let [start, end, step] = ["start", "end", "step"].map(|name| args.scalar(name));
            let count = ((end.value() - start.value()) / step.value()).ceil();
            let leads = step.is_true() && (end.value() - start.value()) / step.value() >= 0.0;
            require(leads, "the step does not lead from start to end");
            let steps: Vec<Num> = (0..count as usize)
                .map(|position| if position == 0 { start } else { step })
                .collect();
            let added_up = running_sums(&steps).into_iter().enumerate();
            Array::new(
                &[steps.len()],
                added_up.map(|(position, sum)| sum.or(start + step * position)).collect(),
            )
        })
});

/// A tensor of `shape` in the cell's dtype, filled with `value`.
///
/// Attributes: list `shape`, float `value`.
pub const FULL: StandardOp = StandardOp(|| {
    Op::new("full", GROUP, [])
        .cases(|samples| {
            samples.case(Basic, "whole", &[]).attr("shape", [3, 5]).attr("value", 3.0);
            samples.case(Basic, "fraction", &[]).attr("shape", [2, 3, 4]).attr("value", -1.7);
            samples.case(Shape, "scalar", &[]).attr("shape", Vec::new()).attr("value", 2.0);
            samples.case(Shape, "empty", &[]).attr("shape", [0, 3]).attr("value", 2.0);
            samples.case(Shape, "vector", &[]).attr("shape", [1025]).attr("value", 2.0);
            samples.case(Range, "large-scalar", &[]).attr("shape", [3]).attr("value", PAST_F32);
        })
        .reference(|args| Array::from_fn(args.sizes("shape"), |_| args.scalar("value")))
});
