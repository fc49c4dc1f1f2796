//! Scans, softmax and sorting turn each row along an axis into another row.

use std::cell::LazyCell;

use super::StandardOp;
use super::kinds::{UNORDERED, along_axis};
use super::reduction::rows_with_zeros;
use crate::backend::conventions::NanInMax;
use crate::call::Family::{Basic, Exact, Invalid, Shape, Special};
use crate::op::Op;
use crate::op::Yields::{self, Float, Index, Same, Sum};
use crate::reference::{Answer, Array, Inputs, Num, Positions, Real, require, running_sums, sum};

const GROUP: &str = "reduction";

fn rowwise(name: &str, yields: Yields, formula: fn(&[Num]) -> Vec<Num>) -> Op {
    along_axis(name, GROUP)
        .yields([yields])
        .reference(move |args| args["input"].map_rows(args.size("axis"), formula))
}

fn scan(row: &[Num], step: fn(Num, Num) -> Num) -> Vec<Num> {
    let mut results = row.to_vec();
    (1..row.len()).for_each(|index| results[index] = step(results[index - 1], row[index]));
    results
}

fn running_products(row: &[Num]) -> Vec<Num> {
    // The usual gradient sums the later results and divides by the factor.
    let logarithms =
        LazyCell::new(|| running_sums(&row.iter().map(|&x| x / x.detached()).collect::<Vec<_>>()));
    let products = scan(row, |product, x| product * x).into_iter().enumerate();
    products.map(|(index, p)| p.or_naive_gradient(|| p.detached() * logarithms[index])).collect()
}

/// The greatest value of a row, which softmax subtracts. It cancels out, so it has no error and no
/// gradient.
fn peak(row: &[Num]) -> Num {
    Num::of(Real::exact(row.iter().map(|x| x.value()).fold(f64::NEG_INFINITY, f64::max)))
}

/// log(sum(exp(row))). The gradient comes from the rounded result, as it does in libraries.
pub(super) fn log_sum_exp(row: &[Num]) -> Num {
    let shift = Some(peak(row)).filter(|peak| peak.value().is_finite()).unwrap_or(Num::ZERO);
    let result = sum(row.iter().map(|&x| (x.to_real().detached() - shift).exp())).ln() + shift;
    result.with_slopes(row, |x| (x - result).exp())
}

pub(super) fn softmax(row: &[Num]) -> Vec<Num> {
    let peak = peak(row);
    let powers: Vec<Num> = row.iter().map(|&x| (x - peak).exp()).collect();
    let total = sum(powers.iter().copied());
    powers.into_iter().map(|power| power / total).collect()
}

pub(super) fn log_softmax(row: &[Num]) -> Vec<Num> {
    let peak = peak(row);
    let log_total = sum(row.iter().map(|&x| (x - peak).exp())).ln();
    row.iter().map(|&x| (x - peak - log_total).or_naive(|| x - (peak + log_total))).collect()
}

/// The indices of a row in sorted order, with NaN greatest. `None` if the row has a NaN whose rank
/// the backend's conventions leave open.
fn ranking(row: &[Num], descending: bool, args: &Inputs) -> Option<Vec<usize>> {
    let mut keys: Vec<i128> = ranks(row, descending).collect();
    keys.sort_unstable();
    orders_nan(row, args).then(|| keys.into_iter().map(index_of).collect())
}

/// The first index of [`ranking`].
pub(super) fn first_ranked(row: &[Num], descending: bool, args: &Inputs) -> Option<usize> {
    ranks(row, descending).min().filter(|_| orders_nan(row, args)).map(index_of)
}

/// For each element, its sort key in the high bits and its index in the low bits, so that equal
/// elements keep their order.
fn ranks(row: &[Num], descending: bool) -> impl Iterator<Item = i128> {
    let sign = if descending { -1 } else { 1 };
    row.iter().zip(0..).map(move |(x, index)| (sign * x.sort_key()) << 32 | index)
}

fn index_of(rank: i128) -> usize {
    rank as u32 as usize
}

fn orders_nan(row: &[Num], args: &Inputs) -> bool {
    args.conventions.nan_in_max == NanInMax::Wins || !row.iter().any(|x| x.value().is_nan())
}

/// An answer whose indices point into `source` along `axis`.
pub(super) fn indices_into(indices: Array, source: &Array, axis: usize, distinct: bool) -> Answer {
    let positions = Some(Positions { source: source.clone(), axis, distinct });
    Answer { array: indices, positions, dtype: None }
}

/// The first `count` of each row in sorted order, and where they came from.
fn sorted(args: &Inputs, count: usize, descending: bool) -> (Array, Answer) {
    let (input, axis) = (&args["input"], args.size("axis"));
    require(count <= input.dim(axis), "more elements are asked for than the axis has");
    let mut orders = Vec::new();
    let indices = input.along(axis, count, &mut |row| {
        orders.push(ranking(row, descending, args));
        match orders.last() {
            Some(Some(order)) => order[..count].iter().map(|&index| index.into()).collect(),
            _ => vec![Num::UNKNOWN; count],
        }
    });
    let mut orders = orders.into_iter();
    let values = input.along(axis, count, &mut |row| {
        let Some(order) = orders.next().flatten() else { return vec![Num::UNKNOWN; count] };
        let mut in_order: Vec<Num> = order.into_iter().map(|index| row[index]).collect();
        // Equal values may come in any order, so each may pass its gradient to any of them.
        for equals in in_order.chunk_by_mut(|a, b| a.order(*b).is_eq()) {
            if equals.len() > 1 && !equals[0].is_int() {
                let any = equals[1..].iter().copied().fold(equals[0], Num::tied_with);
                // Each needs a step of its own on the tape, or gradients of opposite signs would
                // cancel in `any`.
                equals.fill_with(|| any.tied_with(any.detached()));
            }
        }
        in_order.truncate(count);
        in_order
    });
    (values, indices_into(indices, input, axis, true))
}

fn sorting(name: &str) -> Op {
    along_axis(name, GROUP).exact().attr("descending", false).cases(|samples| {
        samples.case(Basic, "descending", &[&[3, 8]]).attr("axis", 1).attr("descending", true);
        samples.case(Shape, "descending-columns", &[&[130, 3]]).attr("descending", true);
        let case = samples.case(Special, "descending-nan", &[&[2, 6]]).given("input", &UNORDERED);
        case.attr("axis", 1).attr("descending", true);
    })
}

fn whole_sort(args: &Inputs) -> (Array, Answer) {
    sorted(args, args["input"].dim(args.size("axis")), args.flag("descending"))
}

/// The running sum of `input` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`.
pub const CUMSUM: StandardOp = StandardOp(|| rowwise("cumsum", Sum, running_sums).exact());
/// The running product of `input` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`.
pub const CUMPROD: StandardOp = StandardOp(|| {
    let op = rowwise("cumprod", Sum, running_products);
    let op = op.cases(|samples| _ = rows_with_zeros(samples, Exact).attr("axis", 1));
    op.exact().operand("input", |input| input.within(-2.0, 2.0).nonzero())
});
/// Two outputs: the running maximum of `input` along `axis`, and the index of each maximum.
///
/// Operands: `input`. Attributes: size `axis`.
pub const CUMMAX: StandardOp = StandardOp(|| {
    along_axis("cummax", GROUP).yields([Same, Index]).exact().reference(|args| {
        let (input, axis) = (&args["input"], args.size("axis"));
        let values = input.map_rows(axis, |row| scan(row, Num::max));
        let indices = input.map_rows(axis, |row| {
            let (mut best, judged) = (0, orders_nan(row, args));
            let best_so_far = |index: usize| {
                best = if row[index].order(row[best]).is_ge() { index } else { best };
                if judged { best.into() } else { Num::UNKNOWN }
            };
            (0..row.len()).map(best_so_far).collect()
        });
        (values, indices_into(indices, input, axis, false))
    })
});
/// `exp(input) / sum(exp(input))` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`.
pub const SOFTMAX: StandardOp = StandardOp(|| rowwise("softmax", Float, softmax));
/// `input - log(sum(exp(input)))` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`.
pub const LOG_SOFTMAX: StandardOp = StandardOp(|| rowwise("log_softmax", Float, log_softmax));
/// Two outputs: `input` sorted along `axis`, and the index that each value came from. NaN is the
/// greatest value, and ties may come in any order.
///
/// Operands: `input`. Attributes: size `axis`, flag `descending`.
pub const SORT: StandardOp =
    StandardOp(|| sorting("sort").yields([Same, Index]).reference(whole_sort));
/// The indices that sort `input` along `axis`, as in [`SORT`].
///
/// Operands: `input`. Attributes: size `axis`, flag `descending`.
pub const ARGSORT: StandardOp =
    StandardOp(|| sorting("argsort").yields([Index]).reference(|args| whole_sort(args).1));
/// Two outputs: the `k` largest or smallest values of `input` along `axis`, in order, and their
/// indices.
///
/// Operands: `input`. Attributes: size `axis`, size `k`, flag `largest`.
pub const TOPK: StandardOp = StandardOp(|| {
    along_axis("topk", GROUP)
        .yields([Same, Index])
        .exact()
        .attr("k", 2)
        .attr("largest", true)
        .cases(|samples| {
            samples
                .case(Basic, "smallest", &[&[3, 8]])
                .attr("axis", 1)
                .attr("k", 5)
                .attr("largest", false);
            for k in [0, 1, 65, 130] {
                samples
                    .case(Shape, &format!("k-is-{k}"), &[&[3, 130]])
                    .attr("axis", 1)
                    .attr("k", k);
            }
            let case = samples.case(Special, "smallest-nan", &[&[2, 6]]).given("input", &UNORDERED);
            case.attr("axis", 1).attr("k", 4).attr("largest", false);
            samples.case(Invalid, "too-many", &[&[3, 4]]).attr("axis", 1).attr("k", 5);
        })
        .reference(|args| sorted(args, args.size("k"), args.flag("largest")))
});
