//! Where several answers are right, a kernel must give the same one at every position and length.
//!
//! A vector loop and its tail are often two pieces of code. Their last bits may differ, but not the
//! side of a kink that they take, or the zero that they pick.

use super::{CellJudge, Failure, Symptom};
use crate::call::Call;
use crate::op::Delivery;
use crate::result::Status;
use crate::samples::PERIOD;
use crate::tensor::{DType, Tensor};

impl CellJudge<'_> {
    /// The first result of a periodic call that is another choice than the one in `first`, which are
    /// the outputs of a call that starts with the same period.
    pub(crate) fn other_choice(
        &self,
        call: &Call,
        outputs: &[Option<Tensor>],
        first: &[Option<Tensor>],
    ) -> Option<Failure> {
        let operands = call.inputs.iter().filter(|input| input.name != Delivery::OUT);
        let operands = Vec::from_iter(operands.map(|input| input.storage.to_f64()));
        let mut pairs = outputs.iter().zip(first).filter_map(|(a, b)| a.as_ref().zip(b.as_ref()));
        pairs.find_map(|(output, first)| {
            let (results, chosen) = (output.to_f64(), first.to_f64());
            let is_whole = |values: &Vec<f64>| values.len() == results.len();
            if !operands.iter().all(is_whole) || chosen.len() < PERIOD.min(results.len()) {
                return None;
            }
            let differs = |&at: &usize| {
                let repeats = operands.iter().all(|x| x[at].to_bits() == x[at % PERIOD].to_bits());
                let picks_zero = call.upstream.is_none() && operands.iter().all(|x| x[at] == 0.0);
                repeats
                    && are_other_choices(
                        results[at],
                        chosen[at % PERIOD],
                        output.dtype(),
                        picks_zero,
                    )
            };
            let at = (0..results.len()).find(differs)?;
            let message = format!(
                "got {:?} at [{at}] of {}, but {:?} for the same operands at [{}] of {}",
                results[at],
                results.len(),
                chosen[at % PERIOD],
                at % PERIOD,
                chosen.len(),
            );
            Some(Failure::new(Status::Wrong, Symptom::Inconsistent, message))
        })
    }
}

/// Whether two results are further apart than rounding can take them.
fn are_other_choices(a: f64, b: f64, dtype: DType, picks_zero: bool) -> bool {
    let size = a.abs().max(b.abs());
    let ulp = dtype.format().map_or(0.0, |format| format.ulp(size.min(format.max)));
    match a.is_finite() && b.is_finite() {
        true if size == 0.0 => picks_zero && a.is_sign_negative() != b.is_sign_negative(),
        true => (a - b).abs() > (size / 16.0).max(2.0 * ulp).max(1.0 / 1024.0),
        false => a != b && !(a.is_nan() && b.is_nan()),
    }
}
