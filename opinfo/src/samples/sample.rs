//! One input to an op, in one signature.

use super::Layout;
use crate::call::Family;
use crate::op::{Case, Operand};
use crate::tensor::Tensor;

/// The operands and attributes of one call.
#[derive(Debug, Clone)]
pub struct Sample {
    /// Its family and name, its operands' shapes, and its attributes as the dtype holds them.
    pub(crate) case: Case,
    /// The operands as the kernel sees them, whatever their layouts.
    pub(crate) tensors: Vec<Tensor>,
    pub(crate) layouts: Vec<Layout>,
    /// The place of the constraint that it breaks on purpose.
    pub(crate) breaks: Option<usize>,
    /// Whether any result or refusal will do, so that only a panic, a crash or a hang counts.
    pub(crate) has_no_answer: bool,
}

impl Sample {
    pub(crate) fn new(case: Case, tensors: Vec<Tensor>, layouts: Vec<Layout>) -> Self {
        let mut sample = Self { case, tensors, layouts, breaks: None, has_no_answer: false };
        (0..sample.tensors.len()).for_each(|place| sample.conform(place));
        sample
    }

    /// Its family.
    pub fn family(&self) -> Family {
        self.case.family
    }

    /// Its name within the family.
    pub fn name(&self) -> &str {
        &self.case.name
    }

    /// How many elements its operands hold together.
    pub fn elements(&self) -> usize {
        self.case.elements()
    }

    /// Whether an operand has no elements.
    pub fn is_empty(&self) -> bool {
        self.tensors.iter().any(Tensor::is_empty)
    }

    /// Replaces an operand, keeping its layout.
    pub(crate) fn set(&mut self, place: usize, tensor: Tensor) {
        self.tensors[place] = tensor;
        self.conform(place);
    }

    fn conform(&mut self, place: usize) {
        let tensor = &mut self.tensors[place];
        tensor.shape().clone_into(&mut self.case.operands[place].shape);
        if self.layouts[place].repeats()
            && let Some(placement) = self.layouts[place].place(tensor.shape())
        {
            *tensor = placement.conformed(tensor);
        }
    }

    /// Each operand's name, values and layout.
    pub(crate) fn operands(&self) -> impl Iterator<Item = (&Operand, &Tensor, Layout)> {
        let slots = self.case.operands.iter().zip(&self.tensors).zip(&self.layouts);
        slots.map(|((slot, tensor), &layout)| (&slot.operand, tensor, layout))
    }
}
