//! Convolutions over tensors of `[batch, channels, spatial axes...]`. Each list has one entry for
//! each spatial axis.

use super::StandardOp;
use super::pooling::spatial_axes;
use crate::call::Attrs;
use crate::call::Family::{self, Basic, Invalid, Long, Shape};
use crate::op::{ComplexRule, Dimension, Lengths, Op, Operand, Output, RoleKind, Samples};
use crate::reference::{ABSENT, Array, Inputs, reject, require};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Direct,
    Transposed,
}

/// The lengths of one case. Spatial lists are cut to the op's number of spatial axes.
#[derive(Clone, Copy)]
struct Sizes {
    batch: usize,
    inputs: usize,
    outputs: usize,
    groups: usize,
    image: [usize; 3],
    kernel: [usize; 3],
    biased: bool,
}

const SMALL: Sizes = Sizes {
    batch: 2,
    inputs: 4,
    outputs: 3,
    groups: 1,
    image: [6, 5, 4],
    kernel: [2, 3, 2],
    biased: false,
};

fn convolution(name: &str, axes: usize, direction: Direction) -> Op {
    let [(image, image_axes), (kernel, kernel_axes)] =
        ["", "kernel_"].map(|prefix| spatial_axes(prefix, axes));
    let output_axes = format!("batch, groups * out, {}", spatial_axes("out_", axes).1);
    let channels = match direction {
        Direction::Direct => "groups * out, in",
        Direction::Transposed => "groups * in, out",
    };
    let op = Op::new(name, "convolution")
        .dimensions([
            Dimension::batch("batch"),
            Dimension::reduced("in").at_least(1),
            Dimension::channel("out").at_least(1),
        ])
        .dimensions(image.into_iter().chain(kernel))
        .operand(Operand::new("input", &format!("batch, groups * in, {image_axes}")))
        .operand(Operand::new("weight", &format!("{channels}, {kernel_axes}")))
        .operand(Operand::new("bias", "groups * out").optional())
        .output(
            Output::shaped_by(move |lengths| output_shape(lengths, direction))
                .shown_as(&output_axes),
        )
        .role("weight", RoleKind::Floats, &["weight", "bias"])
        .exact()
        .complex(ComplexRule::Multiplies(&["input", "weight"]))
        .attr("stride", vec![1; axes])
        .attr("padding", vec![0; axes])
        .attr("dilation", vec![1; axes])
        .attr("groups", 1);
    let op = if direction == Direction::Transposed {
        op.attr("output_padding", vec![0; axes])
    } else {
        op
    };
    op.cases(move |samples| cases(samples, axes, direction))
        .reference(if direction == Direction::Direct { convolve } else { convolve_transposed })
}

fn cases(samples: &mut Samples<'_>, axes: usize, direction: Direction) {
    let mut add = |family: Family, name: &str, sizes: Sizes, lists: &[(&str, [usize; 3])]| {
        let Sizes { inputs, outputs, groups, .. } = sizes;
        let channels = match direction {
            Direction::Direct => [outputs, inputs / groups],
            Direction::Transposed => [inputs, outputs / groups],
        };
        let input = [&[sizes.batch, inputs], &sizes.image[..axes]].concat();
        let weight = [&channels, &sizes.kernel[..axes]].concat();
        let shapes: [&[usize]; 3] = [&input, &weight, &[outputs]];
        let case = samples.case(family, name, &shapes[..2 + usize::from(sizes.biased)]);
        case.attr("groups", groups);
        lists.iter().for_each(|(attr, list)| _ = case.attr(attr, &list[..axes]));
    };
    // Most samples are derived from these two cases, so they are small. Their channels, images and
    // kernels differ along every axis, so that a mixed-up axis shows.
    let plain = Sizes { inputs: 3, outputs: 4, image: [5, 7, 6], kernel: [2, 3, 1], ..SMALL };
    let unbiased = Sizes { inputs: 4, outputs: 3, image: [7, 6, 4], kernel: [3, 2, 2], ..SMALL };
    add(Basic, "plain", Sizes { biased: true, ..plain }, &[]);
    add(Basic, "strided", unbiased, &[("stride", [2, 3, 2]), ("padding", [1, 2, 0])]);
    add(
        Basic,
        "dilated",
        Sizes { biased: true, ..SMALL },
        &[("dilation", [3, 2, 2]), ("padding", [1, 0, 1])],
    );
    add(Basic, "grouped", Sizes { outputs: 6, groups: 2, ..SMALL }, &[]);
    add(
        Basic,
        "depthwise",
        Sizes { outputs: 4, groups: 4, biased: true, ..SMALL },
        &[("padding", [1, 1, 1])],
    );
    add(Basic, "pointwise", Sizes { kernel: [1; 3], ..SMALL }, &[]);
    add(
        Shape,
        "pointwise-strided",
        Sizes { kernel: [1; 3], ..SMALL },
        &[("stride", [2; 3]), ("padding", [1; 3])],
    );
    add(Shape, "single-image", Sizes { batch: 1, ..SMALL }, &[]);
    // Kernels choose an algorithm by these attributes together.
    let grouped = Sizes { outputs: 6, groups: 2, biased: true, ..SMALL };
    let everything = [("stride", [2, 3, 2]), ("padding", [2, 1, 1]), ("dilation", [3, 2, 2])];
    add(Shape, "all-attributes", grouped, &everything);
    add(Shape, "strided-unpadded", SMALL, &[("stride", [3, 2, 2])]);
    add(Shape, "grouped-strided", grouped, &[("stride", [2; 3])]);
    add(Shape, "grouped-pointwise", Sizes { kernel: [1; 3], ..grouped }, &[]);
    add(
        Shape,
        "depthwise-doubling",
        Sizes { outputs: 8, groups: 4, ..grouped },
        &[("stride", [2; 3])],
    );
    add(Shape, "padding-past-kernel", SMALL, &[("stride", [2; 3]), ("padding", [3, 4, 2])]);
    add(Shape, "kernel-as-image", Sizes { image: [3, 4, 2], kernel: [3, 4, 2], ..SMALL }, &[]);
    let cubic = Sizes { kernel: [3; 3], ..SMALL };
    add(Shape, "kernel-past-image", Sizes { image: [2; 3], ..cubic }, &[("padding", [1; 3])]);
    let tiles =
        Sizes { inputs: 2, image: [[600, 1, 1], [23, 25, 1], [5, 6, 7]][axes - 1], ..cubic };
    add(Shape, "same-size-in-tiles", tiles, &[("padding", [1; 3])]);
    add(Invalid, "zero-stride", SMALL, &[("stride", [0; 3])]);
    add(
        Long,
        "channels",
        Sizes { batch: 1, inputs: 1030, outputs: 2, image: [4, 1, 1], kernel: [4, 1, 1], ..SMALL },
        &[],
    );
    match direction {
        Direction::Direct => {
            // One filter makes it a product with a vector, for which kernels have other code.
            let one = Sizes { batch: 1, inputs: 130, outputs: 1, kernel: [4, 1, 1], ..SMALL };
            add(Long, "one-filter", Sizes { image: [8, 2, 1], ..one }, &[]);
            // A division that rounds toward zero makes room for one window.
            let just_too_large = Sizes { kernel: [7, 3, 2], ..SMALL };
            add(Invalid, "kernel-just-too-large", just_too_large, &[("stride", [2; 3])]);
            add(Invalid, "kernel-too-large", Sizes { kernel: [8; 3], ..SMALL }, &[])
        }
        Direction::Transposed => {
            let extra = [("stride", [3, 2, 2]), ("output_padding", [1, 1, 0])];
            add(Basic, "output-padded", SMALL, &extra);
            add(Shape, "padded-both-ways", SMALL, &[extra[0], extra[1], ("padding", [2, 1, 1])]);
            add(Invalid, "padding-too-large", SMALL, &[("padding", [5; 3])]);
        }
    }
    let spatial = |channels: [usize; 2], length| [&channels, &vec![length; axes][..]].concat();
    samples.case(Invalid, "channel-mismatch", &[&spatial([2, 3], 6), &spatial([5, 4], 2)]);
    samples.case(Invalid, "bias-mismatch", &[&spatial([2, 3], 6), &spatial([3, 3], 2), &[4]]);
}

fn output_shape(lengths: &Lengths<'_>, direction: Direction) -> Vec<usize> {
    let (image, kernel) = (&lengths.shape("input")[2..], &lengths.shape("weight")[2..]);
    let channels = [lengths.of("batch"), lengths.size("groups") * lengths.of("out")];
    [&channels, &*output_image(lengths, image, kernel, direction)].concat()
}

pub(super) fn output_image(
    attrs: &Attrs,
    image: &[usize],
    kernel: &[usize],
    direction: Direction,
) -> Vec<usize> {
    let [stride, padding, dilation] =
        ["stride", "padding", "dilation"].map(|name| attrs.sizes(name));
    require(!stride.contains(&0), "a stride is zero");
    let length = |axis: usize| {
        let reach = dilation[axis] * (kernel[axis] - 1) + 1;
        let length = match direction {
            Direction::Direct => (image[axis] + 2 * padding[axis])
                .checked_sub(reach)
                .map(|room| room / stride[axis] + 1),
            Direction::Transposed => {
                let extra = attrs.sizes("output_padding")[axis];
                require(
                    extra < stride[axis].max(dilation[axis]),
                    "the output padding is too large",
                );
                ((image[axis] - 1) * stride[axis] + reach + extra).checked_sub(2 * padding[axis])
            }
        };
        length.filter(|&length| length > 0).unwrap_or_else(|| reject("the kernel does not fit"))
    };
    (0..image.len()).map(length).collect()
}

/// For each pixel of the `coarse` image and each tap of the kernel, the pixel of the `fine` image
/// that they meet. That is [`ABSENT`] in the padding. A convolution goes from the fine image to the
/// coarse one, and a transposed convolution goes back.
fn meetings(attrs: &Attrs, [fine, kernel, coarse]: [&[usize]; 3]) -> Vec<usize> {
    let [stride, padding, dilation] =
        ["stride", "padding", "dilation"].map(|name| attrs.sizes(name));
    let (mut pixels, mut taps) = (vec![0], 1);
    for (axis, &length) in fine.iter().enumerate() {
        let met = |at: usize| {
            let padded = at / kernel[axis] * stride[axis] + at % kernel[axis] * dilation[axis];
            padded.checked_sub(padding[axis]).filter(|&met| met < length)
        };
        let on_axis = Vec::from_iter((0..coarse[axis] * kernel[axis]).map(met));
        let mut longer = Vec::with_capacity(pixels.len() * on_axis.len());
        for outer in pixels.chunks(taps) {
            for inner in on_axis.chunks(kernel[axis]) {
                for &start in outer {
                    let pixel = |met: &Option<usize>| {
                        met.filter(|_| start != ABSENT).map(|met| start * length + met)
                    };
                    longer.extend(inner.iter().map(|met| pixel(met).unwrap_or(ABSENT)));
                }
            }
        }
        (pixels, taps) = (longer, taps * kernel[axis]);
    }
    pixels
}

/// As [`meetings`], for the fine images of several channels: by coarse pixel, channel and tap.
pub(super) fn patch_positions(attrs: &Attrs, images: [&[usize]; 3], channels: usize) -> Vec<usize> {
    let [pixels, taps, patches] = images.map(|lengths| lengths.iter().product::<usize>());
    let mut positions = Vec::with_capacity(patches * channels * taps);
    for patch in meetings(attrs, images).chunks(taps) {
        for plane in (0..channels).map(|channel| channel * pixels) {
            positions.extend(patch.iter().map(|&pixel| pixel.saturating_add(plane)));
        }
    }
    positions
}

/// For each group, the product of a matrix with one patch of the input in each row, and a matrix
/// with one filter in each column.
fn convolve(args: &Inputs) -> Array {
    let (input, weight, groups) = (&args["input"], &args["weight"], args.size("groups"));
    let (image, kernel) = (&input.shape()[2..], &weight.shape()[2..]);
    let result = output_image(args, image, kernel, Direction::Direct);
    let [pixels, taps, results] =
        [image, kernel, &result].map(|lengths| lengths.iter().product::<usize>());
    let (batch, inputs, outputs) = (input.dim(0), weight.dim(1), weight.dim(0) / groups);
    let filters = weight.reshape([groups, outputs, inputs * taps]).transpose(1, 2);
    let positions = patch_positions(args, [image, kernel, &result], inputs);
    let patches_of = |array: &Array| {
        let planes = array.reshape([batch, groups, inputs * pixels]).transpose(0, 1);
        planes.take(2, &positions).reshape([groups, batch * results, inputs * taps])
    };
    let (patches, bias) =
        (patches_of(input), args.get("bias").map(|bias| bias.reshape([groups, 1, outputs])));
    let mut sums = patches.matmul_adding(&filters, bias.as_ref());

    // Padding is zeros or is skipped, which differs only for a weight that is not finite.
    if weight.values().iter().any(|weight| !weight.is_finite()) && positions.contains(&ABSENT) {
        let is_pixel = patches_of(&input.test(|_| true));
        let terms =
            Array::select(&is_pixel.unsqueeze(3), patches.unsqueeze(3) * filters.unsqueeze(1), 0.0);
        let skipping = terms.sum([2]).squeeze([2]) + bias.unwrap_or(0.0.into());
        let is_padded = is_pixel.min([2]).test(|all| all == 0.0);
        sums = sums.replaced_where(&is_padded, || skipping).or_nan_where(&is_padded);
    }
    let sums = sums.reshape([groups, batch, results, outputs]).permute([1, 0, 3, 2]);
    sums.reshape([&[batch, groups * outputs], &*result].concat())
}

/// Each pixel of the input gives one patch of the result, and the patches are added up.
fn convolve_transposed(args: &Inputs) -> Array {
    let (input, weight, groups) = (&args["input"], &args["weight"], args.size("groups"));
    let (image, kernel) = (&input.shape()[2..], &weight.shape()[2..]);
    let result = output_image(args, image, kernel, Direction::Transposed);
    let [pixels, taps, results] =
        [image, kernel, &result].map(|lengths| lengths.iter().product::<usize>());
    let (batch, inputs, outputs) = (input.dim(0), weight.dim(0) / groups, weight.dim(1));
    let rows = input.reshape([batch, groups, inputs, pixels]).permute([1, 0, 3, 2]);
    let rows = rows.reshape([groups, batch * pixels, inputs]);
    let positions = patch_positions(args, [&result, kernel, image], outputs);
    let planes = Array::as_one_sum(
        taps.min(pixels),
        || rows.matmul(&weight.reshape([groups, inputs, outputs * taps])),
        |patches| {
            let patches = patches.reshape([groups, batch, positions.len()]);
            patches.add_into(2, &positions, outputs * results)
        },
    );
    let mut sums = planes.transpose(0, 1).reshape([batch, groups * outputs, results]);
    if let Some(bias) = args.get("bias") {
        sums = sums.plus_bias(&bias.unsqueeze(1), inputs * taps);
    }
    // A kernel may multiply the weights by zeros between the pixels, and around them.
    if weight.values().iter().any(|weight| !weight.is_finite()) {
        sums = sums.or_nan_where(&1.0.into());
    }
    sums.reshape([&[batch, groups * outputs], &*result].concat())
}

/// `out[n, o, x] = bias[o] + sum(weight[o, c, k] * input[n, c, x * stride + k * dilation -
/// padding])` over every `k`, and every `c` in the group of `o`. `weight` is `[out, in / groups,
/// length]`, and padding is zeros.
///
/// Operands: `input`, `weight`, `bias`?. Attributes: list `stride`, list `padding`, list
/// `dilation`, size `groups`.
pub const CONV1D: StandardOp = StandardOp(|| convolution("conv1d", 1, Direction::Direct));
/// [`CONV1D`] over two spatial axes.
///
/// Operands: `input`, `weight`, `bias`?. Attributes: list `stride`, list `padding`, list
/// `dilation`, size `groups`.
pub const CONV2D: StandardOp = StandardOp(|| convolution("conv2d", 2, Direction::Direct));
/// [`CONV1D`] over three spatial axes.
///
/// Operands: `input`, `weight`, `bias`?. Attributes: list `stride`, list `padding`, list
/// `dilation`, size `groups`.
pub const CONV3D: StandardOp = StandardOp(|| convolution("conv3d", 3, Direction::Direct));
/// Adds `input[n, c, x] * weight[c, o, k]` to `out[n, o, x * stride + k * dilation - padding]`,
/// which starts as `bias[o]`. `weight` is `[in, out / groups, length]`, and `output_padding`
/// lengthens the result at its end.
///
/// Operands: `input`, `weight`, `bias`?. Attributes: list `stride`, list `padding`, list
/// `dilation`, size `groups`, list `output_padding`.
pub const CONV_TRANSPOSE1D: StandardOp =
    StandardOp(|| convolution("conv_transpose1d", 1, Direction::Transposed));
/// [`CONV_TRANSPOSE1D`] over two spatial axes.
///
/// Operands: `input`, `weight`, `bias`?. Attributes: list `stride`, list `padding`, list
/// `dilation`, size `groups`, list `output_padding`.
pub const CONV_TRANSPOSE2D: StandardOp =
    StandardOp(|| convolution("conv_transpose2d", 2, Direction::Transposed));
/// [`CONV_TRANSPOSE1D`] over three spatial axes.
///
/// Operands: `input`, `weight`, `bias`?. Attributes: list `stride`, list `padding`, list
/// `dilation`, size `groups`, list `output_padding`.
pub const CONV_TRANSPOSE3D: StandardOp =
    StandardOp(|| convolution("conv_transpose3d", 3, Direction::Transposed));

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    CONV1D, CONV2D, CONV3D, CONV_TRANSPOSE1D, CONV_TRANSPOSE2D, CONV_TRANSPOSE3D,
];
