//! Reductions turn axes into single values. With `keepdim`, a reduced axis stays with length 1.

use super::StandardOp;
use super::kinds::{reducing_axes, reducing_axis};
use super::rows::{first_ranked, indices_into, log_sum_exp};
use crate::call::Family::{self, Basic, Exact, Invalid, Shape};
use crate::op::Yields::{self, Bool, Float, Index, Same, Sum};
use crate::op::{Case, Op, Samples};
use crate::reference::{Inputs, Num, mean, require, sum};

fn reduction(name: &str, yields: Yields, formula: fn(&[Num], &Inputs) -> Num) -> Op {
    reducing_axes(name).yields([yields]).reference(move |args| {
        args["input"].reduce(args.sizes("axes"), args.flag("keepdim"), |row| formula(row, args))
    })
}

fn extreme(name: &str, pick: fn(Num, Num) -> Num) -> Op {
    let op = reducing_axes(name).yields([Same]).exact();
    op.cases(|samples| _ = samples.case(Invalid, "empty-axis", &[&[0, 3]])).reference(move |args| {
        let (input, axes) = (&args["input"], args.sizes("axes"));
        require(axes.iter().all(|&axis| input.dim(axis) > 0), "a reduced axis is empty");
        input.reduce(axes, args.flag("keepdim"), |row| {
            // Broadcast copies of one element count as one tie, so that their shares of the
            // gradient must add up to the whole.
            let copies = row[1..].iter().take_while(|x| x.is_same_variable(row[0])).count();
            row[copies.max(1)..].iter().copied().fold(row[0], pick)
        })
    })
}

fn position_of_extreme(name: &str, greatest: bool) -> Op {
    let op = reducing_axis(name, "reduction").yields([Index]).exact();
    op.cases(|samples| _ = samples.case(Invalid, "empty-axis", &[&[0, 3]])).reference(move |args| {
        let (input, axis) = (&args["input"], args.size("axis"));
        require(input.dim(axis) > 0, "the reduced axis is empty");
        let positions = input.reduce(&[axis], args.flag("keepdim"), |row| {
            // A NaN wins in `argmin` too. It ranks as the greatest value, so such a row is ranked
            // in descending order.
            let descending = greatest || row.iter().any(|x| x.value().is_nan());
            first_ranked(row, descending, args).map_or(Num::UNKNOWN, Num::from)
        });
        indices_into(positions, input, axis, true)
    })
}

/// Adds a case of four rows, which have no zero, one zero, two zeros and only zeros. Seeded values
/// hardly ever give the last three.
pub(super) fn rows_with_zeros<'a>(samples: &'a mut Samples<'_>, family: Family) -> &'a mut Case {
    let rows = [[2.0, 1.0, 3.0], [2.0, 0.0, 3.0], [0.0, 2.0, 0.0], [0.0, 0.0, 0.0]];
    samples.case(family, "zeros", &[&[4, 3]]).given("input", rows.as_flattened())
}

fn quantifier(name: &str, formula: fn(&[Num], &Inputs) -> Num) -> Op {
    let op = reduction(name, Bool, formula).exact();
    op.cases(|samples| _ = rows_with_zeros(samples, Basic).attr("axes", [1]))
}

/// The mean squared deviation, by two passes.
pub(super) fn variance(row: &[Num], correction: usize) -> Num {
    let centre = mean(row);
    match row.len().saturating_sub(correction) {
        0 => Num::UNKNOWN,
        freedom => sum(row.iter().map(|&x| (x - centre).square())) / freedom,
    }
}

fn spread(name: &str, formula: fn(&[Num], &Inputs) -> Num) -> Op {
    reduction(name, Float, formula).attr("correction", 1).cases(|samples| {
        samples.case(Basic, "population", &[&[3, 6]]).attr("axes", [1]).attr("correction", 0);
        samples.case(Shape, "two-corrections", &[&[3, 6]]).attr("axes", [1]).attr("correction", 2);
    })
}

fn product(factors: impl IntoIterator<Item = Num>) -> Num {
    factors.into_iter().reduce(|product, factor| product * factor).unwrap_or(Num::ONE)
}

/// The sum of `input` over `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const SUM: StandardOp =
    StandardOp(|| reduction("sum", Sum, |row, _| sum(row.iter().copied())).exact());
/// The mean of `input` over `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const MEAN: StandardOp = StandardOp(|| reduction("mean", Float, |row, _| mean(row)));
/// The product of `input` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`, flag `keepdim`.
pub const PROD: StandardOp = StandardOp(|| {
    let op = reducing_axis("prod", "reduction").yields([Sum]).exact();
    let op = op.cases(|samples| _ = rows_with_zeros(samples, Exact).attr("axis", 1));
    op.operand("input", |input| input.within(-2.0, 2.0).nonzero()).reference(|args| {
        args["input"].reduce(&[args.size("axis")], args.flag("keepdim"), |row| {
            // In the worst order, all large factors are multiplied together, and so are all small
            // ones.
            let part = |large: bool| {
                product(row.iter().copied().filter(|x| (x.value().abs() > 1.0) == large))
            };
            product(row.iter().copied()).or_naive(|| part(true) * part(false))
        })
    })
});
/// The greatest value of `input` over `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const AMAX: StandardOp = StandardOp(|| extreme("amax", Num::max));
/// The least value of `input` over `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const AMIN: StandardOp = StandardOp(|| extreme("amin", Num::min));
/// The index of the greatest value of `input` along `axis`. Any index among ties is right.
///
/// Operands: `input`. Attributes: size `axis`, flag `keepdim`.
pub const ARGMAX: StandardOp = StandardOp(|| position_of_extreme("argmax", true));
/// The index of the least value of `input` along `axis`. Any index among ties is right.
///
/// Operands: `input`. Attributes: size `axis`, flag `keepdim`.
pub const ARGMIN: StandardOp = StandardOp(|| position_of_extreme("argmin", false));
/// Whether every value of `input` over `axes` is nonzero.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const ALL: StandardOp =
    StandardOp(|| quantifier("all", |row, _| row.iter().all(|x| x.is_true()).into()));
/// Whether some value of `input` over `axes` is nonzero.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const ANY: StandardOp =
    StandardOp(|| quantifier("any", |row, _| row.iter().any(|x| x.is_true()).into()));
/// `sum((input - mean(input))^2) / (n - correction)` over the `n` values in `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`, size `correction`.
pub const VAR: StandardOp =
    StandardOp(|| spread("var", |row, args| variance(row, args.size("correction"))));
/// `sqrt(var(input))`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`, size `correction`.
pub const STD: StandardOp =
    StandardOp(|| spread("std", |row, args| variance(row, args.size("correction")).sqrt()));
/// `sum(abs(input)^ord)^(1 / ord)` over `axes`, where `ord` is 1, 2 or 3.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`, size `ord`.
pub const VECTOR_NORM: StandardOp = StandardOp(|| {
    let op = reduction("vector_norm", Float, |row, args| match args.size("ord") {
        1 => sum(row.iter().map(|x| x.abs())),
        2 => sum(row.iter().map(|x| x.square())).sqrt(),
        ord => {
            sum(row.iter().map(|x| x.to_real().abs().pow(ord.into()))).pow(Num::from(ord).recip())
        }
    });
    op.attr("ord", 2).cases(|samples| {
        samples.case(Basic, "taxicab", &[&[3, 6]]).attr("axes", [1]).attr("ord", 1);
        samples.case(Basic, "cubic", &[&[3, 6]]).attr("axes", [1]).attr("ord", 3);
    })
});
/// `log(sum(exp(input)))` over `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const LOGSUMEXP: StandardOp =
    StandardOp(|| reduction("logsumexp", Float, |row, _| log_sum_exp(row)));
