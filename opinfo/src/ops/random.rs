//! Ops that draw random numbers. A kernel seeds its generator with `seed`, and one seed must always give
//! one result. Results are judged by their range, and by tests of their distribution and independence.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::StandardOp;
use super::statistics::{are_uniform, has_tails, spread};
use crate::call::Attrs;
use crate::call::Family::{Basic, Invalid, Long, Shape, Special};
use crate::op::Yields::Index;
use crate::op::{Case, Dimension, Op, Operand, Output, Properties, Property, Rng};
use crate::reference::{Array, Complex, Inputs, Model};
use crate::tensor::DType;

/// So many values show a distribution that is off by 1%.
const MANY: usize = 1 << 17;

fn random(name: &str, properties: Properties) -> Op {
    let op = Op { is_seeded: true, ..Op::new(name, "random") }.judged_by(properties);
    op.only_in(|dtype| DType::FLOATS.contains(&dtype)).attr("seed", 1)
}

fn generator(attrs: &Attrs) -> Rng {
    Rng::new(attrs.int("seed") as u64, &[])
}

/// An op that fills the attribute `shape`. `set` gives a case other parameters than the usual ones.
fn filling(
    name: &str,
    properties: Properties,
    set: fn(&mut Case),
    draw: fn(&Inputs, &mut Rng) -> f64,
) -> Op {
    random(name, properties)
        .output(Output::new("shape.."))
        .cases(move |samples| {
            samples.case(Basic, "usual", &[]).attr("shape", [64, 67]);
            set(samples.case(Basic, "other", &[]).attr("shape", [4099]).attr("seed", 7));
            // Libraries have other code for fewer values than a vector holds.
            samples.case(Shape, "few", &[]).attr("shape", [3, 5]);
            samples.case(Shape, "empty", &[]).attr("shape", [0, 3]);
            samples.case(Long, "usual", &[]).attr("shape", [MANY]);
            set(samples.case(Long, "other", &[]).attr("shape", [MANY]));
        })
        .reference(move |args| {
            let (rng, shape) = (&mut generator(args), args.sizes("shape"));
            Array::exact(shape, (0..shape.iter().product()).map(|_| draw(args, rng)).collect())
        })
}

/// An op on the elements of `input`.
fn on_elements(name: &str, input: Operand, properties: Properties) -> Op {
    random(name, properties)
        .dimensions([Dimension::batch("shape")])
        .operand(input)
        .output(Output::new("shape.."))
        .cases(|samples| {
            samples.case(Basic, "cube", &[&[3, 5, 7]]);
            samples.case(Basic, "thousands", &[&[2003]]).attr("seed", 7);
            samples.case(Shape, "many", &[&[MANY]]);
        })
}

fn unit() -> f64 {
    Model::current().steps.unit
}

/// The properties of events, each with the probability that it had.
fn happen_by_chance(events: impl Iterator<Item = (bool, f64)>) -> [Property; 2] {
    let range =
        |(happened, chance): (bool, f64)| if happened { [0.0, chance] } else { [chance, 1.0] };
    are_uniform(&spread(events.map(range)), 2.0 * unit())
}

fn is_uniform(args: &Inputs, outputs: &[Complex]) -> Vec<Property> {
    let (values, [low, high]) =
        (outputs[0].real.values(), ["low", "high"].map(|name| args.float(name)));
    let shares = Vec::from_iter(values.iter().map(|x| (x - low) / (high - low)));
    let blur = 4.0 * unit() * low.abs().max(high.abs()) / (high - low);
    let range = [
        Property::exact(values.iter().all(|x| (low..=high).contains(x)), "a value is out of range"),
        Property::exact(!values.contains(&high), "a value reaches the upper limit"),
    ];
    range.into_iter().chain(are_uniform(&shares, blur)).collect()
}

fn is_normal(args: &Inputs, outputs: &[Complex]) -> Vec<Property> {
    let (values, [mean, std]) =
        (outputs[0].real.values(), ["mean", "std"].map(|name| args.float(name)));
    let shares =
        Vec::from_iter(values.iter().map(|x| pxfm::f_erfc((mean - x) / std * FRAC_1_SQRT_2) / 2.0));
    // Four roundings at this distance from zero, in standard deviations.
    let moved = |distance: f64| 4.0 * unit() * (distance + mean.abs() / std);
    let others = [
        Property::exact(values.iter().all(|x| x.is_finite()), "a value is not finite"),
        has_tails(&shares, (4.0 * moved(4.0)).exp()),
    ];
    others.into_iter().chain(are_uniform(&shares, moved(1.0) / 2.0)).collect()
}

fn is_uniform_integer(args: &Inputs, outputs: &[Complex]) -> Vec<Property> {
    let (values, [low, high]) =
        (outputs[0].real.values(), ["low", "high"].map(|name| args.int(name) as f64));
    let is_in_range = values.iter().all(|x| (low..high).contains(x) && x.fract() == 0.0);
    let shares =
        spread(values.iter().map(|x| [x - low, x + 1.0 - low].map(|end| end / (high - low))));
    let range = Property::exact(is_in_range, "a value is out of range, or is not whole");
    [range].into_iter().chain(are_uniform(&shares, 0.0)).collect()
}

fn is_bernoulli(args: &Inputs, outputs: &[Complex]) -> Vec<Property> {
    let (values, chances) = (outputs[0].real.values(), args["input"].values());
    let pairs = || values.iter().copied().zip(chances.iter().copied());
    let is_possible =
        pairs().all(|(x, chance)| x == 0.0 && chance < 1.0 || x == 1.0 && chance > 0.0);
    let range = Property::exact(is_possible, "a value is not 0 or 1, or had no chance");
    [range]
        .into_iter()
        .chain(happen_by_chance(pairs().map(|(x, chance)| (x == 1.0, chance))))
        .collect()
}

fn is_dropout(args: &Inputs, result: &Array, of: &Array) -> Vec<Property> {
    let (values, inputs, kept) = (result.values(), of.values(), 1.0 - args.float("p"));
    let pairs = || values.iter().copied().zip(inputs.iter().copied());
    let errors = pairs().filter(|pair| pair.0 != 0.0).map(|(y, x)| (y * kept / x - 1.0).abs());
    let worst = errors.max_by(f64::total_cmp).unwrap_or(0.0);
    let scaled = Property::within(
        worst,
        1.0,
        4.0 * unit(),
        "a value that is kept is not scaled by 1 / (1 - p)",
    );
    [scaled].into_iter().chain(happen_by_chance(pairs().map(|(y, _)| (y != 0.0, kept)))).collect()
}

/// The properties of rows of picks among weighted classes. Without `replacement`, each is picked once.
fn are_picked_by_weight(
    weights: &[f64],
    classes: usize,
    picks: &[f64],
    replacement: bool,
    blur: f64,
) -> Vec<Property> {
    let mut ranges = Vec::new();
    for (row, picks) in weights
        .chunks(classes)
        .zip(picks.chunks((picks.len() * classes / weights.len().max(1)).max(1)))
    {
        let mut left = row.to_vec();
        for &pick in picks {
            let Some(&weight) =
                left.get(pick as usize).filter(|weight| **weight > 0.0 && pick >= 0.0)
            else {
                return vec![Property::exact(
                    false,
                    "a result is out of range, has no weight, or comes twice",
                )];
            };
            let (before, total) =
                (left[..pick as usize].iter().sum::<f64>(), left.iter().sum::<f64>());
            ranges.push([before / total, (before + weight) / total]);
            left[pick as usize] = if replacement { weight } else { 0.0 };
        }
    }
    are_uniform(&spread(ranges.into_iter()), blur).into()
}

/// Values of `shape` that are uniform from `low` to just below `high`, in the cell's dtype.
///
/// Attributes: size `seed`, float `low`, float `high`, list `shape`.
pub const UNIFORM: StandardOp = StandardOp(|| {
    let op = filling(
        "uniform",
        is_uniform,
        |case| _ = case.attr("low", -2.0).attr("high", 5.0),
        |args, rng| {
            let (low, high) = (args.float("low"), args.float("high"));
            Some(Model::current().steps.round(rng.between(low, high)))
                .filter(|&x| x < high)
                .unwrap_or(low)
        },
    );
    op.attr("low", 0.0).attr("high", 1.0)
});

/// Normally distributed values of `shape`, in the cell's dtype.
///
/// Attributes: size `seed`, float `mean`, float `std`, list `shape`.
pub const NORMAL: StandardOp = StandardOp(|| {
    let op = filling(
        "normal",
        is_normal,
        |case| _ = case.attr("mean", -1.5).attr("std", 3.0),
        |args, rng| {
            args.float("mean")
                - args.float("std") * SQRT_2 * pxfm::f_erfcinv(rng.between(1e-300, 2.0))
        },
    );
    op.attr("mean", 0.0).attr("std", 1.0)
});

/// Whole numbers of `shape` that are uniform from `low` to `high - 1`, in the cell's dtype.
///
/// Attributes: size `seed`, size `low`, size `high`, list `shape`.
pub const RANDINT: StandardOp = StandardOp(|| {
    // A byte modulo 100 favours the first 56 values.
    let op = filling(
        "randint",
        is_uniform_integer,
        |case| _ = case.attr("low", 3).attr("high", 8),
        |args, rng| (args.size("low") + rng.below(args.size("high") - args.size("low"))) as f64,
    );
    op.only_in(|dtype| DType::INTS.contains(&dtype) || DType::FLOATS.contains(&dtype))
        .attr("low", 0)
        .attr("high", 100)
});

/// 1 with the probability that each element of `input` gives, and otherwise 0.
///
/// Operands: `input`. Attributes: size `seed`.
pub const BERNOULLI: StandardOp = StandardOp(|| {
    let op = on_elements(
        "bernoulli",
        Operand::new("input", "shape..").within(0.0..=1.0).constant(),
        is_bernoulli,
    );
    let op = op.cases(|samples| {
        let certain = Vec::from_iter((0..4100).map(|at| f64::from(at % 3 == 0)));
        samples.case(Special, "certain", &[&[4100]]).given("input", &certain);
    });
    op.reference(|args| {
        let rng = &mut generator(args);
        let draws = Vec::from_iter(
            args["input"].values().iter().map(|&chance| f64::from(rng.between(0.0, 1.0) < chance)),
        );
        Array::exact(args["input"].shape(), draws)
    })
});

/// For each row of `input`, `count` indices, each drawn in proportion to its weight there. Without
/// `replacement`, no index comes twice in a row.
///
/// Operands: `input`. Attributes: size `seed`, size `count`, flag `replacement`.
pub const MULTINOMIAL: StandardOp = StandardOp(|| {
    let properties: Properties = |args, outputs| {
        let (weights, picks) = (args["input"].values(), outputs[0].real.values());
        are_picked_by_weight(
            &weights,
            args["input"].dim(1),
            &picks,
            args.flag("replacement"),
            4.0 * unit(),
        )
    };
    random("multinomial", properties)
        .dimensions([
            Dimension::batch("rows").at_least(1),
            Dimension::reduced("classes").at_least(1),
        ])
        .operand(Operand::new("input", "rows, classes").within(0.125..=4.0))
        .output(Output::new("rows, count").yields(Index))
        .requires(
            |lengths| lengths.flag("replacement") || lengths.size("count") <= lengths.of("classes"),
            "the classes are too few",
        )
        .usually(|lengths| {
            lengths.of("rows") * lengths.of("classes") * lengths.size("count") <= 1 << 20
        })
        .attr("count", 3)
        .attr("replacement", false)
        .cases(|samples| {
            samples.case(Basic, "few", &[&[4, 7]]);
            samples
                .case(Basic, "many", &[&[2, 5]])
                .attr("count", 2000)
                .attr("replacement", true)
                .attr("seed", 7);
            samples.case(Shape, "many-rows", &[&[4000, 5]]);
            // A running sum in 16 bits stops growing within such a row.
            samples
                .case(Shape, "vocabulary", &[&[1, 4100]])
                .attr("count", 1000)
                .attr("replacement", true);
            let case = samples
                .case(Special, "zeros", &[&[1, 6]])
                .given("input", &[0.0, 2.0, 0.0, 1.0, 0.5, 0.0]);
            case.attr("count", 4000).attr("replacement", true);
            samples.case(Invalid, "too-many", &[&[4, 2]]);
        })
        .reference(|args| {
            let (rng, [rows, classes], mut picks) =
                (&mut generator(args), args["input"].dims(), Vec::new());
            for mut left in args["input"].values().chunks(classes).map(<[f64]>::to_vec) {
                for _ in 0..args.size("count") {
                    let mut rest = rng.between(0.0, left.iter().sum());
                    let pick = left
                        .iter()
                        .position(|weight| (rest -= weight, rest < 0.0).1)
                        .unwrap_or(classes - 1);
                    left[pick] *= f64::from(args.flag("replacement"));
                    picks.push(pick);
                }
            }
            Array::of_indices(&[rows, args.size("count")], picks)
        })
});

/// The numbers below `count` in a random order, in the cell's dtype.
///
/// Attributes: size `seed`, size `count`.
pub const RANDPERM: StandardOp = StandardOp(|| {
    let properties: Properties = |args, outputs| {
        let count = args.size("count").max(1);
        are_picked_by_weight(&vec![1.0; count], count, &outputs[0].real.values(), false, 0.0)
    };
    let fit_to_dtype = |case: &mut Case, dtype: DType| {
        let most = usize::try_from(dtype.exact_integers().1).unwrap_or(usize::MAX);
        case.attr("count", case.attrs.size("count").min(most));
    };
    Op { fit_to_dtype, ..random("randperm", properties) }
        .only_in(|dtype| DType::INTS.contains(&dtype))
        .output(Output::new("count"))
        .cases(|samples| {
            samples.case(Basic, "few", &[]).attr("count", 7);
            samples.case(Basic, "thousands", &[]).attr("count", 2003).attr("seed", 7);
            samples.case(Shape, "empty", &[]).attr("count", 0);
        })
        .reference(|args| {
            Array::of_indices(
                &[args.size("count")],
                generator(args).permutation(args.size("count")),
            )
        })
});

/// 0 with the probability `p`, and otherwise `input / (1 - p)`. The gradient drops the same elements.
///
/// Operands: `input`. Attributes: size `seed`, float `p`.
pub const DROPOUT: StandardOp = StandardOp(|| {
    let op = on_elements(
        "dropout",
        Operand::new("input", "shape..").nonzero().in_domain(),
        |args, outputs| is_dropout(args, &outputs[0].real, &args["input"]),
    );
    let op = op
        .gradient_judged_by(|args, shown| {
            let zeros =
                |at: usize| Vec::from_iter(shown[at].real.values().iter().map(|&x| x == 0.0));
            let fault = "the gradient drops other elements than the result with the same seed";
            let mut properties = is_dropout(args, &shown[0].real, &shown[1].real);
            properties.push(Property::exact(zeros(0) == zeros(2), fault));
            properties
        })
        .attr("p", 0.1)
        .cases(|samples| _ = samples.case(Basic, "most", &[&[41, 47]]).attr("p", 0.75));
    op.reference(|args| {
        let (rng, input) = (&mut generator(args), &args["input"]);
        let is_kept = Vec::from_iter(
            (0..input.len()).map(|_| f64::from(rng.between(0.0, 1.0) >= args.float("p"))),
        );
        Array::select(&Array::exact(input.shape(), is_kept), input / (1.0 - args.scalar("p")), 0.0)
    })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    UNIFORM, NORMAL, RANDINT, BERNOULLI, MULTINOMIAL, RANDPERM, DROPOUT,
];
