//! The fused ops of language models. Of two outputs, a kernel gives the first.

use super::elementwise::{normal_cdf, silu};
use super::losses::likelihood;
use super::norms::normalize;
use super::products::{attention, matmul};
use super::rows::{log_softmax, softmax};
use super::{Array, Forward, Job, Number};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "silu_and_mul" => |job| gated(job, |x| silu(job, x)),
        "gelu_and_mul" => |job| gated(job, |x| x * normal_cdf(job, x)),
        "add_rms_norm" => |job| {
            // A tuned kernel goes on with the sum as it has stored it.
            let stored = |sum| if job.is_tuned() { job.saved(sum) } else { sum };
            let sum = job["input"].zip(&job["residual"], |x, residual| stored(x + residual));
            let squares =
                sum.map(Number::square).reduce(&[sum.shape.len() - 1], |row| job.mean(row));
            normalize(job, &sum, &Array::new(&[], [job.step(0.0)]), &squares, &job["weight"].shape)
        },
        "paged_attention" => paged_attention,
        "varlen_attention" => varlen_attention,
        "topk_softmax" => topk_softmax,
        "linear_cross_entropy" => |job| {
            let scores = matmul(job, &job["input"], &job["weight"].transposed());
            likelihood(job, &scores.map_rows(&[1], |row| log_softmax(job, row)))
        },
        "grouped_matmul" => grouped_matmul,
        _ => return None,
    })
}

fn gated(job: &Job<'_>, activation: impl Fn(Number) -> Number) -> Array {
    let mut shape = job["input"].shape.clone();
    *shape.last_mut().unwrap() /= 2;
    let hidden = shape[shape.len() - 1];
    let rows = job["input"].values.chunks(2 * hidden);
    let products =
        rows.flat_map(|row| (0..hidden).map(|at| activation(row[at]) * row[hidden + at]));
    Array::new(&shape, products.collect::<Vec<_>>())
}

fn wholes(array: &Array) -> Vec<usize> {
    array.values.iter().map(|number| number.0 as usize).collect()
}

/// Some tokens of an operand that ends in `[heads, features]`, as `[1, heads, tokens, features]`.
fn by_heads(operand: &Array, tokens: &[usize]) -> Array {
    let &[heads, features] = operand.shape.last_chunk().unwrap();
    let starts = (0..heads).flat_map(|head| tokens.iter().map(move |token| token * heads + head));
    let values = starts.flat_map(|start| &operand.values[start * features..][..features]);
    Array::new(&[1, heads, tokens.len(), features], values.copied())
}

/// The elements of `[1, heads, tokens, features]`, token by token.
fn by_tokens(result: &Array) -> Vec<Number> {
    let [_, heads, tokens, features] = result.shape[..] else { unreachable!() };
    let starts = (0..tokens).flat_map(|token| (0..heads).map(move |head| head * tokens + token));
    starts.flat_map(|start| &result.values[start * features..][..features]).copied().collect()
}

fn paged_attention(job: &Job<'_>) -> Array {
    let (table, slots) = (wholes(&job["block_table"]), job["key_cache"].shape[1]);
    let rows = table.chunks(job["block_table"].shape[1]).zip(wholes(&job["lengths"]));
    let results = rows.enumerate().flat_map(|(sequence, (blocks, length))| {
        let all = blocks.iter().flat_map(|block| block * slots..(block + 1) * slots);
        let used: Vec<usize> = all.take(length).collect();
        let [key, value] = ["key_cache", "value_cache"].map(|name| by_heads(&job[name], &used));
        by_tokens(&attention(job, [&by_heads(&job["query"], &[sequence]), &key, &value], false))
    });
    Array::new(&job["query"].shape, results)
}

fn varlen_attention(job: &Job<'_>) -> Array {
    let offsets = wholes(&job["offsets"]);
    let results = offsets.windows(2).filter(|ends| ends[0] < ends[1]).flat_map(|ends| {
        let tokens: Vec<usize> = (ends[0]..ends[1]).collect();
        let operands = ["query", "key", "value"].map(|name| by_heads(&job[name], &tokens));
        by_tokens(&attention(job, operands.each_ref(), job.flag("causal")))
    });
    Array::new(&job["query"].shape, results)
}

fn topk_softmax(job: &Job<'_>) -> Array {
    let ([tokens, experts], count) = ([0, 1].map(|axis| job["input"].shape[axis]), job.size("k"));
    let results = job["input"].values.chunks(experts).flat_map(|row| {
        let mut weights = softmax(job, row);
        weights.sort_by(|a, b| b.0.total_cmp(&a.0));
        weights.truncate(count);
        let total = if job.flag("renormalize") { job.sum(&weights) } else { job.step(1.0) };
        weights.into_iter().map(move |weight| job.divide(weight, total))
    });
    Array::new(&[tokens, count], results)
}

fn grouped_matmul(job: &Job<'_>) -> Array {
    let (ends, [_, depth, columns]) =
        (wholes(&job["offsets"]), *job["weight"].shape.last_chunk().unwrap());
    let results = job["input"].values.chunks(depth).enumerate().flat_map(|(token, row)| {
        let weight =
            &job["weight"].values[ends.partition_point(|&end| end <= token) * depth * columns..];
        (0..columns).map(move |at| job.dot((0..depth).map(|k| (row[k], weight[k * columns + at]))))
    });
    Array::new(&[job["input"].shape[0], columns], results)
}
