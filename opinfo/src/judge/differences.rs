//! Measures the gradient of a plain reference by differences.
//!
//! One slope costs two calls of the reference, so not every slope of a large operand can be
//! measured. Instead, the kernel's gradient is compared with differences along a few random
//! directions. If they disagree, bisection finds a suspect element, and only the measured slope of
//! that element decides the verdict.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::op::Rng;
use crate::reference::Real;

/// An operand of up to this many elements has every slope measured.
const MAX_MEASURED: usize = 512;
const DIRECTIONS: usize = 3;
/// In a large operand, this many slopes of random elements are measured in any case.
const RANDOM_ELEMENTS: usize = 3;
/// The error of the reference's own arithmetic, which a difference magnifies.
const NOISE: f64 = 64.0 * f64::EPSILON;
const STEP: f64 = 1e-6;

/// The first result of a reference, as a function of one operand.
pub(super) struct Differences<'a> {
    pub results: &'a dyn Fn(&[f64]) -> Vec<f64>,
    pub values: &'a [f64],
    /// The results at `values`.
    pub centre: &'a [f64],
    pub upstream: &'a [f64],
    pub largest_operand: f64,
}

/// The change of the results, and the total size of the results that moved. Both are weighted by
/// the upstream gradient.
type Change = (f64, f64);

impl Differences<'_> {
    /// Every slope, where result `i` depends on no element but `sources[i]`.
    pub fn elementwise(&self, sources: &[usize]) -> Vec<Real> {
        let [right, left] = [1.0, -1.0].map(|sign| {
            let moved: Vec<f64> = self.values.iter().map(|&x| x + sign * step(x)).collect();
            let mut changes = vec![(0.0, 1.0); moved.len()];
            for (result, y) in (self.results)(&moved).into_iter().enumerate() {
                self.add(&mut changes[sources[result]], result, y);
            }
            let steps = moved.iter().zip(self.values).map(|(moved, x)| moved - x);
            changes.into_iter().zip(steps).collect::<Vec<_>>()
        });
        right.into_iter().zip(left).map(|(right, left)| self.central([right, left])).collect()
    }

    /// All slopes of a small operand. Of a large one, only those that can show a fault in
    /// `claimed`, the kernel's gradient. `unit` is the relative error of one rounding in the
    /// operand's dtype.
    pub fn slopes(&self, claimed: Option<&[f64]>, unit: f64) -> Vec<Real> {
        let count = self.values.len();
        let indices = match claimed.filter(|_| count > MAX_MEASURED) {
            Some(claimed) => self.suspects(claimed, unit),
            None => (0..count).collect(),
        };
        let mut slopes = vec![Real::UNKNOWN; count];
        for index in indices {
            slopes[index] = self.central([1.0, -1.0].map(|sign| {
                let mut moved = self.values.to_vec();
                moved[index] += sign * step(moved[index]);
                (self.change(&moved), moved[index] - self.values[index])
            }));
        }
        slopes
    }

    /// The elements of a large operand whose slopes are worth measuring.
    fn suspects(&self, claimed: &[f64], unit: f64) -> BTreeSet<usize> {
        let (count, rng) = (self.values.len(), &mut Rng::new(0, &["directions"]));
        let mut indices = BTreeSet::from_iter(rng.many_below(RANDOM_ELEMENTS, count));
        // A NaN comes last in this order.
        let by_size = |a: &usize, b: &usize| claimed[*a].abs().total_cmp(&claimed[*b].abs());
        indices.extend([0, count - 1].into_iter().chain((0..claimed.len()).max_by(by_size)));
        if claimed.len() != count || !claimed.iter().all(|slope| slope.is_finite()) {
            return indices;
        }
        for _ in 0..DIRECTIONS {
            let steps: Vec<f64> = self.values.iter().map(|&x| rng.sign() * step(x)).collect();
            let squares = claimed.iter().zip(&steps).map(|(slope, step)| (slope * step).powi(2));
            let (mut part, roundings) = (0..count, unit * squares.sum::<f64>().sqrt());
            let mut off = self.disagreement(claimed, &steps, part.clone());
            if off.value.abs() <= roundings + off.error {
                continue;
            }
            while part.len() > 1 {
                let middle = part.start.midpoint(part.end);
                let first = self.disagreement(claimed, &steps, part.start..middle).value;
                (part, off.value) = match first.abs() >= (off.value - first).abs() {
                    true => (part.start..middle, first),
                    false => (middle..part.end, off.value - first),
                };
            }
            indices.insert(part.start);
        }
        indices
    }

    /// How much more the results change than `claimed` predicts, when `part` takes its `steps`.
    /// The error is that of the reference's roundings, which add in squares.
    fn disagreement(&self, claimed: &[f64], steps: &[f64], part: Range<usize>) -> Real {
        let [(up, size), (down, _)] = [1.0, -1.0].map(|sign| {
            let mut moved = self.values.to_vec();
            part.clone().for_each(|index| moved[index] += sign * steps[index]);
            self.change(&moved)
        });
        let predicted: f64 = part.map(|index| claimed[index] * steps[index]).sum();
        let noise = NOISE * size / (self.centre.len() as f64).sqrt();
        Real::near((up - down) / 2.0 - predicted, noise)
    }

    fn change(&self, moved: &[f64]) -> Change {
        let mut change = (0.0, 1.0);
        for (result, y) in (self.results)(moved).into_iter().enumerate() {
            self.add(&mut change, result, y);
        }
        change
    }

    /// Adds `y`, the new value of one result, to `change`. A result that did not move is left out,
    /// so it adds no noise however large it is.
    fn add(&self, change: &mut Change, result: usize, y: f64) {
        if let (Some(&centre), Some(weight)) = (self.centre.get(result), self.upstream.get(result))
            && y.to_bits() != centre.to_bits()
        {
            *change = (change.0 + (y - centre) * weight, change.1 + (y * weight).abs());
        }
    }

    /// The mean of the slopes to each side. Its error includes the amount by which they disagree.
    fn central(&self, sides: [(Change, f64); 2]) -> Real {
        let [right, left] = sides.map(|((change, _), step)| change / step);
        let ((_, size), step) = sides[0];
        let noise = NOISE * size * self.largest_operand.max(1.0) / step.abs();
        Real::near((right + left) / 2.0, (right - left).abs() + noise)
    }
}

fn step(value: f64) -> f64 {
    STEP * value.abs().clamp(1e-2, 1.0)
}
