//! Products of vectors and matrices. `@` is the matrix product.

use super::StandardOp;
use super::kinds::data;
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::{Op, RoleKind};
use crate::reference::{Array, broadcast_shape, dot, require};

fn product<const N: usize>(name: &str, operands: [&str; N]) -> Op {
    Op::new(name, "linear", data(operands)).exact()
}

/// The matrix product over broadcast leading axes. A vector counts as one row or one column.
fn matmul(left: &Array, right: &Array, bias: Option<&Array>) -> Array {
    require(left.rank() > 0 && right.rank() > 0, "an operand is a scalar");
    let (left_batch, rows) =
        left.shape()[..left.rank() - 1].split_at(left.rank().saturating_sub(2));
    let (right_batch, matrix) = right.shape().split_at(right.rank().saturating_sub(2));
    let (depth, columns) = (matrix[0], &matrix[1..]);
    require(left.dim(left.rank() - 1) == depth, "the inner axes differ");
    let batch = broadcast_shape(left_batch, right_batch);
    let (height, width): (usize, usize) = (rows.iter().product(), columns.iter().product());
    let left = left.broadcast_to(&[&batch, rows, &[depth]].concat());
    let right = right.broadcast_to(&[&batch, matrix].concat());
    let shape = [&batch, rows, columns].concat();
    let bias = bias.map(|bias| bias.broadcast_to(&shape));
    let element = |index: usize| {
        let (row, column, matrix) = (index / width, index % width, index / (width * height));
        let pair = |k| {
            (left.values()[row * depth + k], right.values()[(matrix * depth + k) * width + column])
        };
        dot((0..depth).map(pair), bias.as_ref().map(|bias| bias.values()[index]))
    };
    Array::new(&shape, (0..shape.iter().product()).map(element).collect())
}

/// `sum(input * other)` of two vectors.
pub const DOT: StandardOp = StandardOp(|| {
    product("dot", ["input", "other"])
        .role("other", RoleKind::Floats, &["other"])
        .cases(|samples| {
            samples.case(Basic, "short", &[&[7], &[7]]);
            samples.case(Basic, "longer", &[&[19], &[19]]);
            samples.case(Long, "thousands", &[&[4100], &[4100]]);
            samples.case(Long, "past-f16", &[&[66_001], &[66_001]]);
            samples.case(Invalid, "mismatch", &[&[7], &[5]]);
        })
        .reference(|args| {
            matmul(&args["input"], args["other"].shaped(&args["input"].dims::<1>()), None)
        })
});

/// `input @ other`. Leading axes broadcast, and either operand may be a vector.
pub const MATMUL: StandardOp = StandardOp(|| {
    product("matmul", ["input", "other"])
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
        .reference(|args| matmul(&args["input"], &args["other"], None))
});

/// `input @ transpose(weight) + bias`, where `weight` is `[out, in]`.
///
/// Operands: `input`, `weight`, `bias`?.
pub const LINEAR: StandardOp = StandardOp(|| {
    product("linear", ["input", "weight", "bias"])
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
            let [outputs, _] = args["weight"].dims();
            let bias = args.get("bias").map(|bias| bias.shaped(&[outputs]));
            matmul(&args["input"], &args["weight"].permute(&[1, 0]), bias)
        })
});

/// `beta * input + alpha * (mat1 @ mat2)`.
///
/// Operands: `input`, `mat1`, `mat2`. Attributes: float `beta`, float `alpha`.
pub const ADDMM: StandardOp = StandardOp(|| {
    product("addmm", ["input", "mat1", "mat2"])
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
        .reference(|args| {
            let (left, right) = (&args["mat1"], &args["mat2"]);
            let (alpha, added) =
                (args.scalar("alpha"), args["input"].map(|x| x * args.scalar("beta")));
            let added = added.broadcast_to(&[left.dims::<2>()[0], right.dims::<2>()[1]]);
            let scaled_last =
                matmul(left, right, None).zip(&added, |product, added| product * alpha + added);
            scaled_last
                .zip(&matmul(&left.map(|x| x * alpha), right, Some(&added)), |last, first| {
                    last.or(first)
                })
        })
});

/// `out[i, j] = input[i] * other[j]`.
pub const OUTER: StandardOp = StandardOp(|| {
    product("outer", ["input", "other"])
        .role("other", RoleKind::Promoted, &["other"])
        .cases(|samples| {
            samples.case(Basic, "wide", &[&[3], &[7]]);
            samples.case(Basic, "tall", &[&[6], &[2]]);
            samples.case(Long, "tall", &[&[4100], &[2]]);
            samples.case(Invalid, "matrix", &[&[3, 2], &[7]]);
        })
        .reference(|args| {
            let ([rows], [columns]) = (args["input"].dims(), args["other"].dims());
            matmul(&args["input"].reshape(&[rows, 1]), &args["other"].reshape(&[1, columns]), None)
        })
});
