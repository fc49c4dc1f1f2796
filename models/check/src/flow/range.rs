//! Finds constants that leave the range of the dtype that they are converted or cast to.

use opinfo_core::{DType, Tensor};

use super::{Flow, Visit};
use crate::report::NodeName;
use crate::value::Value;

/// The operators whose first output has every element of their first input.
const PASS_ON: [&str; 9] = [
    "Cast",
    "CastLike",
    "Expand",
    "Flatten",
    "Identity",
    "Reshape",
    "Squeeze",
    "Transpose",
    "Unsqueeze",
];

impl<'m> Flow<'_, 'm, '_> {
    /// The largest element of a node's first output, if it is a constant or comes from one.
    pub(super) fn largest_of(&self, visit: Visit<'_, 'm>) -> Option<f64> {
        match visit.node.standard()? {
            "Constant" | "ConstantOfShape" => visit.node.attributes.first()?.largest,
            operator if PASS_ON.contains(&operator) => self.values[visit.input(0)?].largest,
            _ => None,
        }
    }

    /// Warns if a value's dtype does not hold its largest element, which it then no longer has.
    pub(super) fn check_range(&mut self, value: &mut Value<'m>, place: &NodeName) {
        let dtype = value.dtype().filter(|dtype| dtype.is_float());
        let (Some(largest), Some(dtype)) = (value.largest, dtype) else {
            // An integer keeps its value, and a float that becomes one does not.
            value.largest = value.largest.filter(|_| value.integers.is_some());
            return;
        };
        let rounded = rounded(largest, dtype);
        if !rounded.is_finite() || rounded == 0.0 && largest != 0.0 {
            self.findings.out_of_range(largest, dtype, rounded, place);
            value.largest = None;
        }
    }
}

fn rounded(value: f64, dtype: DType) -> f64 {
    Tensor::from_f64(dtype, [], &[value]).expect("one value fills a scalar").to_f64()[0]
}
