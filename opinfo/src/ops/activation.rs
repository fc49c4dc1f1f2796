//! Activation functions. All but `glu` work element by element.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::StandardOp;
use super::kinds::{around_axis, map, map_with};
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::Yields::{Float, Same};
use crate::op::{Dimension, Op, Operand, Output, RoleKind};
use crate::reference::{Array, Complex};

const GROUP: &str = "activation";

/// `product`, which is `x` times a gate that closes far below zero. At negative infinity the limit
/// is 0, but kernels may give NaN.
fn gated(x: &Array, product: Array) -> Array {
    let is_closed = x.test(|x| x == f64::NEG_INFINITY);
    product.replaced_where(&is_closed, || 0.0.into()).or_nan_where(&is_closed)
}

/// log(1 + exp(x)), without overflow.
pub(super) fn softplus(x: &Array) -> Array {
    let (x, is_positive) = (&x.to_real(), x.test(|x| x > 0.0));
    let tail = Array::select(&is_positive, -x, x).exp().log1p();
    Array::select(&is_positive, x + &tail, &tail).or_naive(|| (x.exp() + 1.0).ln())
}

fn elu(x: &Array, alpha: Array) -> Array {
    x.piecewise(0.0, alpha * x.expm1().or_naive(|| x.exp() - 1.0), x)
}

fn hardsigmoid(x: &Array) -> Array {
    // The clamp comes last, so that both slopes pass wherever either form may round to a kink.
    let shifted = x + 3.0;
    let ramp = (&shifted / 6.0).or(x / 6.0 + 0.5);
    let result = ramp.clamp(0.0, 1.0).or(shifted.clamp(0.0, 6.0) / 6.0);
    result.replaced_where(&x.test(f64::is_nan), || x.clone())
}

fn sigmoid(x: &Array) -> Array {
    x.sigmoid().or_naive(|| ((x * 0.5).tanh() + 1.0) * 0.5)
}

pub(super) fn silu(x: &Array) -> Array {
    gated(x, x * sigmoid(x))
}

pub(super) fn gelu(x: &Array) -> Array {
    let gate = (x * FRAC_1_SQRT_2).erf() + 1.0;
    gated(x, (x * 0.5 * &gate).or_naive(|| x * &gate * 0.5))
}

/// `maximum(input, 0)`.
pub const RELU: StandardOp = StandardOp(|| map("relu", GROUP, Same, |x| x.maximum(0.0)).exact());
/// `input` where it is positive, and `negative_slope * input` elsewhere.
///
/// Operands: `input`. Attributes: float `negative_slope`.
pub const LEAKY_RELU: StandardOp = StandardOp(|| {
    let op = map_with("leaky_relu", GROUP, Same, |x, args| {
        x.piecewise(0.0, x * args.scalar("negative_slope"), x)
    });
    op.attr("negative_slope", 0.01).also_with("steep", [("negative_slope", 2.5)])
});
/// `input` where it is positive, and `weight * input` elsewhere. `weight` holds one slope, or one
/// for each channel on axis 1.
pub const PRELU: StandardOp = StandardOp(|| {
    Op::new("prelu", GROUP)
        .dimensions([
            Dimension::batch("batch"),
            Dimension::channel("channels"),
            Dimension::batch("image"),
        ])
        .operand(Operand::new("input", "batch, channels, image..").or_axes("batch").or_axes(""))
        .operand(Operand::new("weight", "channels?"))
        .output(
            Output::shaped_by(|lengths| lengths.shape("input").to_vec())
                .shown_as("batch, channels, image.."),
        )
        .requires(
            |lengths| {
                lengths.shape("weight") == [1]
                    || lengths.shape("weight").first()
                        == Some(lengths.shape("input").get(1).unwrap_or(&1))
            },
            "the weight does not match the channels",
        )
        .role("weight", RoleKind::Floats, &["weight"])
        .exact()
        .cases(|samples| {
            samples.case(Basic, "channels", &[&[2, 3, 5], &[3]]);
            samples.case(Basic, "shared", &[&[4, 6], &[1]]);
            samples.case(Basic, "image", &[&[2, 4, 3, 5], &[4]]);
            samples.case(Shape, "vector", &[&[7], &[1]]);
            samples.case(Long, "batch", &[&[4100, 2], &[2]]);
            samples.case(Invalid, "channel-mismatch", &[&[2, 3, 5], &[4]]);
        })
        .reference(|args| {
            let (x, [count]) = (&args["input"], args["weight"].dims());
            let shape = Vec::from_iter((0..x.rank()).map(|axis| if axis == 1 { count } else { 1 }));
            let slope = args["weight"].reshape(shape);
            let sloped = x * &slope;
            // A kernel may also multiply the slope by min(x, 0). That gives NaN for an x of zero or
            // more if the slope is not finite.
            x.piecewise(0.0, &sloped, x).replaced_where(
                &slope.test(|slope| !slope.is_finite()),
                || {
                    let is_negative = x.test(|x| x < 0.0);
                    Array::select(&is_negative, &sloped, x.or_nan_where(&(1.0 - &is_negative)))
                },
            )
        })
});
/// `input` where it is positive, and `alpha * (exp(input) - 1)` elsewhere.
///
/// Operands: `input`. Attributes: float `alpha`.
pub const ELU: StandardOp = StandardOp(|| {
    let op = map_with("elu", GROUP, Float, |x, args| elu(x, args.scalar("alpha")));
    op.attr("alpha", 1.0).also_with("scaled", [("alpha", 2.5)])
});
/// `1.0507... * elu(input)`, with an alpha of 1.6732...
pub const SELU: StandardOp = StandardOp(|| {
    map("selu", GROUP, Float, |x| elu(x, 1.673_263_242_354_377_2.into()) * 1.050_700_987_355_480_5)
});
/// `input * (1 + erf(input / sqrt(2))) / 2`.
pub const GELU: StandardOp = StandardOp(|| map("gelu", GROUP, Float, gelu));
/// `input * (1 + tanh(sqrt(2 / pi) * (input + 0.044715 * input^3))) / 2`.
pub const GELU_TANH: StandardOp = StandardOp(|| {
    map("gelu_tanh", GROUP, Float, |x| {
        let gate = ((x + x * x * x * 0.044_715) * (FRAC_2_SQRT_PI * FRAC_1_SQRT_2)).tanh() + 1.0;
        gated(x, (x * 0.5 * &gate).or_naive(|| x * &gate * 0.5))
    })
});
/// `input * sigmoid(input)`.
pub const SILU: StandardOp = StandardOp(|| {
    map("silu", GROUP, Float, silu).complex_function(|z| (z * z.sigmoid()).normwise())
});
/// `input * tanh(log(1 + exp(input)))`.
pub const MISH: StandardOp =
    StandardOp(|| map("mish", GROUP, Float, |x| gated(x, x * softplus(x).tanh())));
/// `1 / (1 + exp(-input))`.
pub const SIGMOID: StandardOp =
    StandardOp(|| map("sigmoid", GROUP, Float, sigmoid).complex_function(Complex::sigmoid));
/// `log(sigmoid(input))`.
pub const LOG_SIGMOID: StandardOp =
    StandardOp(|| map("log_sigmoid", GROUP, Float, |x| -softplus(&-x)));
/// `log(1 + exp(beta * input)) / beta`. Where `beta * input` is above 20, `input` is right too.
///
/// Operands: `input`. Attributes: float `beta`.
pub const SOFTPLUS: StandardOp = StandardOp(|| {
    let op = map_with("softplus", GROUP, Float, |x, args| {
        let scaled = x * args.scalar("beta");
        let result = softplus(&scaled) / args.scalar("beta");
        result.tied_where(&scaled.test(|scaled| scaled > 20.0), || x.clone())
    });
    op.attr("beta", 1.0).also_with("sharp", [("beta", 2.5)])
});
/// `(input + 3) / 6`, clamped to the range from 0 to 1.
pub const HARDSIGMOID: StandardOp = StandardOp(|| map("hardsigmoid", GROUP, Float, hardsigmoid));
/// `input * hardsigmoid(input)`.
pub const HARDSWISH: StandardOp = StandardOp(|| {
    map("hardswish", GROUP, Float, |x| {
        gated(x, (x * hardsigmoid(x)).or_naive(|| x * (x + 3.0).clamp(0.0, 6.0) / 6.0))
    })
});
/// `minimum(maximum(input, min), max)`.
///
/// Operands: `input`. Attributes: float `min`, float `max`.
pub const HARDTANH: StandardOp = StandardOp(|| {
    let op = map_with("hardtanh", GROUP, Same, |x, args| {
        x.clamp(args.scalar("min"), args.scalar("max"))
    });
    op.exact()
        .any_scalars(&["min", "max"])
        .attr("min", -1.0)
        .attr("max", 1.0)
        .also_with("wide", [("min", -0.5), ("max", 3.0)])
});
/// `a * sigmoid(b)`, where `a` and `b` are the two halves of `input` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`.
pub const GLU: StandardOp = StandardOp(|| {
    Op::new("glu", GROUP)
        .dimensions(around_axis(Dimension::channel("half")))
        .operand(Operand::new("input", "outer.., 2 * half, inner.."))
        .output(Output::new("outer.., half, inner..").yields(Float))
        .attr("axis", 0)
        .cases(|samples| {
            samples.case(Basic, "last", &[&[3, 5, 8]]).attr("axis", 2);
            samples.case(Basic, "middle", &[&[2, 6, 5]]).attr("axis", 1);
            samples.case(Basic, "first", &[&[4, 3]]);
            samples.case(Shape, "wide", &[&[3, 2050]]).attr("axis", 1);
            samples.case(Invalid, "odd-axis", &[&[5, 3]]);
            samples.case(Invalid, "no-such-axis", &[&[4, 6]]).attr("axis", 2);
        })
        .reference(|args| {
            let (input, axis) = (&args["input"], args.size("axis"));
            let half = input.dim(axis) / 2;
            input.narrow(axis, 0, half) * sigmoid(&input.narrow(axis, half, half))
        })
});
/// `input` where it is positive, and `alpha * (exp(input / alpha) - 1)` elsewhere.
///
/// Operands: `input`. Attributes: float `alpha`.
pub const CELU: StandardOp = StandardOp(|| {
    let op = map_with("celu", GROUP, Float, |x, args| {
        let scaled = x / args.scalar("alpha");
        x.piecewise(0.0, args.scalar("alpha") * scaled.expm1().or_naive(|| scaled.exp() - 1.0), x)
    });
    op.attr("alpha", 1.0).also_with("scaled", [("alpha", 2.5)])
});
/// `input / (1 + abs(input))`. An infinity gives its sign, or NaN.
pub const SOFTSIGN: StandardOp = StandardOp(|| {
    let op = map("softsign", GROUP, Float, |x| {
        let (is_infinite, sign) = (x.test(f64::is_infinite), || x.test(|x| x > 0.0) * 2.0 - 1.0);
        let result = (x / (x.abs() + 1.0)).or(x * (x.abs() + 1.0).recip());
        result.replaced_where(&is_infinite, sign).or_nan_where(&is_infinite)
    });
    op.complex_function(|z| z / (z.finite_or_nan().abs() + 1.0))
});
/// `input` moved toward zero by `threshold`, and 0 where it is nearer than that.
///
/// Operands: `input`. Attributes: float `threshold`.
pub const SOFTSHRINK: StandardOp = StandardOp(|| {
    let op = map_with("softshrink", GROUP, Same, |x, args| {
        let (x, threshold) = (x.to_real(), args.scalar("threshold").to_real());
        x.piecewise(&threshold, x.piecewise(-&threshold, &x + &threshold, 0.0), &x - &threshold)
    });
    op.only_in(super::kinds::is_continuous)
        .exact()
        .attr("threshold", 0.5)
        .also_with("wide", [("threshold", 2.0)])
});
/// 0 where `abs(input)` is at most `threshold`, and `input` elsewhere.
///
/// Operands: `input`. Attributes: float `threshold`.
pub const HARDSHRINK: StandardOp = StandardOp(|| {
    let op = map_with("hardshrink", GROUP, Same, |x, args| {
        Array::select(&x.test_with(&args.scalar("threshold"), |x, most| x.abs() <= most), 0.0, x)
    });
    op.exact().attr("threshold", 0.5).also_with("wide", [("threshold", 2.0)])
});
/// `input - tanh(input)`.
pub const TANHSHRINK: StandardOp = StandardOp(|| {
    map("tanhshrink", GROUP, Float, |x| x - x.tanh()).complex_function(|z| z - z.tanh())
});
/// `value` where `input` is at most `threshold`, and `input` elsewhere.
///
/// Operands: `input`. Attributes: float `threshold`, float `value`.
pub const THRESHOLD: StandardOp = StandardOp(|| {
    let op = map_with("threshold", GROUP, Same, |x, args| {
        let is_low =
            x.compare(&args.scalar("threshold"), |order| order.is_some_and(|order| order.is_le()));
        Array::select(&is_low, args.scalar("value"), x)
    });
    let op = op.exact().any_scalars(&["value"]).attr("threshold", 1.0).attr("value", -6.0);
    op.also_with("fractions", [("threshold", 2.5), ("value", 1.7)])
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    RELU, LEAKY_RELU, PRELU, ELU, SELU, GELU, GELU_TANH, SILU, MISH, SIGMOID, LOG_SIGMOID,
    SOFTPLUS, HARDSIGMOID, HARDSWISH, HARDTANH, GLU, CELU, SOFTSIGN, SOFTSHRINK, HARDSHRINK,
    TANHSHRINK, THRESHOLD,
];
