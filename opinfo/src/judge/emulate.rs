//! Emulates the faults that can excuse a large error, and checks whether they give the kernel's
//! result.

use std::cell::Cell;

use super::scan::Miss;
use super::size::{FEW_PERCENT, Scales};
use super::values::Comparison;
use crate::reference::{Answer, Emulation, Model, longest_sum_in};

/// The numbers of running totals that are emulated: a plain loop, and the widths of vector
/// registers.
const LANES: [usize; 5] = [1, 4, 8, 16, 32];
/// The share of an error that an emulated fault may leave unexplained, if the unexplained part is
/// within the bound.
const LEFT_TO_ROUNDING: f64 = 0.75;
/// The share that may be left unexplained if that part is outside the bound, but still small.
const LEFT_TO_ORDER: f64 = 0.33;

/// Of each kind of fault, the index of the emulation that last explained a sample of the cell.
#[derive(Default)]
pub(super) struct LikeliestFaults {
    overflow: Cell<usize>,
    narrow_sum: Cell<usize>,
}

impl Comparison<'_> {
    /// Removes the misses that the overflow of an intermediate explains.
    pub(super) fn remove_overflows(&self, misses: &mut Vec<Miss>) {
        let ways = [Emulation::Overflow, Emulation::DivisorOverflow].into_iter();
        let ways = ways.chain(self.saturates().then_some(Emulation::Saturation));
        let careless = Model { sums: self.model.sums, ..self.lenient_model() };
        let models =
            [self.model, careless].map(|base| ways.clone().map(move |emulation| (base, emulation)));
        let models =
            models.into_iter().flatten().map(|(base, emulation)| Model { emulation, ..base });
        self.remove_explained(
            Vec::from_iter(models),
            &self.judge.likeliest.overflow,
            misses,
            Self::is_overflow,
        );
    }

    fn saturates(&self) -> bool {
        self.dtype.is_mini_float() && self.judge.dtypes().conventions().f8_saturates != Some(false)
    }

    /// Removes the misses that are explained by keeping running totals in the narrow dtype.
    pub(super) fn remove_narrow_sums(&self, misses: &mut Vec<Miss>) {
        let steps = self.lenient_model().steps;
        let model =
            |lanes| Model { steps, emulation: Emulation::NarrowSums { lanes }, ..self.model };
        if steps != self.model.sums {
            self.remove_explained(
                LANES.map(model).into(),
                &self.judge.likeliest.narrow_sum,
                misses,
                Self::is_explained,
            );
        }
    }

    /// Removes the misses that any of `models` explains. The order in which they are tried changes
    /// nothing but the time, so the one that explained the cell's last sample goes first.
    fn remove_explained(
        &self,
        models: Vec<Model>,
        likeliest: &Cell<usize>,
        misses: &mut Vec<Miss>,
        is_explained: fn(&Self, Miss, &[Answer], &Scales<'_>) -> bool,
    ) {
        // A user's plain reference has no steps in which a fault could be emulated.
        if self.judge.reference.is_plain() {
            return;
        }
        let first = likeliest.get();
        for index in (0..models.len()).map(|turn| (first + turn) % models.len()) {
            if misses.is_empty() {
                return;
            }
            let (emulated, longest_sum) = longest_sum_in(|| self.under(models[index]));
            let scales = self.scales(&emulated);
            misses.retain(|&miss| !is_explained(self, miss, &emulated, &scales));
            if misses.is_empty() {
                likeliest.set(index);
            }
            // Up to two terms give the same sum in any number of lanes.
            if matches!(models[index].emulation, Emulation::NarrowSums { .. }) && longest_sum <= 2 {
                return;
            }
        }
    }

    /// Whether the result is far nearer to the emulated answer than to the right one.
    fn is_explained(&self, miss: Miss, emulated: &[Answer], scales: &Scales<'_>) -> bool {
        let (got, value) = (miss.got.to_f64(), miss.among(emulated).value());
        let expected = self.expected(miss);
        // A kernel that saturates does so in its last step too.
        let is_saturated =
            self.saturates() && self.dtype.format().is_some_and(|format| got.abs() == format.max);
        let value =
            if is_saturated && value.is_finite() && value / got > 1.0 { got } else { value };
        if !expected.value().is_finite() {
            return false;
        }
        if !got.is_finite() {
            return !value.is_finite();
        }
        let (left, error) = ((got - value).abs(), (got - expected.value()).abs());
        let bound = self.criterion_at(miss, 1.0).bounded(expected).error;
        let is_close = || {
            self.is_within_few_ulps(miss, value) || left <= bound + FEW_PERCENT * scales.at(miss)
        };
        left <= bound && left <= LEFT_TO_ROUNDING * error
            || left <= LEFT_TO_ORDER * error && is_close()
    }

    /// Whether an overflow explains a miss. An infinite intermediate can end as infinity, NaN or
    /// zero, by the order of the later steps. So each of those is explained if the emulated
    /// overflow spoils the element.
    fn is_overflow(&self, miss: Miss, emulated: &[Answer], scales: &Scales<'_>) -> bool {
        let (spoiled, got) = (miss.among(emulated).real(), miss.got.to_f64());
        let is_spoiled = spoiled.is_unknown()
            || !spoiled.value.is_finite()
            || self.passes(Miss { got: spoiled.value.into(), ..miss }, &self.answers, 1.0)
                == Some(false);
        let is_lost = !got.is_finite() || got == 0.0;
        is_lost && is_spoiled && self.expected(miss).value().is_finite()
            || self.is_explained(miss, emulated, scales)
    }
}
