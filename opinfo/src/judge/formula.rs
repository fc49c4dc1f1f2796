//! Answers from a reference over arrays.

use super::dtypes::CellDTypes;
use crate::call::{Call, Family, Input, Misuse, Operands};
use crate::op::{Check, Output, RoleKind, Yields};
use crate::reference::{Answer, Array, Complex, Inputs, Real, gradients};
use crate::tensor::{DType, FloatFormat, Tensor};

/// One run of a formula under the installed model.
pub(super) struct FormulaRun<'a> {
    pub dtypes: &'a CellDTypes<'a>,
    pub call: &'a Call,
    /// The dtype that the op computes in.
    pub dtype: DType,
}

impl FormulaRun<'_> {
    /// The outputs, or the gradients of the operands as the kernel sees them.
    pub fn answers(&self, formula: &dyn Fn(&Inputs) -> Vec<Array>) -> Vec<Answer> {
        let loaded = Vec::from_iter(self.call.inputs.iter().map(|input| self.load(input)));
        let inputs = self.inputs_of(&loaded);
        let rule = self.dtypes.op.complex.as_ref().filter(|_| self.dtypes.is_complex());
        let results = match rule {
            Some(rule) => self.complex_results(rule, &inputs, formula),
            None => formula(&inputs),
        };
        let Some(upstream) = &self.call.upstream else {
            let answer = |(index, result)| Answer {
                is_complex: rule.is_some()
                    && self.dtypes.of_output(index).first().is_none_or(|d| d.is_complex()),
                ..self.as_stored(index, result).into()
            };
            return results.iter().enumerate().map(answer).collect();
        };
        let upstream = upstream.in_parts();
        let result = results.get(self.dtypes.op.interface.differentiated);
        let Some(result) = result.filter(|result| result.shape() == upstream.shape()) else {
            Misuse::raise(format_args!(
                "its first result must have the shape {:?}",
                upstream.shape()
            ));
        };
        let operands = loaded.iter().zip(&self.call.inputs);
        let (operands, inputs): (Vec<_>, Vec<_>) =
            operands.filter(|(_, input)| input.wants_gradient).unzip();
        let gradients =
            gradients(result, &self.upstream(&upstream), &operands, self.dtypes.op.elementwise);
        let stored = |(gradient, input): (Array, &Input)| match input.storage.dtype() {
            dtype if dtype.is_complex() => Answer {
                is_complex: true,
                ..Complex::of_parts(&gradient).normwise().in_parts(2).into()
            },
            dtype => self.stored_in(&gradient, dtype).into(),
        };
        gradients.into_iter().zip(inputs).map(stored).collect()
    }

    /// The operands and attributes, as a formula gets them.
    pub fn inputs(&self) -> Inputs {
        self.inputs_of(&Vec::from_iter(self.call.inputs.iter().map(|input| self.load(input))))
    }

    fn inputs_of(&self, loaded: &[Array]) -> Inputs {
        let (call, yields) = (self.call, self.dtypes.outputs[0].yields);
        let (mut arrays, mut imaginary) = (Vec::new(), Vec::new());
        for (Input { name, storage, .. }, array) in call.inputs.iter().zip(loaded) {
            let whole =
                if storage.dtype().is_complex() { Complex::of_parts(array) } else { array.into() };
            arrays.push((name.clone(), whole.real));
            imaginary.extend(whole.imaginary.map(|part| (name.clone(), part)));
        }
        // A bool stays the op's dtype only while nothing promotes it.
        let data = if yields == Yields::Same { self.dtype } else { call.dtype.part() };
        Inputs {
            operands: Operands::new(data, arrays, call.attrs.clone()),
            imaginary,
            conventions: self.dtypes.conventions(),
            integral: !self.dtype.is_float(),
            codes: self.dtypes.op.codes_dtype(&self.dtypes.signature),
            activations: self.dtypes.settled.precision.activations,
        }
    }

    /// An operand. A complex one has its parts along one more axis.
    fn load(&self, input: &Input) -> Array {
        let array = Array::of_tensor(&input.as_seen().in_parts());
        let array = match self.dtypes.op.interface.operand(&input.name) {
            Some(operand) if !operand.is_data() || operand.dtype.is_some() => array,
            _ if let Some(format) = self.dtype.format()
                && self.dtypes.narrows_data_to(self.dtype) =>
            {
                array.to_real().stored_in(format)
            }
            _ if self.dtype.is_float() => array.to_real(),
            // Integers are converted to the dtype of their sum first, even in a sum of one term.
            // Multiplying by one does that conversion.
            _ if self.dtypes.outputs[0].yields == Yields::Sum => array * 1.0,
            _ => array,
        };
        let array = match self.narrower_weight(&input.name) {
            Some(format) => array.stored_in(format),
            None => array,
        };
        match &input.view {
            _ if !input.wants_gradient => array,
            Some(_) if input.storage.dtype().is_float() => {
                array.with_origins(input.window().positions()).tracked()
            }
            _ => array.tracked(),
        }
    }

    /// For the first operand of a product, the format of the weight if the device rounds it to that.
    fn narrower_weight(&self, operand: &str) -> Option<&'static FloatFormat> {
        self.dtypes.settled.precision.activations?;
        let (op, weight) = (self.dtypes.op, self.dtypes.role_dtype(RoleKind::Floats)?);
        let is_product = matches!(op.group, "linear" | "convolution" | "attention");
        let is_rounded = is_product
            && operand == self.call.inputs[0].name
            && !weight.holds_all_of(self.call.dtype);
        weight.format().filter(|_| is_rounded)
    }

    /// Whole numbers give exact gradients only in ops that add and multiply. In other ops a kernel
    /// may apply an inexact factor first, so the upstream gradient gets a tiny error, which ends
    /// its exactness.
    fn upstream(&self, upstream: &Tensor) -> Array {
        let array = Array::of_tensor(upstream);
        match self.dtypes.op.derived.contains(&Family::Exact) {
            true => array,
            false => array.map_to_reals(|x| Real::near(x.value, x.error + 1e-100)),
        }
    }

    /// A result as its output holds it.
    fn as_stored(&self, index: usize, result: &Array) -> Array {
        let is_fixed = |output: &Output| matches!(output.yields, Yields::Fixed(_));
        match self.dtypes.outputs.get(index).map(|output| output.yields) {
            Some(Yields::Bool | Yields::Index) if !result.is_integer() => result.to_integers(),
            // These checks allow for the rounding themselves.
            _ if matches!(self.dtypes.outputs[0].check, Check::Nearest | Check::Decodes) => {
                result.clone()
            }
            // The result may be rounded to the data's dtype before it is rounded to the destination's.
            _ if let Some(destination) = self.dtypes.role_dtype(RoleKind::Destination) => {
                self.stored_in(&self.stored_in(result, self.call.dtype), destination)
            }
            _ if self.dtypes.outputs.iter().any(is_fixed)
                || self.dtypes.op.interface.written().next().is_some() =>
            {
                self.dtypes
                    .of_output(index)
                    .first()
                    .map_or(result.clone(), |&dtype| self.stored_in(result, dtype))
            }
            _ => result.clone(),
        }
    }

    /// Adds the rounding to a float dtype that does not hold all values of the one computed in.
    fn stored_in(&self, array: &Array, dtype: DType) -> Array {
        match dtype.format().filter(|_| !dtype.holds_all_of(self.dtype)) {
            Some(format) if self.dtypes.outputs[0].yields != Yields::Target => {
                array.stored_in(format)
            }
            _ => array.clone(),
        }
    }
}
