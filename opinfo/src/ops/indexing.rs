//! Ops that read or write by index or by mask.

use super::StandardOp;
use super::kinds::{PAST_F32, ROWS, UNORDERED, around_axis};
use crate::call::Family::{Basic, Invalid, Long, Range, Shape, Special};
use crate::op::ComplexRule::ByParts;
use crate::op::Yields::Index;
use crate::op::{Case, Content, Dimension, Op, Operand, Output, Rng, RoleKind};
use crate::reference::{Array, Complex, Inputs};
use crate::tensor::{strides, unravel};

pub(super) const GROUP: &str = "indexing";

/// Draws indices that differ along the axis, since scattering twice to one position has no defined
/// result.
fn distinct_along_axis(case: &Case, count: usize, rng: &mut Rng) -> Vec<usize> {
    let (shape, axis) = (case.shape("index"), case.attrs.size("axis"));
    let (length, inner) = (case.shape("input")[axis].max(1), strides(shape)[axis]);
    let order = rng.permutation(length);
    let turns = rng.many_below(count, length);
    let row_start = |position: usize| position - position / inner % shape[axis] * inner;
    (0..count)
        .map(|position| {
            order[(position / inner % shape[axis] + turns[row_start(position)]) % length]
        })
        .collect()
}

/// An op that looks up rows of `weight`. `indices` has the axes `picks`.
fn lookup(name: &str, picks: &str, narrowest: usize) -> Op {
    let op = Op::new(name, GROUP)
        .dimensions([
            Dimension::channel("rows").at_least(1),
            Dimension::batch("features").at_least(narrowest),
        ])
        .operand(Operand::new("weight", "rows, features"))
        .operand(Operand::indices("indices", picks, "rows"))
        .role("index", RoleKind::Index, &["indices"]);
    op.cases(|samples| {
        samples.case(Basic, "batch", &[&[7, 5], &[3, 4]]);
        samples.case(Basic, "wide", &[&[5, 8], &[2, 6]]);
        samples.case(Shape, "rows-past-u16", &[&[70_001, 1], &[3, 20]]);
        samples.case(Long, "repeats", &[&[3, 2], &[1, 4100]]);
        samples.case(Invalid, "no-such-row", &[&[7, 5], &[1, 2]]).given("indices", &[1.0, 7.0]);
    })
}

/// An op whose `index`, with the axes `picks`, points into `input` along the attribute `axis`.
pub(super) fn indexed(name: &str, picks: &str) -> Op {
    Op::new(name, GROUP)
        .dimensions(around_axis(Dimension::channel("length").at_least(1)))
        .dimensions([Dimension::reduced("picks")])
        .operand(Operand::new("input", ROWS))
        .operand(Operand::indices("index", picks, "length"))
        .role("index", RoleKind::Index, &["index"])
        .attr("axis", 0)
}

/// The axes of an `index` with the rank of `input`. On the axes that it does not index, it may be
/// shorter.
const PICKS: &str = "index_outer.., picks, index_inner..";

fn indexed_by_element(name: &str) -> Op {
    indexed(name, PICKS).dimensions([
        Dimension::batch("index_outer").counted_by("axis").at_most("outer"),
        Dimension::batch("index_inner").at_most("inner"),
    ])
}

/// The elements of `input` and then those of `source`, with the flat position in `input` that each
/// goes to.
pub(super) fn arrivals(args: &Inputs) -> (Array, Vec<usize>) {
    let input = &args["input"];
    let sent = input.flat_positions(args.size("axis"), &args["index"]);
    (
        Array::concat(&[&input.flatten(), &args["source"].flatten()], 0),
        (0..input.len()).chain(sent).collect(),
    )
}

/// `input`, with each element of `source` at its flat position. One that is written twice is not judged.
pub(super) fn overwritten(input: &Array, source: &Array, positions: Vec<usize>) -> Array {
    let (mut latest, mut counts) = (Vec::from_iter(0..input.len()), vec![0.0; input.len()]);
    for (element, position) in (input.len()..).zip(positions) {
        (latest[position], counts[position]) = (element, counts[position] + 1.0);
    }
    let is_written_twice = Array::exact(input.shape(), counts).test(|count| count > 1.0);
    let elements = Array::concat(&[&input.flatten(), &source.flatten()], 0);
    elements.take(0, &latest).reshape(input.shape()).unknown_where(&is_written_twice)
}

pub(super) fn scattering(name: &str) -> Op {
    indexed_by_element(name).operand(Operand::new("source", PICKS)).output(Output::new(ROWS)).cases(
        |samples| {
            samples.case(Basic, "last", &[&[2, 3, 7], &[2, 3, 5], &[2, 3, 5]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 6, 3], &[2, 4, 3], &[2, 4, 3]]).attr("axis", 1);
            samples.case(Basic, "first", &[&[5, 4], &[3, 4], &[3, 4]]);
            for axis in 0..3 {
                let shapes: &[&[usize]] = &[&[3, 5, 7], &[2, 4, 3], &[2, 4, 3]];
                samples
                    .case(Shape, &format!("shorter-index-along-{axis}"), shapes)
                    .attr("axis", axis);
            }
            samples.case(Invalid, "source-too-small", &[&[5, 4], &[3, 4], &[2, 4]]);
            samples.case(Invalid, "rank-mismatch", &[&[5, 4], &[3], &[3]]);
            samples.case(Invalid, "out-of-range", &[&[5], &[2], &[2]]).given("index", &[1.0, 5.0]);
        },
    )
}

/// The flat positions at which a mask is set.
pub(super) fn set_positions(mask: &Array) -> Vec<usize> {
    mask.values().iter().enumerate().filter(|(_, value)| **value != 0.0).map(|(at, _)| at).collect()
}

/// The rows of `weight` at `indices`, which may have any shape.
pub const EMBEDDING: StandardOp = StandardOp(|| {
    lookup("embedding", "tokens..", 0)
        .dimensions([Dimension::batch("tokens")])
        .output(Output::new("tokens.., features"))
        .moves_data()
        .cases(|samples| {
            samples.case(Basic, "vector", &[&[6, 3], &[9]]);
            samples.case(Shape, "scalar", &[&[6, 3], &[]]);
            samples.case(Shape, "rank-3", &[&[6, 5], &[2, 3, 4]]);
        })
        .reference(|args| args["weight"].index_select(0, &args["indices"]))
});

/// For each row of `indices`, which is `[bags, members]`, the sum, mean or maximum of those rows of
/// `weight`.
///
/// Operands: `weight`, `indices`. Attributes: text `mode` (max, mean, sum).
pub const EMBEDDING_BAG: StandardOp = StandardOp(|| {
    lookup("embedding_bag", "bags, members", 1)
        .dimensions([
            Dimension::batch("bags").at_least(1),
            Dimension::reduced("members").at_least(1),
        ])
        .output(Output::new("bags, features"))
        .takes_storage_dtypes()
        .exact()
        .attr("mode", "sum")
        .cases(|samples| {
            samples.case(Basic, "mean", &[&[7, 5], &[3, 4]]).attr("mode", "mean");
            samples.case(Basic, "max", &[&[7, 5], &[3, 4]]).attr("mode", "max");
            samples
                .case(Special, "max-nan", &[&[2, 6], &[2, 2]])
                .given("weight", &UNORDERED)
                .given("indices", &[0.0, 1.0, 1.0, 0.0])
                .attr("mode", "max");
            samples.case(Long, "mean", &[&[3, 2], &[1, 4100]]).attr("mode", "mean");
        })
        .reference(|args| {
            let bags = args["weight"].with_known_copies().index_select(0, &args["indices"]);
            let reduced = match args.text("mode") {
                "sum" => bags.sum([1]),
                "mean" => bags.mean([1]),
                _ => bags.max([1]),
            };
            reduced.squeeze([1])
        })
});

/// `out[i, j] = input[index[i, j], j]` for an `axis` of 0, and likewise for other axes and ranks.
/// On the other axes, `index` is no longer than `input`.
///
/// Operands: `input`, indices `index`. Attributes: size `axis`.
pub const GATHER: StandardOp = StandardOp(|| {
    indexed_by_element("gather")
        .output(Output::new(PICKS))
        .moves_data()
        .cases(|samples| {
            samples.case(Basic, "last", &[&[2, 3, 7], &[2, 3, 5]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 4, 3], &[2, 6, 3]]).attr("axis", 1);
            samples.case(Basic, "first", &[&[5, 4], &[3, 4]]);
            for axis in 0..3 {
                let name = format!("shorter-index-along-{axis}");
                samples.case(Shape, &name, &[&[3, 5, 7], &[2, 4, 3]]).attr("axis", axis);
            }
            samples.case(Long, "repeats", &[&[3], &[4100]]);
            samples.case(Invalid, "index-too-wide", &[&[5, 4], &[3, 6]]);
            samples.case(Invalid, "rank-mismatch", &[&[5, 4], &[3]]);
            samples.case(Invalid, "out-of-range", &[&[5], &[2]]).given("index", &[1.0, 5.0]);
        })
        .reference(|args| args["input"].gather(args.size("axis"), &args["index"]))
});

/// The slices of `input` along `axis` that the vector `index` names.
///
/// Operands: `input`, indices `index`. Attributes: size `axis`.
pub const INDEX_SELECT: StandardOp = StandardOp(|| {
    indexed("index_select", "picks")
        .output(Output::new("outer.., picks, inner.."))
        .moves_data()
        .cases(|samples| {
            samples.case(Basic, "last", &[&[2, 3, 7], &[5]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 4, 3], &[6]]).attr("axis", 1);
            samples.case(Basic, "first", &[&[5, 4], &[3]]);
            samples.case(Long, "repeats", &[&[3, 2], &[4100]]);
            samples.case(Invalid, "out-of-range", &[&[5, 3], &[2]]).given("index", &[1.0, 5.0]);
        })
        .reference(|args| args["input"].index_select(args.size("axis"), &args["index"]))
});

/// `input`, with slice `i` of `source` along `axis` added to slice `index[i]`.
///
/// Operands: `input`, indices `index`, `source`. Attributes: size `axis`.
pub const INDEX_ADD: StandardOp = StandardOp(|| {
    indexed("index_add", "picks")
        .operand(Operand::new("source", "outer.., picks, inner.."))
        .output(Output::new(ROWS))
        .takes_storage_dtypes()
        .exact()
        .complex(ByParts)
        .cases(|samples| {
            samples.case(Basic, "last", &[&[2, 3, 7], &[5], &[2, 3, 5]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 4, 3], &[6], &[2, 6, 3]]).attr("axis", 1);
            samples.case(Basic, "first", &[&[5, 4], &[3], &[3, 4]]);
            samples.case(Long, "repeats", &[&[1, 2], &[4100], &[4100, 2]]);
            samples.case(Invalid, "out-of-range", &[&[5], &[2], &[2]]).given("index", &[1.0, 5.0]);
            samples.case(Invalid, "count-mismatch", &[&[5], &[2], &[3]]);
            samples.case(Invalid, "slice-mismatch", &[&[5, 4], &[2], &[2, 3]]);
        })
        .reference(|args| {
            let (input, axis) = (&args["input"], args.size("axis"));
            let positions =
                Vec::from_iter((0..input.dim(axis)).chain(args["index"].indices(input.dim(axis))));
            Array::concat(&[input, &args["source"]], axis).add_into(
                axis,
                &positions,
                input.dim(axis),
            )
        })
});

/// `input`, with `out[index[i, j], j] = source[i, j]` for an `axis` of 0, and likewise for other
/// axes and ranks. `source` has the shape of `index`.
///
/// Operands: `input`, indices `index`, `source`. Attributes: size `axis`.
pub const SCATTER: StandardOp = StandardOp(|| {
    let op = scattering("scatter").moves_data();
    op.changing("index", |index| index.holding(Content::Indices(distinct_along_axis))).reference(
        |args| {
            let sent = args["input"].flat_positions(args.size("axis"), &args["index"]);
            overwritten(&args["input"], &args["source"], sent)
        },
    )
});

/// As [`SCATTER`], but it adds to `input`, and indices may repeat.
///
/// Operands: `input`, indices `index`, `source`. Attributes: size `axis`.
pub const SCATTER_ADD: StandardOp = StandardOp(|| {
    scattering("scatter_add")
        .takes_storage_dtypes()
        .exact()
        .complex(ByParts)
        .cases(|samples| _ = samples.case(Long, "repeats", &[&[1], &[4100], &[4100]]))
        .reference(|args| {
            let ((elements, positions), input) = (arrivals(args), &args["input"]);
            elements.add_into(0, &positions, input.len()).reshape(input.shape())
        })
});

/// `value` where `mask` is set, and `input` elsewhere. `mask` broadcasts to `input`.
///
/// Operands: `input`, `mask`. Attributes: float `value`.
pub const MASKED_FILL: StandardOp = StandardOp(|| {
    Op::new("masked_fill", GROUP)
        .dimensions([Dimension::batch("shape")])
        .operand(Operand::new("input", "shape.."))
        .operand(Operand::mask("mask", "shape?.."))
        .output(Output::new("shape.."))
        .role("mask", RoleKind::Mask, &["mask"])
        .any_scalars(&["value"])
        .moves_data()
        .attr("value", -12.0)
        .cases(|samples| {
            samples.case(Basic, "cube", &[&[3, 5, 7], &[3, 5, 7]]);
            samples.case(Basic, "fraction", &[&[4, 6], &[4, 6]]).attr("value", 1.7);
            samples.case(Shape, "broadcast", &[&[3, 5, 7], &[5, 1]]);
            samples.case(Shape, "scalar", &[&[], &[]]);
            samples.case(Range, "large-scalar", &[&[4, 6], &[4, 6]]).attr("value", PAST_F32);
            samples.case(Invalid, "mismatch", &[&[3, 5], &[3, 4]]);
        })
        .reference(|args| Array::select(&args["mask"], args.scalar("value"), &args["input"]))
});

/// Adds a last axis of length `classes`, with 1 at the class that `input` names and 0 elsewhere.
/// `input` and the result have the cell's dtype.
///
/// Operands: `input`. Attributes: size `classes`.
pub const ONE_HOT: StandardOp = StandardOp(|| {
    Op::new("one_hot", GROUP)
        .dimensions([Dimension::batch("shape")])
        .operand(Operand::new("input", "shape..").in_domain().constant())
        .output(Output::new("shape.., classes"))
        .takes_storage_dtypes()
        .attr("classes", 5)
        .cases(|samples| {
            samples
                .case(Basic, "matrix", &[&[2, 3]])
                .given("input", &[4.0, 0.0, 2.0, 1.0, 3.0, 4.0]);
            samples
                .case(Basic, "vector", &[&[4]])
                .given("input", &[2.0, 0.0, 6.0, 1.0])
                .attr("classes", 8);
            samples.case(Shape, "scalar", &[&[]]).given("input", &[3.0]);
            let many: Vec<f64> =
                (0..2100).map(|position| f64::from(position * position % 7 % 5)).collect();
            samples.case(Shape, "large", &[&[2100]]).given("input", &many);
            samples.case(Shape, "empty", &[&[0]]).given("input", &[]);
            samples
                .case(Shape, "many-classes", &[&[3]])
                .given("input", &[0.0, 96.0, 64.0])
                .attr("classes", 1025);
            samples.case(Invalid, "no-such-class", &[&[2]]).given("input", &[1.0, 5.0]);
        })
        .reference(|args| {
            let (input, classes) = (&args["input"], args.size("classes"));
            let hot = |class| (0..classes).map(move |position| usize::from(position == class));
            Array::of_indices(
                &[input.shape(), &[classes]].concat(),
                input.indices(classes).into_iter().flat_map(hot),
            )
        })
});

/// The indices of the nonzero elements of `input`, in row-major order, as `[count, rank]`.
pub const NONZERO: StandardOp = StandardOp(|| {
    Op::new("nonzero", GROUP)
        .dimensions([Dimension::reduced("shape")])
        .operand(Operand::new("input", "shape.."))
        .output(Output::unshaped().shown_as("count, rank").yields(Index))
        .takes_storage_dtypes()
        .exact()
        .cases(|samples| {
            samples.case(Basic, "cube", &[&[3, 5, 7]]);
            samples.case(Basic, "matrix", &[&[4, 6]]);
            samples
                .case(Basic, "sparse", &[&[2, 3]])
                .given("input", &[0.0, 2.0, 0.0, 1.0, 0.0, 3.0]);
            samples.case(Shape, "scalar", &[&[]]);
            samples.case(Long, "vector", &[&[66_001]]);
        })
        .general_reference(|args| {
            let (input, is_nonzero) = (&args["input"], args.complex("input").is_nonzero());
            let nonzero = set_positions(&is_nonzero);
            let indices = nonzero.iter().flat_map(|&at| unravel(at, input.shape()));
            Complex::from(Array::of_indices(&[nonzero.len(), input.rank()], indices))
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    EMBEDDING, EMBEDDING_BAG, GATHER, INDEX_SELECT, INDEX_ADD, SCATTER, SCATTER_ADD,
    MASKED_FILL, ONE_HOT, NONZERO,
];
