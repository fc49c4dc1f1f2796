//! Resizing, along one axis after another.

use super::{Array, Forward, Job, Number};
use crate::tensors::strides;

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "upsample_linear1d" | "upsample_bilinear2d" | "upsample_trilinear3d" => {
            |job| resized(job, linear)
        }
        "upsample_bicubic2d" => |job| resized(job, cubic),
        _ => return None,
    })
}

/// The old positions that make up a new one, each with its share.
type Shares = Vec<(f64, Number)>;

fn linear(place: Number) -> Shares {
    let first = place.0.max(0.0).floor();
    let share = place.max(0.0) - first;
    vec![(first, -share + 1.0), (first + 1.0, share)]
}

fn cubic(place: Number) -> Shares {
    const A: f64 = -0.75;
    let near = |x: Number| (x * (A + 2.0) - (A + 3.0)) * x * x + 1.0;
    let far = |x: Number| ((x * A - 5.0 * A) * x + 8.0 * A) * x - 4.0 * A;
    let first = place.0.floor();
    let t = place - first;
    let shares = [far(t + 1.0), near(t), near(-t + 1.0), far(-t + 2.0)];
    (-1..3).map(|step| first + f64::from(step)).zip(shares).collect()
}

/// As in every library, a position is computed in f32 or wider.
fn place(job: &Job<'_>, at: usize, old: usize, new: usize) -> Number {
    match job.flag("align_corners") {
        true => job.wide((old - 1) as f64 / (new - 1).max(1) as f64) * at as f64,
        false => job.wide(old as f64 / new as f64) * (at as f64 + 0.5) - 0.5,
    }
}

fn resized(job: &Job<'_>, shares: fn(Number) -> Shares) -> Array {
    let along = |image: Array, (axis, &new): (usize, &usize)| {
        let (mut shape, inner) = (image.shape.clone(), strides(&image.shape)[axis + 2]);
        let old = std::mem::replace(&mut shape[axis + 2], new);
        let element = |at: usize| {
            let start = at / inner / new * old * inner + at % inner;
            let term = |(position, share): (f64, Number)| {
                image.values[start + (position as usize).min(old - 1) * inner] * share
            };
            let terms = shares(place(job, at / inner % new, old, new)).into_iter().map(term);
            terms.reduce(|total, term| total + term).unwrap()
        };
        Array::new(&shape, (0..shape.iter().product()).map(element))
    };
    job.sizes("size").iter().enumerate().rev().fold(job["input"].clone(), along)
}
