//! Pooling over tensors of `[batch, channels, spatial axes...]`. Each list has one entry for each
//! spatial axis. `ceil_mode` keeps a last window that reaches past the padded input.

use std::collections::BTreeMap;

use super::StandardOp;
use crate::call::Attrs;
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::{ComplexRule, Dimension, Op, Operand, Output};
use crate::reference::{Array, require};

pub(super) const GROUP: &str = "pooling";

/// The dimensions of `count` spatial axes, and their list for an operand.
pub(super) fn spatial_axes(prefix: &str, count: usize) -> (Vec<Dimension>, String) {
    let names = if count == 1 { &["length"] } else { &["depth", "height", "width"][3 - count..] };
    let names = Vec::from_iter(names.iter().map(|name| format!("{prefix}{name}")));
    (names.iter().map(|name| Dimension::spatial(name).at_least(1)).collect(), names.join(", "))
}

/// An op on an `input` with this many spatial axes.
pub(super) fn on_images(name: &str, axes: usize) -> Op {
    let (image, image_axes) = spatial_axes("", axes);
    Op::new(name, GROUP)
        .dimensions([Dimension::batch("batch"), Dimension::batch("channels").at_least(1)])
        .dimensions(image)
        .operand(Operand::new("input", &format!("batch, channels, {image_axes}")))
}

/// An op that gives images of the attribute `size`.
pub(super) fn resizing(name: &str, axes: usize) -> Op {
    on_images(name, axes).output(Output::new("batch, channels, size.."))
}

/// The first `count` of a list for two spatial axes, or the list and `third`.
pub(super) fn for_axes(list: &[usize], count: usize, third: usize) -> Vec<usize> {
    list.iter().copied().chain([third]).take(count).collect()
}

/// The positions that one window covers along one axis, and its size with the padding.
struct Window {
    positions: Vec<usize>,
    padded_size: usize,
}

fn pooling(name: &str, axes: usize) -> Op {
    let image = move |lengths: [usize; 4]| for_axes(&lengths, 2 + axes, 4);
    on_images(name, axes)
        .output(
            Output::shaped_by(|lengths| {
                let shape = lengths.shape("input");
                let counts =
                    sliding_windows(lengths, shape).into_iter().map(|windows| windows.len());
                shape[..2].iter().copied().chain(counts).collect()
            })
            .shown_as(&format!("batch, channels, {}", spatial_axes("out_", axes).1)),
        )
        .attr("kernel", vec![2; axes])
        .attr("stride", vec![2; axes])
        .attr("padding", vec![0; axes])
        .attr("ceil_mode", false)
        .cases(move |samples| {
            let mut add = |family,
                           name,
                           lengths,
                           kernel: [usize; 2],
                           stride: [usize; 2],
                           padding: [usize; 2],
                           ceil: bool| {
                let case = samples
                    .case(family, name, &[&image(lengths)])
                    .attr("kernel", for_axes(&kernel, axes, 2));
                case.attr("stride", for_axes(&stride, axes, 2))
                    .attr("padding", for_axes(&padding, axes, 0))
                    .attr("ceil_mode", ceil);
            };
            add(Basic, "tiled", [2, 3, 7, 9], [2, 3], [2, 3], [0, 0], false);
            add(Basic, "overlapping", [3, 2, 6, 5], [3, 2], [1, 2], [0, 0], false);
            add(Basic, "padded", [2, 3, 5, 6], [3, 2], [2, 1], [1, 1], false);
            add(Basic, "ceil", [2, 3, 6, 5], [3, 2], [2, 3], [1, 0], true);
            add(Shape, "unit-kernel", [2, 3, 4, 5], [1, 1], [1, 1], [0, 0], false);
            add(Shape, "whole-image", [2, 3, 4, 5], [4, 5], [4, 5], [0, 0], false);
            add(Shape, "halving", [2, 3, 9, 35], [2, 2], [2, 2], [0, 0], false);
            add(Shape, "gaps", [2, 3, 9, 8], [2, 2], [3, 3], [0, 0], false);
            add(Shape, "kernel-past-image", [2, 3, 2, 2], [3, 3], [2, 2], [1, 1], false);
            add(Shape, "ceil-unpadded", [2, 3, 6, 8], [3, 3], [2, 2], [0, 0], true);
            // Rounding up would add a window that starts in the padding.
            add(Shape, "ceil-drops-window", [2, 3, 5, 7], [2, 2], [2, 2], [1, 1], true);
            add(Invalid, "zero-stride", [2, 3, 4, 5], [2, 2], [0, 0], [0, 0], false);
            let global = if axes == 1 { [4100, 1] } else { [64, 65] };
            add(Long, "global", [1, 2, global[0], global[1]], global, global, [0, 0], false);
            add(Invalid, "kernel-too-large", [2, 3, 4, 5], [7, 7], [2, 2], [0, 0], false);
            // A division that rounds toward zero makes room for one window.
            add(Invalid, "kernel-just-too-large", [2, 3, 4, 5], [5, 5], [2, 2], [0, 0], false);
        })
}

/// The windows along each spatial axis of an input of this shape.
fn sliding_windows(attrs: &Attrs, shape: &[usize]) -> Vec<Vec<Window>> {
    let of_axis = |(axis, &length): (usize, &usize)| {
        let [kernel, stride, padding] =
            ["kernel", "stride", "padding"].map(|name| attrs.sizes(name)[axis]);
        let dilation = attrs.find("dilation").map_or(1, |_| attrs.sizes("dilation")[axis]);
        require(stride > 0, "a stride is zero");
        require(kernel > 0 && dilation > 0, "the kernel is empty");
        require(2 * padding <= kernel, "the padding is over half the kernel");
        let (reach, padded) = (dilation * (kernel - 1) + 1, length + 2 * padding);
        let room = padded + if attrs.flag("ceil_mode") { stride - 1 } else { 0 };
        require(reach <= room, "the kernel does not fit");
        let starts = (0..=room - reach).step_by(stride).filter(|start| *start < length + padding);
        let window = |start: usize| {
            let taps = (start..padded.min(start + reach)).step_by(dilation);
            let inside = taps.clone().filter_map(|tap| tap.checked_sub(padding));
            let positions = Vec::from_iter(inside.filter(|&position| position < length));
            require(!positions.is_empty(), "a window holds only padding");
            Window { positions, padded_size: taps.count() }
        };
        starts.map(window).collect()
    };
    shape[2..].iter().enumerate().map(of_axis).collect()
}

/// Reduces each window. `reduce` gets windows of one size as `[planes, windows, size]`, and their
/// size with the padding. It reduces the last axis.
fn pool(input: &Array, windows: &[Vec<Window>], reduce: &dyn Fn(&Array, usize) -> Array) -> Array {
    let (planes, image) = input.shape().split_at(2);
    // By the size and the padded size of windows: their places in the result, and their pixels.
    let mut by_size: BTreeMap<[usize; 2], [Vec<usize>; 2]> = BTreeMap::new();
    let count = windows.iter().map(Vec::len).product();
    let (mut pixels, mut outer) = (Vec::new(), Vec::new());
    for place in 0..count {
        let (mut later, mut padded_size) = (count, 1);
        pixels.clear();
        pixels.push(0);
        for (on_axis, length) in windows.iter().zip(image) {
            later /= on_axis.len();
            let window = &on_axis[place / later % on_axis.len()];
            std::mem::swap(&mut pixels, &mut outer);
            pixels.clear();
            outer.iter().for_each(|start| {
                pixels.extend(window.positions.iter().map(|at| start * length + at))
            });
            padded_size *= window.padded_size;
        }
        let [places, all_pixels] = by_size.entry([pixels.len(), padded_size]).or_default();
        places.push(place);
        all_pixels.extend(&pixels);
    }
    let shape = Vec::from_iter(planes.iter().copied().chain(windows.iter().map(Vec::len)));
    let (planes, mut parts, mut order) = (planes.iter().product(), Vec::new(), Vec::new());
    let input = input.reshape([planes, image.iter().product()]);
    for ([size, padded_size], [places, pixels]) in by_size {
        parts.push(reduce(
            &input.take(1, &pixels).reshape([planes, places.len(), size]),
            padded_size,
        ));
        order.extend(places);
    }
    match &Vec::from_iter(&parts)[..] {
        [] => input.take(1, &[]).reshape(shape),
        [only] => only.reshape(shape),
        parts => Array::concat(parts, 1).add_into(1, &order, count).reshape(shape),
    }
}

fn max_pool(name: &str, axes: usize) -> Op {
    pooling(name, axes)
        .exact()
        .attr("dilation", vec![1; axes])
        .cases(move |samples| {
            let case = samples.case(Basic, "dilated", &[&[2, 3, 8, 7, 5][..2 + axes]]);
            case.attr("dilation", &[3, 2, 2][..axes]).attr("stride", vec![1; axes]);
            samples
                .case(Shape, "dilated-padded-ceil", &[&[2, 3, 8, 10, 5][..2 + axes]])
                .attr("kernel", vec![3; axes])
                .attr("dilation", vec![2; axes])
                .attr("padding", vec![1; axes])
                .attr("ceil_mode", true);
        })
        .reference(|args| {
            let input = &args["input"];
            pool(input, &sliding_windows(args, input.shape()), &|windows, _| windows.max([2]))
        })
}

fn avg_pool(name: &str, axes: usize) -> Op {
    pooling(name, axes)
        .attr("count_include_pad", true)
        .cases(move |samples| {
            let case = samples.case(Basic, "padding-uncounted", &[&[2, 3, 5, 4, 5][..2 + axes]]);
            case.attr("kernel", vec![3; axes])
                .attr("padding", vec![1; axes])
                .attr("count_include_pad", false);
            samples
                .case(Shape, "ceil-padding-uncounted", &[&[2, 3, 6, 4, 5][..2 + axes]])
                .attr("kernel", vec![3; axes])
                .attr("padding", vec![1; axes])
                .attr("ceil_mode", true)
                .attr("count_include_pad", false);
        })
        .reference(|args| {
            let input = &args["input"];
            pool(input, &sliding_windows(args, input.shape()), &|windows, padded_size| {
                let count =
                    if args.flag("count_include_pad") { padded_size } else { windows.dim(2) };
                windows.sum_divided(&[2], &count.into())
            })
        })
}

/// An op that reduces `size` windows along each spatial axis.
fn adaptive(name: &str, axes: usize, reduce: fn(&Array) -> Array) -> Op {
    resizing(name, axes)
        .attr("size", vec![1; axes])
        .cases(move |samples| {
            let mut add = |family, name, shape: [usize; 4], size: [usize; 2]| {
                let third = if size == [1, 1] { 1 } else { 2 };
                samples
                    .case(family, name, &[&for_axes(&shape, 2 + axes, 3)])
                    .attr("size", for_axes(&size, axes, third));
            };
            add(Basic, "uneven", [2, 3, 7, 9], [3, 4]);
            add(Basic, "global", [3, 2, 4, 5], [1, 1]);
            add(Basic, "enlarging", [2, 3, 4, 5], [6, 7]);
            add(Shape, "even", [2, 3, 8, 6], [4, 2]);
            add(Shape, "same-size", [2, 3, 4, 5], [4, 5]);
            // A kernel that computes the ends of windows in floats gets some of these wrong.
            add(Shape, "many-windows", [1, 2, 26, 61], [22, 49]);
            let long = [[1, 2, 4100, 1], [1, 2, 64, 65], [1, 2, 37, 37]][axes - 1];
            add(Long, "global", long, [1, 1]);
            add(Long, "halves", long, [2, 1]);
            samples.case(Invalid, "matrix", &[&[4, 5][..axes.min(2)]]);
        })
        .reference(move |args| {
            let input = &args["input"];
            let axis_windows = |axis: usize| {
                let (length, count) = (input.dim(2 + axis), args.sizes("size")[axis]);
                let span = |i: usize| i * length / count..((i + 1) * length).div_ceil(count);
                (0..count)
                    .map(|i| Window { positions: span(i).collect(), padded_size: 0 })
                    .collect()
            };
            pool(input, &Vec::from_iter((0..axes).map(axis_windows)), &|windows, _| reduce(windows))
        })
}

fn adaptive_avg_pool(name: &str, axes: usize) -> Op {
    adaptive(name, axes, |windows| windows.mean([2])).complex(ComplexRule::ByParts)
}

/// `out[n, c, x]` is the greatest `input[n, c, x * stride + k * dilation - padding]` for `k` below
/// `kernel`.
///
/// Operands: `input`. Attributes: list `kernel`, list `stride`, list `padding`, flag `ceil_mode`,
/// list `dilation`.
pub const MAX_POOL1D: StandardOp = StandardOp(|| max_pool("max_pool1d", 1));
/// [`MAX_POOL1D`] over two spatial axes.
///
/// Operands: `input`. Attributes: list `kernel`, list `stride`, list `padding`, flag `ceil_mode`,
/// list `dilation`.
pub const MAX_POOL2D: StandardOp = StandardOp(|| max_pool("max_pool2d", 2));
/// `out[n, c, x]` is the mean of `input[n, c, x * stride + k - padding]` for `k` below `kernel`.
/// With `count_include_pad`, padding counts as zeros.
///
/// Operands: `input`. Attributes: list `kernel`, list `stride`, list `padding`, flag `ceil_mode`,
/// flag `count_include_pad`.
pub const AVG_POOL1D: StandardOp = StandardOp(|| avg_pool("avg_pool1d", 1));
/// [`AVG_POOL1D`] over two spatial axes.
///
/// Operands: `input`. Attributes: list `kernel`, list `stride`, list `padding`, flag `ceil_mode`,
/// flag `count_include_pad`.
pub const AVG_POOL2D: StandardOp = StandardOp(|| avg_pool("avg_pool2d", 2));
/// The means of `input` in `size` windows. On an axis of length `n`, window `i` goes from
/// `floor(i * n / size)` to just before `ceil((i + 1) * n / size)`.
///
/// Operands: `input`. Attributes: list `size`.
pub const ADAPTIVE_AVG_POOL2D: StandardOp =
    StandardOp(|| adaptive_avg_pool("adaptive_avg_pool2d", 2));
/// [`MAX_POOL1D`] over three spatial axes.
///
/// Operands: `input`. Attributes: list `kernel`, list `stride`, list `padding`, flag `ceil_mode`,
/// list `dilation`.
pub const MAX_POOL3D: StandardOp = StandardOp(|| max_pool("max_pool3d", 3));
/// [`AVG_POOL1D`] over three spatial axes.
///
/// Operands: `input`. Attributes: list `kernel`, list `stride`, list `padding`, flag `ceil_mode`,
/// flag `count_include_pad`.
pub const AVG_POOL3D: StandardOp = StandardOp(|| avg_pool("avg_pool3d", 3));
/// [`ADAPTIVE_AVG_POOL2D`] over one spatial axis.
///
/// Operands: `input`. Attributes: list `size`.
pub const ADAPTIVE_AVG_POOL1D: StandardOp =
    StandardOp(|| adaptive_avg_pool("adaptive_avg_pool1d", 1));
/// [`ADAPTIVE_AVG_POOL2D`] over three spatial axes.
///
/// Operands: `input`. Attributes: list `size`.
pub const ADAPTIVE_AVG_POOL3D: StandardOp =
    StandardOp(|| adaptive_avg_pool("adaptive_avg_pool3d", 3));
/// The greatest value of `input` in each window of [`ADAPTIVE_AVG_POOL2D`].
///
/// Operands: `input`. Attributes: list `size`.
pub const ADAPTIVE_MAX_POOL2D: StandardOp =
    StandardOp(|| adaptive("adaptive_max_pool2d", 2, |windows| windows.max([2])).exact());

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    MAX_POOL1D, MAX_POOL2D, AVG_POOL1D, AVG_POOL2D, ADAPTIVE_AVG_POOL2D, MAX_POOL3D, AVG_POOL3D,
    ADAPTIVE_AVG_POOL1D, ADAPTIVE_AVG_POOL3D, ADAPTIVE_MAX_POOL2D,
];
