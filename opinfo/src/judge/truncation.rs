//! Tells 16-bit results that were truncated from those that were rounded.

use std::collections::HashSet;

use super::scan::Miss;
use super::values::Comparison;
use crate::reference::{Marks, Number};
use crate::tensor::{Class, FloatFormat};

/// Truncation shows as a mean error above this many ULPs. The mean must also exceed
/// `BIAS_STANDARD_ERRORS` standard errors.
const BIAS_ULPS: f64 = 0.3;
const BIAS_STANDARD_ERRORS: f64 = 4.0;
const MIN_ELEMENTS_FOR_BIAS: usize = 64;
/// The results must span this factor in size. Among results of one size, a small constant that is
/// rounded away looks like truncation.
const BIAS_SPAN: f64 = 16.0;
/// At most one in this many results may fail to look truncated.
const RESULTS_PER_EXCEPTION: usize = 50;
/// Truncation is looked for in at most this many results.
const MOST_ELEMENTS: usize = 1 << 17;
/// If this many results all fall short by under one ULP, that is not an accident of a narrow sum.
pub(super) const CONCLUSIVE_ELEMENTS: usize = 8;

/// Whether a shortfall is what cutting off bits gives, which is from 0 to 1 ULP. The margin allows
/// for the kernel's own error before the bits are cut.
fn is_cut_off(shortfall: f64) -> bool {
    (-0.01..1.01).contains(&shortfall)
}

/// By how many ULPs a result is closer to zero than its answer. `None` unless the answer is a
/// normal number without marks that needs rounding.
#[inline(always)]
fn shortfall(format: &FloatFormat, got: f64, expected: Number) -> Option<f64> {
    let (real, magnitude) = (expected.real(), expected.value().abs());
    let ordinary =
        (format.min_normal..format.max).contains(&magnitude) && real.marks == Marks::NONE;
    let inexact = || real.error > 0.0 && !real.is_unknown() && format.round(magnitude) != magnitude;
    (ordinary && inexact()).then(|| (magnitude - got * real.value.signum()) / format.ulp(magnitude))
}

impl Comparison<'_> {
    /// The format of the first output, if truncation is looked for in it.
    fn narrow_format(&self) -> Option<&'static FloatFormat> {
        let dtype = self.outputs.first()?.as_ref()?.dtype();
        let Class::HalfFloat(format) = dtype.class() else { return None };
        (self.judge.tolerance.is_none() && self.criterion(0, dtype, 1.0).steps == 0.0)
            .then_some(format)
    }

    /// The shortfalls of the first output, if there are at least `fewest` and nearly all are what
    /// cutting off bits gives. Equal answers err alike, and count once.
    fn cut_off_shortfalls(&self, fewest: usize) -> Option<Vec<f64>> {
        let (format, tensor) = (self.narrow_format()?, self.outputs.first()?.as_ref()?);
        if tensor.len() < fewest {
            return None;
        }
        let (mut shortfalls, mut seen, mut others) = (Vec::new(), HashSet::new(), 0);
        let mut latest = None;
        let count = tensor.len().min(MOST_ELEMENTS);
        let results = tensor.float_pieces().flat_map(|(_, piece)| piece).take(count);
        for (got, answer) in results.zip(self.answers[0].array.numbers()) {
            let Some(shortfall) = shortfall(format, got, answer) else { continue };
            let size = answer.value().abs().to_bits();
            if latest.replace(size) != Some(size) && seen.insert(size) {
                shortfalls.push(shortfall);
                others += usize::from(!is_cut_off(shortfall));
            }
            // Half of all correctly rounded results do not look truncated, so an honest kernel is
            // cleared early.
            if others * RESULTS_PER_EXCEPTION > count {
                return None;
            }
        }
        (shortfalls.len() >= fewest.max(others * RESULTS_PER_EXCEPTION)).then_some(shortfalls)
    }

    /// Whether truncation explains every miss and fits nearly all results, of which there are at
    /// least `fewest`.
    pub(super) fn is_truncated(&self, misses: &[Miss], fewest: usize) -> bool {
        let Some(format) = self.narrow_format() else { return false };
        let explained = |&miss: &Miss| {
            let shortfall = shortfall(format, miss.got.to_f64(), self.expected(miss));
            miss.output == 0 && shortfall.is_some_and(is_cut_off)
        };
        misses.iter().all(explained) && self.cut_off_shortfalls(fewest).is_some()
    }

    /// The mean error toward zero, in ULPs, if results within their bounds are truncated.
    ///
    /// A rounded constant biases honest results too, so the errors must also be spread over the one
    /// ULP below the answer.
    pub(super) fn bias(&self) -> Option<f64> {
        let shortfalls = self.cut_off_shortfalls(MIN_ELEMENTS_FOR_BIAS)?;
        let count = shortfalls.len() as f64;
        let mean = shortfalls.iter().sum::<f64>() / count;
        let deviation = (shortfalls.iter().map(|s| (s - mean).powi(2)).sum::<f64>() / count).sqrt();
        let biased = mean > BIAS_ULPS && mean > BIAS_STANDARD_ERRORS * deviation / count.sqrt();
        // Shortfalls that are spread evenly over one ULP, as truncation leaves them, deviate by 0.29.
        let spread = deviation > 0.2;
        (biased && spread && self.spans_sizes() && self.has_many_results()).then_some(mean)
    }

    /// Answers that differ by less than an ULP can all come back as one value, which is one error.
    fn has_many_results(&self) -> bool {
        let results = self.tensors().take(1).flat_map(|(_, tensor)| tensor.floats());
        HashSet::<u64>::from_iter(results.map(f64::to_bits)).len() >= MIN_ELEMENTS_FOR_BIAS / 2
    }

    fn spans_sizes(&self) -> bool {
        let answers = self.answers[0].array.numbers().map(|answer| answer.value().abs());
        let sizes = answers.filter(|size| size.is_normal());
        sizes.clone().fold(0.0, f64::max) >= BIAS_SPAN * sizes.fold(f64::INFINITY, f64::min)
    }
}
