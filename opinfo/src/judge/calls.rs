//! Makes the call that runs a sample.

use super::from_end::counted_from_end;
use super::runner::ReferenceRunner;
use crate::call::{ApartFrom, Call, Input, Pass};
use crate::op::{Access, Delivery, Operand, Rng};
use crate::reference::Answer;
use crate::samples::{CellReference, Layout, Manner, Sample, huge};
use crate::tensor::{DType, Scalar, Tensor};

pub(super) struct CallBuilder<'a> {
    /// The op's name with its variant.
    pub name: &'a str,
    /// It is run only for the shape of an output that the op does not describe, and for what an
    /// operand that the kernel fills must not hold.
    pub reference: &'a ReferenceRunner<'a>,
}

impl CallBuilder<'_> {
    pub fn call(&self, sample: &Sample) -> Call {
        let (op, dtypes) = (self.reference.op(), &self.reference.dtypes);
        let backward = dtypes.pass == Pass::Backward;
        let input = |(operand, tensor, layout): (&Operand, &Tensor, Layout)| {
            let unset =
                (operand.access == Access::Write).then(|| self.unset(sample, operand, tensor));
            Input {
                wants_gradient: backward
                    && operand.differentiable
                    && tensor.dtype().part().is_float(),
                is_written: operand.is_written(),
                ..placed(&operand.name, unset.as_ref().unwrap_or(tensor), layout)
            }
        };
        let inputs = sample.operands().map(input).collect();
        let mut call =
            Call::new(self.name, dtypes.signature.dtype, inputs, sample.case.attrs.clone());
        if backward {
            let upstream = self.upstream(sample);
            call.upstream = Some(upstream.as_seen());
            call.differentiated = op.interface.differentiated;
            call.strided_upstream = upstream.view.is_some().then(|| Box::new(upstream));
        } else if sample.manner == Manner::Repeated {
            call.repetition = huge::repeated(&sample.case).map(|found| Box::new(found.0));
        } else if sample.manner == Manner::Twice {
            call.apart_from = ApartFrom::NextCall;
        } else if op.returns_new_memory() {
            call.apart_from = ApartFrom::Operands;
        }
        if op.delivery == Delivery::Out {
            call.inputs.push(self.destination(sample));
        }
        overlap(&mut call, sample.manner);
        counted_from_end(op, call, sample)
    }

    /// What an operand that the kernel fills holds before the call.
    fn unset(&self, sample: &Sample, operand: &Operand, tensor: &Tensor) -> Tensor {
        let answers = self.reference.forward_answers(sample).unwrap_or_default();
        let is_own = |&index: &usize| {
            let written = self.reference.op().interface.written_as(index);
            written.is_some_and(|written| written.name == operand.name)
        };
        let answer = (0..answers.len()).find(is_own).map(|index| &answers[index]);
        poison(tensor.dtype(), tensor.shape(), answer)
    }

    /// The operand `out`.
    fn destination(&self, sample: &Sample) -> Input {
        let (dtypes, shape) = (&self.reference.dtypes, self.reference.result_shape(sample));
        let answers = self.reference.forward_answers(sample).unwrap_or_default();
        let fixed = answers.first().and_then(|answer| answer.dtype);
        let dtype = fixed.or(dtypes.of_output(0).first().copied());
        let tensor = poison(dtype.unwrap_or(dtypes.signature.dtype), &shape, answers.first());
        Input { is_written: true, ..placed(Delivery::OUT, &tensor, result_layout(sample, &shape)) }
    }

    /// The gradient that a backward call starts from: small integers, which every dtype holds, in
    /// the shape of the op's result.
    fn upstream(&self, sample: &Sample) -> Input {
        let (dtypes, shape) = (&self.reference.dtypes, self.reference.result_shape(sample));
        let rng = &mut Rng::new(0, &[&dtypes.op.name, &sample.stream]);
        let kinds = if sample.manner == Manner::Periodic { 1 } else { 4 };
        let mut part = || [1.0, 2.0, 3.0, -1.0][rng.below(kinds)];
        let dtype = dtypes.of_output(dtypes.op.interface.differentiated)[0];
        let positions = 0..shape.iter().product();
        let tensor = match dtype.is_complex() {
            true => Tensor::from_scalars(
                dtype,
                &shape,
                positions.map(|_| Scalar::Complex(part(), part())),
            ),
            false => Tensor::from_floats(dtype, &shape, &Vec::from_iter(positions.map(|_| part()))),
        };
        placed("upstream", &tensor, result_layout(sample, &shape))
    }
}

/// Shrinking may have left the result too few axes for the sample's layout.
fn result_layout(sample: &Sample, shape: &[usize]) -> Layout {
    let suits = |layout: &Layout| layout.suits(shape.len()) && !shape.contains(&0);
    sample.manner.result_layout().filter(suits).unwrap_or(Layout::Contiguous)
}

fn placed(name: &str, tensor: &Tensor, layout: Layout) -> Input {
    match layout.placement(tensor.shape()) {
        Some(placement) => {
            let storage = placement.storage(tensor);
            Input { view: Some(placement.view), ..Input::new(name, storage) }
        }
        None => Input::new(name, tensor.clone()),
    }
}

/// Puts an operand and the destination in one storage, if the manner asks for that and they have
/// one dtype.
fn overlap(call: &mut Call, manner: Manner) {
    if let Manner::Overlapping(index, overlap) = manner
        && let Some(written) = call.inputs.iter().position(|input| input.is_written)
        && let Ok([operand, destination]) = call.inputs.get_disjoint_mut([index, written])
        && operand.storage.dtype() == destination.storage.dtype()
    {
        let (storage, views) = overlap.storage(&operand.storage, &destination.storage);
        [operand.view, destination.view] = views.map(Some);
        (operand.storage, destination.storage) = (storage.clone(), storage);
        operand.overlaps_written = true;
    }
}

/// Values of which none can pass for its answer. A float is NaN where it can be, so that a kernel
/// that reads it shows that too.
fn poison(dtype: DType, shape: &[usize], answer: Option<&Answer>) -> Tensor {
    let array = answer.map(|answer| &answer.array).filter(|array| array.shape() == shape);
    let (right, (least, greatest)) = (array.map(|array| array.values()), dtype.exact_integers());
    let far = |position: usize| {
        let right = right.as_ref().map_or(0.0, |values| values[position]);
        match dtype.part().format() {
            Some(format) if !format.has_nan() => Scalar::Float(-format.max.copysign(right)),
            Some(format) if right.abs() <= format.max => Scalar::Float(f64::NAN),
            Some(_) => Scalar::Float(1.0),
            None if right > (least + greatest) as f64 / 2.0 => Scalar::Int(least),
            None => Scalar::Int(greatest),
        }
    };
    Tensor::from_scalars(dtype, shape, (0..shape.iter().product()).map(far))
}
