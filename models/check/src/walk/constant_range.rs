//! Finds constants that overflow, or vanish, in the dtype that they are converted or cast to.

use opinfo_core::{DType, Tensor};

use super::walker::{Visit, Walker};
use crate::report::NodeName;
use crate::values::Value;

/// The operators whose first output has every element of their first input.
const ELEMENT_PRESERVING: [&str; 9] = [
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

impl<'m> Walker<'_, 'm, '_> {
    /// The largest element of a node's first output, if that output is a constant or a copy of one.
    pub(super) fn largest_output_element(&self, visit: Visit<'_, 'm>) -> Option<f64> {
        match visit.node.onnx_operator()? {
            "Constant" | "ConstantOfShape" => visit.node.attributes.first()?.largest,
            operator if ELEMENT_PRESERVING.contains(&operator) => {
                self.values[visit.input(0)?].largest
            }
            _ => None,
        }
    }

    /// Warns if a value's dtype cannot hold its largest element. The value then forgets that
    /// element, so that later nodes do not repeat the warning.
    pub(super) fn check_range(&mut self, value: &mut Value<'m>, node: &NodeName) {
        let dtype = value.dtype().filter(|dtype| dtype.is_float());
        let (Some(largest), Some(dtype)) = (value.largest, dtype) else {
            // An integer constant keeps its value. A float that is cast to an integer does not.
            value.largest = value.largest.filter(|_| value.integers.is_some());
            return;
        };
        let rounded = round_to(largest, dtype);
        if !rounded.is_finite() || rounded == 0.0 && largest != 0.0 {
            self.problems.add_out_of_range(largest, dtype, rounded, node);
            value.largest = None;
        }
    }
}

fn round_to(value: f64, dtype: DType) -> f64 {
    Tensor::from_f64(dtype, [], &[value]).expect("one value fills a scalar").to_f64()[0]
}
