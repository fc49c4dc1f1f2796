//! Scans, softmax and sorting turn each row along an axis into another row.

use super::StandardOp;
use super::kinds::{ROWS, UNORDERED, along_axis};
use super::reduction::rows_with_zeros;
use crate::backend::conventions::{NanInMax, NanInSort};
use crate::call::Family::{Basic, Exact, Invalid, Shape, Special};
use crate::op::ComplexRule::ByParts;
use crate::op::Yields::{self, Float, Sum};
use crate::op::{Op, Output};
use crate::reference::{Array, Inputs, Real};
use crate::tensor::DType;

const GROUP: &str = "reduction";

/// The sort key of NaN among reals.
pub(super) const NAN_KEY: i128 = i64::MAX as i128;

fn rowwise(name: &str, yields: Yields, formula: fn(&Array, usize) -> Array) -> Op {
    along_axis(name, GROUP, 0)
        .output(Output::new(ROWS).yields(yields))
        .reference(move |args| formula(&args["input"], args.size("axis")))
}

fn running_products(x: &Array, axis: usize) -> Array {
    let products = x.cumprod(axis);
    // The usual gradient sums the later results and divides by the factor.
    products.or_naive_gradient(|| products.detach() * (x / x.detach()).cumsum(axis))
}

/// Replaces each row along `axis` by `count` indices into it. `choose` gets the row's sort keys, and
/// appends its indices to a list.
pub(super) fn by_sort_keys(
    input: &Array,
    axis: usize,
    count: usize,
    choose: &dyn Fn(&[i128], &mut Vec<usize>),
) -> Array {
    input.detach().by_rows(axis, |rows| {
        let ([number, length], mut indices) = (rows.dims(), Vec::new());
        let keys = Vec::from_iter(rows.numbers().map(|x| x.sort_key()));
        keys.chunks(length.max(1)).for_each(|keys| choose(keys, &mut indices));
        Array::of_indices(&[number, count], indices)
    })
}

/// The condition that a row of `input` has a NaN whose rank the backend's conventions leave open.
pub(super) fn unranked(args: &Inputs) -> Array {
    rows_with_nan(args, args.conventions.nan_in_max != NanInMax::Wins)
}

fn rows_with_nan(args: &Inputs, are_meant: bool) -> Array {
    match are_meant {
        true => args["input"].test(f64::is_nan).sum([args.size("axis")]).test(|count| count != 0.0),
        false => 0.0.into(),
    }
}

/// The indices that sort `input` by the backend's conventions, and the rows that those leave open.
fn order(args: &Inputs, descending: bool) -> (Array, Array) {
    let (input, axis) = (&args["input"], args.size("axis"));
    match args.conventions.nan_in_sort {
        NanInSort::Last if descending && !input.is_integer() => {
            (ranking(&-input.detach(), axis, false), unranked(args))
        }
        NanInSort::LastIfAscending if descending => {
            (ranking(input, axis, true), rows_with_nan(args, true))
        }
        _ => (ranking(input, axis, descending), unranked(args)),
    }
}

/// The indices of each row in sorted order, with NaN greatest. Equal elements keep their order.
pub(super) fn ranking(input: &Array, axis: usize, descending: bool) -> Array {
    let sign = if descending { -1 } else { 1 };
    by_sort_keys(input, axis, input.dim(axis), &|keys, indices| {
        let mut ranks =
            Vec::from_iter(keys.iter().zip(0..).map(|(key, index)| (sign * key) << 32 | index));
        ranks.sort_unstable();
        indices.extend(ranks.into_iter().map(|rank| rank as u32 as usize));
    })
}

impl Array {
    /// The indices that sort each row along `axis` in ascending order, with NaN last. They are the
    /// answer for an output that [points into](crate::Output::points_into) an operand.
    ///
    /// ```
    /// let scores = opinfo::Array::new([4], &[0.5, 3.0, -1.0, 2.0]);
    /// assert_eq!(*scores.argsort(0).flip(0).narrow(0, 0, 2).values(), [1.0, 3.0]);
    /// ```
    pub fn argsort(&self, axis: usize) -> Self {
        ranking(self, axis, false)
    }
}

/// The first `count` of each row in sorted order, and where they came from.
fn sorted(args: &Inputs, count: usize, descending: bool) -> (Array, Array) {
    let axis = args.size("axis");
    let (indices, open) = order(args, descending);
    let mut values = args["input"].gather(axis, &indices);
    if values.is_tracked() {
        values = values.by_rows(axis, with_ties_shared);
    }
    let first = |all: Array| all.narrow(axis, 0, count).unknown_where(&open);
    (first(values), first(indices))
}

/// Equal values may come in any order, so each may pass its gradient to any of them.
pub(super) fn with_ties_shared(sorted_rows: &Array) -> Array {
    let (flat, length) = (sorted_rows.flatten(), sorted_rows.dim(1));
    let keys = Vec::from_iter(flat.numbers().map(|x| x.sort_key()));
    // For each element, the position of the first that equals it, and whether any other does.
    let (mut firsts, mut is_tied) = (Vec::new(), Vec::new());
    for equals in keys.chunks(length.max(1)).flat_map(|row| row.chunk_by(|a, b| a == b)) {
        firsts.extend(std::iter::repeat_n(firsts.len(), equals.len()));
        is_tied.resize(firsts.len(), f64::from(equals.len() > 1));
    }
    let shared =
        || flat.add_into(0, &firsts, keys.len()).take(0, &firsts) * Array::of_real(Real::EITHER);
    let with_ties = flat.replaced_where(&Array::exact(flat.shape(), is_tied), shared);
    flat.with_gradient_of(&with_ties).reshape(sorted_rows.shape())
}

fn sorting(name: &str) -> Op {
    along_axis(name, GROUP, 0).exact().attr("descending", false).cases(|samples| {
        samples.case(Basic, "descending", &[&[3, 8]]).attr("axis", 1).attr("descending", true);
        samples.case(Shape, "descending-columns", &[&[130, 3]]).attr("descending", true);
        let case = samples.case(Special, "descending-nan", &[&[2, 6]]).given("input", &UNORDERED);
        case.attr("axis", 1).attr("descending", true);
    })
}

/// A running maximum for a `sign` of 1, and a running minimum for -1.
fn running_extreme(name: &str, values: fn(&Array, usize) -> Array, sign: i8) -> Op {
    let op = along_axis(name, GROUP, 0).output(Output::new(ROWS)).cases(move |samples| {
        // The gradient of the first element is a sum over the whole row.
        let values = Vec::from_iter((0..4100).map(|index| f64::from((index == 0) == (sign > 0))));
        let name = if sign > 0 { "first-is-greatest" } else { "first-is-least" };
        samples.case(Shape, name, &[&[4100]]).given("input", &values);
    });
    op.output(Output::new(ROWS).points_into_input(false)).exact().reference(move |args| {
        let (input, axis) = (&args["input"], args.size("axis"));
        let rank = |key: i128| {
            if key == NAN_KEY && !input.is_integer() { key } else { key * i128::from(sign) }
        };
        let indices = by_sort_keys(input, axis, input.dim(axis), &|keys, indices| {
            let mut best = 0;
            for (index, &key) in keys.iter().enumerate() {
                best = if rank(key) >= rank(keys[best]) { index } else { best };
                indices.push(best);
            }
        });
        (values(input, axis), indices.unknown_where(&unranked(args)))
    })
}

/// The running sum of `input` along `axis`. On request, the dtype `to` is that of the sums.
///
/// Operands: `input`. Attributes: size `axis`.
pub const CUMSUM: StandardOp = StandardOp(|| {
    rowwise("cumsum", Sum, Array::cumsum).exact().complex(ByParts).widening_on_request()
});
/// The running product of `input` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`.
pub const CUMPROD: StandardOp = StandardOp(|| {
    let op = rowwise("cumprod", Sum, running_products);
    let op = op.cases(|samples| _ = rows_with_zeros(samples, Exact).attr("axis", 1));
    op.exact()
        .changing("input", |input| input.ordinarily(-2.0, 2.0).nonzero())
        .complex_reference(|args| args.complex("input").cumprod(args.size("axis")))
});
/// Two outputs: the running maximum of `input` along `axis`, and the index of each maximum.
///
/// Operands: `input`. Attributes: size `axis`.
pub const CUMMAX: StandardOp = StandardOp(|| running_extreme("cummax", Array::cummax, 1));
/// `exp(input) / sum(exp(input))` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`.
pub const SOFTMAX: StandardOp = StandardOp(|| rowwise("softmax", Float, Array::softmax));
/// `input - log(sum(exp(input)))` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`.
pub const LOG_SOFTMAX: StandardOp =
    StandardOp(|| rowwise("log_softmax", Float, Array::log_softmax));
/// Two outputs: `input` sorted along `axis`, and the index that each value came from. NaN is the
/// greatest value, and ties may come in any order.
///
/// Operands: `input`. Attributes: size `axis`, flag `descending`.
pub const SORT: StandardOp = StandardOp(|| {
    sorting("sort")
        .output(Output::new(ROWS))
        .output(Output::new(ROWS).points_into_input(true))
        .reference(|args| {
            sorted(args, args["input"].dim(args.size("axis")), args.flag("descending"))
        })
});
/// The indices that sort `input` along `axis`, as in [`SORT`].
///
/// Operands: `input`. Attributes: size `axis`, flag `descending`.
pub const ARGSORT: StandardOp = StandardOp(|| {
    sorting("argsort").output(Output::new(ROWS).points_into_input(true)).reference(|args| {
        let (indices, open) = order(args, args.flag("descending"));
        indices.unknown_where(&open)
    })
});
/// Two outputs: the `k` largest or smallest values of `input` along `axis`, in order, and their
/// indices.
///
/// Operands: `input`. Attributes: size `axis`, size `k`, flag `largest`.
pub const TOPK: StandardOp = StandardOp(|| {
    along_axis("topk", GROUP, 0)
        .output(Output::new("outer.., k, inner.."))
        .output(Output::new("outer.., k, inner..").points_into_input(true))
        .requires(
            |lengths| lengths.size("k") <= lengths.of("length"),
            "more elements are asked for than the axis has",
        )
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
/// Two outputs: the running minimum of `input` along `axis`, and the index of each minimum.
///
/// Operands: `input`. Attributes: size `axis`.
pub const CUMMIN: StandardOp = StandardOp(|| running_extreme("cummin", Array::cummin, -1));
/// `log(cumsum(exp(input)))` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`.
pub const LOGCUMSUMEXP: StandardOp = StandardOp(|| {
    along_axis("logcumsumexp", GROUP, 0).output(Output::new(ROWS).yields(Float)).general_reference(
        |args| {
            let swapped = |part: &Array| part.transpose(args.size("axis"), part.rank() - 1);
            args.complex("input").map(swapped).logcumsumexp().up_to_turns().map(swapped)
        },
    )
});
/// `input[i + 1] - input[i]` along `axis`, taken `n` times. For bools, whether the two differ.
///
/// Operands: `input`. Attributes: size `axis`, size `n`.
pub const DIFF: StandardOp = StandardOp(|| {
    let shape = Output::shaped_by(|lengths| {
        let length = lengths.of("length").saturating_sub(lengths.size("n"));
        [lengths.group("outer"), &[length], lengths.group("inner")].concat()
    });
    along_axis("diff", GROUP, 1)
        .output(shape.shown_as("outer.., length - n, inner.."))
        .exact()
        .complex(ByParts)
        .attr("n", 1)
        .cases(|samples| _ = samples.case(Basic, "second", &[&[3, 8]]).attr("axis", 1).attr("n", 2))
        .reference(|args| {
            let axis = args.size("axis");
            (0..args.size("n").min(args["input"].dim(axis))).fold(args["input"].clone(), |x, _| {
                let [earlier, later] = [0, 1].map(|start| x.narrow(axis, start, x.dim(axis) - 1));
                match args.dtype() {
                    DType::Bool => later.test_with(&earlier, |a, b| a != b).to_integers(),
                    _ => later - earlier,
                }
            })
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    CUMSUM, CUMPROD, CUMMAX, SOFTMAX, LOG_SOFTMAX, SORT, ARGSORT, TOPK, CUMMIN, LOGCUMSUMEXP, DIFF,
];
