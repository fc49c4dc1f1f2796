//! Checks the sign of a zero, which no bound sees.

use super::{CellJudge, Failure, Symptom};
use crate::call::Call;
use crate::reference::Marks;
use crate::result::Status;
use crate::tensor::{FloatFormat, Tensor, unravel};

impl CellJudge<'_> {
    /// The first zero of a forward result whose sign is not the one that IEEE 754 or a move fixes.
    ///
    /// A device that flushes its operands, or assumes them finite, does not claim to follow IEEE 754.
    /// An op that moves data may make its own zeros, such as those of `tril`, in any way.
    pub(super) fn wrong_zero(&self, call: &Call, outputs: &[Option<Tensor>]) -> Option<Failure> {
        let (op, result) = (self.op, outputs.first()?.as_ref()?);
        let is_fixed = op.moves_data || op.signs_zeros;
        let precision = &self.dtypes().settled.precision;
        let is_exact =
            self.tolerance.is_none() && !precision.flushes_operands && !precision.assumes_finite;
        let is_real = self.signature.dtype.is_float()
            && result.dtype().format().is_some_and(FloatFormat::has_negative_zero);
        if !(is_fixed && is_exact && is_real) || call.upstream.is_some() {
            return None;
        }
        let dtype = self.dtypes().computing(Some(result.dtype()));
        let answers = self.reference.answers(call, dtype, None).ok()?;
        let expected = answers.first()?.array.numbers().map(|number| number.real());
        let at = expected.zip(result.floats()).position(|(expected, got)| {
            let is_known = !expected.is_unknown() && expected.marks == Marks::NONE;
            is_known
                && (expected.value, got) == (0.0, 0.0)
                && expected.value.is_sign_negative() != got.is_sign_negative()
                && (op.signs_zeros || got.is_sign_positive())
        })?;
        let (got, index) = (result.floats()[at], unravel(at, result.shape()));
        let message = format!("got {got:?}, expected {:?} at {index:?}", -got);
        Some(Failure::new(Status::Wrong, Symptom::ZeroSign, message))
    }
}
