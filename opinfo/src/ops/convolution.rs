//! Convolutions over tensors of `[batch, channels, spatial axes...]`. Each list has one entry for
//! each spatial axis.

use super::StandardOp;
use super::kinds::data;
use crate::call::Family::{self, Basic, Invalid, Long, Shape};
use crate::op::{Op, RoleKind, Samples};
use crate::reference::{Array, Inputs, Num, dot, require};

#[derive(Clone, Copy, PartialEq)]
enum Direction {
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
    let op = Op::new(name, "convolution", data(["input", "weight", "bias"]))
        .role("weight", RoleKind::Floats, &["weight", "bias"])
        .exact()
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
        .reference(move |args| convolve(args, axes, direction))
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
    // In these cases all lengths differ. Over three axes that would make a case too large, so there
    // the kernel repeats other lengths. The two cases repeat different ones, so that each length
    // can be resized in one of them.
    let (distinct, other_kernel) = match axes {
        3 => (
            Sizes { inputs: 3, outputs: 4, image: [5, 6, 7], kernel: [2, 1, 3], ..SMALL },
            [1, 4, 1],
        ),
        _ => (
            Sizes { inputs: 5, outputs: 6, image: [7, 8, 1], kernel: [3, 4, 1], ..SMALL },
            [3, 4, 1],
        ),
    };
    add(Basic, "plain", Sizes { biased: true, ..distinct }, &[]);
    let unbiased = Sizes { kernel: other_kernel, ..distinct };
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

fn convolve(args: &Inputs, axes: usize, direction: Direction) -> Array {
    let (input, weight, groups) = (&args["input"], &args["weight"], args.size("groups"));
    require(input.rank() == axes + 2 && weight.rank() == axes + 2, "an operand has the wrong rank");
    require(
        !input.shape()[1..].contains(&0) && !weight.shape().contains(&0),
        "only the batch may be empty",
    );
    let (inputs, outputs) = match direction {
        Direction::Direct => (weight.dim(1) * groups, weight.dim(0)),
        Direction::Transposed => (weight.dim(0), weight.dim(1) * groups),
    };
    require(input.dim(1) == inputs && weight.dim(0) % groups == 0, "the channels do not match");
    let bias = args.get("bias").map(|bias| bias.shaped(&[outputs]));
    let (image, kernel) = (&input.shape()[2..], &weight.shape()[2..]);
    let [stride, padding, dilation] =
        ["stride", "padding", "dilation"].map(|name| args.sizes(name));
    require(!stride.contains(&0), "a stride is zero");

    let length = |axis: usize| {
        let reach = dilation[axis] * (kernel[axis] - 1) + 1;
        let length = match direction {
            Direction::Direct => (image[axis] + 2 * padding[axis])
                .checked_sub(reach)
                .map(|room| room / stride[axis] + 1),
            Direction::Transposed => {
                let extra = args.sizes("output_padding")[axis];
                require(
                    extra < stride[axis].max(dilation[axis]),
                    "the output padding is too large",
                );
                ((image[axis] - 1) * stride[axis] + reach + extra).checked_sub(2 * padding[axis])
            }
        };
        require(length.is_some_and(|length| length > 0), "the kernel does not fit");
        length.unwrap_or_default()
    };
    // The position in the image that a tap of the kernel meets, for one position in the result.
    let source = |axis: usize, position: usize, tap: usize| match direction {
        Direction::Direct => {
            (position * stride[axis] + tap * dilation[axis]).checked_sub(padding[axis])
        }
        Direction::Transposed => {
            let spread = (position + padding[axis]).checked_sub(tap * dilation[axis])?;
            (spread % stride[axis] == 0).then_some(spread / stride[axis])
        }
    };
    // Padding is zeros or is skipped, which differs only for a weight that is not finite.
    let spreads_nan = weight.values().iter().any(|weight| !weight.value().is_finite());
    let (group_inputs, group_outputs) = (inputs / groups, outputs / groups);
    let (pixels, taps): (usize, usize) = (image.iter().product(), kernel.iter().product());

    let shape: Vec<usize> =
        [input.dim(0), outputs].into_iter().chain((0..axes).map(length)).collect();
    // For each position in a plane of the result, the pixels and taps that meet there.
    let meetings = (0..axes).fold(vec![vec![(0, 0)]], |outer, axis| {
        let on_axis = |position| {
            let met =
                |tap| Some((source(axis, position, tap).filter(|&at| at < image[axis])?, tap));
            (0..kernel[axis]).filter_map(met).collect()
        };
        let inner: Vec<Vec<(usize, usize)>> = (0..shape[2 + axis]).map(on_axis).collect();
        let combined = |outer: &[(usize, usize)], inner: &[(usize, usize)]| {
            let within = |&(pixel, tap): &(usize, usize)| {
                inner.iter().map(move |(p, t)| (pixel * image[axis] + p, tap * kernel[axis] + t))
            };
            outer.iter().flat_map(within).collect::<Vec<_>>()
        };
        outer.iter().flat_map(|outer| inner.iter().map(|inner| combined(outer, inner))).collect()
    });
    let mut values = Vec::with_capacity(shape.iter().product());
    let mut terms = Vec::new();
    for (batch, output) in (0..shape[0]).flat_map(|batch| (0..outputs).map(move |o| (batch, o))) {
        let first_channel = output / group_outputs * group_inputs;
        let filter = |within: usize| match direction {
            Direction::Direct => output * group_inputs + within,
            Direction::Transposed => {
                (first_channel + within) * group_outputs + output % group_outputs
            }
        };
        let planes = &input.values()[(batch * inputs + first_channel) * pixels..];
        let filters: Vec<&[Num]> =
            (0..group_inputs).map(|within| &weight.values()[filter(within) * taps..]).collect();
        for met in &meetings {
            terms.clear();
            for (plane, filter) in planes.chunks(pixels).zip(&filters) {
                terms.extend(met.iter().map(|&(pixel, tap)| (&plane[pixel], &filter[tap])));
            }
            let result =
                dot(terms.iter().map(|&(a, b)| (*a, *b)), bias.map(|bias| bias.values()[output]));
            values.push(if spreads_nan && met.len() < taps { result.or_nan() } else { result });
        }
    }
    Array::new(&shape, values)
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
