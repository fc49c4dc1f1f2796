//! Turns the gradient of a view into the gradient of the storage behind the view.
//!
//! The judge expects gradients of storages, as autograd gives them. An op's own backward kernel
//! sees only the views, so its gradients have to be converted.

use opinfo_core::{Call, Input, Tensor, View};

/// Converts the gradients of a backward call, which has one for each input that wants one.
///
/// Returns `None` if such an input is a broadcast. The storage's gradient is then a sum, and the
/// rounding in that sum would be opinfo's and not the library's.
pub fn storage_gradients(
    call: &Call,
    view_gradients: Vec<Option<Tensor>>,
) -> Option<Vec<Option<Tensor>>> {
    let inputs = call.inputs.iter().filter(|input| input.wants_gradient);
    let converted = inputs.zip(view_gradients).map(|(input, gradient)| match gradient {
        Some(gradient) => scatter(input, gradient).map(Some),
        None => Some(None),
    });
    converted.collect()
}

/// Puts each element of the gradient where the view took its element from, and zeros elsewhere.
///
/// A gradient that does not have the view's shape is left as it is, so that the judge reports it.
fn scatter(input: &Input, gradient: Tensor) -> Option<Tensor> {
    let Some(view) = &input.view else { return Some(gradient) };
    let (offset, axes) = offset_and_axes(input.storage.shape(), view)?;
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

/// Returns the position in the storage of the view's first element, and the view's axes.
fn offset_and_axes(shape: &[usize], view: &View) -> Option<(usize, Vec<Axis>)> {
    let axis_at =
        |axis: usize| Axis { len: shape[axis], stride: shape[axis + 1..].iter().product() };
    let mut storage_axes: Vec<Axis> = (0..shape.len()).map(axis_at).collect();
    match *view {
        View::Permute { ref axes } => {
            Some((0, axes.iter().map(|&axis| storage_axes[axis]).collect()))
        }
        View::Narrow { axis, start, len } => {
            storage_axes[axis].len = len;
            Some((start * storage_axes[axis].stride, storage_axes))
        }
        View::Select { axis, index } => {
            Some((index * storage_axes.remove(axis).stride, storage_axes))
        }
        _ => None,
    }
}
