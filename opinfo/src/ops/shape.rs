//! Ops that move, make or convert elements without computing on them.

use super::StandardOp;
use super::kinds::{PAST_F32, are_axes, around_axis, elementwise};
use crate::call::Attrs;
use crate::call::Family::{Basic, Invalid, Long, Range, Shape};
use crate::op::Yields::Target;
use crate::op::{ComplexRule, Dimension, Lengths, Op, Operand, Output, RoleKind, Samples};
use crate::reference::{Array, Inputs, Integer, Number, Real, require, wrap};
use crate::tensor::{DType, broadcast_shape, truncated};

pub(super) const GROUP: &str = "shape";

/// An op that moves the elements of an `input` of any shape.
fn movement(name: &str, output: Output) -> Op {
    Op::new(name, GROUP)
        .dimensions([Dimension::batch("axis_lengths")])
        .operand(Operand::new("input", "axis_lengths.."))
        .output(output)
        .moves_data()
}

fn same_shape() -> Output {
    Output::new("axis_lengths..")
}

fn rank(lengths: &Lengths<'_>) -> usize {
    lengths.shape("input").len()
}

fn cast(args: &Inputs) -> Array {
    let (input, target) = (&args["input"], args.target("to"));
    let (low, high) = target.exact_integers();
    let to_integer = |x| match x {
        Number::Integer(integer) => wrap(integer.value, low, high).into(),
        Number::Real(real) => match truncated(real.value) {
            whole if real.value.is_finite() && (low..=high).contains(&whole) => whole.into(),
            whole if args.conventions.float_to_int_saturates => whole.clamp(low, high).into(),
            _ => Integer::UNKNOWN,
        },
    };
    match target {
        DType::Bool => input.test(|x| x != 0.0).to_integers(),
        // Libraries round to a power of two in any direction, and differ on what is out of range.
        DType::F8E8M0 => {
            let (least, greatest) = target.range();
            input.to_real().map_to_reals(|x| match x.value {
                value if value.is_nan() || x.error == 0.0 && value >= least => x,
                value if (least..=greatest).contains(&value) => {
                    Real::near(value, value.log2().floor().exp2())
                }
                _ => Real::UNKNOWN,
            })
        }
        _ if target.is_float() => input.flushable(),
        _ => input.map_to_integers(to_integer),
    }
}

/// An op on two or three operands. `axes` gives the axes of each from its name.
fn joining(name: &str, axes: fn(&str) -> String) -> Op {
    let operand = |name| Operand::new(name, &axes(name));
    Op::new(name, GROUP)
        .operand(operand("first"))
        .operand(operand("second"))
        .operand(operand("third").optional())
        .role("other", RoleKind::Promoted, &["second"])
        .moves_data()
        .attr("axis", 0)
}

/// The number of elements of an `arange`.
fn count_of_steps(attrs: &Attrs) -> usize {
    let [start, end, step] = ["start", "end", "step"].map(|name| attrs.float(name));
    require(step != 0.0 && (end - start) / step >= 0.0, "the step does not lead from start to end");
    ((end - start) / step).ceil() as usize
}

fn triangle(name: &str, keeps: fn(i64, i64) -> bool) -> Op {
    movement(name, same_shape())
        .requires(|lengths| rank(lengths) >= 2, "the input is not a matrix")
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
            let (input, diagonal) = (&args["input"], args.int("diagonal"));
            let [rows, columns] = [2, 1].map(|back| input.dim(input.rank() - back));
            let is_kept = |at: usize| {
                f64::from(keeps((at % columns) as i64 - (at / columns) as i64, diagonal))
            };
            Array::select(
                &Array::exact(&[rows, columns], (0..rows * columns).map(is_kept).collect()),
                input,
                0.0,
            )
        })
}

/// `input` converted to the dtype `to`. Floats become integers by truncation, and integers wrap.
///
/// Operands: `input`. Attributes: dtype `to`.
pub const CAST: StandardOp = StandardOp(|| {
    let op = elementwise("cast", GROUP, &["input"]).yields(Target);
    op.role("to", RoleKind::Target, &[]).moves_data().may_return_view().reference(cast)
});

/// `first`, `second` and `third` joined along `axis`.
///
/// Operands: `first`, `second`, `third`?. Attributes: size `axis`.
pub const CAT: StandardOp = StandardOp(|| {
    joining("cat", |name| format!("outer.., {name}, inner.."))
        .dimensions(around_axis(Dimension::batch("first")))
        .dimensions(["second", "third"].map(Dimension::batch))
        .output(
            Output::shaped_by(|lengths| {
                let length =
                    ["first", "second", "third"].iter().flat_map(|name| lengths.group(name)).sum();
                [lengths.group("outer"), &[length], lengths.group("inner")].concat()
            })
            .shown_as("outer.., first + second + third, inner.."),
        )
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
        .reference(|args| Array::concat(&args.tensors(), args.size("axis")))
});

/// `first`, `second` and `third` joined along a new axis, which becomes `axis`.
///
/// Operands: `first`, `second`, `third`?. Attributes: size `axis`.
pub const STACK: StandardOp = StandardOp(|| {
    Op { adds_axis: true, ..joining("stack", |_| "outer.., inner..".to_owned()) }
        .dimensions([Dimension::batch("outer").counted_by("axis"), Dimension::batch("inner")])
        .output(
            Output::shaped_by(|lengths| {
                [lengths.group("outer"), &[lengths.operand_count()], lengths.group("inner")]
                    .concat()
            })
            .shown_as("outer.., operands, inner.."),
        )
        .cases(|samples| {
            samples.case(Basic, "last", &[&[3, 5], &[3, 5]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 4, 5][..]; 3]).attr("axis", 1);
            samples.case(Basic, "first", &[&[3, 4], &[3, 4]]);
            samples.case(Shape, "scalars", &[&[], &[]]);
            samples.case(Invalid, "mismatch", &[&[3, 4], &[2, 4]]);
            samples.case(Invalid, "no-such-axis", &[&[3, 4], &[3, 4]]).attr("axis", 3);
        })
        .reference(|args| {
            let axis = args.size("axis");
            let parts = Vec::from_iter(args.tensors().iter().map(|part| part.unsqueeze(axis)));
            Array::concat(&Vec::from_iter(&parts), axis)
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
    let shape = |lengths: &Lengths<'_>| {
        let [axis, start, end, step] =
            ["axis", "start", "end", "step"].map(|name| lengths.size(name));
        let mut shape = lengths.shape("input").to_vec();
        require(step > 0, "the step is zero");
        require(axis < shape.len(), "an axis is out of range");
        require(
            start <= end && end <= shape[axis],
            "the slice ends past the axis, or before its start",
        );
        shape[axis] = (end - start).div_ceil(step);
        shape
    };
    movement("slice", Output::shaped_by(shape).shown_as("sliced.."))
        .may_return_view()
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
            args["input"].take(axis, &Vec::from_iter((start..end).step_by(step)))
        })
});

/// Axis `i` of the result is axis `axes[i]` of `input`.
///
/// Operands: `input`. Attributes: list `axes`.
pub const PERMUTE: StandardOp = StandardOp(|| {
    let shape = |lengths: &Lengths<'_>| {
        lengths.sizes("axes").iter().map(|&axis| lengths.shape("input")[axis]).collect()
    };
    movement("permute", Output::shaped_by(shape).shown_as("permuted.."))
        .may_return_view()
        .requires(
            |lengths| {
                lengths.sizes("axes").len() == rank(lengths)
                    && are_axes(lengths.sizes("axes"), rank(lengths))
            },
            "the axes are not a permutation",
        )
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
    movement("reshape", Output::new("shape.."))
        .may_return_view()
        .requires(
            |lengths| lengths.of("axis_lengths") == lengths.sizes("shape").iter().product(),
            "the elements do not fill the shape",
        )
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
    let fits = |lengths: &Lengths<'_>| {
        let shape = lengths.sizes("shape");
        broadcast_shape(lengths.shape("input"), shape).is_some_and(|common| common == shape)
    };
    movement("expand", Output::new("shape.."))
        .may_return_view()
        .requires(fits, "shapes do not broadcast")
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
    let shape = |lengths: &Lengths<'_>| {
        let repeats = lengths.shape("input").iter().zip(lengths.sizes("repeats"));
        repeats.map(|(length, &times)| length.saturating_mul(times)).collect()
    };
    movement("repeat", Output::shaped_by(shape).shown_as("repeated.."))
        .requires(
            |lengths| lengths.sizes("repeats").len() == rank(lengths),
            "the repeats do not match the axes",
        )
        .cases(|samples| {
            samples.case(Basic, "cube", &[&[2, 3, 5]]).attr("repeats", [3, 1, 2]);
            samples.case(Basic, "matrix", &[&[4, 3]]).attr("repeats", [2, 3]);
            samples.case(Shape, "never", &[&[4, 3]]).attr("repeats", [0, 2]);
            samples.case(Shape, "once", &[&[4, 3]]).attr("repeats", [1, 1]);
            samples.case(Long, "often", &[&[1, 2]]).attr("repeats", [600, 1]);
        })
        .reference(|args| {
            let tile = |array: Array, (axis, &times): (usize, &usize)| {
                array.take(axis, &Vec::from_iter(0..array.dim(axis)).repeat(times))
            };
            args.sizes("repeats").iter().enumerate().fold(args["input"].clone(), tile)
        })
});

/// `input` reversed along each of `axes`.
///
/// Operands: `input`. Attributes: list `axes`.
pub const FLIP: StandardOp = StandardOp(|| {
    movement("flip", same_shape())
        .may_return_view()
        .requires(
            |lengths| are_axes(lengths.sizes("axes"), rank(lengths)),
            "an axis is out of range, or is named twice",
        )
        .cases(|samples| {
            samples.case(Basic, "last", &[&[3, 5, 7]]).attr("axes", [2]);
            samples.case(Basic, "outer", &[&[2, 3, 4]]).attr("axes", [0, 2]);
            samples.case(Shape, "all-unsorted", &[&[2, 3, 4]]).attr("axes", [2, 0, 1]);
            samples.case(Invalid, "no-such-axis", &[&[4, 6]]).attr("axes", [2]);
        })
        .reference(|args| {
            args.sizes("axes").iter().fold(args["input"].clone(), |array, &axis| array.flip(axis))
        })
});

/// `input` with every element moved `shift` places up along `axis`, wrapping around at the end.
///
/// Operands: `input`. Attributes: size `axis`, int `shift`.
pub const ROLL: StandardOp = StandardOp(|| {
    movement("roll", same_shape())
        .requires(|lengths| lengths.size("axis") < rank(lengths), "an axis is out of range")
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
            let (input, axis) = (&args["input"], args.size("axis"));
            let mut positions = Vec::from_iter(0..input.dim(axis));
            positions
                .rotate_right(args.int("shift").rem_euclid(input.dim(axis).max(1) as i64) as usize);
            input.take(axis, &positions)
        })
});

/// `input` with `before[i]` and `after[i]` elements added to each axis `i`. They are `value`, a
/// mirror image without the edge, or copies of the edge, as `mode` says.
///
/// Operands: `input`. Attributes: text `mode` (constant, reflect, replicate), float `value`, list
/// `before`, list `after`.
pub const PAD: StandardOp = StandardOp(|| {
    let shape = |lengths: &Lengths<'_>| {
        let (shape, mode) = (lengths.shape("input"), lengths.text("mode"));
        let [before, after] = ["before", "after"].map(|name| lengths.sizes(name));
        require(
            [before.len(), after.len()] == [shape.len(); 2],
            "the padding does not match the axes",
        );
        let padded = |(axis, &length): (usize, &usize)| {
            let widest = before[axis].max(after[axis]);
            require(
                mode == "constant" || length > 0 || axis + widest == 0,
                "there is no edge to repeat",
            );
            require(
                mode != "reflect" || widest < length.max(1),
                "the padding is as long as the axis",
            );
            before[axis] + length + after[axis]
        };
        shape.iter().enumerate().map(padded).collect()
    };
    movement("pad", Output::shaped_by(shape).shown_as("padded.."))
        .any_scalars(&["value"])
        // Libraries mirror and repeat only the axes of an image, and then take no value.
        .usually(|lengths| {
            let is_image = |name| matches!(lengths.sizes(name), [0, 0, _, ..]);
            lengths.text("mode") == "constant"
                || lengths.float("value") == 0.0 && is_image("before") && is_image("after")
        })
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
            (0..args["input"].rank()).fold(args["input"].clone(), |array, axis| {
                let [before, after] = ["before", "after"].map(|name| args.sizes(name)[axis]);
                let last = array.dim(axis) as i64 - 1;
                let from = |source: &dyn Fn(i64) -> i64| {
                    let positions =
                        (-(before as i64)..=last + after as i64).map(|at| source(at) as usize);
                    array.take(axis, &Vec::from_iter(positions))
                };
                let filled =
                    |length| args.scalar("value").broadcast_to(array.shape_with(axis, length));
                match args.text("mode") {
                    "replicate" => from(&|at| at.clamp(0, last)),
                    "reflect" => from(&|at| last - (last - at.abs()).abs()),
                    _ => Array::concat(&[&filled(before), &array, &filled(after)], axis),
                }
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
    Op::new("arange", GROUP)
        .output(Output::shaped_by(|lengths| vec![count_of_steps(lengths)]).shown_as("steps"))
        .takes_storage_dtypes()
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
            let ([start, step], count) =
                (["start", "step"].map(|name| args.scalar(name)), count_of_steps(args));
            let positions = Array::of_indices(&[count], 0..count);
            let steps = Array::select(&positions, &step, &start);
            steps.cumsum(0).or(start + step * positions)
        })
});

/// A tensor of `shape` in the cell's dtype, filled with `value`.
///
/// Attributes: list `shape`, float `value`.
pub const FULL: StandardOp = StandardOp(|| {
    Op { moves_data: true, ..Op::new("full", GROUP) }
        .output(Output::new("shape.."))
        .any_scalars(&["value"])
        .complex(ComplexRule::ByParts)
        .cases(|samples| {
            samples.case(Basic, "whole", &[]).attr("shape", [3, 5]).attr("value", 3.0);
            samples.case(Basic, "fraction", &[]).attr("shape", [2, 3, 4]).attr("value", -1.7);
            samples.case(Shape, "scalar", &[]).attr("shape", Vec::new()).attr("value", 2.0);
            samples.case(Shape, "empty", &[]).attr("shape", [0, 3]).attr("value", 2.0);
            samples.case(Shape, "vector", &[]).attr("shape", [1025]).attr("value", 2.0);
            samples.case(Range, "large-scalar", &[]).attr("shape", [3]).attr("value", PAST_F32);
        })
        .reference(|args| args.scalar("value").broadcast_to(args.sizes("shape")))
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    CAST, CAT, STACK, SLICE, PERMUTE, RESHAPE, EXPAND, REPEAT, FLIP, ROLL, PAD, TRIL, TRIU,
    ARANGE, FULL,
];
