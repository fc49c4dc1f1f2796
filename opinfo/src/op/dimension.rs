//! Axes that must change length together.

use super::Case;

/// The axes of a case that have one length. Cases give unrelated axes different lengths, so these
/// are the ones that the op ties together.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Dimension {
    /// Each axis, as the index of its operand and its index in that operand.
    pub axes: Vec<(usize, usize)>,
    pub length: usize,
}

impl Dimension {
    /// The dimensions of a case that are longer than 1, in order of first use.
    pub fn all(case: &Case) -> Vec<Self> {
        let mut dimensions: Vec<Self> = Vec::new();
        for (index, slot) in case.operands.iter().enumerate() {
            for (axis, &length) in slot.shape.iter().enumerate().filter(|axis| *axis.1 > 1) {
                match dimensions.iter_mut().find(|dimension| dimension.length == length) {
                    Some(dimension) => dimension.axes.push((index, axis)),
                    None => dimensions.push(Self { axes: vec![(index, axis)], length }),
                }
            }
        }
        dimensions
    }

    /// The dimensions whose length can change, which are those of no operand with fixed values.
    pub fn free(case: &Case) -> Vec<Self> {
        let mut dimensions = Self::all(case);
        dimensions
            .retain(|d| d.axes.iter().all(|&(index, _)| case.operands[index].given.is_none()));
        dimensions
    }

    pub fn resized(&self, case: &Case, length: usize) -> Case {
        let mut case = case.clone();
        self.axes.iter().for_each(|&(index, axis)| case.operands[index].shape[axis] = length);
        case
    }
}
