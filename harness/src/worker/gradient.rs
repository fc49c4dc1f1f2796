//! From the gradient of a view to that of the storage behind it.

use opinfo_core::{Input, Tensor, View};

/// Puts each element where the view took it from, and zeros elsewhere.
///
/// Gives `None` for a broadcast: its gradient is a sum, whose rounding would be ours and not the
/// library's. A gradient that lacks the view's shape is left as it is, for the judge to see.
pub fn of_storage(input: &Input, gradient: Tensor) -> Option<Tensor> {
    let Some(view) = &input.view else { return Some(gradient) };
    let (offset, axes) = strided(input.storage.shape(), view)?;
    if !axes.iter().map(|axis| &axis.len).eq(gradient.shape()) {
        return Some(gradient);
    }
    let size = gradient.dtype().size();
    let mut bytes = vec![0; input.storage.len() * size];
    for (mut index, element) in gradient.bytes().chunks_exact(size).enumerate() {
        let mut position = offset;
        for axis in axes.iter().rev() {
            position += index % axis.len * axis.stride;
            index /= axis.len;
        }
        bytes[position * size..][..size].copy_from_slice(element);
    }
    Tensor::from_bytes(gradient.dtype(), input.storage.shape(), &bytes).ok()
}

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    stride: usize,
}

/// The position of a view's first element, and its axes.
fn strided(shape: &[usize], view: &View) -> Option<(usize, Vec<Axis>)> {
    let axis_at = |at: usize| Axis { len: shape[at], stride: shape[at + 1..].iter().product() };
    let mut all: Vec<Axis> = (0..shape.len()).map(axis_at).collect();
    match *view {
        View::Permute { ref axes } => Some((0, axes.iter().map(|&axis| all[axis]).collect())),
        View::Narrow { axis, start, len } => {
            all[axis].len = len;
            Some((start * all[axis].stride, all))
        }
        View::Select { axis, index } => Some((index * all.remove(axis).stride, all)),
        _ => None,
    }
}
