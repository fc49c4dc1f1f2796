//! Measures the error of a result relative to the size of that result.

use std::cell::OnceCell;

use super::scan::{Atypical, Miss};
use super::values::Comparison;
use crate::reference::{Answer, Number};
use crate::result::ErrorSize;
use crate::tensor::Scalar;

/// The share of a result's scale within which an error is small.
pub(super) const FEW_PERCENT: f64 = 0.05;
const FEW_ULPS: f64 = 4.0;

/// What the errors of some answers are measured against.
pub(super) struct Scales<'a> {
    answers: &'a [Answer],
    is_elementwise: bool,
    /// The share of an answer's bound that the f64 reference's own rounding can make up.
    noise: f64,
    /// The size of an ordinary element of each output, once it is asked for.
    ordinary: Vec<OnceCell<f64>>,
}

impl Scales<'_> {
    /// The scale of an element: its own size, or that of an ordinary element if that is larger. A
    /// small element may be what is left of a difference of ordinary ones.
    pub fn at(&self, miss: Miss) -> f64 {
        let ordinary = self.ordinary[miss.output].get_or_init(|| self.ordinary_size(miss.output));
        self.size_of(miss.among(self.answers)).max(*ordinary)
    }

    /// The size of an answer. Where terms cancel, the reference's own rounding error counts as
    /// zero.
    fn size_of(&self, answer: Number) -> f64 {
        let (size, noise) = (answer.value().abs(), self.noise * answer.real().error);
        if noise.is_finite() && size <= noise { 0.0 } else { size }
    }

    /// The median size, which a few huge elements do not raise. An elementwise function such as
    /// `silu` has many tiny results, so its scale is at least its largest result, capped at 1.
    fn ordinary_size(&self, output: usize) -> f64 {
        let sizes = self.answers[output].array.numbers().map(|value| self.size_of(value));
        let mut sizes: Vec<f64> = sizes.filter(|size| size.is_finite() && *size > 0.0).collect();
        let Some(last) = sizes.len().checked_sub(1) else { return 0.0 };
        let median = *sizes.select_nth_unstable_by(last / 2, f64::total_cmp).1;
        match self.is_elementwise {
            true => median.max(sizes.into_iter().fold(0.0, f64::max).min(1.0)),
            false => median,
        }
    }
}

impl Comparison<'_> {
    pub(super) fn scales<'a>(&self, answers: &'a [Answer]) -> Scales<'a> {
        let ordinary = vec![OnceCell::new(); answers.len()];
        let noise = 2f64.powi(self.model.sums.precision - f64::MANTISSA_DIGITS as i32);
        Scales { answers, is_elementwise: self.judge.op.elementwise, noise, ordinary }
    }

    /// Whether the result is within a few ULPs of `value`. It must also be off by less than half of
    /// `value`, since in f8 a few ULPs can reach that far.
    pub(super) fn is_within_few_ulps(&self, miss: Miss, value: f64) -> bool {
        let distance = (miss.got.to_f64() - value).abs();
        let format = self.criterion_at(miss, 1.0).dtype.format();
        format.is_some_and(|format| distance <= FEW_ULPS * format.ulp(value))
            && distance < value.abs() / 2.0
    }

    /// The error of an element, as a share of its scale. It is NaN or infinite unless both the
    /// result and the answer are finite.
    pub(super) fn relative_error(&self, miss: Miss, scales: &Scales<'_>) -> f64 {
        let expected = self.expected(miss);
        let distance = match (miss.got, expected.as_integer()) {
            (Scalar::Int(got), Some(expected)) => got.abs_diff(expected) as f64,
            _ => (miss.got.to_f64() - expected.value()).abs(),
        };
        distance / Some(scales.at(miss)).filter(|scale| *scale > 0.0).unwrap_or(1.0)
    }

    pub(super) fn size(&self, misses: &[Miss], atypical: Option<Atypical>) -> ErrorSize {
        let scales = self.scales(&self.answers);
        let over_bound = |&miss: &Miss| {
            let error = self.criterion_at(miss, 1.0).error(self.expected(miss), miss.got);
            error.map_or(f64::INFINITY, |(_, over_bound)| over_bound)
        };
        // `min` drops a NaN.
        let error = |&miss: &Miss| self.relative_error(miss, &scales).min(f64::INFINITY);
        ErrorSize::new(
            misses.iter().map(error).fold(0.0, f64::max),
            misses.len(),
            atypical.map_or_else(
                || misses.iter().map(over_bound).fold(0.0, f64::max),
                |whole| whole.ratio / whole.limit,
            ),
        )
    }
}
