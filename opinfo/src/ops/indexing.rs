//! Ops that read or write by index or by mask.

use super::StandardOp;
use super::kinds::{PAST_F32, UNORDERED, data};
use crate::call::Family::{Basic, Invalid, Long, Range, Shape, Special};
use crate::op::Yields::Index;
use crate::op::{Case, Op, Operand, Rng, RoleKind};
use crate::reference::{Array, Inputs, Num, mean, require, sum};
use crate::tensor::{for_each_index, strides};

const GROUP: &str = "indexing";

fn along_axis(case: &Case, count: usize, rng: &mut Rng) -> Vec<usize> {
    rng.many_below(count, case.shape("input")[case.attrs.size("axis")])
}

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

fn indexed(name: &str, operands: impl Into<Vec<Operand>>) -> Op {
    let operands = operands.into();
    let index = operands[1].name.clone();
    Op::new(name, GROUP, operands).role("index", RoleKind::Index, &[&index]).exact()
}

fn lookup(name: &str) -> Op {
    let indices = Operand::indices("indices", |case, count, rng| {
        rng.many_below(count, case.shape("weight")[0])
    });
    indexed(name, [Operand::data("weight"), indices]).cases(|samples| {
        samples.case(Basic, "batch", &[&[7, 5], &[3, 4]]);
        samples.case(Basic, "wide", &[&[5, 8], &[2, 6]]);
        samples.case(Shape, "rows-past-u16", &[&[70_001, 1], &[3, 20]]);
        samples.case(Long, "repeats", &[&[3, 2], &[1, 4100]]);
        samples.case(Invalid, "no-such-row", &[&[7, 5], &[1, 2]]).given("indices", &[1.0, 7.0]);
    })
}

/// The rows of `source` along `axis` at the positions in `index`, whose shape replaces that axis.
fn select(source: &Array, axis: usize, index: &Array) -> Array {
    let length = source.dim(axis);
    require(length > 0, "the indexed axis is empty");
    let positions: Vec<usize> =
        index.values().iter().map(|position| position.index(length)).collect();
    let shape = [&source.shape()[..axis], index.shape(), &source.shape()[axis + 1..]].concat();
    source
        .along(axis, positions.len(), &mut |row| {
            positions.iter().map(|&position| row[position]).collect()
        })
        .reshape(&shape)
}

/// An op on `input`, `index` and `source` that combines each element with those sent to it.
fn writing(name: &str, draw: fn(&Case, usize, &mut Rng) -> Vec<usize>) -> Op {
    let [input, source] = data(["input", "source"]);
    indexed(name, [input, Operand::indices("index", draw), source]).attr("axis", 0)
}

/// On the axes that it does not index, `index` may be shorter than `input`.
fn require_within(index: &Array, input: &Array, axis: usize) {
    require(input.dim(axis) > 0, "the indexed axis is empty");
    require(index.rank() == input.rank(), "an operand has the wrong rank");
    let fits = |other: usize| other == axis || index.dim(other) <= input.dim(other);
    require((0..input.rank()).all(fits), "the index is longer than the input");
}

/// `index` has the shape of `source`, and gives each element's position along the axis.
fn scattered(args: &Inputs, index: &Array, combine: fn(&[Num]) -> Num) -> Array {
    let (input, source, axis) = (&args["input"], &args["source"], args.size("axis"));
    require_within(index.shaped(source.shape()), input, axis);
    let mut arrivals: Vec<Vec<Num>> = input.values().iter().map(|&present| vec![present]).collect();
    for_each_index(source.shape(), |from| {
        let mut to = from.to_vec();
        to[axis] = index.at(from).index(input.dim(axis));
        arrivals[input.position(&to)].push(source.at(from));
    });
    let combined =
        arrivals.iter().map(|values| if values.len() == 1 { values[0] } else { combine(values) });
    Array::new(input.shape(), combined.collect())
}

fn scattering(
    name: &str,
    draw: fn(&Case, usize, &mut Rng) -> Vec<usize>,
    combine: fn(&[Num]) -> Num,
) -> Op {
    writing(name, draw)
        .cases(|samples| {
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
        })
        .reference(move |args| scattered(args, &args["index"], combine))
}

fn total(values: &[Num]) -> Num {
    sum(values.iter().copied())
}

/// The rows of `weight` at `indices`, which may have any shape.
pub const EMBEDDING: StandardOp = StandardOp(|| {
    lookup("embedding")
        .cases(|samples| {
            samples.case(Basic, "vector", &[&[6, 3], &[9]]);
            samples.case(Shape, "scalar", &[&[6, 3], &[]]);
            samples.case(Shape, "rank-3", &[&[6, 5], &[2, 3, 4]]);
        })
        .reference(|args| {
            select(args["weight"].shaped(&args["weight"].dims::<2>()), 0, &args["indices"])
        })
});

/// For each row of `indices`, which is `[bags, members]`, the sum, mean or maximum of those rows of
/// `weight`.
///
/// Operands: `weight`, `indices`. Attributes: text `mode` (max, mean, sum).
pub const EMBEDDING_BAG: StandardOp = StandardOp(|| {
    lookup("embedding_bag")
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
            let ([_, features], [bags, members]) = (args["weight"].dims(), args["indices"].dims());
            require(features * bags * members > 0, "an axis is empty");
            select(&args["weight"], 0, &args["indices"]).reduce(&[1], false, |bag| {
                match args.text("mode") {
                    "sum" => total(bag),
                    "mean" => mean(bag),
                    _ => bag[1..].iter().copied().fold(bag[0], Num::max),
                }
            })
        })
});

/// `out[i, j] = input[index[i, j], j]` for an `axis` of 0, and likewise for other axes and ranks.
/// On the other axes, `index` is no longer than `input`.
///
/// Operands: `input`, indices `index`. Attributes: size `axis`.
pub const GATHER: StandardOp = StandardOp(|| {
    indexed("gather", [Operand::data("input"), Operand::indices("index", along_axis)])
        .attr("axis", 0)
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
        .reference(|args| {
            let (input, index, axis) = (&args["input"], &args["index"], args.size("axis"));
            require_within(index, input, axis);
            input.rearranged(index.shape(), |to, from| {
                from.extend(to);
                from[axis] = index.at(to).index(input.dim(axis));
            })
        })
});

/// The slices of `input` along `axis` that the vector `index` names.
///
/// Operands: `input`, indices `index`. Attributes: size `axis`.
pub const INDEX_SELECT: StandardOp = StandardOp(|| {
    indexed("index_select", [Operand::data("input"), Operand::indices("index", along_axis)])
        .attr("axis", 0)
        .cases(|samples| {
            samples.case(Basic, "last", &[&[2, 3, 7], &[5]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 4, 3], &[6]]).attr("axis", 1);
            samples.case(Basic, "first", &[&[5, 4], &[3]]);
            samples.case(Long, "repeats", &[&[3, 2], &[4100]]);
            samples.case(Invalid, "out-of-range", &[&[5, 3], &[2]]).given("index", &[1.0, 5.0]);
        })
        .reference(|args| {
            select(
                &args["input"],
                args.size("axis"),
                args["index"].shaped(&args["index"].dims::<1>()),
            )
        })
});

/// `input`, with slice `i` of `source` along `axis` added to slice `index[i]`.
///
/// Operands: `input`, indices `index`, `source`. Attributes: size `axis`.
pub const INDEX_ADD: StandardOp = StandardOp(|| {
    writing("index_add", along_axis)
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
            let (source, axis) = (&args["source"], args.size("axis"));
            source.shaped(&args["input"].shape_with(axis, source.dim(axis)));
            let index = args["index"].shaped(&[source.dim(axis)]);
            index.values().iter().for_each(|position| _ = position.index(args["input"].dim(axis)));
            scattered(
                args,
                &index.rearranged(source.shape(), |to, from| from.push(to[axis])),
                total,
            )
        })
});

/// `input`, with `out[index[i, j], j] = source[i, j]` for an `axis` of 0, and likewise for other
/// axes and ranks. `source` has the shape of `index`.
///
/// Operands: `input`, indices `index`, `source`. Attributes: size `axis`.
pub const SCATTER: StandardOp = StandardOp(|| {
    scattering("scatter", distinct_along_axis, |values| {
        if values.len() == 2 { values[1] } else { Num::UNKNOWN }
    })
});

/// As [`SCATTER`], but it adds to `input`, and indices may repeat.
///
/// Operands: `input`, indices `index`, `source`. Attributes: size `axis`.
pub const SCATTER_ADD: StandardOp = StandardOp(|| {
    scattering("scatter_add", along_axis, total)
        .cases(|samples| _ = samples.case(Long, "repeats", &[&[1], &[4100], &[4100]]))
});

/// `value` where `mask` is set, and `input` elsewhere. `mask` broadcasts to `input`.
///
/// Operands: `input`, `mask`. Attributes: float `value`.
pub const MASKED_FILL: StandardOp = StandardOp(|| {
    Op::new("masked_fill", GROUP, [Operand::data("input"), Operand::mask("mask")])
        .role("mask", RoleKind::Mask, &["mask"])
        .exact()
        .attr("value", -12.0)
        .cases(|samples| {
            samples.case(Basic, "cube", &[&[3, 5, 7], &[3, 5, 7]]);
            samples.case(Basic, "fraction", &[&[4, 6], &[4, 6]]).attr("value", 1.7);
            samples.case(Shape, "broadcast", &[&[3, 5, 7], &[5, 1]]);
            samples.case(Shape, "scalar", &[&[], &[]]);
            samples.case(Range, "large-scalar", &[&[4, 6], &[4, 6]]).attr("value", PAST_F32);
            samples.case(Invalid, "mismatch", &[&[3, 5], &[3, 4]]);
        })
        .reference(|args| {
            let mask = args["mask"].broadcast_to(args["input"].shape());
            args["input"]
                .zip(&mask, |x, mask| if mask.is_true() { args.scalar("value") } else { x })
        })
});

/// Adds a last axis of length `classes`, with 1 at the class that `input` names and 0 elsewhere.
/// `input` and the result have the cell's dtype.
///
/// Operands: `input`. Attributes: size `classes`.
pub const ONE_HOT: StandardOp = StandardOp(|| {
    Op::new("one_hot", GROUP, [Operand::data("input").in_domain().constant()])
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
            let hot = |class: &Num| {
                let class = Num::from(class.value()).index(classes);
                (0..classes).map(move |position| Num::from(position == class))
            };
            Array::new(
                &[input.shape(), &[classes]].concat(),
                input.values().iter().flat_map(hot).collect(),
            )
        })
});

/// The indices of the nonzero elements of `input`, in row-major order, as `[count, rank]`.
pub const NONZERO: StandardOp = StandardOp(|| {
    Op::new("nonzero", GROUP, data(["input"]))
        .yields([Index])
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
        .reference(|args| {
            let (input, mut positions, mut count) = (&args["input"], Vec::new(), 0);
            for_each_index(input.shape(), |index| {
                if input.at(index).is_true() {
                    positions.extend(index.iter().copied().map(Num::from));
                    count += 1;
                }
            });
            Array::new(&[count, input.rank()], positions)
        })
});
