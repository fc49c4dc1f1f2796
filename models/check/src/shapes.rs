//! The shapes that follow plainly from a node's inputs, for files that do not declare them.

use crate::model::Shape;
use crate::reading::{Call, Reading};

/// What is known of the shape of a node's first output.
pub fn of(reading: &Reading, call: Call<'_, '_>) -> Option<Shape> {
    let shape = |position| call.input(position)?.shape.as_deref();
    let flag = |name| call.node.integer(name).is_some_and(|value| value != 0);
    let first = shape(0)?;
    match (reading.entry.operator, reading.group) {
        (_, "unary" | "activation" | "normalization")
        | ("Cast" | "CastLike" | "Softmax" | "LogSoftmax" | "CumSum" | "Trilu", _) => {
            Some(first.to_vec())
        }
        (_, "binary") => (1..call.inputs.len()).try_fold(first.to_vec(), |so_far, position| {
            Some(broadcast(&so_far, shape(position)?))
        }),
        ("Transpose", _) => match call.node.attribute("perm") {
            Some(order) => {
                let length = |&axis| first.get(usize::try_from(axis).ok()?).copied();
                order.integers.iter().map(length).collect()
            }
            None => Some(first.iter().rev().copied().collect()),
        },
        ("Gather", _) => {
            let axis = place(call.node.integer("axis").unwrap_or(0), first.len())?;
            let shape = [&first[..axis], shape(1)?, &first[axis + 1..]].concat();
            // Lookups of lookups can double a rank without end.
            (shape.len() <= 64).then_some(shape)
        }
        ("Gemm", _) => Some(vec![
            *first.get(usize::from(flag("transA")))?,
            *shape(1)?.get(usize::from(!flag("transB")))?,
        ]),
        ("MatMul", _) => {
            let (&[ref left @ .., rows, _], &[ref right @ .., _, columns]) = (first, shape(1)?)
            else {
                return None;
            };
            Some([broadcast(left, right), vec![rows, columns]].concat())
        }
        ("Conv", _) => image(first, *shape(1)?.first()?),
        ("MaxPool" | "AveragePool" | "GlobalAveragePool", _) => image(first, *first.get(1)?),
        _ => None,
    }
}

/// The place of an axis that may count from the end.
pub fn place(axis: i64, rank: usize) -> Option<usize> {
    let place = usize::try_from(if axis < 0 { axis + rank as i64 } else { axis });
    place.ok().filter(|&place| place < rank)
}

/// The batch and rank of `input`, with these channels.
fn image(input: &[Option<i64>], channels: Option<i64>) -> Option<Shape> {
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
