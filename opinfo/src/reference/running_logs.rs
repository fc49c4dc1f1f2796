//! The running `logsumexp`, of reals and of complex numbers.

use super::complex::{Complex, Estimate};
use super::model::Model;
use super::point::Point;

/// The results of one row. A kernel may add one term after another in the domain of logarithms, so
/// each step rounds the result so far.
fn of_row(row: &[Estimate], is_complex: bool) -> Vec<Estimate> {
    let Model { steps, sums, function_error, .. } = Model::current();
    // The sum so far is `exp(peak) * total`, and that of the terms' sizes is `exp(peak) * mass`.
    let (mut peak, mut total, mut mass, mut drift) = (f64::NEG_INFINITY, Point::ZERO, 0.0, 0.0);
    let mut spoiled: Option<f64> = None;
    let result = |x: &Estimate| {
        let is_masked = x.value == f64::NEG_INFINITY.into();
        if !x.value.is_finite() && !is_masked {
            spoiled = Some(spoiled.unwrap_or(0.0) + x.value.0);
        }
        if let Some(value) = spoiled.or((is_masked && mass == 0.0).then_some(peak)) {
            return Estimate::new(value.into(), if is_complex { f64::INFINITY } else { 0.0 });
        }
        let next = peak.max(x.value.0);
        let (kept, term) = (pxfm::f_exp(peak - next), (x.value - next.into()).exp());
        (peak, total, mass) = (next, total * kept + term, mass * kept + term.abs());
        let value = total.ln() + peak.into();
        let size = value.0.abs() + if is_complex { x.value.1.abs() + 8.0 } else { 2.0 };
        drift =
            drift * kept + mass * (2.0 * sums.unit * size + function_error) + term.abs() * x.error;
        Estimate::new(value, drift / total.abs() + steps.unit * size)
    };
    row.iter().map(result).collect()
}

/// The gradient of one row: element `j` gets `upstream[i] * exp(x[j] - y[i])` from each `i >= j`.
fn gradient_of_row([x, y, upstream]: [&[Estimate]; 3]) -> Vec<Estimate> {
    let (mut total, mut mass, mut worst) = (Point::ZERO, 0.0, 0.0_f64);
    let (mut gradients, unit) = (x.to_vec(), Model::current().steps.unit);
    for at in (0..x.len()).rev() {
        let later = y.get(at + 1).map_or(Point::ZERO, |later| (y[at].value - later.value).exp());
        total = total * later.conj() + upstream[at].value;
        mass = mass * later.abs() + upstream[at].value.abs();
        // Libraries take the later results through a second running `logsumexp`.
        worst = worst.max(y[at].error) + Model::current().sums.unit * (y[at].value.abs() + 2.0);
        let share = (x[at].value - y[at].value).exp();
        let relative = 2.0 * worst + unit * (x[at].value.abs() + 4.0);
        let error = mass * share.abs() * relative.exp_m1() + Model::current().steps.min_normal;
        gradients[at] = Estimate::new(total * share.conj(), error);
    }
    gradients
}

impl Complex {
    /// `ln(cumsum(exp(self)))` along the last axis.
    pub fn logcumsumexp(&self) -> Self {
        let (shape, is_complex) = (self.shape().to_vec(), self.is_complex());
        let (operands, length) = (self.estimates(), shape[shape.len() - 1].max(1));
        let results =
            Vec::from_iter(operands.chunks(length).flat_map(|row| of_row(row, is_complex)));
        let result = Self::of_estimates(&shape, is_complex, &results);
        result.with_rules(&[self], move |gradient, _| {
            let upstream = gradient.estimates();
            let rows =
                operands.chunks(length).zip(results.chunks(length)).zip(upstream.chunks(length));
            let gradients = rows.flat_map(|((x, y), upstream)| gradient_of_row([x, y, upstream]));
            Self::of_estimates(&shape, is_complex, &Vec::from_iter(gradients))
        })
    }
}
