//! Counts the axes and indices of a call from the end for a kernel, and from zero again for the
//! reference.

use std::borrow::Cow;

use crate::call::{Attr, Call, Input};
use crate::op::{Content, Delivery, Op};
use crate::samples::{Manner, Sample};
use crate::tensor::{Scalar, Tensor};

/// The call with negative axes or indices, if the sample asks for those.
pub(super) fn counted_from_end(op: &Op, mut call: Call, sample: &Sample) -> Call {
    match sample.manner {
        Manner::NegativeAxes => change_axes(op, &mut call, |axis, rank| axis - rank),
        // Every second index stays as it is, since a kernel may look only at the first.
        Manner::NegativeIndices => {
            change_indices(
                op,
                &mut call,
                |at, index, length| {
                    if at % 2 == 0 { index - length } else { index }
                },
            )
        }
        _ => {}
    }
    call
}

/// The call as the reference takes it: counted from zero, and without the operand `out`.
pub(super) fn for_reference<'a>(op: &Op, call: &'a Call, counts_from_end: bool) -> Cow<'a, Call> {
    let mut plain = Cow::Borrowed(call);
    if op.delivery == Delivery::Out {
        plain.to_mut().inputs.pop_if(|input| input.name == Delivery::OUT);
    }
    if counts_from_end {
        let from_zero = |place: i64, count: i64| if place < 0 { place + count } else { place };
        change_axes(op, plain.to_mut(), from_zero);
        change_indices(op, plain.to_mut(), |_, index, length| from_zero(index, length));
    }
    plain
}

/// `change` gets an axis and the rank.
fn change_axes(op: &Op, call: &mut Call, change: impl Fn(i64, i64) -> i64) {
    let (Some(name), Some(first)) = (op.axis_attr(&call.attrs), call.inputs.first()) else {
        return;
    };
    let rank = (first.window().axes.len() + usize::from(op.adds_axis)) as i64;
    let changed = match call.attrs.find(name) {
        Some(&Attr::Int(axis)) => Attr::Int(change(axis, rank)),
        _ => Attr::list(call.attrs.ints(name).into_iter().map(|a| change(a, rank)).collect()),
    };
    call.attrs.set(name, changed);
}

/// `change` gets the position of an index, the index, and the length that it points into.
fn change_indices(op: &Op, call: &mut Call, change: impl Fn(usize, i64, i64) -> i64) {
    for position in 0..call.inputs.len() {
        let Input { name, storage, .. } = &call.inputs[position];
        if let Some(operand) = op.interface.operand(name)
            && let Content::IndicesInto(dimension) = &operand.content
            && storage.dtype().is_signed()
            && let Some(indices) = storage.integers()
            && let Some(length) = op.interface.length_in(call, dimension)
        {
            let changed = indices.into_iter().enumerate();
            let changed = changed
                .map(|(at, index)| Scalar::Int(change(at, index as i64, length as i64).into()));
            call.inputs[position].storage =
                Tensor::from_scalars(storage.dtype(), storage.shape(), changed);
        }
    }
}
