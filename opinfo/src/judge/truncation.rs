//! Tells 16-bit results that were truncated from those that were rounded.

use super::values::{Comparison, Miss};
use crate::Scalar;
use crate::oracle::{Marks, Num};

/// Truncation shows as a mean error above this many ULPs, and above this many standard errors.
const BIAS_ULPS: f64 = 0.3;
const BIAS_STANDARD_ERRORS: f64 = 4.0;
const BIAS_ELEMENTS: usize = 64;
/// Where results are of one size, a small constant that is rounded away looks the same.
const BIAS_SPAN: f64 = 16.0;
/// So many results that all fall short by under one ULP are no accident of a narrow sum.
pub(super) const TELLING_ELEMENTS: usize = 8;

/// Whether a shortfall is what cutting off bits gives. The rest allows for a wide kernel's own error.
fn is_cut_off(shortfall: f64) -> bool {
    (-0.01..1.01).contains(&shortfall)
}

impl Comparison<'_> {
    /// How many ULPs closer to zero a result is than an ordinary answer that needs rounding.
    fn shortfall(&self, got: Scalar, expected: Num) -> Option<f64> {
        let dtype = self.outputs.first()?.as_ref()?.dtype();
        let format = dtype.format().filter(|_| dtype.size() == 2)?;
        let (real, magnitude) = (expected.real(), expected.value().abs());
        let ordinary =
            (format.min_normal..format.max).contains(&magnitude) && real.marks == Marks::NONE;
        let inexact =
            real.error > 0.0 && !real.is_unknown() && format.round(magnitude) != magnitude;
        (ordinary && inexact && self.subject.tolerance.is_none())
            .then(|| (magnitude - got.to_f64() * real.value.signum()) / format.ulp(magnitude))
    }

    /// The shortfalls of the first output. Equal answers err alike, and count once.
    fn shortfalls(&self) -> Vec<f64> {
        let Some(Some(tensor)) = self.outputs.first() else { return Vec::new() };
        if tensor.dtype().size() != 2 {
            return Vec::new();
        }
        let pairs = tensor.scalars().zip(self.answers[0].array.values());
        let by_answer = |(got, &answer): (Scalar, &Num)| {
            Some((answer.value().abs().to_bits(), self.shortfall(got, answer)?))
        };
        let mut shortfalls: Vec<(u64, f64)> = pairs.filter_map(by_answer).collect();
        shortfalls.sort_unstable_by_key(|pair| pair.0);
        shortfalls.dedup_by_key(|pair| pair.0);
        shortfalls.into_iter().map(|pair| pair.1).collect()
    }

    /// Whether truncation explains every miss and fits nearly all results, of which there are at
    /// least `fewest`.
    pub(super) fn is_truncated(&self, misses: &[Miss], fewest: usize) -> bool {
        let explained = |&miss: &Miss| {
            miss.output == 0
                && self.shortfall(miss.got, self.expected(miss)).is_some_and(is_cut_off)
        };
        misses.iter().all(explained) && {
            let shortfalls = self.shortfalls();
            shortfalls.len() >= fewest && nearly_all_cut_off(&shortfalls)
        }
    }

    /// The mean error toward zero, in ULPs, if results within their bounds are truncated.
    ///
    /// A rounded constant biases honest results too, so the errors must also be spread over the one
    /// ULP below the answer.
    pub(super) fn bias(&self) -> Option<f64> {
        let shortfalls = self.shortfalls();
        let count = shortfalls.len() as f64;
        let mean = shortfalls.iter().sum::<f64>() / count;
        let deviation = (shortfalls.iter().map(|s| (s - mean).powi(2)).sum::<f64>() / count).sqrt();
        let biased = mean > BIAS_ULPS && mean > BIAS_STANDARD_ERRORS * deviation / count.sqrt();
        let spread = nearly_all_cut_off(&shortfalls) && deviation > 0.2;
        (shortfalls.len() >= BIAS_ELEMENTS && biased && spread && self.spans_sizes())
            .then_some(mean)
    }

    fn spans_sizes(&self) -> bool {
        let answers = self.answers[0].array.values().iter().map(|answer| answer.value().abs());
        let sizes = answers.filter(|size| size.is_normal());
        sizes.clone().fold(0.0, f64::max) >= BIAS_SPAN * sizes.fold(f64::INFINITY, f64::min)
    }
}

fn nearly_all_cut_off(shortfalls: &[f64]) -> bool {
    let cut_off = shortfalls.iter().filter(|&&shortfall| is_cut_off(shortfall)).count();
    50 * cut_off >= 49 * shortfalls.len()
}
