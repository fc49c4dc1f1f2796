//! Pooling over tensors of `[batch, channels, spatial axes...]`. Each list has one entry for each
//! spatial axis. `ceil_mode` keeps a last window that reaches past the padded input.

use std::ops::Range;

use super::StandardOp;
use super::kinds::data;
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::Op;
use crate::reference::{Array, Inputs, Num, average, mean, require};

pub(super) const GROUP: &str = "pooling";

/// The positions that one window covers along one axis, and its size with the padding.
struct Window {
    positions: Vec<usize>,
    padded_size: usize,
}

fn pooling(name: &str, axes: usize) -> Op {
    let image = move |lengths: [usize; 4]| lengths[..2 + axes].to_vec();
    Op::new(name, GROUP, data(["input"]))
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
                let case =
                    samples.case(family, name, &[&image(lengths)]).attr("kernel", &kernel[..axes]);
                case.attr("stride", &stride[..axes])
                    .attr("padding", &padding[..axes])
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
        })
}

fn sliding_windows(args: &Inputs, axis: usize, dilation: usize) -> Vec<Window> {
    let length = args["input"].dim(2 + axis);
    let [kernel, stride, padding] =
        ["kernel", "stride", "padding"].map(|name| args.sizes(name)[axis]);
    require(stride > 0, "a stride is zero");
    let (reach, padded) = (dilation * (kernel - 1) + 1, length + 2 * padding);
    require(2 * padding <= kernel, "the padding is over half the kernel");
    let room = padded + if args.flag("ceil_mode") { stride - 1 } else { 0 };
    require(reach <= room, "the kernel does not fit");
    let starts = (0..=room - reach).step_by(stride).filter(|start| *start < length + padding);
    let window = |start: usize| {
        let taps = (start..padded.min(start + reach)).step_by(dilation);
        let positions = taps
            .clone()
            .filter_map(|tap| tap.checked_sub(padding))
            .filter(|&position| position < length);
        Window { positions: positions.collect(), padded_size: taps.count() }
    };
    starts.map(window).collect()
}

/// Calls `combine` with the elements of each window, and its size with the padding.
fn pool(input: &Array, windows: &[Vec<Window>], combine: impl Fn(&[Num], usize) -> Num) -> Array {
    require(input.rank() == 2 + windows.len(), "the input has the wrong rank");
    require(!input.shape()[1..].contains(&0), "only the batch may be empty");
    let shape: Vec<usize> =
        input.shape()[..2].iter().copied().chain(windows.iter().map(Vec::len)).collect();
    // The windows of one image plane, with flat positions.
    let whole = vec![Window { positions: vec![0], padded_size: 1 }];
    let in_plane = windows.iter().zip(&input.shape()[2..]).fold(whole, |outer, (inner, length)| {
        let crossed = |outer: &Window, inner: &Window| {
            let row = |start: &usize| {
                let start = start * length;
                inner.positions.iter().map(move |position| start + position)
            };
            let positions = outer.positions.iter().flat_map(row).collect();
            Window { positions, padded_size: outer.padded_size * inner.padded_size }
        };
        outer
            .iter()
            .flat_map(|outer| inner.iter().map(move |inner| crossed(outer, inner)))
            .collect()
    });
    let (mut values, mut elements) = (Vec::new(), Vec::new());
    for plane in input.values().chunks(input.shape()[2..].iter().product()) {
        for window in &in_plane {
            require(!window.positions.is_empty(), "a window holds only padding");
            elements.clear();
            elements.extend(window.positions.iter().map(|&position| plane[position]));
            values.push(combine(&elements, window.padded_size));
        }
    }
    Array::new(&shape, values)
}

fn max_pool(name: &str, axes: usize) -> Op {
    pooling(name, axes)
        .exact()
        .attr("dilation", vec![1; axes])
        .cases(move |samples| {
            let case = samples.case(Basic, "dilated", &[&[2, 3, 8, 7][..2 + axes]]);
            case.attr("dilation", &[3, 2][..axes]).attr("stride", vec![1; axes]);
            samples
                .case(Shape, "dilated-padded-ceil", &[&[2, 3, 8, 10][..2 + axes]])
                .attr("kernel", vec![3; axes])
                .attr("dilation", vec![2; axes])
                .attr("padding", vec![1; axes])
                .attr("ceil_mode", true);
        })
        .reference(move |args| {
            let windows: Vec<_> = (0..axes)
                .map(|axis| sliding_windows(args, axis, args.sizes("dilation")[axis]))
                .collect();
            pool(&args["input"], &windows, |elements, _| {
                elements[1..].iter().copied().fold(elements[0], Num::max)
            })
        })
}

fn avg_pool(name: &str, axes: usize) -> Op {
    pooling(name, axes)
        .attr("count_include_pad", true)
        .cases(move |samples| {
            let case = samples.case(Basic, "padding-uncounted", &[&[2, 3, 5, 4][..2 + axes]]);
            case.attr("kernel", vec![3; axes])
                .attr("padding", vec![1; axes])
                .attr("count_include_pad", false);
            samples
                .case(Shape, "ceil-padding-uncounted", &[&[2, 3, 6, 4][..2 + axes]])
                .attr("kernel", vec![3; axes])
                .attr("padding", vec![1; axes])
                .attr("ceil_mode", true)
                .attr("count_include_pad", false);
        })
        .reference(move |args| {
            let windows: Vec<_> = (0..axes).map(|axis| sliding_windows(args, axis, 1)).collect();
            pool(&args["input"], &windows, |elements, padded_size| {
                let padding_counts = args.flag("count_include_pad");
                average(elements, if padding_counts { padded_size } else { elements.len() })
            })
        })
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
pub const ADAPTIVE_AVG_POOL2D: StandardOp = StandardOp(|| {
    Op::new("adaptive_avg_pool2d", GROUP, data(["input"]))
        .attr("size", [1, 1])
        .cases(|samples| {
            samples.case(Basic, "uneven", &[&[2, 3, 7, 9]]).attr("size", [3, 4]);
            samples.case(Basic, "global", &[&[3, 2, 4, 5]]);
            samples.case(Basic, "enlarging", &[&[2, 3, 4, 5]]).attr("size", [6, 7]);
            samples.case(Shape, "even", &[&[2, 3, 8, 6]]).attr("size", [4, 2]);
            samples.case(Shape, "same-size", &[&[2, 3, 4, 5]]).attr("size", [4, 5]);
            // A kernel that computes the ends of windows in floats gets some of these wrong.
            samples.case(Shape, "many-windows", &[&[1, 2, 26, 61]]).attr("size", [22, 49]);
            samples.case(Long, "global", &[&[1, 2, 64, 65]]);
            samples.case(Long, "halves", &[&[1, 2, 64, 65]]).attr("size", [2, 1]);
            samples.case(Invalid, "matrix", &[&[4, 5]]);
        })
        .reference(|args| {
            let input = &args["input"];
            let axis_windows = |axis: usize| {
                let (length, count) = (input.dim(2 + axis), args.sizes("size")[axis]);
                let span = |i: usize| -> Range<usize> {
                    i * length / count..((i + 1) * length).div_ceil(count)
                };
                (0..count)
                    .map(|i| Window { positions: span(i).collect(), padded_size: 0 })
                    .collect()
            };
            pool(input, &[axis_windows(0), axis_windows(1)], |elements, _| mean(elements))
        })
});
