//! Answers in complex dtypes, by the op's [`ComplexRule`].

use super::formula::FormulaRun;
use crate::call::{Attr, Call, Input, Operands};
use crate::op::ComplexRule;
use crate::reference::{Array, Complex, Inputs, Model};
use crate::tensor::{DType, Scalar, Tensor};

#[derive(Clone, Copy)]
enum Part {
    Real,
    Imaginary,
    /// Zeros in place of the operand.
    Neither,
}

impl FormulaRun<'_> {
    /// The results of a complex call. Those of a complex dtype have their parts along one more axis.
    pub(super) fn complex_results(
        &self,
        rule: &ComplexRule,
        inputs: &Inputs,
        formula: &dyn Fn(&Inputs) -> Vec<Array>,
    ) -> Vec<Array> {
        let of_all = |part, keeps_scalars| formula(&self.on_parts(inputs, |_| part, keeps_scalars));
        let results = match rule {
            ComplexRule::ByParts | ComplexRule::Scales => {
                let imaginary = of_all(Part::Imaginary, matches!(rule, ComplexRule::Scales));
                let pairs = of_all(Part::Real, true).into_iter().zip(imaginary);
                pairs.map(|(real, imaginary)| Complex::new(real, imaginary)).collect()
            }
            ComplexRule::Multiplies(factors) => {
                let term = |[left, right, added]: [Part; 3]| {
                    let part = |name: &str| match factors.iter().position(|factor| *factor == name)
                    {
                        Some(0) => left,
                        Some(_) => right,
                        None => added,
                    };
                    formula(&self.on_parts(inputs, part, true)).swap_remove(0)
                };
                use Part::*;
                let product = Complex::new(
                    term([Real, Real, Real]) - term([Imaginary, Imaginary, Neither]),
                    term([Real, Imaginary, Imaginary]) + term([Imaginary, Real, Neither]),
                );
                // Kernels that add up products may take three real products for each, not four.
                vec![if self.dtypes.op.elementwise { product } else { product.normwise() }]
            }
            ComplexRule::Formula(formula) => formula(inputs),
        };
        results.iter().enumerate().map(|(index, result)| self.as_output(index, result)).collect()
    }

    /// The inputs with one part of each operand that is data.
    fn on_parts(
        &self,
        inputs: &Inputs,
        part_of: impl Fn(&str) -> Part,
        keeps_scalars: bool,
    ) -> Inputs {
        let op = self.dtypes.op;
        let operand = |(name, array): &(String, Array)| {
            if op.interface.operand(name).is_some_and(|operand| !operand.is_data()) {
                return (name.clone(), array.clone());
            }
            let mut whole = inputs.complex(name);
            if matches!(op.complex, Some(ComplexRule::Multiplies(_))) && !op.elementwise {
                // Kernels add up the parts of a factor, or their products, in orders of their own.
                let is_large = whole.test(|a, b| a.abs() + b.abs() > Model::current().steps.max);
                whole = whole.map(|part| part.replaced_where(&is_large, || f64::NAN.into()));
            }
            let [real, imaginary] =
                if op.moves_data { whole } else { whole.finite_or_nan() }.parts();
            let part = match part_of(name) {
                Part::Real => real,
                Part::Imaginary => imaginary,
                Part::Neither => Array::exact(real.shape(), vec![0.0; real.len()]),
            };
            (name.clone(), part)
        };
        let mut attrs = self.call.attrs.clone();
        for (_, value) in &mut attrs.0 {
            match value {
                Attr::DType(dtype) => *dtype = dtype.part(),
                Attr::Float(scalar) if !keeps_scalars => *scalar = 0.0,
                _ => {}
            }
        }
        let operands =
            Operands::new(inputs.dtype(), inputs.named().iter().map(operand).collect(), attrs);
        Inputs { operands, imaginary: Vec::new(), ..*inputs }
    }

    /// A result as its output holds it. Libraries differ on numbers that are not finite or have
    /// overflowed, so those are judged only where they are just moved.
    fn as_output(&self, index: usize, result: &Complex) -> Array {
        let dtype = self.dtypes.of_output(index).first().copied();
        if dtype == Some(DType::Bool) && result.is_complex() {
            return result.is_nonzero().to_integers();
        }
        let result = match self.dtypes.op.moves_data || result.real.is_integer() {
            true => result.clone(),
            false => {
                // A product of parts can be larger than both parts of the result.
                let largest =
                    Model::current().steps.max / if result.is_complex() { 2.0 } else { 1.0 };
                let [real, imaginary] =
                    result.parts().map(|part| part.test(|x| x.abs() <= largest));
                let is_lost = real.test_with(&imaginary, |a, b| a * b == 0.0);
                result.map(|part| part.unknown_where(&is_lost))
            }
        };
        if dtype.is_none_or(DType::is_complex) { result.in_parts(2) } else { result.real }
    }
}

/// The call on the real parts of its operands, which is valid if the call itself is.
pub(super) fn on_real_parts(call: &Call) -> Call {
    let input = |input: &Input| {
        let (storage, dtype) = (&input.storage, input.storage.dtype());
        let reals = || storage.scalars().map(|z| z.parts()[0]);
        match dtype.is_complex() {
            true => Input {
                storage: Tensor::from_scalars(dtype.part(), storage.shape(), reals()),
                ..input.clone()
            },
            false => input.clone(),
        }
    };
    Call::new(
        &call.op,
        call.dtype.part(),
        call.inputs.iter().map(input).collect(),
        call.attrs.clone(),
    )
}

/// The gradient of an operand's storage, in which each matrix that the kernel sees has become the mean
/// of itself and its conjugate transpose.
pub(super) fn hermitian_part(gradient: &Tensor, operand: &Input) -> Tensor {
    let shape = operand.storage.shape();
    if gradient.shape() != shape {
        return gradient.clone();
    }
    let window = operand.window();
    let (size, places) = (window.shape().last().copied().unwrap_or(1), window.positions());
    let mut values = Vec::from_iter(gradient.scalars());
    let parts = Vec::from_iter(values.iter().map(|z| z.parts().map(Scalar::to_f64)));
    for matrix in places.chunks_exact((size * size).max(1)) {
        for (at, &place) in matrix.iter().enumerate() {
            let mirrored = matrix[at % size * size + at / size];
            let ([a, b], [c, d]) = (parts[place], parts[mirrored]);
            values[place] = match gradient.dtype().is_complex() {
                true => Scalar::Complex(a.midpoint(c), b.midpoint(-d)),
                false => Scalar::Float(a.midpoint(c)),
            };
        }
    }
    Tensor::from_scalars(gradient.dtype(), shape, values)
}
