//! Losses.

use super::rows::{log_softmax, norm};
use super::{Array, Forward, Job, Number};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "mse_loss" => |job| pairwise(job, |x, target| (x - target).square()),
        "l1_loss" => |job| pairwise(job, |x, target| (x - target).abs()),
        "huber_loss" => {
            |job| pairwise(job, |x, target| huber((x - target).abs(), job.float("delta")))
        }
        "binary_cross_entropy_with_logits" => |job| {
            pairwise(job, |x, target| match job.is_tuned() {
                true => x.max(0.0) - x * target + (-x.abs()).exp().log1p(),
                false => (-target + 1.0) * x + (-x).softplus(),
            })
        },
        "nll_loss" => |job| likelihood(job, &job["input"]),
        "cross_entropy" => {
            |job| likelihood(job, &job["input"].map_rows(&[1], |row| log_softmax(job, row)))
        }
        "cosine_similarity" => cosine_similarity,
        _ => return None,
    })
}

fn reduced(job: &Job<'_>, losses: Array) -> Array {
    match job.text("reduction") {
        "mean" => Array::new(&[], [job.mean(&losses.values)]),
        "sum" => Array::new(&[], [job.sum(&losses.values)]),
        _ => losses,
    }
}

fn pairwise(job: &Job<'_>, loss: impl Fn(Number, Number) -> Number) -> Array {
    reduced(job, job["input"].zip(&job["target"], loss))
}

fn huber(distance: Number, delta: f64) -> Number {
    if distance.0 < delta { distance * 0.5 * distance } else { (distance - delta / 2.0) * delta }
}

pub fn likelihood(job: &Job<'_>, scores: &Array) -> Array {
    let rows = scores.values.chunks(scores.shape[1]).zip(&job["target"].values);
    reduced(job, Array::new(&scores.shape[..1], rows.map(|(row, class)| -row[class.0 as usize])))
}

fn cosine_similarity(job: &Job<'_>) -> Array {
    let axes = job.axes();
    let [a, b] = ["input", "other"].map(|name| {
        let lengths = job[name].reduce(&axes, |row| norm(job, row, 2).max(job.float("eps")));
        job[name].zip(&lengths, |x, length| job.divide(x, length))
    });
    a.zip(&b, |a, b| a * b).reduce(&axes, |row| job.sum(row)).without(&axes)
}
