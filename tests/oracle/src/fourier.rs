//! A transform of mixed radix passes at every length, and the usual slips in one do not.

use std::f64::consts::TAU;

use opinfo_core::ops;
use opinfo_core::{Cell, DType, Family, Scalar, Status, Tensor};

use crate::setup::{Setup, returned};

type Complex = (f32, f32);
/// The factors `exp(-2 * pi * i * k / n)` for all `k` below `n`.
type Twiddles = fn(usize) -> Vec<Complex>;

fn times((a, b): Complex, (c, d): Complex) -> Complex {
    (a * c - b * d, a * d + b * c)
}

fn twiddle(k: usize, n: usize) -> Complex {
    let (sin, cos) = (-TAU * k as f64 / n as f64).sin_cos();
    (cos as f32, sin as f32)
}

const ROUNDED_ONCE: Twiddles = |n| (0..n).map(|k| twiddle(k, n)).collect();

/// Splits a row by the least factor of its length. A prime length is thus summed term by term.
fn transform(row: &[Complex], twiddles: Twiddles) -> Vec<Complex> {
    let n = row.len();
    let Some(radix) = (2..=n).find(|&factor| n.is_multiple_of(factor)) else { return row.to_vec() };
    let part = |start: usize| {
        transform(&Vec::from_iter(row[start..].iter().copied().step_by(radix)), twiddles)
    };
    let (parts, factors) = (Vec::from_iter((0..radix).map(part)), twiddles(n));
    let result = |k: usize| {
        let terms = (0..radix).map(|j| times(parts[j][k % (n / radix)], factors[j * k % n]));
        terms.fold((0.0, 0.0), |sum, term| (sum.0 + term.0, sum.1 + term.1))
    };
    (0..n).map(result).collect()
}

fn probe(kernel: impl Fn(&[Complex]) -> Vec<Complex>) -> Cell {
    let mut setup = Setup::standard(ops::FFT).only(&[Family::Basic, Family::Shape, Family::Layout]);
    setup.device = setup.device.largest_sample(4200);
    setup.probe(DType::C64, |_, call| {
        let (input, axis) = (call.inputs[0].as_seen(), call.attrs.size("axis"));
        let (n, step) = (input.shape()[axis], input.shape()[axis + 1..].iter().product::<usize>());
        let scale = match call.attrs.text("norm") {
            "forward" => 1.0 / n as f32,
            "ortho" => 1.0 / (n as f32).sqrt(),
            _ => 1.0,
        };
        let parts = |scalar| match scalar {
            Scalar::Complex(real, imaginary) => (real as f32, imaginary as f32),
            real => panic!("{real} is not complex"),
        };
        let mut values = Vec::from_iter(input.scalars().map(parts));
        for start in (0..values.len()).filter(|at| at / step % n == 0) {
            let row = kernel(&Vec::from_iter((0..n).map(|j| values[start + j * step])));
            (0..n).for_each(|k| values[start + k * step] = (row[k].0 * scale, row[k].1 * scale));
        }
        let scalars = values.into_iter().map(|(a, b)| Scalar::Complex(a.into(), b.into()));
        returned(vec![Tensor::from_scalars(DType::C64, input.shape(), scalars)])
    })
}

#[test]
fn an_honest_transform_is_ok() {
    let cell = probe(|row| transform(row, ROUNDED_ONCE));
    assert_eq!((cell.status, cell.unjudged), (Status::Ok, 0), "{:?}", cell.findings);
}

#[test]
fn twiddles_by_repeated_products_are_found() {
    let drifting: Twiddles = |n| {
        std::iter::successors(Some((1.0, 0.0)), |&z| Some(times(z, twiddle(1, n))))
            .take(n)
            .collect()
    };
    assert_ne!(probe(|row| transform(row, drifting)).status, Status::Ok);
}

#[test]
fn the_wrong_direction_and_padding_to_a_power_of_two_are_wrong() {
    let backwards: Twiddles = |n| (0..n).map(|k| twiddle(n - k, n)).collect();
    assert_eq!(probe(|row| transform(row, backwards)).status, Status::Wrong);
    let padded_if_large = |row: &[Complex]| {
        let mut padded = row.to_vec();
        padded.resize(
            if row.len() > 500 { row.len().next_power_of_two() } else { row.len() },
            (0.0, 0.0),
        );
        transform(&padded, ROUNDED_ONCE)
    };
    assert_eq!(probe(padded_if_large).status, Status::Wrong);
}
