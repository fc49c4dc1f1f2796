//! The ops that resample take images of `[batch, channels, height, width]`.

use super::StandardOp;
use super::interpolation::antialiased;
use super::pooling::{GROUP, for_axes, on_images, resizing};
use crate::call::Attrs;
use crate::call::Family::{Basic, Invalid, Long, Shape, Special};
use crate::op::{Dimension, Op, Operand, Output};
use crate::reference::{ABSENT, Array, Inputs, Real};
use crate::tensor::{DType, Strided};

pub(super) fn upsample(name: &str, axes: usize) -> Op {
    resizing(name, axes).attr("size", vec![2; axes]).cases(move |samples| {
        let mut add = |family, name, shape: [usize; 4], size: [usize; 2], third: usize| {
            samples
                .case(family, name, &[&for_axes(&shape, 2 + axes, 3)])
                .attr("size", for_axes(&size, axes, third));
        };
        add(Basic, "uneven", [2, 3, 4, 5], [7, 11], 4);
        add(Basic, "doubled", [3, 2, 5, 4], [10, 8], 6);
        add(Basic, "shrunk", [2, 3, 7, 9], [3, 4], 2);
        add(Shape, "same-size", [2, 3, 4, 5], [4, 5], 3);
        add(Shape, "one-pixel", [2, 3, 4, 5], [1, 1], 1);
        add(Shape, "tripled", [2, 3, 4, 5], [12, 15], 9);
        add(Shape, "one-axis-only", [2, 3, 4, 5], [4, 9], 3);
        add(Long, "stretched", [1, 1, 2, 3], if axes == 1 { [4100, 1] } else { [1, 4100] }, 1);
        samples.case(Invalid, "matrix", &[&[4, 5]]);
    })
}

/// As [`upsample`], for an op that interpolates.
pub(super) fn interpolating(name: &str, axes: usize) -> Op {
    upsample(name, axes).attr("align_corners", false).cases(move |samples| {
        let shape = for_axes(&[2, 3, 4, 5], 2 + axes, 3);
        for (family, name, size) in [
            (Basic, "aligned", for_axes(&[6, 8], axes, 4)),
            (Shape, "aligned-one-pixel", vec![1; axes]),
        ] {
            samples.case(family, name, &[&shape]).attr("size", size).attr("align_corners", true);
        }
    })
}

/// The coordinate in the input of each pixel of the result, along one axis.
pub(super) fn source_coordinates(args: &Inputs, axis: usize) -> Array {
    let (from, to) = (args["input"].dim(axis), args.sizes("size")[axis - 2]);
    let positions = Array::of_indices(&[to], 0..to);
    match args.flag("align_corners") {
        true => Array::from(from - 1) / to.saturating_sub(1).max(1) * positions,
        false => Array::from(from) / to * (positions + 0.5) - 0.5,
    }
}

/// As [`source_coordinates`], but none lies outside the centres of the outer pixels.
pub(super) fn inner_coordinates(args: &Inputs, axis: usize) -> Array {
    let coordinates = source_coordinates(args, axis);
    if args.flag("align_corners") {
        coordinates
    } else {
        coordinates.clamp(0.0, args["input"].dim(axis) - 1)
    }
}

/// Whether a binding has asked for a flag, and this sample sets it.
fn is_set(attrs: &Attrs, name: &str) -> bool {
    attrs.find(name).is_some() && attrs.flag(name)
}

/// The pixels around some coordinates along one axis. Both have one more axis than the coordinates.
pub(super) struct Taps {
    /// A coordinate with fewer pixels than others is filled up with [`ABSENT`].
    pub pixels: Vec<usize>,
    pub weights: Array,
}

impl Taps {
    /// Neighbours of weight zero are included, so that rounding across a pixel's centre is covered.
    pub fn around(coordinates: &Array, length: usize) -> Self {
        let nearby = |at: usize| {
            let below = coordinates.at(at).value().floor();
            (-1..=2).map(move |step| below + f64::from(step))
        };
        let shape = [coordinates.shape(), &[4]].concat();
        let candidates =
            Array::new(&shape, &Vec::from_iter((0..coordinates.len()).flat_map(nearby)));
        let distances = (coordinates.unsqueeze(coordinates.rank()) - &candidates).abs();
        let is_tap = |&at: &usize| {
            (0.0..length as f64).contains(&candidates.at(at).value())
                && distances.at(at).real().low() <= 1.0
        };
        let taps_of = |coordinate: usize| (4 * coordinate..4 * coordinate + 4).filter(is_tap);
        let most =
            (0..coordinates.len()).map(|coordinate| taps_of(coordinate).count()).max().unwrap_or(0);
        let filled = |coordinate| taps_of(coordinate).chain(std::iter::repeat(ABSENT)).take(most);
        let taps = Vec::from_iter((0..coordinates.len()).flat_map(filled));
        let pixel =
            |&tap: &usize| if tap == ABSENT { ABSENT } else { candidates.at(tap).value() as usize };
        let weights = (1.0 - &distances).maximum(0.0).flatten().take(0, &taps);
        Self {
            pixels: taps.iter().map(pixel).collect(),
            weights: weights.reshape([coordinates.shape(), &[most]].concat()),
        }
    }

    /// The sum over the last axis of `values`, by these weights.
    pub fn weigh(values: &Array, weights: &Array) -> Array {
        // Kernels differ on whether a pixel of weight zero is read.
        let terms =
            (values * weights).replaced_where(&values.test(|value| !value.is_finite()), || {
                (values * weights).unknown_where(
                    &weights.map_to_reals(|weight| Real::exact((weight.low() <= 0.0).into())),
                )
            });
        let last = [terms.rank() - 1];
        terms.sum(last).squeeze(last)
    }
}

/// The pixels of `image` in the given rows and columns, each of which comes with a shape that
/// broadcasts to `shape`. That starts with the image's batch and channels.
fn pixels_at(image: &Array, shape: &[usize], [rows, columns]: [(&[usize], &[usize]); 2]) -> Array {
    let [batch, channels, height, width] = image.dims();
    let [rows, columns] = [rows, columns].map(|(indices, own_shape)| {
        let (view, mut spread) = (Strided::broadcast(own_shape, shape), Vec::new());
        view.copy(indices, 0..view.len(), &mut spread);
        spread
    });
    let in_plane = rows.len().checked_div(batch * channels).unwrap_or(0);
    let mut positions = Vec::with_capacity(rows.len());
    for plane in 0..batch * channels {
        positions.extend((plane * in_plane..(plane + 1) * in_plane).map(|at| {
            match (rows[at], columns[at]) {
                (ABSENT, _) | (_, ABSENT) => ABSENT,
                (row, column) => (plane * height + row) * width + column,
            }
        }));
    }
    image.flatten().take(0, &positions).reshape(shape)
}

/// `input` at the coordinates `y` and `x`, which broadcast to `[batch, 1, rows, columns]`.
fn bilinear(args: &Inputs, y: &Array, x: &Array) -> Array {
    let (image, [batch, channels, height, width]) = (&args["input"], args["input"].dims());
    let (rows, columns) = (Taps::around(y, height), Taps::around(x, width));
    let shape = [batch, channels, y.dim(2), x.dim(3), rows.weights.dim(4), columns.weights.dim(4)];
    let (of_rows, of_columns) = (rows.weights.unsqueeze(5), columns.weights.unsqueeze(4));
    let pixels = pixels_at(
        image,
        &shape,
        [(&rows.pixels, of_rows.shape()), (&columns.pixels, of_columns.shape())],
    );
    let total = Taps::weigh(&Taps::weigh(&pixels, &of_columns), &rows.weights);
    // Where all neighbours are one pixel, kernels still add up four rounded shares of it.
    let total = if args.integral { total } else { total.rounded_at_least(4.0) };
    let spans_a_pixel =
        |coordinates: &Array| coordinates.map_to_reals(|at| Real::exact((at.error >= 1.0).into()));
    // At an edge, kernels read the last pixel once more, with a weight of zero.
    total
        .or_nan_where(&total.test(f64::is_infinite))
        .unknown_where(&spans_a_pixel(y))
        .unknown_where(&spans_a_pixel(x))
}

/// `input` at the pixels that are nearest to `y` and `x`, which are `[batch, 1, rows, columns]`.
fn nearest(image: &Array, y: &Array, x: &Array) -> Array {
    let [y, x] = [y, x].map(Array::round);
    let [rows, columns] = [(&y, image.dim(2)), (&x, image.dim(3))].map(|(coordinates, length)| {
        let pixel =
            |&at: &f64| if (0.0..length as f64).contains(&at) { at as usize } else { ABSENT };
        Vec::from_iter(coordinates.values().iter().map(pixel))
    });
    let pixels = pixels_at(
        image,
        &y.shape_with(1, image.dim(1)),
        [(&rows, y.shape()), (&columns, x.shape())],
    );
    pixels.unknown_where(&Array::zip_reals([&y, &x], |[y, x]| {
        Real::exact((y.error + x.error != 0.0).into())
    }))
}

/// Coordinates mirrored at `low` and `high` until they lie between them.
fn reflected(coordinates: &Array, low: f64, high: f64) -> Array {
    let (offsets, span) = (coordinates - low, high - low);
    if span == 0.0 {
        return Array::from(0.0).to_real().broadcast_to(coordinates.shape());
    }
    let periods = offsets
        .map_to_reals(|offset| Real::constant((offset.value / (2.0 * span)).round() * 2.0 * span));
    // The inner `abs` is the kink at `low`, and the outer one that at `high`.
    high - ((offsets - periods).abs() - span).abs()
}

/// `input` resized to `size`. On an axis of length `n`, pixel `i` copies pixel
/// `floor(i * n / size)`, or by the convention `nearest_by_centres` `floor((i + 0.5) * n / size)`.
/// On request, the flag `by_centres` chooses the latter too.
///
/// Operands: `input`. Attributes: list `size`.
pub const UPSAMPLE_NEAREST2D: StandardOp = StandardOp(|| {
    let op = upsample("upsample_nearest2d", 2).exact().on_request("by_centres", Some(false.into()));
    let op = op.cases(|samples| {
        _ = samples
            .case(Basic, "by-centres", &[&[2, 3, 7, 5]])
            .attr("size", [4, 8])
            .attr("by_centres", true)
    });
    op.reference(|args| {
        let by_centres = args.conventions.nearest_by_centres || is_set(args, "by_centres");
        let input = &args["input"];
        // A position on the boundary of two pixels may read either one, if no float holds the scale
        // exactly.
        let [(rows, tied_rows), (columns, tied_columns)] = [2, 3].map(|axis| {
            let (from, to) = (input.dim(axis), args.sizes("size")[axis - 2]);
            let is_inexact = !(from << 20).is_multiple_of(to);
            let halves = |position: usize| (2 * position + usize::from(by_centres)) * from;
            let is_tied = |position: usize| {
                halves(position) > 0 && halves(position).is_multiple_of(2 * to) && is_inexact
            };
            let sources = [false, true].map(|back| {
                Vec::from_iter((0..to).map(|position| {
                    halves(position) / (2 * to) - usize::from(back && is_tied(position))
                }))
            });
            (
                sources,
                Array::exact(&[to, 1][..4 - axis], (0..to).map(|at| is_tied(at).into()).collect()),
            )
        });
        let pixels =
            |row: usize, column: usize| input.take(2, &rows[row]).take(3, &columns[column]);
        let tied_both = tied_rows.test_with(&tied_columns, |row, column| row * column != 0.0);
        pixels(0, 0)
            .tied_where(&tied_rows, || pixels(1, 0))
            .tied_where(&tied_columns, || pixels(0, 1))
            .tied_where(&tied_both, || pixels(1, 1))
    })
});

/// `input` resized to `size`. On an axis of length `n`, pixel `i` interpolates at
/// `(i + 0.5) * n / size - 0.5`, or with `align_corners` at `i * (n - 1) / (size - 1)`. On request,
/// the flag `antialias` widens the filter by the factor by which an axis shrinks.
///
/// Operands: `input`. Attributes: list `size`, flag `align_corners`.
pub const UPSAMPLE_BILINEAR2D: StandardOp = StandardOp(|| {
    interpolating("upsample_bilinear2d", 2)
        .on_request("antialias", Some(false.into()))
        .usually(|lengths| !(is_set(lengths, "antialias") && lengths.flag("align_corners")))
        .cases(|samples| {
            samples
                .case(Basic, "antialiased", &[&[2, 3, 11, 9]])
                .attr("size", [4, 6])
                .attr("antialias", true);
        })
        .reference(|args| {
            let coordinates = |axis: usize| {
                let coordinates = inner_coordinates(args, axis);
                coordinates.reshape([1, 1, coordinates.len(), 1]).transpose(2, axis)
            };
            let result = match is_set(args, "antialias") {
                true => antialiased(args),
                false => bilinear(args, &coordinates(2), &coordinates(3)),
            };
            // Image libraries resize integers one axis at a time, and round after each.
            let is_image = args.integral && args.dtype() != DType::Bool;
            if is_image { result.rounded_in_between() } else { result }
        })
});

/// `input` read at the points of `grid`, which is `[batch, height, width, 2]` and holds x and y. -1
/// and 1 are the edges of the image, or with `align_corners` the centres of its outer pixels.
///
/// Operands: `input`, `grid`. Attributes: text `mode` (bilinear, nearest), text `padding_mode`
/// (border, reflection, zeros), flag `align_corners`.
pub const GRID_SAMPLE: StandardOp = StandardOp(|| {
    on_images("grid_sample", 2)
        .dimensions(["rows", "columns"].map(|name| Dimension::batch(name).at_least(1)))
        .operand(Operand::new("grid", "batch, rows, columns, 2").within(-1.2..=1.2))
        .output(Output::new("batch, channels, rows, columns"))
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
            let (input, is_aligned) = (&args["input"], args.flag("align_corners"));
            let coordinates = |which: usize, length: usize| {
                let shifted =
                    args["grid"].narrow(3, which, 1).permute([0, 3, 1, 2]).to_real() + 1.0;
                let free = match is_aligned {
                    true => shifted / 2.0 * (length - 1),
                    false => (shifted * length - 1.0) / 2.0,
                };
                let margin = if is_aligned { 0.0 } else { 0.5 };
                match args.text("padding_mode") {
                    "border" => free.clamp(0.0, length - 1),
                    "reflection" => reflected(&free, -margin, (length - 1) as f64 + margin)
                        .clamp(0.0, length - 1),
                    _ => free,
                }
            };
            let (x, y) = (coordinates(0, input.dim(3)), coordinates(1, input.dim(2)));
            if args.text("mode") == "bilinear" {
                bilinear(args, &y, &x)
            } else {
                nearest(input, &y, &x)
            }
        })
});

/// `out[n, c, y * factor + i, x * factor + j] = input[n, (c * factor + i) * factor + j, y, x]`.
///
/// Operands: `input`. Attributes: size `factor`.
pub const PIXEL_SHUFFLE: StandardOp = StandardOp(|| {
    Op::new("pixel_shuffle", GROUP)
        .may_return_view()
        .dimensions([Dimension::batch("batch"), Dimension::batch("channels").at_least(1)])
        .dimensions(["height", "width"].map(|name| Dimension::spatial(name).at_least(1)))
        .operand(Operand::new("input", "batch, channels * factor * factor, height, width"))
        .output(Output::new("batch, channels, factor * height, factor * width"))
        .moves_data()
        .attr("factor", 2)
        .cases(|samples| {
            samples.case(Basic, "by-two", &[&[2, 8, 3, 5]]);
            samples.case(Basic, "by-three", &[&[3, 18, 4, 2]]).attr("factor", 3);
            samples.case(Shape, "by-one", &[&[2, 3, 4, 5]]).attr("factor", 1);
            samples.case(Invalid, "indivisible", &[&[2, 6, 3, 5]]);
        })
        .reference(|args| {
            let (input, factor) = (&args["input"], args.size("factor"));
            let [batch, channels, height, width] = input.dims();
            let channels = channels / (factor * factor);
            let blocks = input.reshape([batch, channels, factor, factor, height, width]);
            blocks.permute([0, 1, 4, 2, 5, 3]).reshape([
                batch,
                channels,
                height * factor,
                width * factor,
            ])
        })
});

pub(super) const OPS: &[StandardOp] =
    &[UPSAMPLE_NEAREST2D, UPSAMPLE_BILINEAR2D, GRID_SAMPLE, PIXEL_SHUFFLE];
