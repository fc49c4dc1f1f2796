//! Discrete Fourier transforms. `norm` says which direction is divided by the length `n`: the inverse
//! (backward), this one (forward), or each by `sqrt(n)` (ortho). The bound is on the norm of the error.

use super::StandardOp;
use super::kinds::{ROWS, along_axis};
use crate::call::Attrs;
use crate::call::Family::{Basic, Invalid, Shape};
use crate::op::Yields::Float;
use crate::op::{Case, Dimension, Lengths, Op, Operand, Output};
use crate::reference::{Array, Complex, require};
use crate::tensor::DType;

const GROUP: &str = "fft";

/// What a transform does along its last axis. Along any other, it takes and gives whole spectra.
#[derive(Clone, Copy, PartialEq)]
enum Transform {
    Forward,
    Inverse,
    /// From reals to the first half of their spectrum.
    OfReals,
    /// Back from that half.
    ToReals,
}

impl Transform {
    fn is_inverse(self) -> bool {
        matches!(self, Self::Inverse | Self::ToReals)
    }

    fn length(self, length: usize, attrs: &Attrs) -> usize {
        let result = match self {
            Self::OfReals => length / 2 + 1,
            Self::ToReals => 2 * (length - 1) + usize::from(attrs.flag("odd")),
            _ => length,
        };
        require(result > 0, "the result would be empty");
        result
    }

    fn along(self, z: &Complex, axis: usize, attrs: &Attrs) -> Complex {
        let (last, given) = (z.shape().len() - 1, z.shape()[axis]);
        let (mut rows, length) =
            (z.map(|part| part.transpose(axis, last)), self.length(given, attrs));
        if self == Self::ToReals {
            let mirrored = rows.conj().map(|part| part.narrow(last, 1, length - given).flip(last));
            let ([a, b], [c, d]) = (rows.parts(), mirrored.parts());
            rows = Complex::new(
                Array::concat(&[&a.to_real(), &c], last),
                Array::concat(&[&b, &d], last),
            );
        }
        let count = rows.shape()[last] as f64;
        let scale = match (attrs.text("norm"), self.is_inverse()) {
            ("ortho", _) => count.sqrt().recip(),
            ("backward", true) | ("forward", false) => count.recip(),
            _ => 1.0,
        };
        let result = rows.fourier(self.is_inverse(), scale);
        let result = if self == Self::ToReals { result.real.into() } else { result };
        result.map(|part| part.narrow(last, 0, length).transpose(axis, last))
    }

    /// Completes an op whose cases are like `shape`, with the last transformed axis at `axis`.
    fn finish(
        self,
        op: Op,
        shown_as: &str,
        axis: fn(&Lengths<'_>) -> usize,
        shape: &'static [usize],
    ) -> Op {
        let output = Output::shaped_by(move |lengths| {
            let mut shape = lengths.shape("input").to_vec();
            shape[axis(lengths)] = self.length(shape[axis(lengths)], lengths);
            shape
        });
        let output = output.shown_as(shown_as).yields(Float);
        let op = op.attr("norm", "backward").cases(move |samples| {
            samples.case(Basic, "ortho", &[shape]).attr("norm", "ortho");
            samples.case(Basic, "forward", &[shape]).attr("norm", "forward");
        });
        match self {
            Self::ToReals => op
                .output(output.real())
                .attr("odd", false)
                .cases(move |samples| _ = samples.case(Basic, "odd", &[shape]).attr("odd", true)),
            Self::OfReals => op
                .output(output.complex())
                .only_in(|dtype| DType::ALL.contains(&dtype) && !dtype.is_complex()),
            _ => op.output(output.complex()),
        }
    }
}

fn of_rows(name: &str, transform: Transform) -> Op {
    let op = along_axis(name, GROUP, 1).cases(|samples| {
        // Many kernels take no other length.
        samples.case(Basic, "power-of-two", &[&[3, 16]]).attr("axis", 1);
        // Libraries have code for each small factor, and another method for a large prime.
        for length in [97, 121, 210, 1009] {
            samples.case(Shape, &format!("length-{length}"), &[&[2, length]]).attr("axis", 1);
        }
    });
    let axes = if matches!(transform, Transform::Forward | Transform::Inverse) {
        ROWS
    } else {
        "outer.., out_length, inner.."
    };
    let op = transform.finish(op, axes, |lengths| lengths.size("axis"), &[6, 3]);
    op.general_reference(move |args| {
        transform.along(&args.complex("input").map(Array::to_real), args.size("axis"), args)
    })
}

fn of_images(name: &str, transform: Transform) -> Op {
    let op = Op::new(name, GROUP)
        .dimensions([Dimension::batch("batch")])
        .dimensions(["height", "width"].map(|name| Dimension::reduced(name).at_least(1)))
        .operand(Operand::new("input", "batch.., height, width"))
        .cases(|samples| {
            samples.case(Basic, "batched", &[&[3, 5, 7]]);
            samples.case(Shape, "large", &[&[37, 64]]);
            samples.case(Invalid, "vector", &[&[5]]);
        });
    let width = if matches!(transform, Transform::Forward | Transform::Inverse) {
        "width"
    } else {
        "out_width"
    };
    let op = transform.finish(
        op,
        &format!("batch.., height, {width}"),
        |lengths| lengths.shape("input").len() - 1,
        &[4, 6],
    );
    op.general_reference(move |args| {
        let (input, last) = (args.complex("input").map(Array::to_real), args["input"].rank() - 1);
        let whole = if transform.is_inverse() { Transform::Inverse } else { Transform::Forward };
        transform.along(&whole.along(&input, last - 1, args), last, args)
    })
}

/// The number of frequencies of an `stft`, and the position of each sample of each of its frames.
fn frames(
    attrs: &Attrs,
    length: usize,
    width: usize,
) -> (usize, impl Iterator<Item = usize> + Clone) {
    let (hop, margin) = (attrs.size("hop"), if attrs.flag("center") { width / 2 } else { 0 });
    require(hop > 0, "the hop is zero");
    require(margin < length && width <= length + 2 * margin, "the window is too long");
    let reflected =
        move |padded: usize| length - 1 - (length - 1).abs_diff(padded.abs_diff(margin));
    let starts = (0..=length + 2 * margin - width).step_by(hop);
    let frequencies = if attrs.flag("onesided") { width / 2 + 1 } else { width };
    (frequencies, starts.flat_map(move |start| (start..start + width).map(reflected)))
}

/// `out[k] = sum(input[j] * exp(-2 * pi * i * j * k / n))` along `axis`.
///
/// Operands: `input`. Attributes: size `axis`, text `norm` (backward, forward, ortho).
pub const FFT: StandardOp = StandardOp(|| of_rows("fft", Transform::Forward));
/// The inverse of [`FFT`].
///
/// Operands: `input`. Attributes: size `axis`, text `norm` (backward, forward, ortho).
pub const IFFT: StandardOp = StandardOp(|| of_rows("ifft", Transform::Inverse));
/// The first `n / 2 + 1` results of [`FFT`], of reals.
///
/// Operands: `input`. Attributes: size `axis`, text `norm` (backward, forward, ortho).
pub const RFFT: StandardOp = StandardOp(|| of_rows("rfft", Transform::OfReals));
/// The inverse of [`RFFT`]. From `m` numbers it gives `2 * (m - 1)` reals, or with `odd` one more.
///
/// Operands: `input`. Attributes: size `axis`, text `norm` (backward, forward, ortho), flag `odd`.
pub const IRFFT: StandardOp = StandardOp(|| of_rows("irfft", Transform::ToReals));
/// [`FFT`] along the last two axes.
///
/// Operands: `input`. Attributes: text `norm` (backward, forward, ortho).
pub const FFT2: StandardOp = StandardOp(|| of_images("fft2", Transform::Forward));
/// The inverse of [`FFT2`].
///
/// Operands: `input`. Attributes: text `norm` (backward, forward, ortho).
pub const IFFT2: StandardOp = StandardOp(|| of_images("ifft2", Transform::Inverse));
/// [`RFFT`] along the last axis, and [`FFT`] along the one before it.
///
/// Operands: `input`. Attributes: text `norm` (backward, forward, ortho).
pub const RFFT2: StandardOp = StandardOp(|| of_images("rfft2", Transform::OfReals));
/// The inverse of [`RFFT2`]. `odd` is for the last axis.
///
/// Operands: `input`. Attributes: text `norm` (backward, forward, ortho), flag `odd`.
pub const IRFFT2: StandardOp = StandardOp(|| of_images("irfft2", Transform::ToReals));
/// The [`FFT`] of `window` times each frame of `input`. A frame starts every `hop` samples. `center`
/// first mirrors half a window at both ends. `onesided` keeps what [`RFFT`] does, and is not set for
/// complex numbers.
///
/// Operands: `input`, `window`. Attributes: size `hop`, flag `center`, flag `onesided`.
pub const STFT: StandardOp = StandardOp(|| {
    let shape = Output::shaped_by(|lengths| {
        let (frequencies, positions) = frames(lengths, lengths.of("samples"), lengths.of("width"));
        vec![lengths.of("batch"), frequencies, positions.count() / lengths.of("width")]
    });
    let fit_to_dtype = |case: &mut Case, dtype: DType| {
        if dtype.is_complex() {
            case.attr("onesided", false);
        }
    };
    Op { fit_to_dtype, ..Op::new("stft", GROUP) }
        .dimensions([
            Dimension::batch("batch").at_least(1),
            Dimension::spatial("samples").at_least(1),
            Dimension::reduced("width").at_least(1).at_most("samples"),
        ])
        .operand(Operand::new("input", "batch, samples"))
        .operand(Operand::new("window", "width").within(0.25..=1.0))
        .output(shape.shown_as("batch, frequencies, frames").yields(Float).complex())
        .usually(|lengths| {
            lengths.of("batch") * lengths.of("samples") * lengths.of("width") <= 1 << 15
        })
        .attr("hop", 3)
        .attr("center", false)
        .attr("onesided", true)
        .cases(|samples| {
            samples.case(Basic, "plain", &[&[2, 19], &[8]]);
            samples.case(Basic, "centered", &[&[3, 15], &[5]]).attr("center", true).attr("hop", 2);
            samples.case(Basic, "both-sides", &[&[2, 13], &[6]]).attr("onesided", false);
            samples
                .case(Shape, "speech", &[&[1, 2000], &[400]])
                .attr("hop", 160)
                .attr("center", true);
            samples.case(Invalid, "window-too-long", &[&[2, 5], &[8]]);
        })
        .general_reference(|args| {
            let ([batch, length], [width]) = (args["input"].dims(), args["window"].dims());
            let (frequencies, positions) = frames(args, length, width);
            let positions = Vec::from_iter(positions);
            let framed = |part: &Array| {
                part.to_real().take(1, &positions).reshape([batch, positions.len() / width, width])
            };
            let spectra =
                (args.complex("input").map(framed) * args.complex("window")).fourier(false, 1.0);
            spectra.map(|part| part.narrow(2, 0, frequencies).transpose(1, 2))
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    FFT, IFFT, RFFT, IRFFT, FFT2, IFFT2, RFFT2, IRFFT2, STFT,
];
