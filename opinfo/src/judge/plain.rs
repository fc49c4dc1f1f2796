//! Answers from a user's plain `f64` reference, with default bounds.

use super::differences::Differences;
use super::dtypes::CellDTypes;
use super::estimate::Estimate;
use crate::backend::conventions::Overflow;
use crate::call::{Call, Misuse, Operands, View, viewed};
use crate::op::Rng;
use crate::reference::{Answer, Array, Marks, Model, Real, catch};
use crate::tensor::{DType, Scalar, Strided, Tensor};

/// How much a run of a plain reference finds out, at the cost of running it again.
#[derive(Clone, Copy)]
pub(super) enum Detail<'a> {
    /// The bounds leave out how much the results depend on the rounding of the operands.
    Narrowest,
    Full,
    /// The slopes of a gradient that can show a fault in what the kernel returned. Without that,
    /// every slope is measured.
    Slopes(Option<&'a [Option<Tensor>]>),
}

/// One call of a plain reference.
pub(super) struct PlainRun<'a> {
    pub reference: &'a dyn Fn(&Operands<Tensor>) -> Vec<Tensor>,
    pub dtypes: &'a CellDTypes<'a>,
    pub call: &'a Call,
    pub dtype: DType,
    pub model: &'a Model,
    pub elementwise: bool,
    pub detail: Detail<'a>,
}

impl PlainRun<'_> {
    pub fn answers(&self) -> Vec<Answer> {
        let inputs = &self.call.inputs;
        let storages: Vec<Tensor> = inputs.iter().map(|input| input.storage.clone()).collect();
        let operands = self.viewed(&storages);
        let returned = self.evaluate_whole(operands.clone());
        let outputs = Vec::from_iter(returned.iter().map(Tensor::in_parts));
        let estimate =
            Estimate { model: self.model, operands: &operands, elementwise: self.elementwise };
        if let Some(upstream) = &self.call.upstream {
            let wanted = (0..inputs.len()).filter(|&index| inputs[index].wants_gradient);
            // A gradient is computed from all operands, so the copies in any of them can cancel in it.
            let weights = upstream.to_f64();
            let of_copies = |operand: usize| self.of_copies(&storages, operand, &weights);
            let cancelled = (0..storages.len()).map(of_copies).fold(0.0, f64::max);
            let gradient = |(output, index): (usize, usize)| {
                let of_kernel = |outputs: &[Option<Tensor>]| {
                    outputs.get(output).and_then(Option::as_ref).map_or(Vec::new(), Tensor::to_f64)
                };
                let claimed = if let Detail::Slopes(outputs) = self.detail {
                    outputs.map(of_kernel)
                } else {
                    None
                };
                let shape = inputs[index].storage.shape();
                match self.slopes(&storages, index, &outputs[0], &weights, claimed, &estimate) {
                    Some(slopes) => Array::of_reals(shape, estimate.gradients(slopes, cancelled)),
                    None => Array::unknown().broadcast_to(shape),
                }
            };
            return wanted.enumerate().map(gradient).map(Answer::from).collect();
        }
        let mut sensitivities = match self.dtype.is_float() && matches!(self.detail, Detail::Full) {
            // The reference may fail on the nudged operands. That nudge is then ignored.
            true => estimate.sensitivities(&outputs, |nudged| catch(|| self.evaluate(nudged)).ok()),
            false => Vec::new(),
        };
        sensitivities.resize(outputs.len(), Vec::new());
        let answer = |(index, (output, sensitivities)): (usize, (&Tensor, Vec<f64>))| Answer {
            array: match self.dtype.is_float() && output.dtype().is_float() {
                true => estimate.results(output, &sensitivities),
                false => self.integers(output, &operands),
            },
            positions: None,
            is_measured: false,
            is_complex: returned[index].dtype().is_complex(),
            dtype: self.dtypes.given_by_reference(index, returned[index].dtype()),
        };
        outputs.iter().zip(sensitivities).enumerate().map(answer).collect()
    }

    fn viewed(&self, storages: &[Tensor]) -> Vec<Tensor> {
        let pairs = self.call.inputs.iter().zip(storages);
        pairs.map(|(input, storage)| viewed(storage, input.view.as_ref())).collect()
    }

    /// The results, with the parts of complex ones along one more axis.
    fn evaluate(&self, operands: Vec<Tensor>) -> Vec<Tensor> {
        self.evaluate_whole(operands).iter().map(Tensor::in_parts).collect()
    }

    fn evaluate_whole(&self, operands: Vec<Tensor>) -> Vec<Tensor> {
        let Call { inputs, dtype, attrs, .. } = self.call;
        let named = inputs.iter().map(|input| input.name.clone()).zip(operands).collect();
        let outputs = (self.reference)(&Operands::new(*dtype, named, attrs.clone()));
        if outputs.is_empty() {
            Misuse::raise("it returned no tensor");
        }
        outputs
    }

    fn slopes(
        &self,
        storages: &[Tensor],
        index: usize,
        result: &Tensor,
        upstream: &[f64],
        claimed: Option<Vec<f64>>,
        estimate: &Estimate<'_>,
    ) -> Option<Vec<Real>> {
        let (shape, centre) = (storages[index].shape(), &result.to_f64());
        // No slope can be measured if a result is too large for a small step to change it, or if a
        // result overflows.
        if centre.iter().any(|y| y.is_nan() || y.abs() > self.model.steps.max.min(1e9)) {
            return None;
        }
        let results = &|values: &[f64]| {
            let mut storages = storages.to_vec();
            storages[index] = Tensor::from_floats(DType::F64, shape, values);
            self.evaluate(self.viewed(&storages))[0].to_f64()
        };
        let values = &storages[index].to_f64();
        let largest_operand = estimate.largest_operand();
        let differences = Differences { results, values, centre, upstream, largest_operand };
        Some(match self.elementwise {
            true => differences.elementwise(&self.sources(index, result.shape())),
            false => differences.slopes(claimed.as_deref(), self.model.steps.unit),
        })
    }

    /// For a broadcast operand, about how large the gradients of one element's copies are together.
    /// A kernel rounds each before it adds them, and the slope of the element does not show them.
    fn of_copies(&self, storages: &[Tensor], index: usize, upstream: &[f64]) -> f64 {
        const DIRECTIONS: usize = 3;
        const STEP: f64 = 1e-6;
        let input = &self.call.inputs[index];
        let is_broadcast = matches!(input.view, Some(View::Broadcast { .. }));
        if self.elementwise || !is_broadcast || !input.wants_gradient {
            return 0.0;
        }
        let (operands, rng) = (self.viewed(storages), &mut Rng::new(0, &["copies"]));
        let (shape, values) = (operands[index].shape(), operands[index].to_f64());
        let weighted = |values: &[f64]| {
            let mut operands = operands.clone();
            operands[index] = Tensor::from_floats(DType::F64, shape, values);
            let results = self.evaluate(operands)[0].to_f64();
            results.iter().zip(upstream).map(|(result, weight)| result * weight).sum::<f64>()
        };
        // Along random signs, the square of the slope is about the sum of the squares of all slopes.
        let centre = weighted(&values);
        let square = |_| {
            let moved = Vec::from_iter(values.iter().map(|value| value + STEP * rng.sign()));
            ((weighted(&moved) - centre) / STEP).powi(2)
        };
        let squares = (0..DIRECTIONS).map(square).filter(|square| square.is_finite()).sum::<f64>();
        (squares / (DIRECTIONS * storages[index].len()) as f64).sqrt()
    }

    /// For each result of an elementwise op, the element of an operand's storage that it reads.
    fn sources(&self, index: usize, result_shape: &[usize]) -> Vec<usize> {
        let window = self.call.inputs[index].window();
        let (shape, positions) = (window.shape(), window.positions());
        let in_operand = Strided::broadcast(&shape, result_shape).positions();
        in_operand.into_iter().map(|at| positions[at]).collect()
    }

    /// The answer for an integer or bool output, or for a float output that stands for one in an
    /// integer cell.
    fn integers(&self, output: &Tensor, operands: &[Tensor]) -> Array {
        let is_exact = |value: f64| value.abs() < 2f64.powi(53);
        let all_exact = operands.iter().flat_map(Tensor::scalars).all(|x| is_exact(x.to_f64()));
        let (low, high) = self.dtype.exact_integers();
        if let Some(integers) = output.integers() {
            return Array::of_integers(output.shape(), integers);
        }
        let real = |scalar| match scalar {
            Scalar::Float(value) if !value.is_finite() => Real::UNKNOWN,
            Scalar::Float(value) if !(low as f64..=high as f64).contains(&value) => {
                let undefined = self.model.overflow == Overflow::Undefined;
                Real::UNKNOWN.marked(if undefined { Marks::UNDEFINED } else { Marks::LEFT_RANGE })
            }
            Scalar::Float(value) if all_exact && is_exact(value) => Real::exact(value),
            _ => Real::UNKNOWN,
        };
        Array::of_reals(output.shape(), output.scalars().map(real).collect())
    }
}
