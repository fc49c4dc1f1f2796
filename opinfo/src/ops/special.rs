//! Special functions. A result is also right if it belongs to an operand that is two roundings of
//! f32, or of f64, away. Poles are not judged.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use super::StandardOp;
use super::kinds::{elementwise, map, map_with};
use crate::call::Family::{Basic, Range};
use crate::op::Yields::Float;
use crate::op::{Op, Operand};
use crate::reference::{Array, Complex};
use crate::tensor::{DType, power_of_two};

const GROUP: &str = "special";

/// Values on both sides of each point, from an eighth to a few roundings of f64 away.
fn around(points: &[f64]) -> Vec<f64> {
    let shares = [3, 6, 9, 13, 17, 21, 30, 40, 50].map(|bits| power_of_two(-bits));
    let near = |&point: &f64| {
        shares.into_iter().flat_map(move |share| [point * (1.0 - share), point * (1.0 + share)])
    };
    points.iter().flat_map(near).chain(points.iter().copied()).collect()
}

/// A function with a case around its *landmarks*: its zeros, its poles, and the arguments at which
/// libraries change their method.
fn function(name: &str, landmarks: &'static [f64], formula: fn(&Array) -> Array) -> Op {
    with_landmarks(map(name, GROUP, Float, formula), landmarks)
}

fn with_landmarks(op: Op, landmarks: &'static [f64]) -> Op {
    op.cases(move |samples| {
        let values = around(landmarks);
        samples.case(Range, "landmarks", &[&[values.len()]]).given("input", &values);
    })
}

/// A function of `input` and `other`, of which only `other` has a gradient. Each landmark is a pair.
fn of_two(name: &str, landmarks: &'static [[f64; 2]], formula: fn(&Array, &Array) -> Array) -> Op {
    elementwise(name, GROUP, &["input", "other"])
        .yields(Float)
        .changing("input", |input| input.positive().unsigned().constant())
        .changing("other", |other| other.positive().unsigned())
        .cases(move |samples| {
            let [first, mut second] =
                [0, 1].map(|at| around(&Vec::from_iter(landmarks.iter().map(|pair| pair[at]))));
            second.chunks_mut(18).for_each(|near| near.rotate_left(1));
            let case = samples.case(Range, "landmarks", &[&[first.len()][..]; 2]);
            case.given("input", &first).given("other", &second);
        })
        .reference(move |args| formula(&args["input"].to_real(), &args["other"].to_real()))
}

const OF_BESSEL_I: &[f64] = &[-8.0, 3.75, 7.75, 8.0, 15.0];
const OF_INCOMPLETE_GAMMA: &[[f64; 2]] = &[
    [0.5, 0.5],
    [1.0, 1.1],
    [20.0, 20.0],
    [20.0, 26.0],
    [200.0, 200.0],
    [200.0, 260.0],
    [1000.0, 1100.0],
    [1e-6, 0.5],
    [0.25, 1.0],
    [6.0, 6.0],
    [6.0, 700.0],
    [0.5, 3000.0],
];

/// `ln(ndtr(x))`. Far below zero the tail underflows, so it goes through `erfcx` there.
fn log_ndtr(x: &Array) -> Array {
    let (t, is_low) = (x.detach() * -FRAC_1_SQRT_2, x.test(|x| x < -1.0));
    let result =
        Array::select(&is_low, (t.erfcx() * 0.5).ln() - t.square(), ((-&t).erfc() * -0.5).log1p());
    let result = result.replaced_where(&x.test(|x| x == f64::NEG_INFINITY), || x.detach());
    result.with_slope(x, |x, y| {
        let careful = ((x * -FRAC_1_SQRT_2).erfcx() * FRAC_PI_2.sqrt()).recip();
        let plain = (-(y + x.square() * 0.5)).exp() * (0.5 / FRAC_PI_2.sqrt());
        Array::select(&x.test(|x| x < -1.0), careful.or_naive(|| plain.clone()), plain)
    })
}

/// The derivative of `lgamma(input)`.
pub const DIGAMMA: StandardOp = StandardOp(|| {
    let landmarks =
        &[1.461_632_144_968_362_3, -0.504_083_008_264_455_4, -1.0, -2.0, -7.5, 1.0, 6.0, 10.0];
    function("digamma", landmarks, Array::digamma).changing("input", Operand::positive)
});
/// The derivative of `digamma(input)` of order `n`, which is at least 1.
///
/// Operands: `input`. Attributes: size `n`.
pub const POLYGAMMA: StandardOp = StandardOp(|| {
    let op = map_with("polygamma", GROUP, Float, |x, args| x.polygamma(args.size("n")));
    // Libraries take one step for each whole number between a negative argument and zero.
    let op = op.changing("input", |input| input.positive().unsigned()).attr("n", 1);
    with_landmarks(op, &[-0.5, -1.0, -6.25, 0.5, 6.0, 10.0]).cases(|samples| {
        samples.case(Basic, "second", &[&[5, 9]]).attr("n", 2);
        samples.case(Basic, "fifth", &[&[5, 9]]).attr("n", 5);
        let values = around(&[-0.5, -1.0, -6.25, 9.0]);
        samples
            .case(Range, "third-landmarks", &[&[values.len()]])
            .given("input", &values)
            .attr("n", 3);
    })
});
/// The modified Bessel function of the first kind of `input`, of order 0.
pub const I0: StandardOp =
    StandardOp(|| function("i0", OF_BESSEL_I, |x| x.i0().or_naive(|| x.abs().exp() * x.i0e())));
/// `i0(input) * exp(-abs(input))`.
pub const I0E: StandardOp = StandardOp(|| function("i0e", OF_BESSEL_I, Array::i0e));
/// The modified Bessel function of the first kind of `input`, of order 1.
pub const I1: StandardOp =
    StandardOp(|| function("i1", OF_BESSEL_I, |x| x.i1().or_naive(|| x.abs().exp() * x.i1e())));
/// `i1(input) * exp(-abs(input))`.
pub const I1E: StandardOp = StandardOp(|| function("i1e", OF_BESSEL_I, Array::i1e));
/// `erfc(input) * exp(input^2)`.
pub const ERFCX: StandardOp =
    StandardOp(|| function("erfcx", &[-26.0, -6.1, 1.0, 26.0, 50.0, 5e7], Array::erfcx));
/// The probability that a standard normal variable is below `input`.
pub const NDTR: StandardOp = StandardOp(|| {
    function("ndtr", &[-13.0, -5.0, -1.0, 1.0, 5.0], |x| {
        ((x * -FRAC_1_SQRT_2).erfc() * 0.5).or_naive(|| ((x * FRAC_1_SQRT_2).erf() + 1.0) * 0.5)
    })
});
/// The `y` for which `ndtr(y) = input`.
pub const NDTRI: StandardOp = StandardOp(|| {
    let landmarks = &[1.27e-14, 0.075, 0.135_335_283_236_612_7, 0.5, 0.864_664_716_763_387_3, 1.0];
    function("ndtri", landmarks, Array::ndtri).within(0.02, 0.98)
});
/// `log(ndtr(input))`, accurate in both tails.
pub const LOG_NDTR: StandardOp =
    StandardOp(|| function("log_ndtr", &[-38.0, -20.0, -10.0, -1.0, 5.0, 8.0], log_ndtr));
/// `log(input / (1 - input))`.
pub const LOGIT: StandardOp = StandardOp(|| {
    function("logit", &[0.3, 0.5, 0.65, 1.0], |x| (x / (1.0 - x)).ln()).within(0.02, 0.98)
});
/// `sin(pi * input) / (pi * input)`, and 1 at zero.
pub const SINC: StandardOp = StandardOp(|| {
    function("sinc", &[-1.0, 1.0, 2.0, 37.0], Array::sinc).complex_function(|z| {
        let angle = z * std::f64::consts::PI;
        Complex::select(&z.is_nonzero(), &(angle.sin() / &angle).normwise(), &1.0.into())
    })
});
/// `-input * log(input)`. Zero gives 0, and a negative number gives negative infinity.
pub const ENTR: StandardOp = StandardOp(|| {
    let op = function("entr", &[0.367_879_441_171_442_33, 1.0], |x| {
        let is_outside = x.test(|x| x <= 0.0);
        let limit = || Array::select(&x.test(|x| x < 0.0), f64::NEG_INFINITY, 0.0).to_real();
        (-(x * x.ln()))
            .replaced_where(&is_outside, || limit().with_slope(x, |_, _| Array::unknown()))
    });
    op.changing("input", Operand::positive)
});
/// The Bessel function of the first kind of `input`, of order 0.
pub const BESSEL_J0: StandardOp = StandardOp(|| {
    let landmarks = &[
        1e-5,
        2.0,
        2.404_825_557_695_773,
        5.0,
        5.520_078_110_286_311,
        8.0,
        -30.634_606_468_431_976,
    ];
    function("bessel_j0", landmarks, Array::bessel_j0)
});
/// The Bessel function of the first kind of `input`, of order 1.
pub const BESSEL_J1: StandardOp = StandardOp(|| {
    let landmarks =
        &[2.0, 3.831_705_970_207_512_5, 5.0, 7.015_586_669_815_619, 8.0, -32.189_679_910_974_405];
    function("bessel_j1", landmarks, Array::bessel_j1)
});
/// The Bessel function of the second kind of `input`, of order 0.
pub const BESSEL_Y0: StandardOp = StandardOp(|| {
    let landmarks =
        &[0.893_576_966_279_167_5, 2.0, 3.957_678_419_314_858, 5.0, 8.0, 29.064_030_252_728_397];
    function("bessel_y0", landmarks, Array::bessel_y0).changing("input", Operand::positive)
});
/// The Bessel function of the second kind of `input`, of order 1.
pub const BESSEL_Y1: StandardOp = StandardOp(|| {
    let landmarks =
        &[2.0, 2.197_141_326_031_017, 5.0, 5.429_681_040_794_135, 8.0, 30.618_286_491_641_115];
    function("bessel_y1", landmarks, Array::bessel_y1).changing("input", Operand::positive)
});
/// The integral of `t^(input - 1) * exp(-t)` from 0 to `other`, over `gamma(input)`.
pub const IGAMMA: StandardOp =
    StandardOp(|| of_two("igamma", OF_INCOMPLETE_GAMMA, |a, x| a.igamma(x, false)));
/// `1 - igamma(input, other)`, accurate where that is small.
pub const IGAMMAC: StandardOp =
    StandardOp(|| of_two("igammac", OF_INCOMPLETE_GAMMA, |a, x| a.igamma(x, true)));
/// The sum of `(other + k)^-input` over all `k` from 0 on, for an `input` above 1 and a positive `other`.
pub const ZETA: StandardOp = StandardOp(|| {
    of_two("zeta", &[[1.0, 1.0], [2.0, 1.0], [2.0, 9.0], [3.0, 1e8], [30.0, 0.5]], Array::zeta)
        .within(1.25, 8.0)
        .only_in(|dtype| DType::ALL.contains(&dtype) && dtype != DType::Bool)
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    DIGAMMA, POLYGAMMA, I0, I0E, I1, I1E, ERFCX, NDTR, NDTRI, LOG_NDTR, LOGIT, SINC, ENTR,
    BESSEL_J0, BESSEL_J1, BESSEL_Y0, BESSEL_Y1, IGAMMA, IGAMMAC, ZETA,
];
