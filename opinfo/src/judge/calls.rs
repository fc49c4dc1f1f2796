//! Makes the call that runs a sample.

use super::runner::ReferenceRunner;
use crate::call::{Call, Input, Pass};
use crate::op::{Access, Operand, Rng};
use crate::samples::{CellReference, Layout, Sample};
use crate::tensor::{Scalar, Tensor};

pub(super) struct CallBuilder<'a> {
    /// The op's name with its variant.
    pub name: &'a str,
    /// It is run only for the shape of an output that the op does not describe, and for what an
    /// operand that the kernel fills must not hold.
    pub reference: &'a ReferenceRunner<'a>,
}

impl CallBuilder<'_> {
    pub fn call(&self, sample: &Sample) -> Call {
        let backward = self.reference.dtypes.pass == Pass::Backward;
        let input = |(operand, tensor, layout): (&Operand, &Tensor, Layout)| {
            let unset =
                (operand.access == Access::Write).then(|| self.unset(sample, operand, tensor));
            let tensor = unset.as_ref().unwrap_or(tensor);
            let placement = layout.placement(tensor.shape());
            Input {
                name: operand.name.clone(),
                storage: placement.as_ref().map_or_else(|| tensor.clone(), |p| p.storage(tensor)),
                view: placement.map(|placement| placement.view),
                wants_gradient: backward && operand.differentiable && tensor.dtype().is_float(),
                is_written: operand.is_written(),
            }
        };
        Call {
            op: self.name.to_owned(),
            dtype: self.reference.dtypes.signature.dtype,
            inputs: sample.operands().map(input).collect(),
            attrs: sample.case.attrs.clone(),
            upstream: backward.then(|| self.upstream(sample)),
        }
    }

    /// What an operand that the kernel fills holds before the call. No element can pass for its
    /// answer, and a float is NaN where it can be, so that a kernel that reads it shows that too.
    fn unset(&self, sample: &Sample, operand: &Operand, tensor: &Tensor) -> Tensor {
        let (dtype, interface) = (tensor.dtype(), &self.reference.op().interface);
        let answers = self.reference.forward_answers(sample).unwrap_or_default();
        let is_own = |&index: &usize| {
            interface.written_as(index).is_some_and(|written| written.name == operand.name)
                && answers[index].array.shape() == tensor.shape()
        };
        let right = (0..answers.len()).find(is_own).map(|index| answers[index].array.values());
        let (least, greatest) = dtype.exact_integers();
        let far = |position: usize| {
            let right = right.as_ref().map_or(0.0, |values| values[position]);
            match dtype.part().format() {
                Some(format) if right.abs() <= format.max => Scalar::Float(f64::NAN),
                Some(_) => Scalar::Float(1.0),
                None if right > (least + greatest) as f64 / 2.0 => Scalar::Int(least),
                None => Scalar::Int(greatest),
            }
        };
        Tensor::from_scalars(dtype, tensor.shape(), (0..tensor.len()).map(far))
    }

    /// The gradient that a backward call starts from: small integers, which every dtype holds, in
    /// the shape of the op's result. Without a description or a reference, that is taken to be the
    /// shape of the first operand.
    fn upstream(&self, sample: &Sample) -> Tensor {
        let described =
            sample.case.output_shapes().ok().and_then(|shapes| shapes.into_iter().next()?);
        let shape = described.unwrap_or_else(|| {
            let answers = self.reference.forward_answers(sample).unwrap_or_default();
            let first_operand = sample.tensors.first().map_or(&[][..], Tensor::shape);
            answers.first().map_or(first_operand, |answer| answer.array.shape()).to_vec()
        });
        let dtypes = &self.reference.dtypes;
        let rng = &mut Rng::new(0, &[&dtypes.op.name, &sample.stream]);
        let values = (0..shape.iter().product()).map(|_| [1.0, 2.0, 3.0, -1.0][rng.below(4)]);
        Tensor::from_floats(dtypes.of_output(0)[0], &shape, &values.collect::<Vec<_>>())
    }
}
