//! Products of vectors and matrices. `@` is the matrix product.

use super::StandardOp;
use super::reduction::norm;
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::ComplexRule::Multiplies;
use crate::op::Yields::Float;
use crate::op::{Dimension, Op, Operand, Output, RoleKind};
use crate::reference::{Array, Inputs};

/// An op that multiplies these two operands.
pub(super) fn product(name: &str, factors: &'static [&'static str]) -> Op {
    Op::new(name, "linear").exact().complex(Multiplies(factors))
}

fn matrix_dimensions() -> [Dimension; 3] {
    [Dimension::batch("rows"), Dimension::reduced("depth"), Dimension::channel("columns")]
}

fn added_product(args: &Inputs) -> Array {
    let (left, right) = (&args["mat1"], &args["mat2"]);
    let (alpha, added) = (args.scalar("alpha"), &args["input"] * args.scalar("beta"));
    let scaled_first = (left * &alpha).matmul_adding(right, Some(&added));
    (left.matmul(right) * alpha + added).or(scaled_first)
}

/// `sum(input * other)` of two vectors.
pub const DOT: StandardOp = StandardOp(|| {
    product("dot", &["input", "other"])
        .dimensions([Dimension::reduced("depth")])
        .operand(Operand::new("input", "depth"))
        .operand(Operand::new("other", "depth"))
        .output(Output::new(""))
        .role("other", RoleKind::Floats, &["other"])
        .cases(|samples| {
            samples.case(Basic, "short", &[&[7], &[7]]);
            samples.case(Basic, "longer", &[&[19], &[19]]);
            samples.case(Long, "thousands", &[&[4100], &[4100]]);
            samples.case(Long, "past-f16", &[&[66_001], &[66_001]]);
            samples.case(Invalid, "mismatch", &[&[7], &[5]]);
        })
        .reference(|args| args["input"].matmul(&args["other"]))
});

/// `input @ other`. Leading axes broadcast, and either operand may be a vector.
pub const MATMUL: StandardOp = StandardOp(|| {
    product("matmul", &["input", "other"])
        .dimensions([Dimension::batch("batch")])
        .dimensions(matrix_dimensions())
        .operand(Operand::new("input", "batch?.., rows, depth").or_axes("depth"))
        .operand(Operand::new("other", "batch?.., depth, columns").or_axes("depth"))
        .output(Output::new("batch.., rows, columns"))
        .role("other", RoleKind::Floats, &["other"])
        .cases(|samples| {
            samples.case(Basic, "matrices", &[&[3, 5], &[5, 7]]);
            samples.case(Basic, "batched", &[&[2, 3, 4], &[2, 4, 5]]);
            samples.case(Basic, "two-batch-axes", &[&[2, 3, 4, 5], &[2, 3, 5, 6]]);
            samples.case(Shape, "blocks", &[&[17, 33], &[33, 19]]);
            samples.case(Shape, "broadcast-left", &[&[3, 4], &[2, 4, 5]]);
            samples.case(Shape, "broadcast-right", &[&[2, 3, 4], &[4, 5]]);
            samples.case(Shape, "broadcast-both", &[&[2, 1, 4, 5], &[1, 3, 5, 6]]);
            samples.case(Shape, "matrix-vector", &[&[3, 5], &[5]]);
            samples.case(Shape, "vector-matrix", &[&[5], &[5, 3]]);
            samples.case(Shape, "batch-vector", &[&[2, 3, 5], &[5]]);
            samples.case(Shape, "vector-batch", &[&[5], &[2, 5, 3]]);
            samples.case(Shape, "vectors", &[&[5], &[5]]);
            samples.case(Shape, "unit-batch", &[&[1, 3, 4], &[2, 4, 5]]);
            samples.case(Long, "deep", &[&[2, 4100], &[4100, 3]]);
            samples.case(Long, "past-f16", &[&[1, 66_001], &[66_001, 1]]);
            samples.case(Invalid, "inner-mismatch", &[&[3, 5], &[4, 7]]);
            samples.case(Invalid, "batch-mismatch", &[&[2, 3, 4], &[5, 4, 6]]);
        })
        .reference(|args| args["input"].matmul(&args["other"]))
});

/// `input @ transpose(weight) + bias`, where `weight` is `[out, in]`.
///
/// Operands: `input`, `weight`, `bias`?.
pub const LINEAR: StandardOp = StandardOp(|| {
    product("linear", &["input", "weight"])
        .dimensions([
            Dimension::batch("batch"),
            Dimension::reduced("in"),
            Dimension::channel("out"),
        ])
        .operand(Operand::new("input", "batch.., in"))
        .operand(Operand::new("weight", "out, in"))
        .operand(Operand::new("bias", "out").optional())
        .output(Output::new("batch.., out"))
        .role("weight", RoleKind::Floats, &["weight", "bias"])
        .cases(|samples| {
            samples.case(Basic, "biased", &[&[3, 5], &[7, 5], &[7]]);
            samples.case(Basic, "batched", &[&[2, 3, 4], &[5, 4]]);
            samples.case(Basic, "rank-4", &[&[2, 3, 4, 5], &[6, 5], &[6]]);
            samples.case(Shape, "vector", &[&[5], &[3, 5], &[3]]);
            samples.case(Shape, "rank-5", &[&[2, 1, 3, 4, 5], &[6, 5], &[6]]);
            samples.case(Shape, "blocks", &[&[17, 33], &[19, 33], &[19]]);
            samples.case(Long, "deep", &[&[2, 4100], &[3, 4100], &[3]]);
            samples.case(Long, "tall", &[&[4100, 2], &[3, 2], &[3]]);
            samples.case(Invalid, "feature-mismatch", &[&[3, 5], &[7, 4]]);
            samples.case(Invalid, "bias-mismatch", &[&[3, 5], &[7, 5], &[6]]);
        })
        .reference(|args| {
            let (input, weight) = (&args["input"], &args["weight"]);
            let last = input.rank() - 1;
            let rows =
                input.rows_over(&[last]).0.matmul_adding(&weight.transpose(0, 1), args.get("bias"));
            rows.reshape(input.shape_with(last, weight.dim(0)))
        })
});

/// `beta * input + alpha * (mat1 @ mat2)`.
///
/// Operands: `input`, `mat1`, `mat2`. Attributes: float `beta`, float `alpha`.
pub const ADDMM: StandardOp = StandardOp(|| {
    product("addmm", &["mat1", "mat2"])
        .dimensions(matrix_dimensions())
        .operand(Operand::new("input", "rows?, columns?"))
        .operand(Operand::new("mat1", "rows, depth"))
        .operand(Operand::new("mat2", "depth, columns"))
        .output(Output::new("rows, columns"))
        .role("weight", RoleKind::Floats, &["mat2"])
        .attr("beta", 1.0)
        .attr("alpha", 1.0)
        .cases(|samples| {
            samples.case(Basic, "plain", &[&[3, 7], &[3, 5], &[5, 7]]);
            samples
                .case(Basic, "scaled", &[&[2, 4], &[2, 3], &[3, 4]])
                .attr("beta", 2.0)
                .attr("alpha", -1.5);
            samples.case(Shape, "broadcast", &[&[7], &[3, 5], &[5, 7]]);
            samples.case(Shape, "broadcast-column", &[&[3, 1], &[3, 5], &[5, 7]]);
            samples.case(Shape, "no-input", &[&[3, 7], &[3, 5], &[5, 7]]).attr("beta", 0.0);
            samples.case(Shape, "no-depth", &[&[3, 7], &[3, 0], &[0, 7]]).attr("beta", 2.0);
            samples.case(Long, "deep", &[&[2, 3], &[2, 4100], &[4100, 3]]);
            samples.case(Invalid, "input-mismatch", &[&[3, 6], &[3, 5], &[5, 7]]);
            samples.case(Invalid, "inner-mismatch", &[&[3, 7], &[3, 5], &[4, 7]]);
        })
        .reference(added_product)
});

/// `out[i, j] = input[i] * other[j]`.
pub const OUTER: StandardOp = StandardOp(|| {
    product("outer", &["input", "other"])
        .dimensions([Dimension::batch("rows"), Dimension::channel("columns")])
        .operand(Operand::new("input", "rows"))
        .operand(Operand::new("other", "columns"))
        .output(Output::new("rows, columns"))
        .role("other", RoleKind::Promoted, &["other"])
        .cases(|samples| {
            samples.case(Basic, "wide", &[&[3], &[7]]);
            samples.case(Basic, "tall", &[&[6], &[2]]);
            samples.case(Long, "tall", &[&[4100], &[2]]);
            samples.case(Invalid, "matrix", &[&[3, 2], &[7]]);
        })
        .reference(|args| args["input"].unsqueeze(1).matmul(&args["other"].unsqueeze(0)))
});
/// `beta * input + alpha * (mat1 @ mat2)` for each entry of a batch.
///
/// Operands: `input`, `mat1`, `mat2`. Attributes: float `beta`, float `alpha`.
pub const BADDBMM: StandardOp = StandardOp(|| {
    product("baddbmm", &["mat1", "mat2"])
        .dimensions([Dimension::batch("batch")])
        .dimensions(matrix_dimensions())
        .operand(Operand::new("input", "batch?, rows?, columns?"))
        .operand(Operand::new("mat1", "batch, rows, depth"))
        .operand(Operand::new("mat2", "batch, depth, columns"))
        .output(Output::new("batch, rows, columns"))
        .attr("beta", 1.0)
        .attr("alpha", 1.0)
        .cases(|samples| {
            samples.case(Basic, "plain", &[&[2, 3, 7], &[2, 3, 5], &[2, 5, 7]]);
            let scaled = samples.case(Basic, "scaled", &[&[5, 2, 4], &[5, 2, 3], &[5, 3, 4]]);
            scaled.attr("beta", 2.0).attr("alpha", -1.5);
            samples.case(Shape, "broadcast", &[&[7], &[2, 3, 5], &[2, 5, 7]]);
            samples
                .case(Shape, "no-input", &[&[2, 3, 7], &[2, 3, 5], &[2, 5, 7]])
                .attr("beta", 0.0);
            samples.case(Invalid, "batch-mismatch", &[&[2, 3, 7], &[2, 3, 5], &[4, 5, 7]]);
        })
        .reference(added_product)
});

/// The matrix of blocks in which block `[i, j]` is `input[i, j] * other`.
pub const KRON: StandardOp = StandardOp(|| {
    product("kron", &["input", "other"])
        .dimensions(["rows", "columns", "block_rows", "block_columns"].map(Dimension::channel))
        .operand(Operand::new("input", "rows, columns"))
        .operand(Operand::new("other", "block_rows, block_columns"))
        .output(Output::new("rows * block_rows, columns * block_columns"))
        .cases(|samples| {
            samples.case(Basic, "wide-blocks", &[&[3, 2], &[4, 5]]);
            samples.case(Basic, "tall-blocks", &[&[2, 5], &[4, 3]]);
        })
        .reference(|args| {
            let ([a, b], [c, d]) = (args["input"].dims(), args["other"].dims());
            (args["input"].reshape([a, 1, b, 1]) * args["other"].reshape([c, 1, d]))
                .reshape([a * c, b * d])
        })
});

/// The cross product of the vectors along the last axis of `input` and `other`.
pub const CROSS: StandardOp = StandardOp(|| {
    product("cross", &["input", "other"])
        .dimensions([Dimension::batch("batch")])
        .operand(Operand::new("input", "batch.., 3"))
        .operand(Operand::new("other", "batch.., 3"))
        .output(Output::new("batch.., 3"))
        .cases(|samples| {
            samples.case(Basic, "rows", &[&[5, 3], &[5, 3]]);
            samples.case(Basic, "batched", &[&[2, 4, 3], &[2, 4, 3]]);
            samples.case(Shape, "vectors", &[&[3], &[3]]);
            samples.case(Invalid, "four-coordinates", &[&[5, 4], &[5, 4]]);
        })
        .reference(|args| {
            let [next, last] = [[1, 2, 0], [2, 0, 1]].map(|order| {
                ["input", "other"].map(|name| args[name].take(args[name].rank() - 1, &order))
            });
            &next[0] * &last[1] - &last[0] * &next[1]
        })
});

/// The `ord`-norm of the difference of each row of `input` and each row of `other`.
///
/// Operands: `input`, `other`. Attributes: size `ord`.
pub const CDIST: StandardOp = StandardOp(|| {
    Op::new("cdist", "linear")
        .dimensions([Dimension::batch("batch")])
        .dimensions(matrix_dimensions())
        .operand(Operand::new("input", "batch.., rows, depth"))
        .operand(Operand::new("other", "batch.., columns, depth"))
        .output(Output::new("batch.., rows, columns").yields(Float))
        .attr("ord", 2)
        .cases(|samples| {
            samples.case(Basic, "euclidean", &[&[3, 5], &[7, 5]]);
            samples.case(Basic, "taxicab", &[&[2, 3, 4], &[2, 5, 4]]).attr("ord", 1);
            samples.case(Invalid, "mismatch", &[&[3, 5], &[7, 4]]);
        })
        .reference(|args| {
            let (last, ord) = (args["input"].rank(), args.size("ord"));
            let (a, b) = (
                args["input"].to_real().unsqueeze(last - 1),
                args["other"].to_real().unsqueeze(last - 2),
            );
            let distances = norm(&(&a - &b).into(), &[last], ord);
            let by_product =
                || (a.square() + b.square() - &a * &b * 2.0).sum([last]).maximum(0.0).sqrt();
            if ord == 2 { distances.or_naive(by_product) } else { distances }.squeeze([last])
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    DOT, MATMUL, LINEAR, ADDMM, OUTER, BADDBMM, KRON, CROSS, CDIST,
];
