//! Further ways to resize interpolate along one axis after another.

use super::StandardOp;
use super::resampling::{Taps, inner_coordinates, interpolating, source_coordinates};
use crate::op::Op;
use crate::reference::{ABSENT, Array, Inputs, Real};
use crate::tensor::DType;

/// The slope of the cubic filter at a distance of one pixel.
const CUBIC_SLOPE: f64 = -0.75;

/// `input` resampled along each spatial axis, by the taps of each pixel of the result.
fn separable(args: &Inputs, taps_of: impl Fn(usize) -> Taps) -> Array {
    let axes = 2..args["input"].rank();
    let result = axes.clone().rev().fold(args["input"].to_real(), |image, axis| {
        let Taps { pixels, weights } = taps_of(axis);
        image.by_rows(axis, |rows| {
            Taps::weigh(
                &rows.take(1, &pixels).reshape([&[rows.dim(0)], weights.shape()].concat()),
                &weights,
            )
        })
    });
    // Where all neighbours are one pixel, kernels still add up rounded shares of it, some of zero.
    // They take a row for an image of height 1.
    let result = result.rounded_at_least(f64::from(1 << axes.len().max(2)));
    let spans_a_pixel =
        |axis| source_coordinates(args, axis).numbers().any(|at| at.real().error >= 1.0);
    let is_open = f64::from(axes.into_iter().any(spans_a_pixel));
    result.or_nan_where(&result.test(f64::is_infinite)).unknown_where(&is_open.into())
}

fn linear(name: &str, axes: usize) -> Op {
    interpolating(name, axes).reference(|args| {
        separable(args, |axis| {
            Taps::around(&inner_coordinates(args, axis), args["input"].dim(axis))
        })
    })
}

/// Each pixel is a mean of those around its centre, weighted by a triangle as wide as two new pixels.
pub(super) fn antialiased(args: &Inputs) -> Array {
    separable(args, |axis| {
        let (from, to) = (args["input"].dim(axis), args.sizes("size")[axis - 2]);
        let (centres, reach) = (source_coordinates(args, axis), from.div_ceil(to) as i64);
        let near =
            |&centre: &f64| (-reach..=reach + 1).map(move |step| centre.floor() + step as f64);
        let places = Vec::from_iter(centres.values().iter().flat_map(near));
        let is_pixel = |place: f64| (0.0..from as f64).contains(&place);
        let pixels = places
            .iter()
            .map(|&place| if is_pixel(place) { place as usize } else { ABSENT })
            .collect();
        let places = Array::new([to, places.len() / to.max(1)], &places);
        let distances =
            (centres.unsqueeze(1) - &places).abs() / (Array::from(from) / to).maximum(1.0);
        let weights = Array::select(&places.test(is_pixel), (1.0 - distances).maximum(0.0), 0.0);
        Taps { pixels, weights: &weights / weights.sum([1]) }
    })
}

fn cubic_taps(coordinates: &Array, length: usize) -> Taps {
    let below = coordinates.map_to_reals(|at| Real::constant(at.value.floor()));
    let (past, a) = ((coordinates - &below).unsqueeze(1), CUBIC_SLOPE);
    let near = |x: Array| ((&x * (a + 2.0) - (a + 3.0)) * &x * &x) + 1.0;
    let far = |x: Array| ((&x * a - 5.0 * a) * &x + 8.0 * a) * &x - 4.0 * a;
    // A coordinate that may round across a pixel's centre reaches one pixel more, by a tiny weight.
    let beyond =
        |gap: Array| gap.map_to_reals(|gap| Real::near(0.0, (gap.error - gap.value).max(0.0)));
    let weights = [
        beyond(past.clone()),
        far(&past + 1.0),
        near(past.clone()),
        near(1.0 - &past),
        far(2.0 - &past),
        beyond(1.0 - &past),
    ];
    let around = |&below: &f64| {
        (-2..=3).map(move |step| ((below + f64::from(step)) as usize).min(length - 1))
    };
    Taps {
        pixels: below.values().iter().flat_map(around).collect(),
        weights: Array::concat(&weights.each_ref(), 1),
    }
}

/// `upsample_bilinear2d` of `input` over one spatial axis.
///
/// Operands: `input`. Attributes: list `size`, flag `align_corners`.
pub const UPSAMPLE_LINEAR1D: StandardOp = StandardOp(|| linear("upsample_linear1d", 1));
/// [`UPSAMPLE_LINEAR1D`] over three spatial axes.
///
/// Operands: `input`. Attributes: list `size`, flag `align_corners`.
pub const UPSAMPLE_TRILINEAR3D: StandardOp = StandardOp(|| linear("upsample_trilinear3d", 3));
/// `input` resized to `size` at the coordinates of `upsample_bilinear2d`, by cubic convolution with
/// `a = -0.75`. The edges repeat.
///
/// Operands: `input`. Attributes: list `size`, flag `align_corners`.
pub const UPSAMPLE_BICUBIC2D: StandardOp = StandardOp(|| {
    // Libraries clip integers after each axis, in either order.
    interpolating("upsample_bicubic2d", 2)
        .only_in(|dtype| dtype.is_float() && DType::ALL.contains(&dtype))
        .reference(|args| {
            separable(args, |axis| {
                cubic_taps(&source_coordinates(args, axis), args["input"].dim(axis))
            })
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    UPSAMPLE_LINEAR1D, UPSAMPLE_TRILINEAR3D, UPSAMPLE_BICUBIC2D,
];
