//! The ops that resample take images of `[batch, channels, height, width]`.

use super::StandardOp;
use super::kinds::data;
use super::pooling::GROUP;
use crate::call::Family::{Basic, Invalid, Long, Shape, Special};
use crate::op::Op;
use crate::reference::{Array, Inputs, Num, require, sum};
use crate::tensor::DType;

fn upsample(name: &str) -> Op {
    Op::new(name, GROUP, data(["input"])).attr("size", [2, 2]).cases(|samples| {
        samples.case(Basic, "uneven", &[&[2, 3, 4, 5]]).attr("size", [7, 11]);
        samples.case(Basic, "doubled", &[&[3, 2, 5, 4]]).attr("size", [10, 8]);
        samples.case(Basic, "shrunk", &[&[2, 3, 7, 9]]).attr("size", [3, 4]);
        samples.case(Shape, "same-size", &[&[2, 3, 4, 5]]).attr("size", [4, 5]);
        samples.case(Shape, "one-pixel", &[&[2, 3, 4, 5]]).attr("size", [1, 1]);
        samples.case(Shape, "tripled", &[&[2, 3, 4, 5]]).attr("size", [12, 15]);
        samples.case(Shape, "one-axis-only", &[&[2, 3, 4, 5]]).attr("size", [4, 9]);
        samples.case(Long, "stretched", &[&[1, 1, 2, 3]]).attr("size", [1, 4100]);
        samples.case(Invalid, "matrix", &[&[4, 5]]);
    })
}

fn image_dims(image: &Array) -> [usize; 4] {
    require(image.rank() != 4 || !image.shape()[1..].contains(&0), "only the batch may be empty");
    image.dims()
}

type Taps = Option<Vec<(usize, Num)>>;

/// The pixels around a coordinate with their linear weights; `None` if its bound spans a pixel.
///
/// Neighbours of weight zero are included, so that rounding across a pixel's centre is covered.
fn taps(coordinate: Num, length: usize) -> Taps {
    let below = coordinate.value().floor() as i64;
    let pixels = (below.saturating_sub(1)..=below.saturating_add(2))
        .filter_map(|pixel| usize::try_from(pixel).ok())
        .filter(|&p| p < length);
    let weight = |pixel: usize| (Num::ONE - (coordinate - pixel).abs()).max(0.0);
    let in_reach = |pixel: &usize| (coordinate - *pixel).abs().real().low() <= 1.0;
    let taps = || pixels.filter(in_reach).map(|pixel| (pixel, weight(pixel))).collect();
    (coordinate.real().error < 1.0).then(taps)
}

fn bilinear(args: &Inputs, batch: usize, channel: usize, rows: &Taps, columns: &Taps) -> Num {
    let image = &args["input"];
    let (Some(rows), Some(columns)) = (rows, columns) else { return Num::UNKNOWN };
    let weighted =
        |value: Num, weight: Num| match value.value().is_finite() || weight.real().low() > 0.0 {
            true => value * weight,
            // Kernels differ on whether a pixel of weight zero is read.
            false => Num::UNKNOWN,
        };
    let row = |row| {
        sum(columns
            .iter()
            .map(|&(column, weight)| weighted(image.at(&[batch, channel, row, column]), weight)))
    };
    let total = sum(rows.iter().map(|&(position, weight)| weighted(row(position), weight)));
    // Where all neighbours are one pixel, kernels still add up four rounded shares of it.
    let total = if args.integral { total } else { total.rounded_at_least(4.0) };
    // At an edge, kernels read the last pixel once more, with a weight of zero.
    if total.value().is_infinite() { total.or_nan() } else { total }
}

/// A coordinate mirrored at `low` and `high` until it lies between them.
fn reflected(coordinate: Num, low: f64, high: f64) -> Num {
    let (offset, span) = (coordinate - low, high - low);
    if span == 0.0 {
        return Num::ZERO;
    }
    let periods = (offset.value() / (2.0 * span)).round();
    // The inner `abs` is the kink at `low`, and the outer one that at `high`.
    Num::from(high) - ((offset - periods * 2.0 * span).abs() - span).abs()
}

/// `input` resized to `size`. On an axis of length `n`, pixel `i` copies pixel
/// `floor(i * n / size)`.
///
/// Operands: `input`. Attributes: list `size`.
pub const UPSAMPLE_NEAREST2D: StandardOp = StandardOp(|| {
    upsample("upsample_nearest2d").exact().reference(|args| {
        let (input, size) = (&args["input"], args.sizes("size"));
        let [batch, channels, height, width] = image_dims(input);
        // A position on the boundary of two pixels may read either one, if no float holds the scale
        // exactly.
        let sources = |position: usize, from: usize, to: usize| {
            let inexact_scale = !(from << 20).is_multiple_of(to);
            let on_boundary = position > 0 && (position * from).is_multiple_of(to) && inexact_scale;
            let source = position * from / to;
            (source - usize::from(on_boundary)..=source).rev()
        };
        Array::from_fn(&[batch, channels, size[0], size[1]], |i| {
            let pixels = sources(i[2], height, size[0])
                .flat_map(|y| sources(i[3], width, size[1]).map(move |x| (y, x)));
            pixels
                .map(|(y, x)| input.at(&[i[0], i[1], y, x]))
                .reduce(Num::tied_with)
                .unwrap_or(Num::UNKNOWN)
        })
    })
});

/// `input` resized to `size`. On an axis of length `n`, pixel `i` interpolates at
/// `(i + 0.5) * n / size - 0.5`, or with `align_corners` at `i * (n - 1) / (size - 1)`.
///
/// Operands: `input`. Attributes: list `size`, flag `align_corners`.
pub const UPSAMPLE_BILINEAR2D: StandardOp = StandardOp(|| {
    upsample("upsample_bilinear2d")
        .attr("align_corners", false)
        .cases(|samples| {
            samples
                .case(Basic, "aligned", &[&[2, 3, 4, 5]])
                .attr("size", [6, 8])
                .attr("align_corners", true);
            samples
                .case(Shape, "aligned-one-pixel", &[&[2, 3, 4, 5]])
                .attr("size", [1, 1])
                .attr("align_corners", true);
        })
        .reference(|args| {
            let (input, size) = (&args["input"], args.sizes("size"));
            let [batch, channels, height, width] = image_dims(input);
            let coordinate =
                |position: usize, from: usize, to: usize| match args.flag("align_corners") {
                    true => Num::from(from - 1) / (to - 1).max(1) * position,
                    false => (Num::from(from) / to * (Num::from(position) + 0.5) - 0.5)
                        .clamp(0.0, from - 1),
                };
            let [rows, columns] = [(height, size[0]), (width, size[1])].map(|(from, to)| {
                (0..to)
                    .map(|position| taps(coordinate(position, from, to), from))
                    .collect::<Vec<_>>()
            });
            Array::from_fn(&[batch, channels, size[0], size[1]], |i| {
                let result = bilinear(args, i[0], i[1], &rows[i[2]], &columns[i[3]]);
                // Image libraries resize integers one axis at a time, and round after each.
                let is_image = args.integral && args.dtype() != DType::Bool;
                if is_image { result.rounded_in_between() } else { result }
            })
        })
});

/// `input` read at the points of `grid`, which is `[batch, height, width, 2]` and holds x and y. -1
/// and 1 are the edges of the image, or with `align_corners` the centres of its outer pixels.
///
/// Operands: `input`, `grid`. Attributes: text `mode` (bilinear, nearest), text `padding_mode`
/// (border, reflection, zeros), flag `align_corners`.
pub const GRID_SAMPLE: StandardOp = StandardOp(|| {
    Op::new("grid_sample", GROUP, data(["input", "grid"]))
        .operand("grid", |grid| grid.within(-1.2, 1.2).in_domain())
        .attr("mode", "bilinear")
        .attr("padding_mode", "zeros")
        .attr("align_corners", false)
        .cases(|samples| {
            let shapes: &[&[usize]] = &[&[3, 4, 5, 6], &[3, 7, 8, 2]];
            samples.case(Basic, "zeros", shapes);
            let shapes: &[&[usize]] = &[&[3, 4, 6, 5], &[3, 1, 7, 2]];
            samples.case(Basic, "border", shapes).attr("padding_mode", "border");
            samples.case(Basic, "aligned", shapes).attr("align_corners", true);
            samples.case(Basic, "nearest", shapes).attr("mode", "nearest");
            samples.case(Basic, "reflection", shapes).attr("padding_mode", "reflection");
            // Corners, edges, and points several images away.
            let points =
                [-1.0, -1.0, 1.0, 1.0, 1.0, -0.25, 0.25, -1.0, -2.75, 0.5, 5.5, -3.25, 48.0, 0.25];
            for padding in ["zeros", "border", "reflection"] {
                for (mode, aligned) in [("bilinear", false), ("bilinear", true), ("nearest", true)]
                {
                    let name =
                        format!("edges-{mode}-{padding}{}", if aligned { "-aligned" } else { "" });
                    samples
                        .case(Special, &name, &[&[1, 3, 6, 5], &[1, 1, 7, 2]])
                        .given("grid", &points)
                        .attr("mode", mode)
                        .attr("padding_mode", padding)
                        .attr("align_corners", aligned);
                }
            }
            samples.case(Invalid, "batch-mismatch", &[&[2, 4, 5, 6], &[3, 7, 8, 2]]);
            samples.case(Invalid, "three-coordinates", &[&[2, 4, 5, 6], &[2, 7, 8, 3]]);
        })
        .reference(|args| {
            let (input, grid) = (&args["input"], &args["grid"]);
            let ([batch, channels, height, width], [_, rows, columns, _]) =
                (image_dims(input), image_dims(grid));
            grid.shaped(&[batch, rows, columns, 2]);
            let coordinate = |unit: Num, length: usize| {
                let shifted = unit.to_real() + 1.0;
                let free = if args.flag("align_corners") {
                    shifted / 2.0 * (length - 1)
                } else {
                    (shifted * length - 1.0) / 2.0
                };
                let margin = if args.flag("align_corners") { 0.0 } else { 0.5 };
                match args.text("padding_mode") {
                    "border" => free.clamp(0.0, length - 1),
                    "reflection" => reflected(free, -margin, (length - 1) as f64 + margin)
                        .clamp(0.0, length - 1),
                    _ => free,
                }
            };
            Array::from_fn(&[batch, channels, rows, columns], |i| {
                let [x, y] = [(0, width), (1, height)]
                    .map(|(axis, length)| coordinate(grid.at(&[i[0], i[2], i[3], axis]), length));
                if args.text("mode") == "bilinear" {
                    return bilinear(args, i[0], i[1], &taps(y, height), &taps(x, width));
                }
                let [x, y] =
                    [x, y].map(|coordinate| coordinate.stepped(f64::round_ties_even).real());
                let inside = (0.0..width as f64).contains(&x.value)
                    && (0.0..height as f64).contains(&y.value);
                match x.error + y.error == 0.0 {
                    true if inside => input.at(&[i[0], i[1], y.value as usize, x.value as usize]),
                    true => Num::ZERO,
                    false => Num::UNKNOWN,
                }
            })
        })
});

/// `out[n, c, y * factor + i, x * factor + j] = input[n, (c * factor + i) * factor + j, y, x]`.
///
/// Operands: `input`. Attributes: size `factor`.
pub const PIXEL_SHUFFLE: StandardOp = StandardOp(|| {
    Op::new("pixel_shuffle", GROUP, data(["input"]))
        .exact()
        .attr("factor", 2)
        .cases(|samples| {
            samples.case(Basic, "by-two", &[&[2, 8, 3, 5]]);
            samples.case(Basic, "by-three", &[&[3, 18, 4, 2]]).attr("factor", 3);
            samples.case(Shape, "by-one", &[&[2, 3, 4, 5]]).attr("factor", 1);
            samples.case(Invalid, "indivisible", &[&[2, 6, 3, 5]]);
        })
        .reference(|args| {
            let (input, factor) = (&args["input"], args.size("factor"));
            let [batch, channels, height, width] = image_dims(input);
            require(
                channels % (factor * factor) == 0,
                "the channels do not divide by the factor squared",
            );
            let channels = channels / (factor * factor);
            let blocks = input.reshape(&[batch, channels, factor, factor, height, width]);
            blocks.permute(&[0, 1, 4, 2, 5, 3]).reshape(&[
                batch,
                channels,
                height * factor,
                width * factor,
            ])
        })
});
