//! Takes out the misses that a device's declared precision allows, beyond what widens the bounds.

use std::collections::HashSet;

use super::scan::{Miss, Scan};
use super::values::Comparison;
use crate::call::{Call, Input};
use crate::op::Delivery;
use crate::reference::{Answer, Marks};
use crate::tensor::{DType, Scalar, Strided, Tensor};

impl Comparison<'_> {
    pub(super) fn with_allowances(&self, mut scan: Scan) -> Scan {
        let precision = &self.judge.dtypes().settled.precision;
        if precision.flushes_operands && !scan.misses.is_empty() {
            scan = self.without_flushed(scan);
        }
        if precision.scale_error > 0.0 && !scan.misses.is_empty() {
            let reach =
                Vec::from_iter(self.sizes_of_outputs().iter().map(|s| s * precision.scale_error));
            scan.misses.retain(|&miss| !self.is_within(miss, reach[miss.output]));
        }
        if precision.assumes_finite && !scan.misses.is_empty() {
            let is_promised = self.promised();
            scan.misses.retain(|&miss| is_promised(miss));
            scan.has_unjudged_output |= scan.misses.is_empty();
        }
        scan
    }

    fn is_within(&self, miss: Miss, reach: f64) -> bool {
        let expected = self.criterion_at(miss, 1.0).bounded(self.expected(miss));
        matches!(miss.got, Scalar::Float(got) if (got - expected.value).abs() <= expected.error + reach)
    }

    /// The size of each whole output: its largest element, or the largest root sum of squares of an
    /// element's terms. For a sum of products, the op itself gives those squares.
    fn sizes_of_outputs(&self) -> Vec<f64> {
        let squared = |tensor: &Tensor| match tensor.dtype().is_float() {
            true => Tensor::from_scalars(
                DType::F64,
                tensor.shape(),
                tensor.floats().into_iter().map(|x| x * x),
            ),
            false => tensor.clone(),
        };
        let call = Call {
            upstream: self.call.upstream.as_ref().map(squared),
            ..self.with_operands(squared)
        };
        let of_squares = self.judge.reference.answers_under(self.model, &call, self.dtype, None);
        let largest = |answer: &Answer| {
            answer
                .array
                .values()
                .iter()
                .filter(|x| x.is_finite())
                .fold(0.0, |most, x| x.abs().max(most))
        };
        let of_squares = of_squares.unwrap_or_default();
        let scale = |(index, answer)| {
            largest(answer).max(of_squares.get(index).map_or(0.0, largest).sqrt())
        };
        self.answers.iter().enumerate().map(scale).collect()
    }

    /// Gives a function that says whether an element has nothing to do with NaN or infinity.
    fn promised(&self) -> impl Fn(Miss) -> bool {
        let shape = self.answers[0].array.shape();
        let by_element = self.judge.op.elementwise && self.call.upstream.is_none();
        let mut spoiled = HashSet::new();
        let mut spoils_all = false;
        for operand in
            self.call.inputs.iter().filter(|input| input.name != Delivery::OUT).map(Input::as_seen)
        {
            let is_finite = Vec::from_iter(operand.scalars().map(|x| x.to_f64().is_finite()));
            match by_element && !operand.dtype().is_complex() {
                true => {
                    let sources = Strided::broadcast(operand.shape(), shape).positions();
                    spoiled.extend((0..sources.len()).filter(|&at| !is_finite[sources[at]]));
                }
                false => spoils_all |= is_finite.contains(&false),
            }
        }
        move |miss| {
            let expected = self.expected(miss);
            let limit =
                self.criterion_at(miss, 1.0).dtype.format().map_or(f64::MAX, |format| format.max);
            !spoils_all
                && !spoiled.contains(&miss.position)
                && expected.value().abs() <= limit
                && !expected.marks().intersects(Marks::OVERFLOWED_WIDE)
        }
    }

    fn with_operands(&self, change: impl Fn(&Tensor) -> Tensor) -> Call {
        let input = |input: &Input| Input { storage: change(&input.storage), ..input.clone() };
        Call { inputs: self.call.inputs.iter().map(input).collect(), ..self.call.clone() }
    }

    /// Takes out the misses that are right for the flushed operands.
    fn without_flushed(&self, mut scan: Scan) -> Scan {
        let Some(answers) = self.answers_if_flushed() else { return scan };
        let shapes = |answers: &[Answer]| -> Vec<Vec<usize>> {
            answers.iter().map(|answer| answer.array.shape().to_vec()).collect()
        };
        if shapes(&answers) != shapes(&self.answers) {
            return scan;
        }
        let mut again = self.scan(&answers);
        // A kernel that compares a subnormal as zero may still pass it on.
        again.misses.retain(|&miss| {
            let got = flushed_scalar(miss.got, self.criterion_at(miss, 1.0).dtype);
            got == miss.got || self.passes(Miss { got, ..miss }, &answers, 1.0) == Some(false)
        });
        if again.misses.is_empty() {
            return again;
        }
        let missed: HashSet<_> = again.misses.iter().map(|m| (m.output, m.position)).collect();
        scan.misses.retain(|miss| missed.contains(&(miss.output, miss.position)));
        scan
    }

    fn answers_if_flushed(&self) -> Option<Vec<Answer>> {
        let call = Some(self.with_operands(flushed)).filter(|call| call != self.call)?;
        self.judge.reference.answers_under(self.model, &call, self.dtype, None).ok()
    }

    /// The shape of some results depends on which values are zero. If the device flushes, and only
    /// the flushed operands give the shape that came back, their answers become the right ones.
    pub(super) fn adopt_flushed_shape(&mut self) {
        let Some(Some(first)) = self.outputs.first() else { return };
        let fits = |answers: &[Answer]| answers[0].array.shape() == first.shape();
        if self.judge.dtypes().settled.precision.flushes_operands
            && !fits(&self.answers)
            && let Some(answers) = self.answers_if_flushed().filter(|answers| fits(answers))
        {
            self.answers = answers.into();
        }
    }
}

fn flushed(tensor: &Tensor) -> Tensor {
    if !tensor.dtype().part().is_float() {
        return tensor.clone();
    }
    let values = tensor.scalars().map(|value| flushed_scalar(value, tensor.dtype()));
    Tensor::from_scalars(tensor.dtype(), tensor.shape(), values)
}

fn flushed_scalar(value: Scalar, dtype: DType) -> Scalar {
    let least = dtype.part().format().map_or(0.0, |format| format.min_normal);
    let part = |x: f64| if x.abs() < least { 0.0f64.copysign(x) } else { x };
    match value {
        Scalar::Float(x) => Scalar::Float(part(x)),
        Scalar::Complex(real, imaginary) => Scalar::Complex(part(real), part(imaginary)),
        whole => whole,
    }
}
