//! One input to an op, in one signature.

use super::{Layout, Manner};
use crate::call::Family;
use crate::op::{Case, Operand, Rng};
use crate::reference::EvalError;
use crate::tensor::Tensor;

/// The operands and attributes of one call.
#[derive(Debug, Clone)]
pub struct Sample {
    /// Its family and name, its operands' shapes, and its attributes as the dtype holds them.
    pub(crate) case: Case,
    /// The operands as the kernel sees them, whatever their layouts.
    pub(crate) tensors: Vec<Tensor>,
    pub(crate) layouts: Vec<Layout>,
    pub(crate) manner: Manner,
    /// The index of the constraint that the sample breaks on purpose.
    pub(crate) breaks: Option<usize>,
    /// Whether any result or refusal will do, so that only a panic, a crash or a hang counts.
    pub(crate) has_no_answer: bool,
    /// Whether the values were drawn at random, so that the errors of a right result mostly cancel.
    pub(crate) is_random: bool,
    /// The name that the values were drawn under.
    pub(crate) stream: String,
    pub(crate) seed: u64,
}

impl Sample {
    pub(crate) fn new(case: Case, tensors: Vec<Tensor>, layouts: Vec<Layout>) -> Self {
        let stream = case.name.clone();
        let mut sample = Self {
            case,
            tensors,
            layouts,
            manner: Manner::Plain,
            breaks: None,
            has_no_answer: false,
            is_random: false,
            stream,
            seed: 0,
        };
        (0..sample.tensors.len()).for_each(|index| sample.conform(index));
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

    /// Whether a library is free to refuse the call, since not every one takes such calls.
    pub(crate) fn may_be_refused(&self) -> bool {
        use Manner::*;
        self.case.may_be_refused
            || matches!(self.manner, Overlapping(..) | NegativeAxes | NegativeIndices | Repeated)
            || self.layouts.iter().any(|layout| layout.is_copy())
    }

    /// Has the worker draw the operands that it draws, for the sample's present shapes.
    pub(crate) fn draw(&mut self) -> Result<(), EvalError> {
        for (index, slot) in self.case.operands.iter().enumerate() {
            if slot.operand.is_drawn {
                let rng = &mut Rng::new(self.seed, &[&self.stream, &slot.operand.name]);
                self.tensors[index] = self.case.drawn(index, self.tensors[index].dtype(), rng)?;
            }
        }
        Ok(())
    }

    /// Replaces an operand, keeping its layout.
    pub(crate) fn set(&mut self, index: usize, tensor: Tensor) {
        self.tensors[index] = tensor;
        self.conform(index);
    }

    /// Updates the case to an operand's shape, and makes the operand repeat its values as a
    /// broadcast view does.
    fn conform(&mut self, index: usize) {
        let tensor = &mut self.tensors[index];
        tensor.shape().clone_into(&mut self.case.operands[index].shape);
        if self.layouts[index].repeats()
            && let Some(placement) = self.layouts[index].placement(tensor.shape())
        {
            *tensor = placement.conformed(tensor);
        }
    }

    /// Each operand with its values and its layout.
    pub(crate) fn operands(&self) -> impl Iterator<Item = (&Operand, &Tensor, Layout)> {
        let slots = self.case.operands.iter().zip(&self.tensors).zip(&self.layouts);
        slots.map(|((slot, tensor), &layout)| (&*slot.operand, tensor, layout))
    }
}
