//! Matrix products and attention.

use super::rows::{norm, softmax};
use super::{Array, Forward, Job, Number};
use crate::tensors::{broadcast, spread, strided_positions, strides};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "dot" | "matmul" => |job| matmul(job, &job["input"], &job["other"]),
        "linear" => linear,
        "einsum" => einsum,
        "kron" => |job| {
            let (a, b) = (&job["input"].shape, &job["other"].shape);
            let blocks = job["input"].reshaped(&[a[0], 1, a[1], 1]);
            let all = blocks.zip(&job["other"].reshaped(&[b[0], 1, b[1]]), |a, b| a * b);
            all.reshaped(&[a[0] * b[0], a[1] * b[1]])
        },
        "cdist" => distances,
        "cross" => |job| {
            let (a, b) = (&job["input"].values, &job["other"].values);
            let element = |at: usize| {
                let [i, j] = [1, 2].map(|step| at - at % 3 + (at + step) % 3);
                job.dot([(a[i], b[j]), (-a[j], b[i])])
            };
            Array::new(&job["input"].shape, (0..a.len()).map(element))
        },
        "addmm" | "baddbmm" => |job| {
            let product = matmul(job, &job["mat1"], &job["mat2"]);
            product.zip(&job["input"], |p, x| p * job.float("alpha") + x * job.float("beta"))
        },
        "scaled_dot_product_attention" => |job| {
            let is_causal = job.flag("causal");
            attention(job, ["query", "key", "value"].map(|name| &job[name]), is_causal)
        },
        _ => return None,
    })
}

/// The operands of a product as matrices. A vector becomes one row on the left, or one column on
/// the right.
pub fn as_matrices(left: &Array, right: &Array) -> (Array, Array) {
    (
        if let [n] = left.shape[..] { left.reshaped(&[1, n]) } else { left.clone() },
        if let [n] = right.shape[..] { right.reshaped(&[n, 1]) } else { right.clone() },
    )
}

pub fn matmul(job: &Job<'_>, left: &Array, right: &Array) -> Array {
    let (a, b) = as_matrices(left, right);
    let (a_batch, &[rows, depth]) = a.shape.split_last_chunk().unwrap();
    let (b_batch, &[_, columns]) = b.shape.split_last_chunk().unwrap();
    let mut shape = broadcast(a_batch, b_batch);
    let mut values = Vec::new();
    for (i, j) in spread(a_batch, &shape).into_iter().zip(spread(b_batch, &shape)) {
        let (a, b) = (&a.values[i * rows * depth..], &b.values[j * depth * columns..]);
        for index in 0..rows * columns {
            let (row, column) = (index / columns, index % columns);
            values.push(job.dot((0..depth).map(|k| (a[row * depth + k], b[k * columns + column]))));
        }
    }
    shape.extend((left.shape.len() > 1).then_some(rows));
    shape.extend((right.shape.len() > 1).then_some(columns));
    Array::new(&shape, values)
}

fn linear(job: &Job<'_>) -> Array {
    let product = matmul(job, &job["input"], &job["weight"].transposed());
    job.get("bias").map_or(product.clone(), |bias| product.zip(bias, |p, b| p + b))
}

/// Walks both operands along the letters of the result, and for each element along the other letters.
fn einsum(job: &Job<'_>) -> Array {
    let (sides, kept) = job.text("equation").split_once("->").unwrap();
    let operands = Vec::from_iter(sides.split(',').zip([&job["input"], &job["other"]]));
    let length = |letter: char| {
        operands.iter().find_map(|(axes, array)| Some(array.shape[axes.find(letter)?])).unwrap()
    };
    let walk = |letters: &str| {
        let shape = Vec::from_iter(letters.chars().map(length));
        let [left, right] = [0, 1].map(|side| {
            let (axes, steps) = (operands[side].0, strides(&operands[side].1.shape));
            let step = |letter: char| axes.match_indices(letter).map(|(at, _)| steps[at]).sum();
            strided_positions(&shape, &Vec::from_iter(letters.chars().map(step)), 0)
        });
        (Vec::from_iter(left.into_iter().zip(right)), shape)
    };
    let summed = ('a'..='z').filter(|&letter| sides.contains(letter) && !kept.contains(letter));
    let ((starts, shape), (offsets, _)) = (walk(kept), walk(&String::from_iter(summed)));
    let (a, b) = (&job["input"].values, &job["other"].values);
    let element = |(i, j)| job.dot(offsets.iter().map(|&(k, l)| (a[i + k], b[j + l])));
    Array::new(&shape, starts.into_iter().map(|start: (usize, usize)| element(start)))
}

fn distances(job: &Job<'_>) -> Array {
    let rank = job["input"].shape.len();
    let spread = |name: &str, axis: usize| {
        let mut shape = job[name].shape.clone();
        shape.insert(axis, 1);
        job[name].reshaped(&shape)
    };
    let differences = spread("input", rank - 1).zip(&spread("other", rank - 2), |a, b| a - b);
    differences.reduce(&[rank], |row| norm(job, row, job.size("ord"))).without(&[rank])
}

/// The keys or values for each of `heads` query heads.
fn repeated(cache: &Array, heads: usize) -> Array {
    let (mut shape, per_head) = (cache.shape.clone(), cache.shape[2] * cache.shape[3]);
    let group = heads / std::mem::replace(&mut shape[1], heads);
    let blocks = cache.values.chunks(per_head).flat_map(|block| block.repeat(group));
    Array::new(&shape, blocks)
}

pub fn attention(job: &Job<'_>, [query, key, value]: [&Array; 3], is_causal: bool) -> Array {
    let [key, value] = &[key, value].map(|cache| repeated(cache, query.shape[1]));
    let (scale, key) = (job.float("scale"), key.transposed());
    let mut scores = match job.is_tuned() {
        true => matmul(job, &query.map(|q| q * scale), &key),
        false => matmul(job, query, &key).map(|score| score * scale),
    };
    if let Some(mask) = job.get("mask") {
        scores = scores.zip(mask, |score, mask| score + mask);
    }
    if let Some(visible) = job.get("visible") {
        let hidden = job.step(f64::NEG_INFINITY);
        scores = scores.zip(visible, |score, seen| if seen.0 == 0.0 { hidden } else { score });
    }
    let (queries, keys) = (scores.shape[2], scores.shape[3]);
    for (index, score) in scores.values.iter_mut().enumerate() {
        if is_causal && index % keys > index / keys % queries {
            *score = job.step(f64::NEG_INFINITY);
        }
    }
    if !job.is_tuned() {
        return matmul(job, &scores.map_rows(&[3], |row| softmax(job, row)), value);
    }
    // As flash attention does, this divides last.
    let peaks = scores.reduce(&[3], |row| row.iter().fold(row[0], |peak, x| peak.max(x.0)));
    let weights = scores.zip(&peaks, |score, peak| (score - peak).exp());
    let totals = weights.reduce(&[3], |row| job.sum(row));
    matmul(job, &weights, value).zip(&totals, |sum: Number, total| sum / total)
}
