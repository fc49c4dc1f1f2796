//! Which standard ops are judged in complex dtypes, and how each follows from its real reference.

use crate::op::{Complex, ComplexRule};
use crate::reference::Num;

pub(super) fn rule(op: &str) -> Option<ComplexRule> {
    Some(match op {
        "cast" | "cat" | "stack" | "slice" | "permute" | "reshape" | "expand" | "repeat"
        | "flip" | "roll" | "pad" | "tril" | "triu" | "full" | "where" | "masked_fill"
        | "embedding" | "gather" | "index_select" | "scatter" | "pixel_shuffle" => {
            ComplexRule::Moves
        }
        "add" | "sub" | "neg" | "add_scalar" | "sum" | "mean" | "cumsum" | "index_add"
        | "scatter_add" => ComplexRule::Adds,
        "mul_scalar" | "div_scalar" => ComplexRule::Scales,
        "mul" | "dot" | "matmul" | "outer" => ComplexRule::Multiplies(["input", "other"]),
        "linear" => ComplexRule::Multiplies(["input", "weight"]),
        "addmm" => ComplexRule::Multiplies(["mat1", "mat2"]),
        "square" => ComplexRule::Formula(|[a, b], _| [a * a - b * b, a * b * 2.0]),
        "reciprocal" => ComplexRule::Formula(|z, _| divide([Num::ONE, Num::ZERO], z)),
        "div" => ComplexRule::Formula(divide),
        _ => return None,
    })
}

/// Smith's method, which does not square the divisor as the textbook's formula does.
fn divide([a, b]: Complex, [c, d]: Complex) -> Complex {
    if c.value().abs() < d.value().abs() {
        return divide([b, -a], [d, -c]);
    }
    let ratio = d / c;
    let (divisor, squared) = (c + d * ratio, || c * c + d * d);
    [
        ((a + b * ratio) / divisor).or_naive(|| (a * c + b * d) / squared()),
        ((b - a * ratio) / divisor).or_naive(|| (b * c - a * d) / squared()),
    ]
}
