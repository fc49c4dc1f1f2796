//! Ops that move elements, and resizing.

use super::{Array, Forward, Job};
use crate::tensors::{strided_positions, strides};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "permute" => |job| {
            let (input, steps) = (&job["input"], strides(&job["input"].shape));
            let axes = job.sizes("axes").iter().map(|&axis| (input.shape[axis], steps[axis]));
            let (shape, steps): (Vec<_>, Vec<_>) = axes.unzip();
            Array::new(&shape, input.at(&strided_positions(&shape, &steps, 0)))
        },
        "flip" => {
            |job| job["input"].map_rows(&job.axes(), |row| row.iter().rev().copied().collect())
        }
        "upsample_bilinear2d" => bilinear,
        _ => return None,
    })
}

/// The two neighbours of a new position, and the share of the second. As in every library, the
/// position is computed in f32 or wider.
fn neighbours(job: &Job<'_>, at: usize, [old, new]: [usize; 2]) -> ([usize; 2], f64) {
    let wide = |x: f64| if job.style.steps.size() == 8 { x } else { f64::from(x as f32) };
    let place = match job.flag("align_corners") {
        true => wide(wide((old - 1) as f64 / (new - 1).max(1) as f64) * at as f64),
        false => wide(wide(wide(old as f64 / new as f64) * (at as f64 + 0.5)) - 0.5).max(0.0),
    };
    let first = (place as usize).min(old - 1);
    ([first, (first + 1).min(old - 1)], place - first as f64)
}

fn bilinear(job: &Job<'_>) -> Array {
    let (input, size) = (&job["input"], job.sizes("size"));
    let [batch, channels, height, width] = input.shape[..] else { unreachable!() };
    let results = input.values.chunks(height * width).flat_map(|image| {
        (0..size[0] * size[1]).map(move |at| {
            let (rows, down) = neighbours(job, at / size[1], [height, size[0]]);
            let (columns, right) = neighbours(job, at % size[1], [width, size[1]]);
            let along = |row: usize| {
                let [left, next] = columns.map(|column| image[row * width + column]);
                left * (1.0 - right) + next * right
            };
            along(rows[0]) * (1.0 - down) + along(rows[1]) * down
        })
    });
    Array::new(&[batch, channels, size[0], size[1]], results)
}
