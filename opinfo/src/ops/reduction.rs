//! Reductions turn axes into single values. With `keepdim`, a reduced axis stays with length 1.

use super::StandardOp;
use super::kinds::{by_keepdim, reducing_axes, reducing_axis};
use super::rows::{NAN_KEY, by_sort_keys, unranked};
use crate::call::Family::{self, Basic, Exact, Invalid, Long, Shape};
use crate::op::ComplexRule::ByParts;
use crate::op::Yields::{self, Bool, Float, Index, Same, Sum};
use crate::op::{Case, Dimension, Op, Operand, Output, Samples};
use crate::reference::{Array, Complex, Inputs};

/// A reduction whose axes stay with length 1.
type Formula = fn(&Array, &[usize], &Inputs) -> Array;

fn reduction(name: &str, yields: Yields, formula: Formula) -> Op {
    reducing_axes(name).yields(yields).reference(move |args| {
        let axes = args.sizes("axes");
        by_keepdim(formula(&args["input"], axes, args), axes, args)
    })
}

/// A reduction that takes complex numbers too, and gives reals.
fn of_sizes(name: &str, yields: Yields, formula: fn(&Complex, &[usize], &Inputs) -> Array) -> Op {
    reducing_axes(name).yields(yields).changing_output(Output::real).general_reference(
        move |args| {
            let axes = args.sizes("axes");
            Complex::from(by_keepdim(formula(&args.complex("input"), axes, args), axes, args))
        },
    )
}

fn extreme(name: &str, formula: Formula) -> Op {
    reduction(name, Same, formula)
        .requires(
            |lengths| lengths.sizes("axes").iter().all(|&axis| lengths.shape("input")[axis] > 0),
            "a reduced axis is empty",
        )
        .exact()
        .cases(|samples| _ = samples.case(Invalid, "empty-axis", &[&[0, 3]]))
}

fn position_of_extreme(name: &str, greatest: bool) -> Op {
    let op = reducing_axis(name, "reduction", 1)
        .changing_output(|output| output.points_into_input(true));
    op.exact().cases(|samples| _ = samples.case(Invalid, "empty-axis", &[&[0, 3]])).reference(
        move |args| {
            let (input, axis) = (&args["input"], args.size("axis"));
            let positions = by_sort_keys(input, axis, 1, &|keys, positions| {
                // A NaN wins in `argmin` too.
                let has_nan = !input.is_integer() && keys.contains(&NAN_KEY);
                let sign = if greatest || has_nan { -1 } else { 1 };
                positions.extend((0..keys.len()).min_by_key(|&index| sign * keys[index]));
            });
            by_keepdim(positions.unknown_where(&unranked(args)), &[axis], args)
        },
    )
}

/// Adds a case of four rows, which have no zero, one zero, two zeros and only zeros. Seeded values
/// hardly ever give the last three.
pub(super) fn rows_with_zeros<'a>(samples: &'a mut Samples<'_>, family: Family) -> &'a mut Case {
    let rows = [[2.0, 1.0, 3.0], [2.0, 0.0, 3.0], [0.0, 2.0, 0.0], [0.0, 0.0, 0.0]];
    samples.case(family, "zeros", &[&[4, 3]]).given("input", rows.as_flattened())
}

/// A reduction that follows from how many values are nonzero, and how many there are.
fn counting(name: &str, yields: Yields, formula: fn(Array, usize) -> Array) -> Op {
    let op = reducing_axes(name).yields(yields).exact().general_reference(move |args| {
        let (is_nonzero, axes) = (args.complex("input").is_nonzero(), args.sizes("axes"));
        let count = axes.iter().map(|&axis| is_nonzero.dim(axis)).product();
        Complex::from(by_keepdim(formula(is_nonzero.count(axes), count), axes, args))
    });
    op.cases(|samples| _ = rows_with_zeros(samples, Basic).attr("axes", [1]))
}

/// The values with zeros in place of NaN.
fn without_nan(x: &Array) -> Array {
    x.replaced_where(&x.test(f64::is_nan), || 0.0.into())
}

/// The mean squared deviation over `axes`, from the deviations of a first pass.
pub(super) fn variance(deviations: &Array, axes: &[usize], correction: usize) -> Array {
    let count: usize = axes.iter().map(|&axis| deviations.dim(axis)).product();
    let squares = deviations.square().sum(axes);
    match count.saturating_sub(correction) {
        0 => Array::unknown().broadcast_to(squares.shape()),
        freedom => squares / freedom,
    }
}

/// `sum(abs(z)^ord)^(1 / ord)` over `axes`.
pub(super) fn norm(z: &Complex, axes: &[usize], ord: usize) -> Array {
    match ord {
        1 => z.abs().sum(axes),
        2 if z.is_complex() => {
            z.abs_squared().sum(axes).sqrt().or(z.abs().square().sum(axes).sqrt())
        }
        2 => z.abs_squared().sum(axes).sqrt(),
        _ => z.map(Array::to_real).abs().pow(ord).sum(axes).pow(Array::from(ord).recip()),
    }
}

fn corrected_variance(z: &Complex, axes: &[usize], args: &Inputs) -> Array {
    let of_parts = z.map(|x| variance(&(x - x.mean(axes)), axes, args.size("correction")));
    of_parts.imaginary.map_or(of_parts.real.clone(), |imaginary| of_parts.real + imaginary)
}

fn spread(name: &str, formula: fn(&Complex, &[usize], &Inputs) -> Array) -> Op {
    of_sizes(name, Float, formula).attr("correction", 1).cases(|samples| {
        samples.case(Basic, "population", &[&[3, 6]]).attr("axes", [1]).attr("correction", 0);
        samples.case(Shape, "two-corrections", &[&[3, 6]]).attr("axes", [1]).attr("correction", 2);
    })
}

/// The sum of `input` over `axes`. On request, the dtype `to` is that of the sum.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const SUM: StandardOp = StandardOp(|| {
    reduction("sum", Sum, |x, axes, _| x.sum(axes)).exact().complex(ByParts).widening_on_request()
});
/// The mean of `input` over `axes`. On request, the dtype `to` is that of the mean.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const MEAN: StandardOp = StandardOp(|| {
    reduction("mean", Float, |x, axes, _| x.mean(axes)).complex(ByParts).widening_on_request()
});
/// The product of `input` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`, flag `keepdim`.
pub const PROD: StandardOp = StandardOp(|| {
    let op = reducing_axis("prod", "reduction", 0).yields(Sum).exact();
    let op = op.cases(|samples| _ = rows_with_zeros(samples, Exact).attr("axis", 1));
    op.changing("input", |input| input.ordinarily(-2.0, 2.0).nonzero())
        .reference(|args| {
            let (x, axis) = (&args["input"], args.size("axis"));
            // In the worst order, all large factors are multiplied together, and so are all small ones.
            let part = |large: bool| {
                Array::select(&x.test(|x| (x.abs() > 1.0) == large), x, 1.0).prod(axis)
            };
            by_keepdim(x.prod(axis).or_naive(|| part(true) * part(false)), &[axis], args)
        })
        .complex_reference(|args| {
            let (z, axis) = (args.complex("input"), args.size("axis"));
            let product = match z.real.dim(axis).checked_sub(1) {
                Some(last) => z.cumprod(axis).map(|part| part.narrow(axis, last, 1)),
                None => z.real.prod(axis).into(),
            };
            product.map(|part| by_keepdim(part.with_rounded_gradient(), &[axis], args))
        })
});
/// The greatest value of `input` over `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const AMAX: StandardOp = StandardOp(|| extreme("amax", |x, axes, _| x.max(axes)));
/// The least value of `input` over `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const AMIN: StandardOp = StandardOp(|| extreme("amin", |x, axes, _| x.min(axes)));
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
    StandardOp(|| counting("all", Bool, |nonzero, all| nonzero.equal_to(all)));
/// Whether some value of `input` over `axes` is nonzero.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const ANY: StandardOp =
    StandardOp(|| counting("any", Bool, |nonzero, _| nonzero.greater_than(0.0)));
/// `sum((input - mean(input))^2) / (n - correction)` over the `n` values in `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`, size `correction`.
pub const VAR: StandardOp = StandardOp(|| spread("var", corrected_variance));
/// `sqrt(var(input))`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`, size `correction`.
pub const STD: StandardOp =
    StandardOp(|| spread("std", |x, axes, args| corrected_variance(x, axes, args).sqrt()));
/// `sum(abs(input)^ord)^(1 / ord)` over `axes`, where `ord` is 1, 2 or 3.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`, size `ord`.
pub const VECTOR_NORM: StandardOp = StandardOp(|| {
    let op = of_sizes("vector_norm", Float, |z, axes, args| norm(z, axes, args.size("ord")));
    op.attr("ord", 2).cases(|samples| {
        samples.case(Basic, "taxicab", &[&[3, 6]]).attr("axes", [1]).attr("ord", 1);
        samples.case(Basic, "cubic", &[&[3, 6]]).attr("axes", [1]).attr("ord", 3);
    })
});
/// `log(sum(exp(input)))` over `axes`.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const LOGSUMEXP: StandardOp = StandardOp(|| {
    reduction("logsumexp", Float, |x, axes, _| x.logsumexp(axes)).complex_reference(|args| {
        let (z, axes) = (args.complex("input"), args.sizes("axes"));
        let peaks = z.real.peaks(axes);
        let result = (z - &peaks).exp().map(|part| part.sum(axes)).ln() + peaks;
        // Kernels find the gradient from the rounded result.
        let (terms, total) = (args.complex("input"), result.detach().normwise());
        let shares = (terms.detach() - &total).exp().normwise().conj();
        let result = total.with_rules(&[&terms], move |gradient, _| gradient * &shares);
        result.up_to_turns().map(|part| by_keepdim(part.clone(), axes, args))
    })
});
/// The sum of the values of `input` over `axes` that are not NaN.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const NANSUM: StandardOp = StandardOp(|| {
    let op = reduction("nansum", Sum, |x, axes, _| without_nan(x).sum(axes)).exact();
    op.complex_reference(|args| {
        let sum = |part: &Array| by_keepdim(part.sum(args.sizes("axes")), args.sizes("axes"), args);
        let z = args.complex("input");
        Complex::select(&z.test(|a, b| a.is_nan() || b.is_nan()), &0.0.into(), &z).map(sum)
    })
});
/// The mean of the values of `input` over `axes` that are not NaN.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const NANMEAN: StandardOp = StandardOp(|| {
    reducing_axes("nanmean").yields(Float).general_reference(|args| {
        let (z, axes) = (args.complex("input"), args.sizes("axes"));
        let is_number = z.test(|a, b| !a.is_nan() && !b.is_nan());
        let mean = |part: &Array| {
            Array::select(&is_number, part, 0.0).sum_divided(axes, &is_number.count(axes))
        };
        z.map(|part| by_keepdim(mean(part), axes, args))
    })
});
/// How many values of `input` over `axes` are nonzero.
///
/// Operands: `input`. Attributes: list `axes`, flag `keepdim`.
pub const COUNT_NONZERO: StandardOp =
    StandardOp(|| counting("count_nonzero", Index, |nonzero, _| nonzero));
/// The sum of `input[i, i]` of a matrix.
pub const TRACE: StandardOp = StandardOp(|| {
    Op::new("trace", "reduction")
        .dimensions([Dimension::reduced("rows"), Dimension::reduced("columns")])
        .operand(Operand::new("input", "rows, columns"))
        .output(Output::new("").yields(Sum))
        .exact()
        .complex(ByParts)
        .cases(|samples| {
            samples.case(Basic, "wide", &[&[4, 6]]);
            samples.case(Basic, "tall", &[&[7, 3]]);
            samples.case(Long, "square", &[&[300, 300]]);
        })
        .reference(|args| super::diagonals::diagonal(&args["input"], 0).sum([0]).reshape([]))
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    SUM, MEAN, PROD, AMAX, AMIN, ARGMAX, ARGMIN, ALL, ANY, VAR, STD, VECTOR_NORM, LOGSUMEXP,
    NANSUM, NANMEAN, COUNT_NONZERO, TRACE,
];
