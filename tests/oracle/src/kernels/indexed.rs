//! Sums and other reductions over the elements that indices choose.

use super::{Array, Forward, Job, Number};
use crate::tensors::{strided_positions, strides};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "index_add" | "scatter_add" => |job| scattered(job, |terms| job.sum(terms)),
        "scatter_reduce" => |job| {
            scattered(job, |terms| {
                let skipped = usize::from(terms.len() > 1 && !job.flag("include_self"));
                combined(job, job.text("reduce"), &terms[skipped..])
            })
        },
        "index_put" => index_put,
        "embedding_bag" => embedding_bag,
        _ => return None,
    })
}

fn combined(job: &Job<'_>, how: &str, terms: &[Number]) -> Number {
    match how {
        "sum" => job.sum(terms),
        "mean" => job.mean(terms),
        "prod" => job.product(terms.iter().copied()),
        "amin" => -terms.iter().fold(-terms[0], |peak, x| peak.max(-x.0)),
        _ => terms.iter().fold(terms[0], |peak, x| peak.max(x.0)),
    }
}

/// Combines each element of `input` with those of `source` that have it as their target.
fn gathered(
    job: &Job<'_>,
    targets: impl Iterator<Item = usize>,
    combine: impl Fn(&[Number]) -> Number,
) -> Array {
    let mut terms = Vec::from_iter(job["input"].values.iter().map(|&x| vec![x]));
    targets.zip(&job["source"].values).for_each(|(target, &x)| terms[target].push(x));
    Array::new(&job["input"].shape, terms.iter().map(|terms| combine(terms)))
}

fn scattered(job: &Job<'_>, combine: impl Fn(&[Number]) -> Number) -> Array {
    let (index, source, axis) = (&job["index"], &job["source"], job.size("axis"));
    let (inner, count) = (strides(&source.shape)[axis], source.shape[axis]);
    let mut steps = strides(&job["input"].shape);
    let step = std::mem::take(&mut steps[axis]);
    let target = |(position, start): (usize, usize)| {
        let chosen = if index.shape == source.shape { position } else { position / inner % count };
        start + index.values[chosen].0 as usize * step
    };
    let starts = strided_positions(&source.shape, &steps, 0).into_iter();
    gathered(job, starts.enumerate().map(target), combine)
}

fn index_put(job: &Job<'_>) -> Array {
    let steps = strides(&job["input"].shape);
    let offset = |name: &str, pick: usize, step: usize| {
        let indices = &job[name].values;
        indices[pick % indices.len()].0 as usize * step
    };
    let targets = (0..job["source"].shape[0]).flat_map(|pick| {
        let start = offset("row_index", pick, steps[0]) + offset("column_index", pick, steps[1]);
        start..start + steps[1]
    });
    gathered(job, targets, |terms| match job.flag("accumulate") {
        true => job.sum(terms),
        false => terms[terms.len() - 1],
    })
}

fn embedding_bag(job: &Job<'_>) -> Array {
    let (weight, indices) = (&job["weight"], &job["indices"]);
    let width = weight.shape[1];
    let row = |index: &Number| weight.values[index.0 as usize * width..][..width].to_vec();
    let shape = [indices.shape[0], indices.shape[1], width];
    let bags = Array::new(&shape, indices.values.iter().flat_map(row));
    bags.reduce(&[1], |bag| combined(job, job.text("mode"), bag)).without(&[1])
}
