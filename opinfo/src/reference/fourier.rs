//! The discrete Fourier transform, with a bound on the norm of its error.
//!
//! A fast transform spreads its roundings over all results. So one element may have the error of the
//! whole norm at worst, and typically has its share of it.

use super::complex::{Complex, Estimate};
use super::marks::Marks;
use super::model::Model;
use super::ordinary::squared;
use super::point::Point;

/// `exp(i * pi * half_turns)`.
fn on_circle(half_turns: f64) -> Point {
    let (sin, cos) = pxfm::f_sincospi(half_turns);
    Point(cos, sin)
}

/// The forward transform of one length.
struct Plan {
    /// The first half of the roots of unity of a power of two.
    roots: Vec<Point>,
    /// For any other length, the chirp of Bluestein's method and the transform of its conjugate.
    chirp: Option<[Vec<Point>; 2]>,
}

impl Plan {
    fn new(length: usize) -> Self {
        let padded =
            if length.is_power_of_two() { length } else { (2 * length).next_power_of_two() };
        let roots = (0..padded / 2).map(|k| on_circle(-2.0 * k as f64 / padded as f64)).collect();
        let mut plan = Self { roots, chirp: None };
        if padded != length {
            let turn = |k: usize| on_circle(-((k * k % (2 * length)) as f64) / length as f64);
            let chirp = Vec::from_iter((0..length).map(turn));
            let mirrored =
                |k: usize| chirp.get(k.min(padded - k)).map_or(Point::ZERO, |z| z.conj());
            let filter = plan.by_halves((0..padded).map(mirrored).collect());
            plan.chirp = Some([chirp, filter]);
        }
        plan
    }

    fn by_halves(&self, values: Vec<Point>) -> Vec<Point> {
        let (length, bits) = (values.len(), values.len().ilog2());
        let reversed = |k: usize| k.reverse_bits().checked_shr(usize::BITS - bits).unwrap_or(0);
        let mut values = Vec::from_iter((0..length).map(|k| values[reversed(k)]));
        for half in (0..bits).map(|level| 1 << level) {
            for block in values.chunks_exact_mut(2 * half) {
                for k in 0..half {
                    let odd = block[half + k] * self.roots[k * (length / 2 / half)];
                    (block[k], block[half + k]) = (block[k] + odd, block[k] - odd);
                }
            }
        }
        values
    }

    fn transform(&self, row: Vec<Point>) -> Vec<Point> {
        let Some([chirp, filter]) = &self.chirp else { return self.by_halves(row) };
        let mut padded = Vec::from_iter(row.iter().zip(chirp).map(|(&x, &turn)| x * turn));
        padded.resize(filter.len(), Point::ZERO);
        let filtered =
            self.by_halves(padded).into_iter().zip(filter).map(|(x, &by)| (x * by).conj());
        let back = self.by_halves(filtered.collect()).into_iter().zip(chirp);
        back.map(|(x, &turn)| x.conj() * turn * (filter.len() as f64).recip()).collect()
    }
}

/// The root of the sum of squares, which may themselves be too large or too small for `f64`.
fn norm(sizes: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = sizes.clone().fold(f64::MIN_POSITIVE, f64::max);
    largest * sizes.map(|size| squared(size / largest)).sum::<f64>().sqrt()
}

impl Complex {
    /// `scale * sum(self[j] * exp(-2 * pi * i * j * k / n))` along the last axis, or with
    /// `is_inverse` the same without the minus sign.
    pub fn fourier(&self, is_inverse: bool, scale: f64) -> Self {
        let (length, model) = (self.shape()[self.shape().len() - 1], Model::current());
        let (plan, count) = (Plan::new(length), length as f64);
        let relative = 2.0 * model.steps.unit + (4.0 + 2.0 * count.log2()) * model.sums.unit;
        let mirrored = move |z: Point| if is_inverse { z.conj() } else { z };
        let of_row = |row: &[Estimate]| {
            let sizes = row.iter().map(|x| x.value.0.abs().hypot(x.value.1));
            let own =
                relative * count.sqrt() * norm(sizes.clone()) + count * model.steps.min_normal;
            let error = scale * (own + row.iter().map(|x| x.error).sum::<f64>());
            let typical = scale * (own / count.sqrt() + norm(row.iter().map(|x| x.typical)));
            let overflow = Marks::overflow(count * sizes.sum::<f64>(), &model);
            let marks = row.iter().fold(overflow, |marks, x| marks | x.marks);
            let results = plan.transform(row.iter().map(|x| mirrored(x.value)).collect());
            results.into_iter().map(move |y| {
                let error = if y.is_finite() { error } else { f64::INFINITY };
                Estimate { value: mirrored(y) * scale, error, typical, marks }
            })
        };
        let results = Vec::from_iter(self.estimates().chunks(length).flat_map(of_row));
        let result = Self::of_estimates(self.shape(), true, &results);
        result.with_rules(&[self], move |gradient, _| gradient.fourier(!is_inverse, scale))
    }
}
