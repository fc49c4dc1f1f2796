//! Infers the shapes that follow simply from a node's inputs, for files that do not declare them.

use super::matching::MappedOp;
use super::node_call::NodeCall;
use crate::model::Shape;

/// A chain of `Gather` nodes can double the rank at each step, so higher ranks count as unknown.
const MAX_RANK: usize = 64;

/// What is known of the shape of a node's first output.
pub fn of_first_output(op: &MappedOp, call: NodeCall<'_, '_>) -> Option<Shape> {
    let shape = |position| call.input(position)?.shape.as_deref();
    let flag = |name| call.node.integer(name).is_some_and(|value| value != 0);
    let first = shape(0)?;
    match op.entry.operator {
        "Cast" | "CastLike" | "Clip" | "PRelu" | "Softmax" | "LogSoftmax" | "CumSum" | "Trilu" => {
            Some(first.to_vec())
        }
        operator if operator.ends_with("Normalization") => Some(first.to_vec()),
        _ if op.is_elementwise => (1..call.inputs.len())
            .try_fold(first.to_vec(), |so_far, position| {
                Some(broadcast(&so_far, shape(position)?))
            }),
        "Transpose" => match call.node.attribute("perm") {
            Some(order) => {
                let length = |&axis| first.get(usize::try_from(axis).ok()?).copied();
                order.integers.iter().map(length).collect()
            }
            None => Some(first.iter().rev().copied().collect()),
        },
        "Gather" => {
            let axis = axis_index(call.node.integer("axis").unwrap_or(0), first.len())?;
            let shape = [&first[..axis], shape(1)?, &first[axis + 1..]].concat();
            (shape.len() <= MAX_RANK).then_some(shape)
        }
        "Gemm" => Some(vec![
            *first.get(usize::from(flag("transA")))?,
            *shape(1)?.get(usize::from(!flag("transB")))?,
        ]),
        "MatMul" => {
            let (&[ref left @ .., rows, _], &[ref right @ .., _, columns]) = (first, shape(1)?)
            else {
                return None;
            };
            Some([broadcast(left, right), vec![rows, columns]].concat())
        }
        "Conv" => image_shape(first, *shape(1)?.first()?),
        "MaxPool" | "AveragePool" | "GlobalAveragePool" => image_shape(first, *first.get(1)?),
        _ => None,
    }
}

/// The index of an axis, which counts from the end if it is negative. `None` if it is out of range.
pub fn axis_index(axis: i64, rank: usize) -> Option<usize> {
    let index = usize::try_from(if axis < 0 { axis + rank as i64 } else { axis });
    index.ok().filter(|&index| index < rank)
}

/// A shape with the batch size and rank of `input`, these channels, and open spatial lengths.
fn image_shape(input: &[Option<i64>], channels: Option<i64>) -> Option<Shape> {
    let [batch, _, spatial @ ..] = input else { return None };
    Some([*batch, channels].into_iter().chain(spatial.iter().map(|_| None)).collect())
}

fn broadcast(left: &[Option<i64>], right: &[Option<i64>]) -> Shape {
    let from_end = |shape: &[Option<i64>], back| *shape.iter().nth_back(back).unwrap_or(&Some(1));
    let length = |back| match (from_end(left, back), from_end(right, back)) {
        (Some(1), other) | (other, Some(1)) => other,
        (one, other) => one.or(other),
    };
    (0..left.len().max(right.len())).rev().map(length).collect()
}
