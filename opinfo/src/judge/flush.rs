//! Accepts the results of reading subnormal operands as zero, on a device that declares it.

use std::collections::HashSet;

use super::scan::Scan;
use super::values::Comparison;
use crate::call::{Call, Input};
use crate::reference::Answer;
use crate::tensor::{Scalar, Tensor};

impl Comparison<'_> {
    /// Takes out the misses that are right for the flushed operands.
    pub(super) fn without_flushed(&self, mut scan: Scan) -> Scan {
        if scan.misses.is_empty() || !self.judge.reference.precision.flushes_operands {
            return scan;
        }
        let inputs = self.call.inputs.iter();
        let inputs =
            inputs.map(|input| Input { storage: flushed(&input.storage), ..input.clone() });
        let call = Call { inputs: inputs.collect(), ..self.call.clone() };
        if call == *self.call {
            return scan;
        }
        let answers = self
            .judge
            .reference
            .answers_under(self.model, &call, self.dtype, None)
            .unwrap_or_default();
        // The shape of some results depends on which values are zero.
        let shapes = |answers: &[Answer]| -> Vec<Vec<usize>> {
            answers.iter().map(|answer| answer.array.shape().to_vec()).collect()
        };
        if shapes(&answers) != shapes(&self.answers) {
            return scan;
        }
        let again = self.scan(&answers);
        if again.misses.is_empty() {
            return again;
        }
        let missed: HashSet<_> = again.misses.iter().map(|m| (m.output, m.position)).collect();
        scan.misses.retain(|miss| missed.contains(&(miss.output, miss.position)));
        scan
    }
}

fn flushed(tensor: &Tensor) -> Tensor {
    let Some(format) = tensor.dtype().format() else { return tensor.clone() };
    let values = tensor.scalars().map(Scalar::to_f64);
    let values = values.map(|x| if x.abs() < format.min_normal { 0.0f64.copysign(x) } else { x });
    Tensor::from_scalars(tensor.dtype(), tensor.shape(), values)
}
