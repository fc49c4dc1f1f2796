//! Matches wrong values against the faults that commonly cause them.

use super::CellJudge;
use super::scan::Miss;
use super::size::FEW_PERCENT;
use super::values::Comparison;
use crate::call::{Call, Input};
use crate::reference::Model;
use crate::samples::Sample;
use crate::tensor::{DType, Scalar, Tensor};

/// A fault that would give the values that were seen.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Explanation {
    SummedIn(DType),
    ThroughFloat(DType),
    ComputedIn(DType),
    Truncated,
    /// A formula that the reference names as less careful.
    NaiveFormula,
}

/// An error below this fraction of a lower precision's bound is too small to come from that
/// precision.
const LEAST_OF_BOUND: f64 = 1.0 / 256.0;

impl CellJudge<'_> {
    /// The fault that explains the wrong values of a sample. A fault is not named if its bound is so
    /// wide that it would explain anything.
    pub(crate) fn explain(
        &self,
        sample: &Sample,
        outputs: &[Option<Tensor>],
    ) -> Option<Explanation> {
        if self.decodes() || self.op.properties.is_some() {
            return None;
        }
        let call = self.for_reference(&self.call(sample)).into_owned();
        let outputs = &*self.as_judged(sample, &call, outputs);
        let mut comparison = Comparison::new(self, &call, outputs, sample.is_random).ok()?;
        let (model, misses) = (comparison.model, comparison.first_scan().ok()?.misses);
        if !comparison.dtype.is_float() {
            let floats = [DType::F64, DType::F32].into_iter();
            return floats
                .into_iter()
                .find(|&float| comparison.matches_through(float))
                .map(Explanation::ThroughFloat);
        }
        if misses.iter().any(|miss| comparison.answers[miss.output].positions.is_some()) {
            return None;
        }
        let mut unexplained = misses.clone();
        comparison.remove_narrow_sums(&mut unexplained);
        // Explaining most misses is enough. Where the sum's error is as small as the other
        // roundings, they hide it in some elements.
        if 2 * unexplained.len() < misses.len() && comparison.are_close(&unexplained) {
            let steps = comparison.lenient_model().steps;
            let narrow = DType::KNOWN.iter().find(|dtype| dtype.format() == Some(steps));
            return narrow.copied().map(Explanation::SummedIn);
        }
        // The bounds below would fit any error of their size, whatever its cause. So they are used
        // only to explain small errors.
        if !comparison.are_close(&misses) {
            return None;
        }
        let naive = comparison.scan(&comparison.under(Model { naive: true, ..model }));
        if naive.misses.is_empty() && naive.is_conclusive() {
            return Some(Explanation::NaiveFormula);
        }
        let lower: &[DType] = match comparison.dtype {
            DType::F64 => &[DType::F32],
            DType::F32 => &[DType::F16, DType::BF16],
            _ => &[],
        };
        let finite = comparison
            .tensors()
            .all(|(_, tensor)| tensor.scalars().all(|s| s.to_f64().is_finite()));
        let errs_like = |&dtype: &DType| {
            let scan = comparison.scan(&comparison.under(self.reference.model(dtype)));
            let is_that_far = scan.accuracy.is_some_and(|worst| worst.over_bound > LEAST_OF_BOUND);
            scan.misses.is_empty() && scan.is_conclusive() && is_that_far
        };
        lower.iter().copied().filter(|_| finite).find(errs_like).map(Explanation::ComputedIn)
    }
}

impl Comparison<'_> {
    fn are_close(&self, misses: &[Miss]) -> bool {
        let scales = self.scales(&self.answers);
        misses.iter().all(|&miss| self.relative_error(miss, &scales) <= FEW_PERCENT)
    }

    /// Whether the integer outputs are what a kernel gives if it passes the operands or the answer
    /// through the dtype `float`.
    fn matches_through(&self, float: DType) -> bool {
        let through = |value: Scalar, dtype: DType| {
            let (low, high) = dtype.exact_integers();
            Scalar::Int((value.rounded(float).to_f64() as i128).clamp(low, high))
        };
        let rounded = |input: &Input| {
            let (storage, dtype) = (&input.storage, input.storage.dtype());
            let values = storage
                .scalars()
                .map(|value| if dtype.is_float() { value } else { through(value, dtype) });
            Input { storage: Tensor::from_scalars(dtype, storage.shape(), values), ..input.clone() }
        };
        let call =
            Call { inputs: self.call.inputs.iter().map(rounded).collect(), ..self.call.clone() };
        let Ok(from_rounded) =
            self.judge.reference.answers_under(self.model, &call, self.dtype, None)
        else {
            return false;
        };
        self.scan(&self.answers).misses.iter().all(|miss| {
            let Some(tensor) = &self.outputs[miss.output] else { return false };
            [&*self.answers, &from_rounded].into_iter().any(|answers| {
                match answers[miss.output].array.at(miss.position).as_integer() {
                    Some(value) => {
                        miss.got == Scalar::Int(value)
                            || miss.got == through(value.into(), tensor.dtype())
                    }
                    None => false,
                }
            })
        })
    }
}
