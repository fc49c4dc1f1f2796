//! Answers in complex dtypes, made by running the real reference on the parts of the operands.

use super::CellJudge;
use crate::call::{Attr, Call, Input};
use crate::op::{Complex, ComplexRule};
use crate::reference::{Answer, Answers, Array, Inputs, Num};
use crate::tensor::{DType, Tensor};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Real,
    Imaginary,
    /// Zeros in place of the operand.
    Neither,
}

impl CellJudge<'_> {
    pub(crate) fn is_complex(&self) -> bool {
        self.signature.dtype.is_complex() || self.signature.with.values().any(|d| d.is_complex())
    }

    /// Whether the cell is complex but the op has no complex answers, so that its results are not
    /// judged.
    pub(crate) fn lacks_complex_rule(&self) -> bool {
        self.is_complex() && self.op.complex.is_none()
    }

    /// The answers to a complex call, with their parts along one more axis. If the op has no
    /// `ComplexRule`, they are the answers for the real parts, which tell only whether the call is
    /// valid.
    pub(super) fn complex_answers(&self, call: &Call, dtype: DType) -> Vec<Answer> {
        let real_call = self.parts_of(call, |_| Part::Real);
        let Some(rule) = self.op.complex else { return self.real_answers(None, &real_call, dtype) };
        let answer = |call: &Call| self.real_answers(None, call, dtype).swap_remove(0).array;
        let mut imaginary_call = self.parts_of(call, |_| Part::Imaginary);
        let parts = match rule {
            ComplexRule::Moves | ComplexRule::Adds => {
                imaginary_call.attrs.set("value", Attr::Float(0.0));
                [&real_call, &imaginary_call].map(answer)
            }
            ComplexRule::Scales => [&real_call, &imaginary_call].map(answer),
            ComplexRule::Multiplies(factors) => {
                let term = |[left, right, added]: [Part; 3]| {
                    answer(&self.parts_of(call, |name| match name {
                        _ if name == factors[0] => left,
                        _ if name == factors[1] => right,
                        _ => added,
                    }))
                };
                use Part::*;
                [
                    answer(&real_call).zip(&term([Imaginary, Imaginary, Neither]), |a, b| a - b),
                    term([Real, Imaginary, Imaginary])
                        .zip(&term([Imaginary, Real, Neither]), |a, b| a + b),
                ]
            }
            ComplexRule::Formula(formula) => {
                let inputs = [&real_call, &imaginary_call].map(|call| self.loaded(call, dtype));
                by_formula(&inputs, formula)
            }
        };
        let [real, imaginary] = &parts;
        match self.result_dtypes(0).first() {
            Some(DType::Bool) => real.zip(imaginary, |a, b| (a.is_true() || b.is_true()).into()),
            Some(result) if !result.is_complex() => real.clone(),
            _ => interleaved(&parts, self.computes()),
        }
        .into_vec()
    }

    /// The call on one part of each operand that is data.
    fn parts_of(&self, call: &Call, part_taken: impl Fn(&str) -> Part) -> Call {
        let input = |input: &Input| {
            let (storage, part) = (&input.storage, part_taken(&input.name));
            if self.is_discrete(input) || part == Part::Real && !storage.dtype().is_complex() {
                return input.clone();
            }
            let storage = self.part_of(storage, part);
            Input { name: input.name.clone(), storage, view: input.view.clone(), ..*input }
        };
        let mut attrs = call.attrs.clone();
        for (_, value) in &mut attrs.0 {
            if let Attr::DType(dtype) = value {
                *dtype = dtype.part();
            }
        }
        let inputs = call.inputs.iter().map(input).collect();
        Call { op: call.op.clone(), dtype: call.dtype.part(), inputs, attrs, upstream: None }
    }

    fn part_of(&self, tensor: &Tensor, part: Part) -> Tensor {
        let (floats, spreads_nan) = (tensor.in_parts().floats(), self.computes());
        let pick = |parts: &[f64]| match part {
            Part::Neither => 0.0,
            _ if spreads_nan && !parts.iter().all(|part| part.is_finite()) => f64::NAN,
            Part::Real => parts[0],
            Part::Imaginary => parts.get(1).copied().unwrap_or(0.0),
        };
        let width = 1 + usize::from(tensor.dtype().is_complex());
        let values: Vec<f64> = floats.chunks_exact(width).map(pick).collect();
        Tensor::from_floats(tensor.dtype().part(), tensor.shape(), &values)
    }
}

fn by_formula(inputs: &[Inputs; 2], formula: fn(Complex, Complex) -> Complex) -> [Array; 2] {
    let [real, imaginary] = inputs.each_ref().map(|inputs| inputs.tensors());
    let last = real.len() - 1;
    let arrays = [real[0], imaginary[0], real[last], imaginary[last]];
    [0, 1].map(|part| Array::zip_all(arrays, |[a, b, c, d]| formula([a, b], [c, d])[part]))
}

fn interleaved([real, imaginary]: &[Array; 2], only_finite: bool) -> Array {
    let pair = |(&real, &imaginary): (&Num, &Num)| {
        let is_finite = real.value().is_finite() && imaginary.value().is_finite();
        if is_finite || !only_finite { [real, imaginary] } else { [Num::UNKNOWN; 2] }
    };
    let values = real.values().iter().zip(imaginary.values()).flat_map(pair);
    Array::new(&[real.shape(), &[2]].concat(), values.collect())
}
