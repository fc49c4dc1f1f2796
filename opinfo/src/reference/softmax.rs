//! Softmax and its relatives, as good kernels compute them: less the greatest value of each row.

use super::array::Array;
use super::ordinary::greater;

impl Array {
    /// `exp(self) / sum(exp(self))` along `axis`.
    pub fn softmax(&self, axis: usize) -> Self {
        let powers = (self - self.peaks(&[axis])).exp();
        &powers / powers.sum([axis])
    }

    /// The softmax of the elements where `is_visible` holds. The others get a weight of exactly zero.
    pub(crate) fn softmax_among(&self, is_visible: &Self, axis: usize) -> Self {
        let peaks = Self::select(is_visible, self.detach(), f64::NEG_INFINITY).peaks(&[axis]);
        let powers = Self::select(is_visible, (self - peaks).exp(), 0.0);
        &powers / powers.sum([axis])
    }

    /// `self - ln(sum(exp(self)))` along `axis`.
    pub fn log_softmax(&self, axis: usize) -> Self {
        let peaks = self.peaks(&[axis]);
        let shifted = self - &peaks;
        let log_total = shifted.exp().sum([axis]).ln();
        (shifted - &log_total).or_naive(|| self - (peaks + &log_total))
    }

    /// `ln(sum(exp(self)))` over `axes`, which stay with length 1.
    pub fn logsumexp(&self, axes: impl AsRef<[usize]>) -> Self {
        let (axes, peaks) = (axes.as_ref(), self.peaks(axes.as_ref()));
        let shift = Self::select(&peaks.test(f64::is_finite), &peaks, 0.0);
        let result = (self.detach() - &shift).exp().sum(axes).ln() + shift;
        // The gradient comes from the rounded result, as it does in libraries.
        result.with_slope(self, |x, result| (x - result).exp())
    }

    /// The greatest number of each row. It cancels out, so it has no error and no gradient.
    pub(crate) fn peaks(&self, axes: &[usize]) -> Self {
        let (rows, shape) = self.detach().rows_over(axes);
        let ([count, length], values) = (rows.dims(), rows.values());
        let peak = |row: usize| {
            let row = values[row * length..][..length].iter();
            row.fold(f64::NEG_INFINITY, |peak, &value| greater(value, peak))
        };
        Self::exact(&shape, (0..count).map(peak).collect())
    }
}
