//! Normalizations. Channels are on axis 1, and parameters have one value for each channel unless
//! the op says otherwise. `var` is the variance without a correction.

use super::StandardOp;
use super::kinds::{ROWS, along_axis};
use super::reduction::{norm, variance};
use crate::call::Family::{self, Basic, Invalid, Long, Shape};
use crate::op::Yields::Float;
use crate::op::{Case, Dimension, Op, Operand, Output, RoleKind, Samples};
use crate::reference::{ABSENT, Array, Complex, Inputs};

/// A norm whose input and output have the axes `input`, and whose parameters have the axes `each`.
fn normalization(name: &str, [input, each]: [&str; 2], parameters: &[&str]) -> Op {
    let op = Op::new(name, "normalization").operand(Operand::new("input", input));
    let parameter = |name: &&str| match *name {
        "weight" | "bias" => Operand::new(name, each).optional(),
        _ => Operand::new(name, each),
    };
    parameters
        .iter()
        .map(parameter)
        .fold(op, Op::operand)
        .output(Output::new(input).yields(Float))
        .role("params", RoleKind::Floats, parameters)
        .attr("eps", 1e-5)
}

/// A norm with parameters for each channel. `batch` and `image` make those two dimensions.
fn over_channels(name: &str, parameters: &[&str], batch: Dimension, image: Dimension) -> Op {
    normalization(name, ["batch, channels, image..", "channels"], parameters).dimensions([
        batch,
        Dimension::channel("channels").at_least(1),
        image.at_least(1),
    ])
}

/// `(x - mean) / sqrt(variance + eps) * weight + bias`, given `x - mean` too. The parameters are
/// broadcast from `parameter_shape`.
fn normalize(
    args: &Inputs,
    [x, mean, deviations, variance]: [&Array; 4],
    parameter_shape: &[usize],
) -> Array {
    let parameter = |name, absent: f64| {
        args.get(name).map_or(absent.into(), |given| given.reshape(parameter_shape))
    };
    let (weight, bias) = (parameter("weight", 1.0), parameter("bias", 0.0));
    let scale = (variance + args.scalar("eps")).rsqrt();
    let direct = deviations * &scale * &weight + &bias;
    // Kernels also fold the statistics into one factor and one term.
    let factor = scale.detach() * weight.detach();
    direct.or(x.detach() * &factor + (bias.detach() - mean.detach() * &factor))
}

/// Normalizes by the mean and variance over `axes`.
fn standardize(args: &Inputs, x: &Array, axes: &[usize], parameter_shape: &[usize]) -> Array {
    let mean = x.mean(axes);
    let deviations = x - &mean;
    normalize(args, [x, &mean, &deviations, &variance(&deviations, axes, 0)], parameter_shape)
}

/// The shape in which a parameter broadcasts along the channels.
fn per_channel(input: &Array) -> Vec<usize> {
    (0..input.rank()).map(|axis| if axis == 1 { input.dim(1) } else { 1 }).collect()
}

const TOO_FEW: &str = "statistics need more than one value";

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
    let op = normalization(name, ["batch.., features..", "features.."], &operands[1..])
        .dimensions([
            Dimension::batch("batch").counted_by("axis"),
            Dimension::reduced("features").at_least(1),
        ])
        .requires(|lengths| !lengths.group("features").is_empty(), "an axis is out of range");
    op.attr("axis", 0).cases(|samples| {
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

/// The normalized axes and their lengths.
fn trailing_axes(args: &Inputs) -> (Vec<usize>, &[usize]) {
    let (input, first) = (&args["input"], args.size("axis"));
    ((first..input.rank()).collect(), &input.shape()[first..])
}

/// `(input - running_mean) / sqrt(running_var + eps) * weight + bias`.
///
/// Operands: `input`, `running_mean`, `running_var`, `weight`?, `bias`?. Attributes: float `eps`.
pub const BATCH_NORM: StandardOp = StandardOp(|| {
    let parameters = ["running_mean", "running_var", "weight", "bias"];
    over_channels("batch_norm", &parameters, Dimension::batch("batch"), Dimension::batch("image"))
        .changing("running_mean", Operand::constant)
        .changing("running_var", |variance| variance.positive().in_domain().constant())
        .cases(|samples| {
            batch_cases(samples, 2);
            channel_case(samples, Family::Range, "tiny-variance", &[2, 3, 5], 4)
                .given("running_var", &[1e-4, 0.0, 1e-6]);
        })
        .reference(|args| {
            let (x, shape) = (&args["input"], per_channel(&args["input"]));
            let [mean, variance] =
                ["running_mean", "running_var"].map(|name| args[name].reshape(&shape));
            normalize(args, [x, &mean, &(x - &mean), &variance], &shape)
        })
});

/// `(input - mean) / sqrt(var + eps) * weight + bias`, with the statistics of each channel over the
/// whole batch.
///
/// Operands: `input`, `weight`?, `bias`?. Attributes: float `eps`.
pub const BATCH_NORM_TRAIN: StandardOp = StandardOp(|| {
    let op = over_channels(
        "batch_norm_train",
        &["weight", "bias"],
        Dimension::reduced("batch"),
        Dimension::reduced("image"),
    )
    .requires(|lengths| lengths.of("batch") * lengths.of("image") > 1, TOO_FEW);
    op.cases(|samples| batch_cases(samples, 0)).reference(|args| {
        let input = &args["input"];
        let axes: Vec<usize> = (0..input.rank()).filter(|&axis| axis != 1).collect();
        standardize(args, input, &axes, &per_channel(input))
    })
});

/// `(input - mean) / sqrt(var + eps) * weight + bias`, with the statistics of each channel of each
/// batch entry.
///
/// Operands: `input`, `weight`?, `bias`?. Attributes: float `eps`.
pub const INSTANCE_NORM: StandardOp = StandardOp(|| {
    let op = over_channels(
        "instance_norm",
        &["weight", "bias"],
        Dimension::batch("batch").at_least(1),
        Dimension::reduced("image"),
    )
    .requires(|lengths| lengths.of("image") > 1, TOO_FEW);
    op.cases(|samples| channel_cases(samples, 0)).reference(|args| {
        let input = &args["input"];
        let axes: Vec<usize> = (2..input.rank()).collect();
        standardize(args, input, &axes, &per_channel(input))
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
    normalization(
        "group_norm",
        ["batch, groups * members, image..", "groups * members"],
        &["weight", "bias"],
    )
    .dimensions([
        Dimension::batch("batch"),
        Dimension::reduced("members").at_least(1),
        Dimension::reduced("image").at_least(1),
    ])
    .requires(|lengths| lengths.of("members") * lengths.of("image") > 1, TOO_FEW)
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
        let (members, pixels) = (input.dim(1) / groups, input.shape()[2..].iter().product());
        let grouped = input.reshape([input.dim(0), groups, members, pixels]);
        standardize(args, &grouped, &[2, 3], &[groups, members, 1]).reshape(input.shape())
    })
});

/// `input / sqrt(mean(input^2) + eps) * weight`, with the mean over `axis` and all later axes.
/// `weight` has the shape of those axes.
///
/// Operands: `input`, `weight`?. Attributes: float `eps`, size `axis`.
pub const RMS_NORM: StandardOp = StandardOp(|| {
    trailing("rms_norm", ["input", "weight"])
        .reference(|args| by_root_mean_square(args, &args["input"], &trailing_axes(args).0))
        .complex_reference(|args| {
            let (z, axes) = (args.complex("input"), trailing_axes(args).0);
            let scaled =
                &z * (z.square().map(|part| part.mean(&axes)) + args.scalar("eps")).rsqrt();
            (scaled * args.get("weight").map_or(Complex::from(1.0), |_| args.complex("weight")))
                .normwise()
        })
});

pub(super) fn by_root_mean_square(args: &Inputs, input: &Array, axes: &[usize]) -> Array {
    let scale = (input.square().mean(axes) + args.scalar("eps")).rsqrt();
    let Some(weight) = args.get("weight") else { return input * scale };
    // A kernel that shares its code with `layer_norm` folds the scale and the weight into one
    // factor, and multiplies that by a mean of zero.
    let folded = input.detach() * (scale.detach() * weight.detach());
    (input * scale * weight).or(folded).or_nan_where(&weight.test(f64::is_infinite))
}
/// `input` over its `ord`-norm along `axis`. A norm below `eps` counts as `eps`.
///
/// Operands: `input`. Attributes: size `axis`, size `ord`, float `eps`.
pub const NORMALIZE: StandardOp = StandardOp(|| {
    along_axis("normalize", "normalization", 1)
        .output(Output::new(ROWS).yields(Float))
        .attr("ord", 2)
        .attr("eps", 1e-4)
        .cases(|samples| {
            samples.case(Basic, "taxicab", &[&[3, 6]]).attr("axis", 1).attr("ord", 1);
            samples.case(Basic, "large-eps", &[&[4, 6]]).attr("eps", 5.0);
        })
        .general_reference(|args| {
            let input = args.complex("input").map(Array::to_real);
            let divisor =
                norm(&input, &[args.size("axis")], args.size("ord")).maximum(args.scalar("eps"));
            // Without an `eps`, libraries differ on a row of zeros.
            (&input / &divisor).map(|part| part.unknown_where(&divisor.test(|x| x == 0.0)))
        })
});

/// `input / (k + alpha * m)^beta`, where `m` is the mean of `input^2` over `size` channels, which start
/// `size / 2` before its own. Channels past the ends count as zeros.
///
/// Operands: `input`. Attributes: size `size`, float `alpha`, float `beta`, float `k`.
pub const LOCAL_RESPONSE_NORM: StandardOp = StandardOp(|| {
    Op::new("local_response_norm", "normalization")
        .dimensions([Dimension::batch("batch"), Dimension::spatial("channels").at_least(1)])
        .dimensions(["height", "width"].map(|name| Dimension::batch(name).at_least(1)))
        .operand(Operand::new("input", "batch, channels, height, width"))
        .output(Output::new("batch, channels, height, width").yields(Float))
        .only_in(|dtype| dtype.is_float() && !dtype.is_extra())
        .attr("size", 3)
        .attr("alpha", 0.5)
        .attr("beta", 0.75)
        .attr("k", 1.0)
        .cases(|samples| {
            samples.case(Basic, "three", &[&[2, 6, 3, 4]]);
            samples
                .case(Basic, "five", &[&[3, 7, 2, 4]])
                .attr("size", 5)
                .attr("beta", 0.5)
                .attr("k", 2.0);
            samples.case(Basic, "even", &[&[2, 5, 3, 4]]).attr("size", 4).attr("alpha", 2.0);
            samples.case(Long, "wide", &[&[1, 301, 1, 2]]).attr("size", 301);
            samples.case(Invalid, "matrix", &[&[4, 5]]);
        })
        .reference(|args| {
            let (x, size, [batch, channels, height, width]) =
                (&args["input"], args.size("size"), args["input"].dims());
            let neighbour = |at: usize| {
                (at / size + at % size).checked_sub(size / 2).filter(|&channel| channel < channels)
            };
            let windows =
                Vec::from_iter((0..channels * size).map(|at| neighbour(at).unwrap_or(ABSENT)));
            let squares =
                x.square().take(1, &windows).reshape([batch, channels, size, height, width]);
            x / (squares.mean([2]).squeeze([2]) * args.scalar("alpha") + args.scalar("k"))
                .pow(args.scalar("beta"))
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    BATCH_NORM, BATCH_NORM_TRAIN, INSTANCE_NORM, LAYER_NORM, GROUP_NORM, RMS_NORM, NORMALIZE,
    LOCAL_RESPONSE_NORM,
];
