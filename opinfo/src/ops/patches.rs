//! The last ops move pixels between images, patches and channels.

use super::StandardOp;
use super::convolution::{Direction, output_image, patch_positions};
use super::indexing::overwritten;
use super::pooling::{GROUP, on_images};
use crate::call::Attrs;
use crate::call::Family::{Basic, Invalid, Shape};
use crate::op::ComplexRule::ByParts;
use crate::op::{Case, Content, Dimension, Op, Operand, Output, Rng, RoleKind, Samples};
use crate::reference::{Array, require};

/// How many taps a patch has, and how many patches an image of this size has.
fn patch_counts(attrs: &Attrs, image: &[usize]) -> [usize; 2] {
    let kernel = attrs.sizes("kernel");
    [kernel, &output_image(attrs, image, kernel, Direction::Direct)]
        .map(|lengths| lengths.iter().product())
}

/// The position in the planes of an image of each element of its patches, by patch, channel and tap.
fn positions(attrs: &Attrs, image: &[usize], channels: usize) -> Vec<usize> {
    let kernel = attrs.sizes("kernel");
    patch_positions(
        attrs,
        [image, kernel, &output_image(attrs, image, kernel, Direction::Direct)],
        channels,
    )
}

/// Gives an op the attributes and the cases of patches. `add` makes a case for images of a shape.
fn on_patches(op: Op, add: fn(&mut Case, [usize; 4])) -> Op {
    let op = op
        .attr("kernel", [2, 2])
        .attr("stride", [1, 1])
        .attr("padding", [0, 0])
        .attr("dilation", [1, 1]);
    op.cases(move |samples: &mut Samples<'_>| {
        add(samples.case(Basic, "overlapping", &[]), [2, 3, 4, 5]);
        add(
            samples
                .case(Basic, "strided", &[])
                .attr("kernel", [3, 2])
                .attr("stride", [2, 3])
                .attr("padding", [1, 2]),
            [3, 2, 6, 5],
        );
        add(samples.case(Basic, "dilated", &[]).attr("dilation", [3, 2]), [2, 3, 6, 5]);
        add(
            samples.case(Shape, "tiles", &[]).attr("kernel", [4, 4]).attr("stride", [4, 4]),
            [2, 3, 16, 20],
        );
        samples
            .case(Invalid, "zero-stride", &[&[2, 4, 12]])
            .attr("stride", [0, 0])
            .attr("kernel", [2, 2]);
    })
}

/// Different places in the image of `size` for the pixels of each plane.
fn distinct_pixels(case: &Case, count: usize, rng: &mut Rng) -> Vec<usize> {
    let (pixels, places) = (
        case.shape("indices")[2..].iter().product::<usize>(),
        case.attrs.sizes("size").iter().product(),
    );
    let order = rng.permutation(places);
    let turns = rng.many_below(count.div_ceil(pixels.max(1)), places);
    (0..count).map(|at| order[(at % pixels + turns[at / pixels]) % places]).collect()
}

/// Each plane of `size` holds the pixels of `input` at the flat positions `indices`, and zeros elsewhere.
///
/// Operands: `input`, indices `indices`. Attributes: list `size`.
pub const MAX_UNPOOL2D: StandardOp = StandardOp(|| {
    on_images("max_unpool2d", 2)
        .operand(
            Operand::new("indices", "batch, channels, height, width")
                .holding(Content::Indices(distinct_pixels)),
        )
        .output(Output::new("batch, channels, size.."))
        .requires(
            |lengths| {
                lengths.of("height") * lengths.of("width") <= lengths.sizes("size").iter().product()
            },
            "the pixels do not fit",
        )
        .role("index", RoleKind::Index, &["indices"])
        .moves_data()
        .attr("size", [8, 10])
        .cases(|samples| {
            samples.case(Basic, "doubled", &[&[2, 3, 4, 5][..]; 2]);
            samples.case(Basic, "uneven", &[&[3, 2, 2, 4][..]; 2]).attr("size", [5, 9]);
            samples.case(Invalid, "mismatch", &[&[2, 3, 4, 5], &[2, 3, 4, 4]]);
            samples
                .case(Invalid, "out-of-range", &[&[1, 1, 1, 2][..]; 2])
                .given("indices", &[1.0, 80.0]);
        })
        .reference(|args| {
            let (input, places) = (&args["input"], args.sizes("size").iter().product());
            let (shape, pixels) =
                ([&input.shape()[..2], args.sizes("size")].concat(), input.dim(2) * input.dim(3));
            let sent = args["indices"]
                .indices(places)
                .into_iter()
                .enumerate()
                .map(|(at, place)| at / pixels * places + place);
            overwritten(&Array::from(0.0).broadcast_to(shape), input, sent.collect())
        })
});

/// The patches that `conv2d` would multiply, as the columns of a matrix. A column holds the `kernel`
/// of each channel of `input` in turn.
///
/// Operands: `input`. Attributes: list `kernel`, list `stride`, list `padding`, list `dilation`.
pub const UNFOLD: StandardOp = StandardOp(|| {
    let shape = Output::shaped_by(|lengths| {
        let [taps, patches] = patch_counts(lengths, &lengths.shape("input")[2..]);
        vec![lengths.of("batch"), lengths.of("channels") * taps, patches]
    });
    let op = on_images("unfold", 2)
        .output(shape.shown_as("batch, channels * taps, patches"))
        .moves_data();
    on_patches(op, |case, shape| _ = case.operand("input", shape)).reference(|args| {
        let (input, [batch, channels, height, width]) = (&args["input"], args["input"].dims());
        let [taps, patches] = patch_counts(args, &[height, width]);
        let taken = input
            .reshape([batch, channels * height * width])
            .take(1, &positions(args, &[height, width], channels));
        taken.reshape([batch, patches, channels * taps]).transpose(1, 2)
    })
});

/// Adds the patches in `input`, which are laid out as [`UNFOLD`] gives them, into images of `size`.
///
/// Operands: `input`. Attributes: list `size`, list `kernel`, list `stride`, list `padding`, list
/// `dilation`.
pub const FOLD: StandardOp = StandardOp(|| {
    let shape = Output::shaped_by(|lengths| {
        let [taps, patches] = patch_counts(lengths, lengths.sizes("size"));
        require(
            lengths.of("rows").is_multiple_of(taps) && lengths.of("patches") == patches,
            "the patches do not fit",
        );
        [&[lengths.of("batch"), lengths.of("rows") / taps], lengths.sizes("size")].concat()
    });
    let op = Op::new("fold", GROUP)
        .dimensions([
            Dimension::batch("batch"),
            Dimension::channel("rows").at_least(1),
            Dimension::channel("patches"),
        ])
        .operand(Operand::new("input", "batch, rows, patches"))
        .output(shape.shown_as("batch, rows / taps, size.."))
        .exact()
        .complex(ByParts)
        .attr("size", [4, 5]);
    let add = |case: &mut Case, [batch, channels, height, width]: [usize; 4]| {
        let [taps, patches] = patch_counts(&case.attrs, &[height, width]);
        case.attr("size", [height, width]).operand("input", [batch, channels * taps, patches]);
    };
    on_patches(op, add).reference(|args| {
        let ([batch, rows, patches], image) = (args["input"].dims(), args.sizes("size"));
        let channels = rows / patch_counts(args, image)[0];
        let elements = args["input"].transpose(1, 2).reshape([batch, patches * rows]);
        let planes =
            elements.add_into(1, &positions(args, image, channels), channels * image[0] * image[1]);
        planes.reshape([batch, channels, image[0], image[1]])
    })
});

/// The inverse of `pixel_shuffle`: each block of `factor` by `factor` pixels of `input` becomes channels.
///
/// Operands: `input`. Attributes: size `factor`.
pub const PIXEL_UNSHUFFLE: StandardOp = StandardOp(|| {
    Op::new("pixel_unshuffle", GROUP)
        .may_return_view()
        .dimensions([Dimension::batch("batch"), Dimension::batch("channels").at_least(1)])
        .dimensions(["height", "width"].map(|name| Dimension::spatial(name).at_least(1)))
        .operand(Operand::new("input", "batch, channels, factor * height, factor * width"))
        .output(Output::new("batch, channels * factor * factor, height, width"))
        .moves_data()
        .attr("factor", 2)
        .cases(|samples| {
            samples.case(Basic, "by-two", &[&[2, 3, 4, 10]]);
            samples.case(Basic, "by-three", &[&[3, 2, 6, 9]]).attr("factor", 3);
            samples.case(Shape, "by-one", &[&[2, 3, 4, 5]]).attr("factor", 1);
            samples.case(Invalid, "indivisible", &[&[2, 3, 4, 5]]);
        })
        .reference(|args| {
            let (factor, [batch, channels, height, width]) =
                (args.size("factor"), args["input"].dims());
            let [height, width] = [height / factor, width / factor];
            let blocks = args["input"].reshape([batch, channels, height, factor, width, factor]);
            blocks.permute([0, 1, 3, 5, 2, 4]).reshape([
                batch,
                channels * factor * factor,
                height,
                width,
            ])
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    MAX_UNPOOL2D, UNFOLD, FOLD, PIXEL_UNSHUFFLE,
];
