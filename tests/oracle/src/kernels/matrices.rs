//! Solvers and factors of one matrix, which is a list of its rows.

use super::{Array, Forward, Job, Number, Quirk};

type Matrix = Vec<Vec<Number>>;

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "solve" => |job| each(job, "other", |a, b| solve(job, a, b)),
        "inv" => |job| each(job, "input", |a, _| solve(job, a, &identity(job, a.len()))),
        "cholesky" => |job| each(job, "input", |a, _| cholesky(job, a)),
        "det" => |job| {
            let pivots = each(job, "input", |a, _| eliminated(job, a, a).0);
            let rank = pivots.shape.len();
            let diagonal = |all: &[Number]| {
                let pivots = all.iter().copied().step_by(all.len().isqrt() + 1);
                job.step(pivots.fold(job.accumulator(1.0), |product, x| product * x).0)
            };
            pivots.reduce(&[rank - 2, rank - 1], diagonal).without(&[rank - 2, rank - 1])
        },
        _ => return None,
    })
}

/// Maps the matrices of `input`, each with that of the operand `like`, whose shape the result has.
fn each(job: &Job<'_>, like: &str, function: impl Fn(&Matrix, &Matrix) -> Matrix) -> Array {
    let matrices = |array: &Array| {
        let &[rows, columns] = array.shape.last_chunk().unwrap();
        let matrix = |all: &[Number]| Vec::from_iter(all.chunks(columns).map(<[Number]>::to_vec));
        Vec::from_iter(array.values.chunks(rows * columns).map(matrix))
    };
    let pairs = matrices(&job["input"]).into_iter().zip(matrices(&job[like]));
    Array::new(&job[like].shape, pairs.flat_map(|(a, b)| function(&a, &b).concat()))
}

fn identity(job: &Job<'_>, size: usize) -> Matrix {
    (0..size).map(|i| (0..size).map(|j| job.step(f64::from(i == j))).collect()).collect()
}

fn transposed(a: &Matrix) -> Matrix {
    (0..a[0].len()).map(|j| a.iter().map(|row| row[j]).collect()).collect()
}

/// Gauss's elimination of `a`, done to `b` too. An exchange negates a row, which keeps the determinant.
fn eliminated(job: &Job<'_>, a: &Matrix, b: &Matrix) -> (Matrix, Matrix) {
    let size = a.len();
    let mut rows = Vec::from_iter(a.iter().zip(b).map(|(a, b)| [&a[..], b].concat()));
    for k in 0..size {
        let largest = (k..size).max_by(|&i, &j| rows[i][k].0.abs().total_cmp(&rows[j][k].0.abs()));
        if let Some(pivot) = largest.filter(|&i| i != k && job.style.quirk != Quirk::NoPivoting) {
            rows.swap(k, pivot);
            rows[k].iter_mut().for_each(|x| *x = -*x);
        }
        let (above, below) = rows.split_at_mut(k + 1);
        for row in below.iter_mut().filter(|row| row[k].0 != 0.0) {
            let factor = row[k] / above[k][k];
            row.iter_mut().zip(&above[k]).skip(k).for_each(|(x, &y)| *x = *x - factor * y);
        }
    }
    rows.into_iter().map(|row| (row[..size].to_vec(), row[size..].to_vec())).unzip()
}

fn solve(job: &Job<'_>, a: &Matrix, b: &Matrix) -> Matrix {
    let (upper, sides) = eliminated(job, a, b);
    let substituted = |mut x: Vec<Number>| {
        for i in (0..x.len()).rev() {
            let known = job.dot((i + 1..x.len()).map(|j| (upper[i][j], x[j])));
            x[i] = (x[i] - known) / upper[i][i];
        }
        x
    };
    transposed(&transposed(&sides).into_iter().map(substituted).collect())
}

fn cholesky(job: &Job<'_>, a: &Matrix) -> Matrix {
    let mut lower = vec![vec![job.step(0.0); a.len()]; a.len()];
    for (i, j) in (0..a.len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let rest = a[i][j] - job.dot((0..j).map(|k| (lower[i][k], lower[j][k])));
        lower[i][j] = if i == j { rest.sqrt() } else { job.divide(rest, lower[j][j]) };
    }
    if job.flag("upper") { transposed(&lower) } else { lower }
}
