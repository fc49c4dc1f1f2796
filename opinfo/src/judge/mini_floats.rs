//! Judges a result in a float of at most 8 bits once more, as that of a kernel that computes in 16.
//!
//! A kernel may round every step in its dtype. In 8 bits, the bound of several steps then often
//! passes anything. But most kernels widen their operands and round once, and a result that is as near
//! as theirs is right. One that is further off stays unjudged.

use super::values::Comparison;
use crate::reference::{Answer, Model};
use crate::result::Accuracy;
use crate::tensor::{DType, FloatFormat};

impl Comparison<'_> {
    /// The answers with the bounds of such a kernel. `None` unless the op computes in a mini float.
    pub(super) fn widened_answers(&self) -> Option<Vec<Answer>> {
        let format = self.dtype.format().filter(|_| self.dtype.is_mini_float())?;
        if self.judge.reference.is_plain() || self.judge.tolerance.is_some() {
            return None;
        }
        let stored = |answer: Answer| match answer.array.is_integer() {
            true => answer,
            false => Answer { array: answer.array.stored_in(format), ..answer },
        };
        let sums = self.judge.reference.model(DType::BF16).sums;
        let answers = self.under(Model { steps: &FloatFormat::BF16, sums, ..self.model });
        Some(answers.into_iter().map(stored).collect())
    }

    /// The accuracy of a result that is right by those bounds.
    pub(super) fn right_if_widened(&self) -> Option<Option<Accuracy>> {
        let scan = self.scan(&self.widened_answers()?);
        (scan.misses.is_empty() && scan.is_conclusive()).then_some(scan.accuracy)
    }
}
