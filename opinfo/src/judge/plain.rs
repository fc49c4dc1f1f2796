//! Answers from a user's plain `f64` reference, with default bounds.

use super::estimate::Estimate;
use crate::conventions::Overflow;
use crate::oracle::{Answer, Answers, Array, Marks, Model, Num, Real, catch};
use crate::samples::view_positions;
use crate::{Call, DType, Misuse, Operands, Scalar, Tensor};

/// Gradients come from differences, at two calls of the reference for each element.
const MOST_DIFFERENTIATED: usize = 512;
/// The error of the reference's own arithmetic, which a difference magnifies.
const NOISE: f64 = 64.0 * f64::EPSILON;

/// One call of a plain reference.
pub(super) struct Plain<'a> {
    pub reference: &'a dyn Fn(&Operands<Tensor>) -> Vec<Tensor>,
    pub call: &'a Call,
    pub dtype: DType,
    pub model: &'a Model,
    pub elementwise: bool,
    /// Whether a stated tolerance will replace the bounds.
    pub has_tolerance: bool,
}

impl Plain<'_> {
    pub fn answers(&self) -> Vec<Answer> {
        let inputs = &self.call.inputs;
        let storages: Vec<Tensor> = inputs.iter().map(|input| input.storage.clone()).collect();
        let operands = self.viewed(&storages);
        let outputs = self.evaluate(operands.clone());
        let estimate =
            Estimate { model: self.model, operands: &operands, elementwise: self.elementwise };
        if let Some(upstream) = &self.call.upstream {
            let wanted = (0..inputs.len()).filter(|&place| inputs[place].wants_gradient);
            let gradient = |place| self.gradient(&storages, place, &upstream.to_f64(), &estimate);
            return wanted.map(gradient).flat_map(Answers::into_vec).collect();
        }
        let mut sensitivities = match self.dtype.is_float() && !self.has_tolerance {
            // A reference may not take the nudged operands, which then show nothing.
            true => estimate.sensitivities(&outputs, |nudged| catch(|| self.evaluate(nudged)).ok()),
            false => Vec::new(),
        };
        sensitivities.resize(outputs.len(), Vec::new());
        let answer = |(output, sensitivities): (&Tensor, Vec<f64>)| Answer {
            array: match self.dtype.is_float() && output.dtype().is_float() {
                true => estimate.results(output, &sensitivities),
                false => self.integers(output, &operands),
            },
            positions: None,
            dtype: Some(output.dtype()).filter(|dtype| !dtype.is_float()),
        };
        outputs.iter().zip(sensitivities).map(answer).collect()
    }

    fn viewed(&self, storages: &[Tensor]) -> Vec<Tensor> {
        let viewed = self.call.inputs.iter().zip(storages).map(|(input, storage)| {
            let Some(view) = &input.view else { return storage.clone() };
            let (shape, places) = view_positions(storage.shape(), view);
            storage.pick(&shape, &places)
        });
        viewed.collect()
    }

    fn evaluate(&self, operands: Vec<Tensor>) -> Vec<Tensor> {
        let Call { inputs, dtype, attrs, .. } = self.call;
        let named = inputs.iter().map(|input| input.name.clone()).zip(operands).collect();
        let outputs = (self.reference)(&Operands::new(*dtype, named, attrs.clone()));
        if outputs.is_empty() {
            Misuse::raise("it returned no tensor");
        }
        outputs
    }

    /// Central differences, doubted by as much as the two one-sided ones disagree.
    fn gradient(
        &self,
        storages: &[Tensor],
        place: usize,
        upstream: &[f64],
        estimate: &Estimate<'_>,
    ) -> Array {
        let (shape, values) = (storages[place].shape(), storages[place].to_f64());
        if values.len() > MOST_DIFFERENTIATED {
            return Array::new(shape, vec![Num::UNKNOWN; values.len()]);
        }
        let results = |values: &[f64]| {
            let mut storages = storages.to_vec();
            storages[place] = Tensor::from_scalars(DType::F64, shape, values.iter().copied());
            self.evaluate(self.viewed(&storages))[0].to_f64()
        };
        let (centre, largest) = (results(&values), estimate.largest_operand());
        let slope = |element: usize| {
            let [(right, noise), (left, _)] = [1e-6, -1e-6].map(|step| {
                let mut moved = values.clone();
                moved[element] += step * values[element].abs().clamp(1e-2, 1.0);
                let step = moved[element] - values[element];
                let changes = results(&moved).into_iter().zip(&centre).zip(upstream);
                // Results that did not move add no noise, however many or large they are.
                let changes =
                    changes.filter(|((moved, centre), _)| moved.to_bits() != centre.to_bits());
                let (change, size) = changes.fold((0.0, 1.0), |sums, ((y, centre), weight)| {
                    (sums.0 + (y - centre) * weight, sums.1 + (y * weight).abs())
                });
                (change / step, NOISE * size * largest.max(1.0) / step.abs())
            });
            Real::near((right + left) / 2.0, (right - left).abs() + noise)
        };
        // A result too large to move hides its slope, and one that overflows has none.
        if centre.iter().any(|y| y.is_nan() || y.abs() > self.model.steps.max.min(1e9)) {
            return Array::new(shape, vec![Num::UNKNOWN; values.len()]);
        }
        Array::new(shape, estimate.gradients((0..values.len()).map(slope).collect()))
    }

    /// An output that is of integers, or stands for one.
    fn integers(&self, output: &Tensor, operands: &[Tensor]) -> Array {
        let is_exact = |value: f64| value.abs() < 2f64.powi(53);
        let all_exact = operands.iter().flat_map(Tensor::scalars).all(|x| is_exact(x.to_f64()));
        let (low, high) = self.dtype.exact_integers();
        let number = |scalar| match scalar {
            Scalar::Int(value) => Num::int(value),
            Scalar::Float(value) if !value.is_finite() => Num::UNKNOWN,
            Scalar::Float(value) if !(low as f64..=high as f64).contains(&value) => {
                let undefined = self.model.overflow == Overflow::Undefined;
                let marks = if undefined { Marks::UNDEFINED } else { Marks::LEFT_RANGE };
                Num::marked_int(0, marks).to_real()
            }
            Scalar::Float(value) if all_exact && is_exact(value) => Num::of(Real::exact(value)),
            Scalar::Float(_) | Scalar::Complex(..) => Num::UNKNOWN,
        };
        Array::new(output.shape(), output.scalars().map(number).collect())
    }
}
