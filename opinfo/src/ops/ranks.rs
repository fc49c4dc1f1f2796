//! Order statistics pick the value of some rank from each row. Any index among ties is right.

use super::StandardOp;
use super::counting::sort_keys;
use super::kinds::{by_keepdim, reduced_shape, reducing_axis};
use super::rows::{by_sort_keys, ranking, with_ties_shared};
use crate::call::Family::{Basic, Invalid};
use crate::op::Yields::{Float, Index};
use crate::op::{Op, Operand, Output, Property};
use crate::reference::{Array, Complex, Inputs, Model};

const GROUP: &str = "reduction";

/// Gives the rank to pick in a row, from its length and from how many of its values are not NaN.
type Rank<'a> = &'a dyn Fn(usize, usize) -> usize;

/// The value of one rank in each row, with NaN greatest, and its index.
fn of_rank(args: &Inputs, rank: Rank<'_>) -> [Array; 2] {
    let (input, axis) = (&args["input"], args.size("axis"));
    let (order, numbers) =
        (ranking(input, axis, false), input.test(|x| !x.is_nan()).count(&[axis]));
    let ranks = numbers
        .values()
        .iter()
        .map(|&count| rank(input.dim(axis), count as usize))
        .collect::<Vec<_>>();
    let (ranks, mut sorted) =
        (Array::of_indices(numbers.shape(), ranks), input.gather(axis, &order));
    if sorted.is_tracked() {
        sorted = sorted.by_rows(axis, with_ties_shared);
    }
    [sorted, order].map(|all| by_keepdim(all.gather(axis, &ranks), &[axis], args))
}

/// An op that gives one value of each row, and its index.
fn picking(name: &str, indices: fn(Output) -> Output) -> Op {
    let kept = Output::shaped_by(|lengths| reduced_shape(lengths, &[lengths.size("axis")]));
    reducing_axis(name, GROUP, 1).output(indices(kept.shown_as("kept.."))).exact()
}

fn ranked(name: &str, rank: fn(&Inputs, usize, usize) -> usize) -> Op {
    picking(name, |indices| indices.points_into_input(true)).reference(move |args| {
        Vec::from(of_rank(args, &|length, numbers| rank(args, length, numbers)))
    })
}

/// Where the values that most often come in a row first do, in the order of the values.
fn commonest(keys: &[i128]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_by_key(|&index| keys[index]);
    let runs = order.chunk_by(|&a, &b| keys[a] == keys[b]);
    let most = runs.clone().map(<[usize]>::len).max().unwrap_or(0);
    runs.filter(|run| run.len() == most).map(|run| run[0]).collect()
}

fn is_a_mode(args: &Inputs, outputs: &[Complex]) -> Vec<Property> {
    let (rows, values) =
        (args["input"].rows_over(&[args.size("axis")]).0, sort_keys(&outputs[0].real));
    let (all, indices) = (sort_keys(&rows), outputs.get(1).map(|indices| indices.real.values()));
    let rows = || all.chunks(rows.dim(1)).zip(&values);
    let is_common = rows().all(|(row, value)| commonest(row).iter().any(|&at| row[at] == *value));
    let points_at = |((row, value), &index): ((&[i128], _), &f64)| {
        index >= 0.0 && row.get(index as usize) == Some(value)
    };
    vec![
        Property::exact(is_common, "another value of a row is more frequent than its result"),
        Property::exact(
            indices.is_none_or(|indices| rows().zip(indices.iter()).all(points_at)),
            "an index does not point at its value",
        ),
    ]
}

fn reaches_a_mode(args: &Inputs, gradients: &[Complex]) -> Vec<Property> {
    let [rows, gradient] =
        [&args["input"], &gradients[0].real].map(|all| all.rows_over(&[args.size("axis")]).0);
    let (keys, gradient, upstream) =
        (sort_keys(&rows), gradient.values(), gradients[1].real.values());
    let rows = || keys.chunks(rows.dim(1)).zip(gradient.chunks(rows.dim(1)));
    let is_at_one_mode = |(row, gradient): (&[i128], &[f64])| {
        let mut reached =
            row.iter().zip(gradient).filter(|pair| *pair.1 != 0.0).map(|pair| *pair.0);
        reached.next().is_some_and(|first| {
            commonest(row).iter().any(|&at| row[at] == first) && reached.all(|key| key == first)
        })
    };
    let sums = rows().map(|(_, gradient)| gradient.iter().sum::<f64>());
    let errors = sums.zip(upstream.iter()).map(|(sum, due)| (sum / due - 1.0).abs());
    let (worst, unit) = (errors.max_by(f64::total_cmp).unwrap_or(0.0), Model::current().steps.unit);
    vec![
        Property::exact(
            rows().all(is_at_one_mode),
            "the gradient does not go to one most frequent value",
        ),
        Property::within(
            worst,
            1.0,
            2.0 * unit,
            "the gradient of a row differs from the upstream one",
        ),
    ]
}

/// Two outputs: the lower median of `input` along `axis`, and its index. A row with NaN gives NaN.
///
/// Operands: `input`. Attributes: size `axis`, flag `keepdim`.
pub const MEDIAN: StandardOp = StandardOp(|| {
    ranked("median", |_, length, numbers| if numbers < length { numbers } else { (length - 1) / 2 })
});
/// As [`MEDIAN`], of the values of `input` that are not NaN.
///
/// Operands: `input`. Attributes: size `axis`, flag `keepdim`.
pub const NANMEDIAN: StandardOp =
    StandardOp(|| ranked("nanmedian", |_, _, numbers| numbers.saturating_sub(1) / 2));
/// The value at the position `q * (n - 1)` among the `n` sorted values of `input` along `axis`.
/// Between two values, `interpolation` decides. A row with NaN gives NaN.
///
/// Operands: `input`. Attributes: size `axis`, flag `keepdim`, float `q`, text `interpolation` (higher, linear,
/// lower, midpoint).
pub const QUANTILE: StandardOp = StandardOp(|| {
    let op = reducing_axis("quantile", GROUP, 1)
        .yields(Float)
        .only_in(|dtype| dtype.is_float() && !dtype.is_extra());
    // With these, no kernel has to round the position.
    let op = op.attr("q", 0.25).attr("interpolation", "linear").cases(|samples| {
        for (name, q) in [("lower", 0.875), ("higher", 0.25), ("midpoint", 0.5)] {
            samples
                .case(Basic, name, &[&[3, 8]])
                .attr("axis", 1)
                .attr("q", q)
                .attr("interpolation", name);
        }
    });
    op.reference(|args| {
        let position = args.float("q") * (args["input"].dim(args.size("axis")) - 1) as f64;
        let [below, above] = [position.floor(), position.ceil()].map(|rank| {
            let [values, _] = of_rank(args, &|length, numbers| {
                if numbers < length { numbers } else { rank as usize }
            });
            values
        });
        let between = |share: f64| {
            let span = &above - &below;
            let result = (&below + &span * share).or(&above - &span * (1.0 - share));
            let result = result.or(&below * (1.0 - share) + &above * share);
            result
                .unknown_where(&below.test_with(&above, |a, b| a.is_infinite() || b.is_infinite()))
        };
        match args.text("interpolation") {
            "lower" => below,
            "higher" => above,
            "midpoint" => between(0.5),
            _ => between(position.fract()),
        }
    })
});
/// Two outputs: the `k`-th least value of `input` along `axis`, counted from 1, and its index. NaN is
/// the greatest value.
///
/// Operands: `input`. Attributes: size `axis`, flag `keepdim`, size `k`.
pub const KTHVALUE: StandardOp = StandardOp(|| {
    ranked("kthvalue", |args, _, _| args.size("k") - 1)
        .requires(
            |lengths| (1..=lengths.of("length")).contains(&lengths.size("k")),
            "no value has this rank",
        )
        .attr("k", 2)
        .cases(|samples| {
            samples.case(Basic, "greatest", &[&[3, 8]]).attr("axis", 1).attr("k", 8);
            samples.case(Invalid, "too-many", &[&[3, 4]]).attr("axis", 1).attr("k", 5);
        })
});
/// Two outputs: any of the most frequent values of `input` along `axis`, and an index of it.
///
/// Operands: `input`. Attributes: size `axis`, flag `keepdim`.
pub const MODE: StandardOp = StandardOp(|| {
    let op = picking("mode", |indices| indices.yields(Index)).judged_by(is_a_mode);
    op.gradient_judged_by(reaches_a_mode).changing("input", Operand::finite).reference(|args| {
        let (input, axis) = (&args["input"], args.size("axis"));
        let indices =
            by_sort_keys(input, axis, 1, &|keys, indices| indices.push(commonest(keys)[0]));
        Vec::from([input.gather(axis, &indices), indices].map(|all| by_keepdim(all, &[axis], args)))
    })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    MEDIAN, NANMEDIAN, QUANTILE, KTHVALUE, MODE,
];
