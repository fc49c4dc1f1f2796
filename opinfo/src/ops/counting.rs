//! Other ops count values, or find their places among others.

use super::StandardOp;
use crate::call::Family::{Basic, Invalid, Long, Range, Shape};
use crate::op::Yields::Index;
use crate::op::{Dimension, Op, Operand, Output, Rng};
use crate::reference::{ABSENT, Array, Point, Real};
use crate::tensor::DType;

const GROUP: &str = "reduction";
/// Values that a narrower float takes for 1.
const NEAR_ONE: [f64; 4] = [1.0 - 1e-10, 1.0 + 1e-10, 1.0 - 1e-5, 1.0 + 1e-5];

/// An op on all the values of a vector `input`.
fn on_vector(name: &str, output: Output) -> Op {
    Op::new(name, GROUP)
        .dimensions([Dimension::reduced("values")])
        .operand(Operand::new("input", "values").constant())
        .output(output)
        .cases(|samples| {
            samples.case(Basic, "few", &[&[19]]);
            samples.case(Long, "thousands", &[&[4100]]);
        })
}

pub(super) fn sort_keys(array: &Array) -> Vec<i128> {
    array.numbers().map(|x| x.sort_key()).collect()
}

/// Rising values, with repeats, that whole numbers can tie with.
fn rising(shape: &[usize], dtype: DType, rng: &mut Rng) -> Vec<Point> {
    let (least, greatest) = dtype.range();
    let mut halves = rng.many_below(shape.iter().product(), 17);
    halves.sort_unstable();
    let value = |half: usize| half as f64 / 2.0 - 4.0;
    let whole = |x: f64| if dtype.is_float() { x } else { x.floor() };
    halves.into_iter().map(|half| whole(value(half)).clamp(least, greatest).into()).collect()
}

/// Two outputs: the different values of `input` in rising order, and how often each comes.
pub const UNIQUE: StandardOp = StandardOp(|| {
    on_vector("unique", Output::unshaped().shown_as("different"))
        .output(Output::unshaped().shown_as("different").yields(Index))
        .changing("input", Operand::finite)
        .exact()
        .reference(|args| {
            let sorted = args["input"].gather(0, &args["input"].argsort(0));
            let (keys, positions) = (sort_keys(&sorted), Vec::from_iter(0..sorted.len()));
            let runs = Vec::from_iter(positions.chunk_by(|&a, &b| keys[a] == keys[b]));
            let firsts = Vec::from_iter(runs.iter().map(|run| run[0]));
            (
                sorted.take(0, &firsts),
                Array::of_indices(&[runs.len()], runs.iter().map(|run| run.len())),
            )
        })
});
/// How often each number below `length` comes in `input`, which has no others.
///
/// Operands: `input`. Attributes: size `length`.
pub const BINCOUNT: StandardOp = StandardOp(|| {
    on_vector("bincount", Output::new("length").yields(Index))
        .only_in(|dtype| DType::INTS.contains(&dtype))
        .changing("input", |input| input.within(0.0..=7.0))
        .attr("length", 8)
        .cases(|samples| {
            samples.case(Basic, "empty-bins", &[&[6]]).attr("length", 13);
            samples.case(Invalid, "matrix", &[&[3, 4]]);
        })
        .reference(|args| {
            let mut counts = vec![0; args.size("length")];
            args["input"].indices(counts.len()).into_iter().for_each(|bin| counts[bin] += 1);
            Array::of_indices(&[counts.len()], counts)
        })
});
/// How many values of `input` lie in each of `bins` equal bins from `min` to `max`, in the cell's
/// dtype. The last bin includes `max`. A value within rounding of an edge may count on either side.
///
/// Operands: `input`. Attributes: size `bins`, float `min`, float `max`.
pub const HISTC: StandardOp = StandardOp(|| {
    on_vector("histc", Output::new("bins"))
        .only_in(|dtype| DType::FLOATS.contains(&dtype))
        .requires(|lengths| lengths.float("min") < lengths.float("max"), "the range is empty")
        .exact()
        .attr("bins", 8)
        .attr("min", -4.0)
        .attr("max", 4.0)
        .cases(|samples| {
            samples
                .case(Basic, "narrow", &[&[23]])
                .attr("bins", 5)
                .attr("min", -1.0)
                .attr("max", 2.5);
            samples.case(Range, "near-an-edge", &[&[2]]).given("input", &[NEAR_ONE[0]; 2]);
            samples.case(Invalid, "reversed-range", &[&[5]]).attr("min", 4.0).attr("max", -4.0);
        })
        .reference(|args| {
            let (x, bins, [min, max]) =
                (&args["input"], args.size("bins"), ["min", "max"].map(|name| args.float(name)));
            let places = (x - args.scalar("min")) / (max - min) * bins;
            let (mut shares, mut positions) = (Vec::new(), Vec::new());
            for (place, x) in places.numbers().zip(x.values().iter()) {
                let [low, high] = [place.real().low(), place.real().high()]
                    .map(|end| (end as usize).min(bins - 1));
                for bin in low..=high {
                    shares.push(if low == high { Real::ONE } else { Real::EITHER });
                    positions.push(if (min..=max).contains(x) { bin } else { ABSENT });
                }
            }
            Array::of_reals(&[shares.len()], shares.into_iter().collect())
                .add_into(0, &positions, bins)
        })
});
/// For each value of `input`, how many values of the rising vector `sorted` are less, or with `right`
/// are not greater. NaN is the greatest value.
///
/// Operands: `input`, `sorted`. Attributes: flag `right`.
pub const SEARCHSORTED: StandardOp = StandardOp(|| {
    Op::new("searchsorted", GROUP)
        .dimensions([Dimension::batch("shape"), Dimension::reduced("length")])
        .operand(Operand::new("input", "shape.."))
        .operand(Operand::new("sorted", "length").structured(rising))
        .output(Output::new("shape..").yields(Index))
        .exact()
        .attr("right", false)
        .cases(|samples| {
            samples.case(Basic, "left", &[&[3, 5], &[7]]);
            samples.case(Basic, "right", &[&[11], &[6]]).attr("right", true);
            samples.case(Shape, "scalar", &[&[], &[6]]);
            samples
                .case(Range, "near-ties", &[&[4], &[1]])
                .given("input", &NEAR_ONE)
                .given("sorted", &[1.0]);
            samples.case(Invalid, "scalar-sequence", &[&[3], &[]]);
        })
        .reference(|args| {
            let (sorted, right) = (sort_keys(&args["sorted"]), args.flag("right"));
            let place = |key| sorted.partition_point(|&other| other < key || right && other == key);
            Array::of_indices(
                args["input"].shape(),
                sort_keys(&args["input"]).into_iter().map(place),
            )
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    UNIQUE, BINCOUNT, HISTC, SEARCHSORTED,
];
