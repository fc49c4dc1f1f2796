//! Normalizations. Channels are on axis 1, and parameters have one value for each channel unless
//! the op says otherwise. `var` is the variance without a correction.

use super::StandardOp;
use super::kinds::data;
use super::reduction::variance;
use crate::call::Family::{self, Basic, Invalid, Long, Shape};
use crate::op::Yields::Float;
use crate::op::{Case, Op, Operand, RoleKind, Samples};
use crate::reference::{Array, Inputs, Num, mean, require};

fn normalization<const N: usize>(name: &str, operands: [&str; N]) -> Op {
    Op::new(name, "normalization", data(operands))
        .yields([Float])
        .role("params", RoleKind::Floats, &operands[1..])
        .attr("eps", 1e-5)
}

/// (x - mean) / sqrt(variance + eps) * weight + bias, with all operands broadcast to the input.
fn normalize(
    args: &Inputs,
    input: &Array,
    centre: &Array,
    variance: &Array,
    parameter_shape: &[usize],
) -> Array {
    let parameter = |name, absent| {
        args.get(name).map_or(Array::scalar(absent), |given| given.reshape(parameter_shape))
    };
    let (weight, bias) = (parameter("weight", Num::ONE), parameter("bias", Num::ZERO));
    let scale = variance.map(|variance| (variance + args.scalar("eps")).rsqrt());
    Array::zip_all([input, centre, &scale, &weight, &bias], |[x, centre, scale, weight, bias]| {
        let direct = (x - centre) * scale * weight + bias;
        // Kernels also fold the statistics into one factor and one term.
        let factor = (scale * weight).detached();
        direct.or(x.detached() * factor + (bias - centre * factor).detached())
    })
}

/// Normalizes by the mean and variance over `axes`.
fn standardize(args: &Inputs, input: &Array, axes: &[usize], parameter_shape: &[usize]) -> Array {
    let (centre, variance) =
        (input.reduce(axes, true, mean), input.reduce(axes, true, |row| variance(row, 0)));
    normalize(args, input, &centre, &variance, parameter_shape)
}

/// The shape in which a parameter broadcasts along the channels. It also checks that every operand
/// after the input has one value for each channel.
fn per_channel(args: &Inputs) -> Vec<usize> {
    let input = &args["input"];
    require(
        !input.shape().iter().skip(1).any(|&length| length == 0),
        "only the batch may be empty",
    );
    args.tensors()[1..].iter().for_each(|parameter| _ = parameter.shaped(&[input.dim(1)]));
    (0..input.rank()).map(|axis| if axis == 1 { input.dim(1) } else { 1 }).collect()
}

/// Adds a case with `parameters` operands, each as long as the input's channels.
fn channel_case<'a>(
    samples: &'a mut Samples<'_>,
    family: Family,
    name: &str,
    input: &[usize],
    parameters: usize,
) -> &'a mut Case {
    let shapes: Vec<&[usize]> = [input].into_iter().chain(vec![&input[1..2]; parameters]).collect();
    samples.case(family, name, &shapes)
}

/// The cases of a norm over channels that takes `statistics` operands before its weight and bias.
fn channel_cases(samples: &mut Samples<'_>, statistics: usize) {
    channel_case(samples, Basic, "image", &[2, 6, 3, 5], statistics + 2);
    channel_case(samples, Basic, "sequence", &[3, 4, 7], statistics + 2).attr("eps", 0.25);
    channel_case(samples, Basic, "no-affine", &[3, 2, 5], statistics);
    channel_case(samples, Shape, "volume", &[2, 6, 3, 4, 5], statistics + 2);
    channel_case(samples, Shape, "no-bias", &[3, 4, 5], statistics + 1);
    channel_case(samples, Long, "sequence", &[1, 2, 4100], statistics + 2);
    let shapes: Vec<&[usize]> =
        [&[2, 6, 5][..]].into_iter().chain(vec![&[4][..]; statistics + 2]).collect();
    samples.case(Invalid, "channel-mismatch", &shapes);
}

fn batch_cases(samples: &mut Samples<'_>, statistics: usize) {
    channel_cases(samples, statistics);
    channel_case(samples, Basic, "features", &[5, 3], statistics + 2);
    channel_case(samples, Long, "batch", &[4100, 2], statistics + 2);
}

/// A norm over the axis that the attribute `axis` names and all later axes. Its parameters have the
/// shape of those axes.
fn trailing<const N: usize>(name: &str, operands: [&str; N]) -> Op {
    normalization(name, operands).attr("axis", 0).cases(|samples| {
        let mut add = |family, name, input: &[usize], axis: usize, parameters: usize, eps: f64| {
            let shapes: Vec<&[usize]> =
                [input].into_iter().chain(vec![&input[axis..]; parameters]).collect();
            samples.case(family, name, &shapes).attr("axis", axis).attr("eps", eps);
        };
        add(Basic, "last", &[2, 3, 7], 2, N - 1, 1e-5);
        add(Basic, "matrix", &[4, 9], 1, N - 1, 0.25);
        add(Basic, "two-axes", &[2, 3, 4], 1, N - 1, 1e-5);
        add(Basic, "no-affine", &[3, 5], 1, 0, 1e-5);
        if N > 2 {
            add(Basic, "no-bias", &[3, 6], 1, 1, 1e-5);
        }
        add(Shape, "vector", &[6], 0, N - 1, 1e-5);
        add(Shape, "all-axes", &[3, 4], 0, N - 1, 1e-5);
        add(Long, "batch", &[4100, 3], 1, N - 1, 1e-5);
        add(Long, "rows", &[2, 4100], 1, N - 1, 1e-5);
        add(Long, "past-f16", &[1, 66_001], 1, N - 1, 1e-5);
        samples.case(Invalid, "weight-mismatch", &[&[3, 7][..], &[5], &[5]][..N]).attr("axis", 1);
    })
}

/// The normalized axes and their lengths. Checks the parameters.
fn trailing_axes(args: &Inputs) -> (Vec<usize>, &[usize]) {
    let (input, first) = (&args["input"], args.size("axis"));
    require(first < input.rank(), "an axis is out of range");
    let shape = &input.shape()[first..];
    require(!shape.contains(&0), "a normalized axis is empty");
    args.tensors()[1..].iter().for_each(|parameter| _ = parameter.shaped(shape));
    ((first..input.rank()).collect(), shape)
}

fn require_several(input: &Array, axes: &[usize]) {
    require(
        axes.iter().map(|&axis| input.dim(axis)).product::<usize>() > 1,
        "statistics need more than one value",
    );
}

/// `(input - running_mean) / sqrt(running_var + eps) * weight + bias`.
///
/// Operands: `input`, `running_mean`, `running_var`, `weight`?, `bias`?. Attributes: float `eps`.
pub const BATCH_NORM: StandardOp = StandardOp(|| {
    normalization("batch_norm", ["input", "running_mean", "running_var", "weight", "bias"])
        .operand("running_mean", Operand::constant)
        .operand("running_var", |variance| variance.positive().in_domain().constant())
        .cases(|samples| {
            batch_cases(samples, 2);
            channel_case(samples, Family::Range, "tiny-variance", &[2, 3, 5], 4)
                .given("running_var", &[1e-4, 0.0, 1e-6]);
        })
        .reference(|args| {
            let shape = per_channel(args);
            let [centre, variance] =
                ["running_mean", "running_var"].map(|name| args[name].reshape(&shape));
            normalize(args, &args["input"], &centre, &variance, &shape)
        })
});

/// `(input - mean) / sqrt(var + eps) * weight + bias`, with the statistics of each channel over the
/// whole batch.
///
/// Operands: `input`, `weight`?, `bias`?. Attributes: float `eps`.
pub const BATCH_NORM_TRAIN: StandardOp = StandardOp(|| {
    let op = normalization("batch_norm_train", ["input", "weight", "bias"]);
    op.cases(|samples| batch_cases(samples, 0)).reference(|args| {
        let input = &args["input"];
        let axes: Vec<usize> = (0..input.rank()).filter(|&axis| axis != 1).collect();
        require_several(input, &axes);
        standardize(args, input, &axes, &per_channel(args))
    })
});

/// `(input - mean) / sqrt(var + eps) * weight + bias`, with the statistics of each channel of each
/// batch entry.
///
/// Operands: `input`, `weight`?, `bias`?. Attributes: float `eps`.
pub const INSTANCE_NORM: StandardOp = StandardOp(|| {
    let op = normalization("instance_norm", ["input", "weight", "bias"]);
    op.cases(|samples| channel_cases(samples, 0)).reference(|args| {
        let input = &args["input"];
        let axes: Vec<usize> = (2..input.rank()).collect();
        require_several(input, &axes);
        require(input.dim(0) > 0, "the batch is empty");
        standardize(args, input, &axes, &per_channel(args))
    })
});

/// `(input - mean) / sqrt(var + eps) * weight + bias`, with statistics over `axis` and all later
/// axes. `weight` and `bias` have the shape of those axes.
///
/// Operands: `input`, `weight`?, `bias`?. Attributes: float `eps`, size `axis`.
pub const LAYER_NORM: StandardOp = StandardOp(|| {
    trailing("layer_norm", ["input", "weight", "bias"]).reference(|args| {
        let (axes, shape) = trailing_axes(args);
        standardize(args, &args["input"], &axes, shape)
    })
});

/// `(input - mean) / sqrt(var + eps) * weight + bias`, with the statistics of each of `groups`
/// groups of channels in each batch entry.
///
/// Operands: `input`, `weight`?, `bias`?. Attributes: float `eps`, size `groups`.
pub const GROUP_NORM: StandardOp = StandardOp(|| {
    normalization("group_norm", ["input", "weight", "bias"])
        .attr("groups", 2)
        .cases(|samples| {
            channel_cases(samples, 0);
            channel_case(samples, Basic, "three-groups", &[2, 6, 5], 2).attr("groups", 3);
            channel_case(samples, Basic, "one-group", &[2, 3, 5], 2).attr("groups", 1);
            channel_case(samples, Shape, "group-per-channel", &[2, 3, 5], 2).attr("groups", 3);
            channel_case(samples, Shape, "features", &[3, 8], 2);
            channel_case(samples, Invalid, "indivisible", &[2, 3, 4], 2);
        })
        .reference(|args| {
            let (input, groups) = (&args["input"], args.size("groups"));
            per_channel(args);
            require(input.dim(1) % groups == 0, "the channels do not divide into the groups");
            let (members, pixels) = (input.dim(1) / groups, input.shape()[2..].iter().product());
            let grouped = input.reshape(&[input.dim(0), groups, members, pixels]);
            require_several(&grouped, &[2, 3]);
            standardize(args, &grouped, &[2, 3], &[groups, members, 1]).reshape(input.shape())
        })
});

/// `input / sqrt(mean(input^2) + eps) * weight`, with the mean over `axis` and all later axes.
/// `weight` has the shape of those axes.
///
/// Operands: `input`, `weight`?. Attributes: float `eps`, size `axis`.
pub const RMS_NORM: StandardOp = StandardOp(|| {
    trailing("rms_norm", ["input", "weight"]).reference(|args| {
        let (input, (axes, shape)) = (&args["input"], trailing_axes(args));
        let mean_square = input.map(Num::square).reduce(&axes, true, mean);
        normalize(args, input, &Array::scalar(Num::ZERO), &mean_square, shape)
    })
});
