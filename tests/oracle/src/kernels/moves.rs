//! Ops that move elements.

use super::{Array, Forward};
use crate::tensors::{strided_positions, strides};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "permute" => |job| {
            let (input, steps) = (&job["input"], strides(&job["input"].shape));
            let axes = job.sizes("axes").iter().map(|&axis| (input.shape[axis], steps[axis]));
            let (shape, steps): (Vec<_>, Vec<_>) = axes.unzip();
            Array::new(&shape, input.at(&strided_positions(&shape, &steps, 0)))
        },
        "flip" => {
            |job| job["input"].map_rows(&job.axes(), |row| row.iter().rev().copied().collect())
        }
        _ => return None,
    })
}
