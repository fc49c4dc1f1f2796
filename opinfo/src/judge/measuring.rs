//! Asks a worker for the answers and the spreads of one call of a measured reference.

use super::dtypes::{CellDTypes, coarser};
use super::estimate::Estimate;
use super::measured::{narrowest, widen, with_marks_of};
use crate::call::{Call, Input, Misuse};
use crate::op::{AskToMeasure, Yields};
use crate::reference::{Answer, Array, EvalError, Marks, Model, Noise, reject};
use crate::tensor::{DType, Tensor};

/// One call of a measured reference. Errors unwind, as those of any reference do.
pub(super) struct MeasuredRun<'a> {
    pub ask: &'a AskToMeasure,
    pub dtypes: &'a CellDTypes<'a>,
    pub call: &'a Call,
    /// The dtype that the op computes in.
    pub dtype: DType,
    pub model: Model,
}

impl MeasuredRun<'_> {
    /// The outputs, or the gradients of the operands as the kernel sees them, with their narrowest
    /// bounds.
    pub fn answers(&self) -> Vec<Answer> {
        let operands = Vec::from_iter(self.call.inputs.iter().map(Input::as_seen));
        let elementwise = self.dtypes.op.elementwise;
        let estimate = Estimate { model: &self.model, operands: &operands, elementwise };
        // The squares of such an operand vanish even in f32, and what is divided by them overflows.
        let is_tiny = |operand: &Tensor| {
            let largest = operand.to_f64().into_iter().map(f64::abs).fold(0.0, f64::max);
            largest > 0.0 && largest * largest < self.model.wide().min_normal
        };
        let may_underflow = !elementwise && operands.iter().any(is_tiny);
        let answer = |(index, returned): (usize, &Tensor)| {
            let tensor = &returned.in_parts();
            let array = match tensor.dtype().is_float() {
                true => {
                    let mut reals = narrowest(tensor.to_f64(), self.stored_in(index), &self.model);
                    if may_underflow {
                        reals.marks = vec![Marks::OVERFLOWED_WIDE; tensor.len()];
                    }
                    let estimated = match self.call.upstream {
                        Some(_) => estimate.of_gradient(tensor),
                        None => estimate.results(tensor, &[]),
                    };
                    Array::of_reals(tensor.shape(), with_marks_of(reals, &estimated))
                }
                false => Array::of_tensor(tensor),
            };
            let dtype = self.dtypes.given_by_reference(index, returned.dtype());
            let is_complex = returned.dtype().is_complex();
            Answer { array, positions: None, dtype, is_measured: true, is_complex }
        };
        self.without_noise().0.iter().enumerate().map(answer).collect()
    }

    /// How much work one run of the reference does.
    pub fn work(&self) -> u64 {
        self.without_noise().1
    }

    /// Widens the answers by one round of runs.
    pub fn widen(&self, answers: &mut [Answer], round: u32) {
        let changes = self.round(round);
        let mut pairs = answers.iter_mut().zip(&changes).enumerate();
        let fit = pairs.all(|(index, (answer, changes))| {
            widen(
                answer,
                changes,
                round,
                answer.dtype.filter(|_| !answer.is_complex).unwrap_or(self.stored_in(index)),
            )
        });
        if !fit || changes.len() != answers.len() {
            Misuse::raise("the worker's tensors are not the spreads of its answers");
        }
    }

    fn without_noise(&self) -> (Vec<Tensor>, u64) {
        let mut tensors = self.round(0);
        let work = tensors.pop().and_then(|last| last.as_slice::<u64>().ok()?.first().copied());
        match work.filter(|_| !tensors.is_empty()) {
            Some(work) => (tensors, work),
            None => Misuse::raise("the worker's tensors are not answers and their work"),
        }
    }

    fn round(&self, round: u32) -> Vec<Tensor> {
        let is_wide = |input: &&Input| {
            let format = input.storage.dtype().format();
            format.is_some_and(|format| format.precision > self.model.steps.precision)
        };
        let wide = self.call.inputs.iter().filter(is_wide).map(|input| input.name.clone());
        match (self.ask)(self.call, Noise::new(round, &self.model, wide.collect())) {
            Ok(tensors) => tensors,
            Err(EvalError::Invalid(reason)) => reject(&reason),
            Err(EvalError::Panicked(message)) => Misuse::raise(message),
        }
    }

    /// The dtype that an output or a gradient is rounded to.
    fn stored_in(&self, index: usize) -> DType {
        let mut differentiated = self.call.inputs.iter().filter(|input| input.wants_gradient);
        let yields = self.dtypes.outputs.get(index).map(|output| output.yields);
        match (differentiated.nth(index), self.dtypes.of_output(index).first()) {
            (Some(input), _) => input.storage.dtype(),
            (None, Some(&dtype)) if yields.is_some_and(|yields| yields != Yields::Same) => {
                dtype.part()
            }
            (None, Some(&dtype)) => coarser(self.dtype, dtype),
            (None, None) => self.dtype,
        }
    }
}
