//! Losses.

use super::elementwise::{logaddexp, unless_zero};
use super::norms::unit_rows;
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
        "smooth_l1_loss" => |job| {
            let beta = job.float("beta");
            pairwise(job, |x, target| match (x - target).abs() {
                distance if distance.0 < beta => distance * 0.5 * distance / beta,
                distance => distance - beta / 2.0,
            })
        },
        "binary_cross_entropy" => |job| {
            pairwise(job, |x, target| {
                (target - 1.0) * (-x).log1p().max(-100.0) - target * x.log().max(-100.0)
            })
        },
        "kl_div" => |job| {
            pairwise(job, |x, target| match job.flag("log_target") {
                true => target.exp() * (target - x),
                false => unless_zero(target, target, target.log()) - target * x,
            })
        },
        "poisson_nll_loss" => |job| {
            pairwise(job, |x, target| match job.flag("log_input") {
                true => x.exp() - target * x,
                false => x - target * (x + job.float("eps")).log(),
            })
        },
        "triplet_margin_loss" => triplet_margin,
        "ctc_loss" => connectionist,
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
    let [a, b] = ["input", "other"].map(|name| unit_rows(job, &job[name], 2));
    a.zip(&b, |a, b| a * b).reduce(&axes, |row| job.sum(row)).without(&axes)
}

fn triplet_margin(job: &Job<'_>) -> Array {
    let [near, far] = ["positive", "negative"].map(|name| {
        let differences = job["anchor"].zip(&job[name], |a, b| a - b + job.float("eps"));
        differences.reduce(&[1], |row| norm(job, row, 2)).without(&[1])
    });
    reduced(job, near.zip(&far, |near, far| (near + job.float("margin") - far).max(0.0)))
}

/// Graves's recursion in logarithms, over the labels with a blank around each.
fn connectionist(job: &Job<'_>) -> Array {
    let scores = job["input"].map_rows(&[2], |row| log_softmax(job, row));
    let [_, batch, classes] = scores.shape[..] else { unreachable!() };
    let never = job.accumulator(f64::NEG_INFINITY);
    let either = |paths: &[Number]| paths.iter().fold(never, |a, &b| logaddexp(job, a, b));
    let loss = |row: usize| {
        let [steps, count] =
            ["input_lengths", "target_lengths"].map(|name| job[name].values[row].0 as usize);
        let labels = &job["target"].values[row * job["target"].shape[1]..][..count];
        let spelled = labels.iter().flat_map(|label| [0, label.0 as usize]).chain([0]);
        let spelled = Vec::from_iter(spelled);
        let mut paths = vec![never; spelled.len()];
        paths[0] = never.like(0.0);
        for step in 0..steps {
            for (at, &class) in spelled.iter().enumerate().rev() {
                let reach = if at >= 2 && spelled[at - 2] != class { 2 } else { at.min(1) };
                let score = scores.values[(step * batch + row) * classes + class];
                paths[at] = either(&paths[at - reach..=at]) + score;
            }
        }
        let loss = -job.step(either(&paths[paths.len().saturating_sub(2)..]).0);
        if job.text("reduction") == "mean" { loss / count.max(1) as f64 } else { loss }
    };
    reduced(job, Array::new(&[batch], (0..batch).map(loss)))
}
