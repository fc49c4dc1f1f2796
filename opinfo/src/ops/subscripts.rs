//! An element that an op overwrites twice is not judged.

use std::collections::BTreeMap;

use super::StandardOp;
use super::counting::sort_keys;
use super::indexing::{GROUP, arrivals, indexed, overwritten, scattering, set_positions};
use super::kinds::{ROWS, around_axis};
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::ComplexRule::ByParts;
use crate::op::Yields::Bool;
use crate::op::{Case, Content, Dimension, Op, Operand, Output, Rng, RoleKind};
use crate::reference::{Array, Inputs};
use crate::tensor::DType;

/// An op whose `row_index` and `column_index` point into the first two axes of `input`.
fn subscripted(name: &str, picks: &str) -> Op {
    Op::new(name, GROUP)
        .dimensions(["rows", "columns"].map(|name| Dimension::channel(name).at_least(1)))
        .dimensions([Dimension::batch("inner"), Dimension::reduced("picks")])
        .operand(Operand::new("input", "rows, columns, inner.."))
        .operand(Operand::indices("row_index", picks, "rows"))
        .operand(Operand::indices("column_index", picks, "columns"))
        .role("index", RoleKind::Index, &["row_index", "column_index"])
}

/// The flat position in `input` of each element that the two indices pick, and the shape of those.
fn picked(args: &Inputs) -> (Vec<usize>, Vec<usize>) {
    let (shape, picks) =
        (args["input"].shape(), args["row_index"].test_with(&args["column_index"], |_, _| true));
    let [rows, columns] = [("row_index", 0), ("column_index", 1)]
        .map(|(name, axis)| args[name].broadcast_to(picks.shape()).indices(shape[axis]));
    let inner: usize = shape[2..].iter().product();
    let starts =
        rows.into_iter().zip(columns).map(|(row, column)| (row * shape[1] + column) * inner);
    (starts.flat_map(|start| start..start + inner).collect(), [picks.shape(), &shape[2..]].concat())
}

fn distinct(case: &Case, count: usize, rng: &mut Rng) -> Vec<usize> {
    let length =
        case.shape("input").get(case.attrs.size("axis")).map_or(1, |&length| length.max(1));
    rng.permutation(length).into_iter().cycle().take(count).collect()
}

/// The flat positions in `input` of the slices along `axis` that `index` names, in row-major order.
fn slices(args: &Inputs) -> Vec<usize> {
    let input = &args["input"];
    let positions = Array::of_indices(input.shape(), 0..input.len());
    positions.index_select(args.size("axis"), &args["index"]).indices(input.len())
}

/// An op on `input` and a `mask` that broadcasts to it.
fn masked(name: &str) -> Op {
    Op::new(name, GROUP)
        .dimensions([Dimension::reduced("shape")])
        .operand(Operand::new("input", "shape.."))
        .operand(Operand::mask("mask", "shape?.."))
        .role("mask", RoleKind::Mask, &["mask"])
        .moves_data()
        .cases(|samples| {
            let count = samples.operand_count();
            let mut add = |family, name, input: &[usize], mask: &[usize]| {
                _ = samples.case(family, name, &[input, mask, input][..count])
            };
            add(Basic, "cube", &[3, 5, 7], &[3, 5, 7]);
            add(Basic, "matrix", &[4, 6], &[4, 6]);
            add(Shape, "broadcast", &[3, 5, 7], &[5, 1]);
            add(Invalid, "mismatch", &[3, 5], &[3, 4]);
        })
}

fn where_masked(args: &Inputs) -> Vec<usize> {
    set_positions(&args["mask"].broadcast_to(args["input"].shape()))
}

/// `input[row_index, column_index]`, where the two indices broadcast.
pub const INDEX: StandardOp = StandardOp(|| {
    subscripted("index", "picks?..")
        .output(Output::new("picks.., inner.."))
        .moves_data()
        .cases(|samples| {
            samples.case(Basic, "slices", &[&[5, 7, 3], &[4], &[4]]);
            samples.case(Basic, "elements", &[&[6, 4], &[3, 5], &[3, 5]]);
            samples.case(Shape, "grid", &[&[6, 4], &[3, 1], &[5]]);
            samples.case(Invalid, "mismatch", &[&[6, 4], &[3], &[5]]);
            samples
                .case(Invalid, "out-of-range", &[&[5, 3], &[2], &[2]])
                .given("row_index", &[1.0, 5.0]);
        })
        .reference(|args| {
            let (positions, shape) = picked(args);
            args["input"].flatten().take(0, &positions).reshape(shape)
        })
});

/// `input`, with `source` written to `[row_index, column_index]`, or with `accumulate` added there.
///
/// Operands: `input`, indices `row_index`, indices `column_index`, `source`. Attributes: flag `accumulate`.
pub const INDEX_PUT: StandardOp = StandardOp(|| {
    subscripted("index_put", "picks?")
        .operand(Operand::new("source", "picks, inner.."))
        .output(Output::new("rows, columns, inner.."))
        .takes_storage_dtypes()
        .exact()
        .complex(ByParts)
        .attr("accumulate", true)
        .cases(|samples| {
            samples.case(Basic, "added", &[&[3, 4, 2], &[7], &[7], &[7, 2]]);
            samples.case(Basic, "written", &[&[9, 11], &[3], &[3], &[3]]).attr("accumulate", false);
            samples.case(Shape, "one-row", &[&[6, 4], &[1], &[5], &[5]]);
            samples.case(Long, "repeats", &[&[1, 1, 2], &[4100], &[4100], &[4100, 2]]);
            samples.case(Invalid, "mismatch", &[&[6, 4], &[3], &[3], &[5]]);
            samples
                .case(Invalid, "out-of-range", &[&[5, 3], &[2], &[2], &[2]])
                .given("row_index", &[1.0, 5.0]);
        })
        .reference(|args| {
            let (input, source, positions) = (&args["input"], &args["source"], picked(args).0);
            if !args.flag("accumulate") {
                return overwritten(input, source, positions);
            }
            let positions = Vec::from_iter((0..input.len()).chain(positions));
            Array::concat(&[&input.flatten(), &source.flatten()], 0)
                .add_into(0, &positions, input.len())
                .reshape(input.shape())
        })
});

/// `input`, with slice `i` of `source` along `axis` in place of slice `index[i]`.
///
/// Operands: `input`, indices `index`, `source`. Attributes: size `axis`.
pub const INDEX_COPY: StandardOp = StandardOp(|| {
    indexed("index_copy", "picks")
        .changing("index", |index| index.holding(Content::Indices(distinct)))
        .operand(Operand::new("source", "outer.., picks, inner.."))
        .output(Output::new(ROWS))
        .usually(|lengths| lengths.of("picks") <= lengths.of("length"))
        .moves_data()
        .cases(|samples| {
            samples.case(Basic, "last", &[&[2, 3, 7], &[5], &[2, 3, 5]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 6, 3], &[4], &[2, 4, 3]]).attr("axis", 1);
            samples.case(Basic, "first", &[&[5, 4], &[3], &[3, 4]]);
            samples.case(Invalid, "out-of-range", &[&[5], &[2], &[2]]).given("index", &[1.0, 5.0]);
            samples.case(Invalid, "count-mismatch", &[&[5], &[2], &[3]]);
        })
        .reference(|args| overwritten(&args["input"], &args["source"], slices(args)))
});

/// `input`, with `value` in the slices along `axis` that `index` names.
///
/// Operands: `input`, indices `index`. Attributes: size `axis`, float `value`.
pub const INDEX_FILL: StandardOp = StandardOp(|| {
    indexed("index_fill", "picks")
        .output(Output::new(ROWS))
        .any_scalars(&["value"])
        .moves_data()
        .attr("value", -12.0)
        .cases(|samples| {
            samples.case(Basic, "last", &[&[2, 3, 7], &[4]]).attr("axis", 2);
            samples.case(Basic, "first", &[&[5, 4], &[2]]).attr("value", 1.7);
            samples.case(Invalid, "out-of-range", &[&[5, 3], &[2]]).given("index", &[1.0, 5.0]);
        })
        .reference(|args| {
            let mut is_filled = vec![0.0; args["input"].len()];
            slices(args).into_iter().for_each(|at| is_filled[at] = 1.0);
            Array::select(
                &Array::exact(args["input"].shape(), is_filled),
                args.scalar("value"),
                &args["input"],
            )
        })
});

/// The elements of `input` where `mask` is set, in row-major order.
pub const MASKED_SELECT: StandardOp = StandardOp(|| {
    let op = masked("masked_select").output(Output::unshaped().shown_as("count"));
    op.reference(|args| args["input"].flatten().take(0, &where_masked(args)))
});

/// `input`, with the first elements of `source` in turn where `mask` is set.
pub const MASKED_SCATTER: StandardOp = StandardOp(|| {
    let op = masked("masked_scatter")
        .operand(Operand::new("source", "shape.."))
        .output(Output::new("shape.."));
    op.reference(|args| overwritten(&args["input"], &args["source"], where_masked(args)))
});

/// As `scatter_add`, but `reduce` says how the values that meet are combined. Without `include_self`,
/// that of `input` counts only where no other comes.
///
/// Operands: `input`, indices `index`, `source`. Attributes: size `axis`, text `reduce` (amax, amin, mean, prod,
/// sum), flag `include_self`.
pub const SCATTER_REDUCE: StandardOp = StandardOp(|| {
    // Complex numbers have no order, and only their sums are taken part by part.
    let fit_to_dtype = |case: &mut Case, dtype: DType| {
        if dtype.is_complex() && case.attrs.text("reduce") != "mean" {
            case.attr("reduce", "sum");
        }
    };
    let op = Op { fit_to_dtype, ..scattering("scatter_reduce") }
        .complex(ByParts)
        .exact()
        .attr("reduce", "amax")
        .attr("include_self", true)
        .cases(|samples| {
            for (reduce, include_self) in
                [("sum", false), ("prod", true), ("mean", true), ("amin", false)]
            {
                let case = samples.case(Basic, reduce, &[&[3, 4], &[5, 4], &[5, 4]]);
                case.attr("reduce", reduce).attr("include_self", include_self);
            }
            samples.case(Long, "repeats", &[&[1], &[4100], &[4100]]).attr("reduce", "mean");
        });
    op.reference(|args| {
        let ((elements, positions), count) = (arrivals(args), args["input"].len());
        let mut members = vec![Vec::new(); count];
        positions
            .into_iter()
            .enumerate()
            .for_each(|(element, position)| members[position].push(element));
        // By the number of values that meet: the places of those groups, and their elements.
        let mut by_size: BTreeMap<usize, [Vec<usize>; 2]> = BTreeMap::new();
        for (place, group) in members.iter().enumerate() {
            let group = &group[usize::from(group.len() > 1 && !args.flag("include_self"))..];
            let [places, elements] = by_size.entry(group.len()).or_default();
            places.push(place);
            elements.extend(group);
        }
        let (mut parts, mut order) = (vec![elements.take(0, &[])], Vec::new());
        for (size, [places, members]) in by_size {
            let groups = elements.take(0, &members).reshape([places.len(), size]);
            let reduced = match args.text("reduce") {
                "prod" | "amin" | "amax" if args.dtype().is_complex() => {
                    groups.sum([1]) * Array::unknown()
                }
                "prod" => groups.prod(1).with_rounded_gradient(),
                _ if size == 1 => groups,
                "sum" => groups.sum([1]),
                "mean" => groups.mean([1]),
                "amin" => groups.min([1]),
                _ => groups.max([1]),
            };
            parts.push(reduced.squeeze([1]));
            order.extend(places);
        }
        Array::concat(&Vec::from_iter(&parts), 0)
            .add_into(0, &order, count)
            .reshape(args["input"].shape())
    })
});

/// `input`, with each slice along `axis` there `repeats` times in a row.
///
/// Operands: `input`. Attributes: size `axis`, size `repeats`.
pub const REPEAT_INTERLEAVE: StandardOp = StandardOp(|| {
    Op::new("repeat_interleave", GROUP)
        .dimensions(around_axis(Dimension::batch("length")))
        .operand(Operand::new("input", ROWS))
        .output(Output::new("outer.., repeats * length, inner.."))
        .moves_data()
        .attr("axis", 0)
        .attr("repeats", 2)
        .cases(|samples| {
            samples.case(Basic, "last", &[&[3, 5, 7]]).attr("axis", 2);
            samples.case(Basic, "first", &[&[5, 4]]).attr("repeats", 3);
            samples.case(Shape, "never", &[&[5, 4]]).attr("repeats", 0);
            samples.case(Long, "often", &[&[1, 2]]).attr("repeats", 600);
            samples.case(Invalid, "no-such-axis", &[&[4, 6]]).attr("axis", 2);
        })
        .reference(|args| {
            let (axis, repeats) = (args.size("axis"), args.size("repeats"));
            args["input"].take(
                axis,
                &Vec::from_iter((0..args["input"].dim(axis) * repeats).map(|at| at / repeats)),
            )
        })
});

/// Whether each value of `input` equals one of the vector `other`, or with `invert` none.
///
/// Operands: `input`, `other`. Attributes: flag `invert`.
pub const ISIN: StandardOp = StandardOp(|| {
    Op::new("isin", GROUP)
        .dimensions([Dimension::batch("shape"), Dimension::reduced("members")])
        .operand(Operand::new("input", "shape.."))
        .operand(Operand::new("other", "members"))
        .output(Output::new("shape..").yields(Bool))
        .exact()
        .attr("invert", false)
        .cases(|samples| {
            samples.case(Basic, "few", &[&[5, 7], &[2]]);
            samples.case(Basic, "inverted", &[&[19], &[3]]).attr("invert", true);
            let values = [3.0, 1.0, 2.0, 0.0, 1.0, 4.0];
            samples
                .case(Basic, "found", &[&[6], &[2]])
                .given("input", &values)
                .given("other", &[4.0, 1.0]);
        })
        .reference(|args| {
            let (input, mut members) = (&args["input"], sort_keys(&args["other"]));
            members.sort_unstable();
            let is_found =
                |(key, value): (i128, &f64)| members.binary_search(&key).is_ok() && !value.is_nan();
            let found = Vec::from_iter(
                sort_keys(input).into_iter().zip(input.values().iter()).map(is_found),
            );
            Array::of_indices(
                input.shape(),
                found.into_iter().map(|found| usize::from(found != args.flag("invert"))),
            )
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    INDEX, INDEX_PUT, INDEX_COPY, INDEX_FILL, MASKED_SELECT, MASKED_SCATTER, SCATTER_REDUCE,
    REPEAT_INTERLEAVE, ISIN,
];
