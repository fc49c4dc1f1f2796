//! Decides whether a result outside its bound is `imprecise` or `wrong`.
//!
//! A reviewer is likely to accept an `imprecise` kernel, so the bar for it is high. Every element
//! must still be close to its answer, or be what emulating a known fault gives.

use super::accept::looks_overflowed;
use super::scan::{Atypical, Miss};
use super::size::FEW_PERCENT;
use super::truncation::CONCLUSIVE_ELEMENTS;
use super::values::Comparison;
use super::{Failure, Symptom};
use crate::reference::Marks;
use crate::result::Status;

/// In f32 and f64, the lenient bound is this many times that of the lenient model.
const WIDE_LENIENCY: f64 = 16.0;

impl Comparison<'_> {
    /// How the sample failed. `None` if no miss can be held against the kernel.
    pub(super) fn failure(
        &self,
        mut misses: Vec<Miss>,
        atypical: Option<Atypical>,
    ) -> Option<Failure> {
        if self.judge.tolerance.is_none() {
            self.remove_unjudged(&mut misses);
        }
        let size = (!misses.is_empty()).then(|| self.size(&misses, atypical))?;
        let (status, symptom, shown) = self.grade(misses);
        Some(Failure {
            size: Some(size),
            ..Failure::new(status, symptom, self.describe(shown, atypical))
        })
    }

    /// Takes out the misses that a careful kernel could have too.
    fn remove_unjudged(&self, misses: &mut Vec<Miss>) {
        let combines = !self.judge.op.elementwise;
        // Overflowed values can add up to anything, in a gradient or in the unknown steps of a
        // user's op.
        let leaves_any_value =
            combines && (self.call.upstream.is_some() || self.judge.reference.is_plain());
        let overflows_f32 =
            |miss: &Miss| self.expected(*miss).marks().intersects(Marks::OVERFLOWED_WIDE);
        // A factor near zero may have either sign, which a plain reference cannot rule out.
        let may_flip_infinity = |miss: &Miss| {
            let both =
                self.expected(*miss).value().is_infinite() && miss.got.to_f64().is_infinite();
            both && self.judge.reference.is_plain() && combines
        };
        let mut doubtful: Vec<Miss> =
            misses.extract_if(.., |miss| overflows_f32(miss) || may_flip_infinity(miss)).collect();
        doubtful.retain(|miss| !leaves_any_value && !looks_overflowed(miss.got));
        self.remove_overflows(&mut doubtful);
        misses.append(&mut doubtful);
    }

    /// The status, the symptom, and the element that shows them.
    fn grade(&self, mut misses: Vec<Miss>) -> (Status, Symptom, Miss) {
        let first = misses[0];
        let wrong = |miss| (Status::Wrong, self.symptom(miss), miss);
        let is_discrete = |miss: &&Miss| !self.criterion_at(**miss, 1.0).dtype.is_float();
        if let Some(&miss) = misses.iter().find(is_discrete) {
            return wrong(miss);
        }
        if self.is_truncated(&misses, CONCLUSIVE_ELEMENTS) {
            return (Status::Imprecise, Symptom::Bias, first);
        }
        let is_truncated = self.is_truncated(&misses, 1);
        let only_moves = self.judge.op.moves_data && self.call.upstream.is_none();
        if self.judge.tolerance.is_some() || only_moves && !is_truncated {
            return wrong(first);
        }

        let lenient = self.under(self.lenient_model());
        let is_lenient = |miss| self.passes(miss, &lenient, self.leniency()) != Some(false);
        // A few results that fall short could also come from a narrow sum. They count as truncated
        // only if the lenient model does not cover them.
        if is_truncated && !misses.iter().copied().all(is_lenient) {
            return (Status::Imprecise, Symptom::Bias, first);
        }

        let mut mildest = (Status::Imprecise, Symptom::Value, first);
        let overflows = |miss: &Miss| {
            (self.expected(*miss).marks() | miss.among(&lenient).marks())
                .intersects(Marks::OVERFLOWED)
        };
        if misses.iter().any(overflows) {
            self.remove_overflows(&mut misses);
            if misses.first() != Some(&first) {
                mildest.1 = Symptom::Overflow;
            }
        }

        let scales = self.scales(&self.answers);
        misses.retain(|&miss| {
            let expected = self.expected(miss).real();
            // An answer that needs no rounding, such as that of `floor`, has no ULPs to spare.
            let is_close = expected.error > 0.0 && self.is_within_few_ulps(miss, expected.value)
                || self.relative_error(miss, &scales) <= FEW_PERCENT && is_lenient(miss);
            !is_close
        });
        let infinite = misses.iter().copied().find(|miss| !miss.got.to_f64().is_finite());
        self.remove_narrow_sums(&mut misses);
        match (misses.first(), infinite) {
            (Some(&miss), _) => wrong(miss),
            (None, Some(miss)) => (Status::Imprecise, Symptom::Overflow, miss),
            (None, None) => mildest,
        }
    }

    /// What the bounds of the lenient model are multiplied by.
    fn leniency(&self) -> f64 {
        let is_wide = self.model.steps.precision >= 24;
        let is_estimated_gradient =
            self.judge.reference.is_plain() && self.call.upstream.is_some() && !self.is_measured();
        if is_wide || is_estimated_gradient { WIDE_LENIENCY } else { 1.0 }
    }

    fn symptom(&self, miss: Miss) -> Symptom {
        match (self.expected(miss).value(), miss.got.to_f64()) {
            (expected, _) if expected.is_nan() => Symptom::LostNan,
            (_, got) if !got.is_finite() => Symptom::NotFinite,
            _ => Symptom::Value,
        }
    }
}
