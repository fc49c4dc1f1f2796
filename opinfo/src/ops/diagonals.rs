//! A diagonal with a positive `offset` lies above the main one.

use super::StandardOp;
use super::kinds::{ROWS, around_axis};
use super::shape::GROUP;
use crate::call::Family::{Basic, Invalid, Long, Range, Shape};
use crate::op::{Dimension, Op, Operand, Output};
use crate::reference::{Array, Complex};

/// The flat positions of a diagonal in a matrix of this size.
fn positions([rows, columns]: [usize; 2], offset: i64) -> Vec<usize> {
    let [row, column] = [-offset, offset].map(|start| start.max(0) as usize);
    (row..rows).zip(column..columns).map(|(row, column)| row * columns + column).collect()
}

/// One diagonal of the matrices in the last two axes.
pub(super) fn diagonal(matrices: &Array, offset: i64) -> Array {
    let (batch, &[rows, columns]) = matrices.shape().split_last_chunk().expect("it has matrices");
    matrices
        .reshape([batch, &[rows * columns]].concat())
        .take(batch.len(), &positions([rows, columns], offset))
}

/// Two outputs: the first `head` slices of `input` along `axis`, and the rest.
///
/// Operands: `input`. Attributes: size `axis`, size `head`.
pub const SPLIT: StandardOp = StandardOp(|| {
    let rest = Output::shaped_by(|lengths| {
        [
            lengths.group("outer"),
            &[lengths.of("length") - lengths.size("head")],
            lengths.group("inner"),
        ]
        .concat()
    });
    Op::new("split", GROUP)
        .dimensions(around_axis(Dimension::channel("length")))
        .operand(Operand::new("input", ROWS))
        .output(Output::new("outer.., head, inner.."))
        .output(rest.shown_as("outer.., length - head, inner.."))
        .requires(
            |lengths| lengths.size("head") <= lengths.of("length"),
            "the head is longer than the axis",
        )
        .moves_data()
        .may_return_view()
        .attr("axis", 0)
        .attr("head", 2)
        .cases(|samples| {
            samples.case(Basic, "last", &[&[3, 5, 7]]).attr("axis", 2);
            samples.case(Basic, "first", &[&[5, 4]]).attr("head", 3);
            samples.case(Shape, "no-head", &[&[5, 4]]).attr("head", 0);
            samples.case(Invalid, "no-such-axis", &[&[4, 6]]).attr("axis", 2);
        })
        .reference(|args| {
            let (input, axis, head) = (&args["input"], args.size("axis"), args.size("head"));
            (input.narrow(axis, 0, head), input.narrow(axis, head, input.dim(axis) - head))
        })
});

/// `input[..., i, i + offset]` for each `i` that has such an element.
///
/// Operands: `input`. Attributes: int `offset`.
pub const DIAGONAL: StandardOp = StandardOp(|| {
    let shape = Output::shaped_by(|lengths| {
        let length =
            positions([lengths.of("rows"), lengths.of("columns")], lengths.int("offset")).len();
        [lengths.group("batch"), &[length]].concat()
    });
    Op::new("diagonal", GROUP)
        .dimensions([
            Dimension::batch("batch"),
            Dimension::spatial("rows"),
            Dimension::spatial("columns"),
        ])
        .operand(Operand::new("input", "batch.., rows, columns"))
        .output(shape.shown_as("batch.., length"))
        .moves_data()
        .may_return_view()
        .attr("offset", 0)
        .cases(|samples| {
            samples.case(Basic, "main", &[&[3, 5, 7]]);
            samples.case(Basic, "above", &[&[6, 4]]).attr("offset", 1);
            samples.case(Basic, "below", &[&[2, 5, 4]]).attr("offset", -2);
            samples.case(Shape, "outside", &[&[4, 6]]).attr("offset", 9);
            samples.case(Invalid, "vector", &[&[5]]);
        })
        .reference(|args| diagonal(&args["input"], args.int("offset")))
});

/// The least square matrices that have the rows of `input` as their diagonal `offset`, and zeros elsewhere.
///
/// Operands: `input`. Attributes: int `offset`.
pub const DIAG_EMBED: StandardOp = StandardOp(|| {
    let shape = Output::shaped_by(|lengths| {
        [
            lengths.group("batch"),
            &[lengths.of("length") + lengths.int("offset").unsigned_abs() as usize; 2],
        ]
        .concat()
    });
    Op::new("diag_embed", GROUP)
        .dimensions([Dimension::batch("batch"), Dimension::spatial("length")])
        .operand(Operand::new("input", "batch.., length"))
        .output(shape.shown_as("batch.., size, size"))
        .usually(|lengths| lengths.of("length") <= 257)
        .moves_data()
        .attr("offset", 0)
        .cases(|samples| {
            samples.case(Basic, "main", &[&[3, 5]]);
            samples.case(Basic, "above", &[&[6]]).attr("offset", 1);
            samples.case(Basic, "below", &[&[2, 3, 4]]).attr("offset", -2);
        })
        .reference(|args| {
            let (input, offset) = (&args["input"], args.int("offset"));
            let (last, size) =
                (input.rank() - 1, input.dim(input.rank() - 1) + offset.unsigned_abs() as usize);
            let flat = input.add_into(last, &positions([size; 2], offset), size * size);
            flat.reshape([&input.shape()[..last], &[size; 2]].concat())
        })
});

/// A matrix in the cell's dtype, with ones on its main diagonal and zeros elsewhere.
///
/// Attributes: size `rows`, size `columns`.
pub const EYE: StandardOp = StandardOp(|| {
    Op { moves_data: true, ..Op::new("eye", GROUP) }
        .output(Output::new("rows, columns"))
        .cases(|samples| {
            for (family, name, rows, columns) in [
                (Basic, "wide", 3, 5),
                (Basic, "tall", 6, 4),
                (Basic, "square", 4, 4),
                (Shape, "empty", 0, 3),
                (Shape, "past-bf16", 260, 259),
                (Range, "past-f16", 2051, 2),
            ] {
                samples.case(family, name, &[]).attr("rows", rows).attr("columns", columns);
            }
        })
        .general_reference(|args| {
            let [rows, columns] = ["rows", "columns"].map(|name| args.size(name));
            let ones = (0..rows * columns).map(|at| usize::from(at / columns == at % columns));
            Complex::from(Array::of_indices(&[rows, columns], ones))
        })
});

/// `count` evenly spaced values from `start` to `end`, with both, in the cell's dtype.
///
/// Attributes: float `start`, float `end`, size `count`.
pub const LINSPACE: StandardOp = StandardOp(|| {
    Op::new("linspace", GROUP)
        .output(Output::new("count"))
        .takes_storage_dtypes()
        .cases(|samples| {
            for (family, name, start, end, count) in [
                (Basic, "whole", 0.0, 12.0, 7),
                (Basic, "fractions", 1.0, 3.5, 12),
                (Basic, "downward", 6.0, 2.0, 9),
                (Shape, "single", 3.0, 5.0, 1),
                (Shape, "empty", 3.0, 5.0, 0),
                (Long, "thousands", 1.0, 96.0, 4100),
                (Range, "large", -3e4, 6e4, 11),
            ] {
                samples
                    .case(family, name, &[])
                    .attr("start", start)
                    .attr("end", end)
                    .attr("count", count);
            }
        })
        .general_reference(|args| {
            let ([start, end], count) =
                (["start", "end"].map(|name| args.scalar(name).to_real()), args.size("count"));
            let (step, positions) = (
                (&end - &start) / count.saturating_sub(1).max(1),
                Array::of_indices(&[count], 0..count),
            );
            let from_start = &start + &step * &positions;
            Complex::from(if count > 1 {
                from_start.or(end - step * positions.flip(0))
            } else {
                from_start
            })
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    SPLIT, DIAGONAL, DIAG_EMBED, EYE, LINSPACE,
];
