//! Answers in complex dtypes, made by running the real reference on the parts of the operands.

use super::formula::FormulaRun;
use super::plain::Detail;
use super::runner::ReferenceRunner;
use crate::call::{Attr, Call, Input};
use crate::op::ComplexRule;
use crate::reference::{Answer, Array};
use crate::tensor::{DType, Tensor};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Real,
    Imaginary,
    /// Zeros in place of the operand.
    Neither,
}

impl ReferenceRunner<'_> {
    /// The answers to a complex call, with their parts along one more axis. If the op has no
    /// `ComplexRule`, they are the answers for the real parts, which tell only whether the call is
    /// valid.
    pub(super) fn complex_answers(
        &self,
        call: &Call,
        dtype: DType,
        detail: Detail<'_>,
    ) -> Vec<Answer> {
        let real_call = self.parts_of(call, |_| Part::Real);
        let Some(rule) = self.dtypes.op.complex else {
            return self.real_answers(&real_call, dtype, detail);
        };
        let answer = |call: &Call| self.real_answers(call, dtype, detail).swap_remove(0).array;
        let mut imaginary_call = self.parts_of(call, |_| Part::Imaginary);
        let parts = match rule {
            ComplexRule::ByParts => {
                let floats = imaginary_call
                    .attrs
                    .0
                    .iter_mut()
                    .filter(|attr| matches!(attr.1, Attr::Float(_)));
                floats.for_each(|attr| attr.1 = Attr::Float(0.0));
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
                    answer(&real_call) - term([Imaginary, Imaginary, Neither]),
                    term([Real, Imaginary, Imaginary]) + term([Imaginary, Real, Neither]),
                ]
            }
            ComplexRule::Formula(formula) => {
                let inputs = [&real_call, &imaginary_call]
                    .map(|call| FormulaRun { dtypes: &self.dtypes, call, dtype }.inputs());
                let [real, imaginary] = inputs.each_ref().map(|inputs| inputs.tensors());
                let last = real.len() - 1;
                formula([real[0], imaginary[0]], [real[last], imaginary[last]])
            }
        };
        let [real, imaginary] = &parts;
        let answer = match self.dtypes.of_output(0).first() {
            Some(DType::Bool) => {
                real.test_with(imaginary, |a, b| a != 0.0 || b != 0.0).to_integers()
            }
            Some(result) if !result.is_complex() => real.clone(),
            _ => interleaved(&parts, !self.dtypes.op.moves_data),
        };
        vec![answer.into()]
    }

    /// The call on one part of each operand that is data.
    fn parts_of(&self, call: &Call, part_taken: impl Fn(&str) -> Part) -> Call {
        let input = |input: &Input| {
            let (storage, part) = (&input.storage, part_taken(&input.name));
            let operand = self.dtypes.op.interface.operand(&input.name);
            if operand.is_some_and(|operand| !operand.is_data())
                || part == Part::Real && !storage.dtype().is_complex()
            {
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
        Call::new(&call.op, call.dtype.part(), inputs, attrs)
    }

    fn part_of(&self, tensor: &Tensor, part: Part) -> Tensor {
        let (floats, spreads_nan) = (tensor.in_parts().floats(), !self.dtypes.op.moves_data);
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

fn interleaved([real, imaginary]: &[Array; 2], only_finite: bool) -> Array {
    let last = real.rank();
    let pairs = Array::concat(&[&real.unsqueeze(last), &imaginary.unsqueeze(last)], last);
    match only_finite {
        true => pairs.unknown_where(
            &real.test_with(imaginary, |a, b| !a.is_finite() || !b.is_finite()).unsqueeze(last),
        ),
        false => pairs,
    }
}
