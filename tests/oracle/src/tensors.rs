//! Helpers for shapes, views and tensors. They share no code with the references.

use opinfo_core::described::BareAttrs;
use opinfo_core::{Attr, Call, DType, Input, Scalar, Tensor, View};

pub fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

/// The index of every element of a strided tensor, in row-major order.
pub fn strided_positions(shape: &[usize], strides: &[usize], offset: usize) -> Vec<usize> {
    shape.iter().zip(strides).fold(vec![offset], |positions, (&length, &stride)| {
        positions.iter().flat_map(|index| (0..length).map(move |i| index + i * stride)).collect()
    })
}

/// The index in a tensor of shape `small` that each element of its broadcast to `full` comes from.
pub fn spread(small: &[usize], full: &[usize]) -> Vec<usize> {
    let own = strides(small).into_iter().zip(small).map(|(s, &n)| if n == 1 { 0 } else { s });
    let strides: Vec<usize> = std::iter::repeat_n(0, full.len() - small.len()).chain(own).collect();
    strided_positions(full, &strides, 0)
}

pub fn broadcast(a: &[usize], b: &[usize]) -> Vec<usize> {
    let (long, short) = if a.len() > b.len() { (a, b) } else { (b, a) };
    let mut shape = long.to_vec();
    for (length, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        *length = if *length == 1 { other } else { *length };
    }
    shape
}

/// The shape that a kernel sees, and the index of each element in the storage.
pub fn viewed(input: &Input) -> (Vec<usize>, Vec<usize>) {
    let mut shape = input.storage.shape().to_vec();
    let (mut steps, mut offset) = (strides(&shape), 0);
    match &input.view {
        None | Some(View::Spread { .. } | View::Reversed { .. }) => {}
        Some(View::Permute { axes }) => {
            (shape, steps) = axes.iter().map(|&axis| (shape[axis], steps[axis])).unzip();
        }
        Some(View::Narrow { axis, start, len }) => {
            (shape[*axis], offset) = (*len, start * steps[*axis]);
        }
        Some(View::Select { axis, index }) => {
            shape.remove(*axis);
            offset = index * steps.remove(*axis);
        }
        Some(View::Broadcast { shape: full }) => return (full.clone(), spread(&shape, full)),
        Some(other) => panic!("{other:?} is a new kind of view"),
    }
    let positions = strided_positions(&shape, &steps, offset);
    (shape, positions)
}

pub fn picked(
    tensor: &Tensor,
    shape: &[usize],
    positions: impl IntoIterator<Item = usize>,
) -> Tensor {
    let values: Vec<Scalar> = tensor.scalars().collect();
    Tensor::from_scalars(tensor.dtype(), shape, positions.into_iter().map(|index| values[index]))
}

pub fn edited(tensor: &Tensor, edit: impl FnOnce(&mut [Scalar])) -> Tensor {
    let mut values: Vec<Scalar> = tensor.scalars().collect();
    edit(&mut values);
    Tensor::from_scalars(tensor.dtype(), tensor.shape(), values)
}

pub fn mapped(tensor: &Tensor, function: impl Fn(Scalar) -> Scalar) -> Tensor {
    Tensor::from_scalars(tensor.dtype(), tensor.shape(), tensor.scalars().map(function))
}

pub fn converted(tensor: &Tensor, dtype: DType) -> Tensor {
    Tensor::from_scalars(dtype, tensor.shape(), tensor.scalars())
}

/// The call with every operand's storage changed.
pub fn with_storages(call: &Call, change: impl Fn(&Tensor) -> Tensor) -> Call {
    let mut call = call.clone();
    call.inputs.iter_mut().for_each(|input| input.storage = change(&input.storage));
    call
}

pub fn with_attr(call: &Call, name: &str, value: &Attr) -> Call {
    let attrs = call.attrs.iter().map(|(key, old)| (key, if key == name { value } else { old }));
    Call { attrs: BareAttrs::from_iter(attrs).0, ..call.clone() }
}
