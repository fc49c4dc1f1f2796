//! Solvers and factors of one matrix, which is a list of its rows.

use super::{Array, Forward, Job, Number, Quirk};

pub type Matrix = Vec<Vec<Number>>;

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "solve" => |job| solutions(job, &job["input"], &job["other"]),
        "inv" => |job| each(job, |a| solve(job, a, &identity(job, a.len()))),
        "cholesky" => |job| each(job, |a| cholesky(job, a)),
        "solve_triangular" => {
            |job| pairwise(&job["input"], &job["other"], |a, b| solve_triangular(job, a, b))
        }
        "matrix_exp" => |job| each(job, |a| exponential(job, a)),
        "det" => |job| {
            let pivots = each(job, |a| eliminated(job, a, a).0);
            let rank = pivots.shape.len();
            let diagonal =
                |all: &[Number]| job.product(all.iter().copied().step_by(all.len().isqrt() + 1));
            pivots.reduce(&[rank - 2, rank - 1], diagonal).without(&[rank - 2, rank - 1])
        },
        _ => return None,
    })
}

pub fn matrices(array: &Array) -> Vec<Matrix> {
    let &[rows, columns] = array.shape.last_chunk().unwrap();
    let matrix = |all: &[Number]| Vec::from_iter(all.chunks(columns).map(<[Number]>::to_vec));
    array.values.chunks(rows * columns).map(matrix).collect()
}

/// Maps each matrix of `left` with that of `right`, whose shape the result has.
fn pairwise(left: &Array, right: &Array, function: impl Fn(&Matrix, &Matrix) -> Matrix) -> Array {
    let pairs = matrices(left).into_iter().zip(matrices(right));
    Array::new(&right.shape, pairs.flat_map(|(a, b)| function(&a, &b).concat()))
}

/// Maps each matrix of `input` to one of the same shape.
fn each(job: &Job<'_>, function: impl Fn(&Matrix) -> Matrix) -> Array {
    pairwise(&job["input"], &job["input"], |a, _| function(a))
}

pub fn solutions(job: &Job<'_>, systems: &Array, sides: &Array) -> Array {
    pairwise(systems, sides, |a, b| solve(job, a, b))
}

pub fn identity(job: &Job<'_>, size: usize) -> Matrix {
    (0..size).map(|i| (0..size).map(|j| job.step(f64::from(i == j))).collect()).collect()
}

pub fn transposed(a: &Matrix) -> Matrix {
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

pub fn product(job: &Job<'_>, a: &Matrix, b: &Matrix) -> Matrix {
    let columns = transposed(b);
    let dot = |x: &[Number], y: &[Number]| job.dot(x.iter().copied().zip(y.iter().copied()));
    a.iter().map(|row| columns.iter().map(|column| dot(row, column)).collect()).collect()
}

fn solve(job: &Job<'_>, a: &Matrix, b: &Matrix) -> Matrix {
    let (upper, sides) = eliminated(job, a, b);
    substituted(job, &upper, &sides)
}

fn substituted(job: &Job<'_>, upper: &Matrix, sides: &Matrix) -> Matrix {
    let solution = |mut x: Vec<Number>| {
        for i in (0..x.len()).rev() {
            let known = job.dot((i + 1..x.len()).map(|j| (upper[i][j], x[j])));
            x[i] = (x[i] - known) / upper[i][i];
        }
        x
    };
    transposed(&transposed(sides).into_iter().map(solution).collect())
}

/// A lower triangle is an upper one whose rows and columns are both reversed.
fn solve_triangular(job: &Job<'_>, a: &Matrix, b: &Matrix) -> Matrix {
    let mut a = a.clone();
    if job.flag("unit_diagonal") {
        (0..a.len()).for_each(|i| a[i][i] = job.step(1.0));
    }
    let flipped =
        |a: &Matrix| if job.flag("upper") { a.clone() } else { a.iter().rev().cloned().collect() };
    let upper = transposed(&flipped(&transposed(&flipped(&a))));
    flipped(&substituted(job, &upper, &flipped(b)))
}

/// Halves the matrix until it is small, takes Padé's quotient of order 6, and squares that again.
fn exponential(job: &Job<'_>, a: &Matrix) -> Matrix {
    let size = |row: &Vec<Number>| row.iter().map(|x| x.0.abs()).sum::<f64>();
    // Each squaring costs a bit, so only f64 halves down to the norm that its precision needs.
    let small = if job.step(1.0 + f64::EPSILON).0 > 1.0 { 0.5 } else { 1.0 };
    let halvings = (a.iter().map(size).fold(0.0, f64::max) / small).log2().ceil().clamp(0.0, 64.0);
    let polynomial = |sign: f64| {
        (1..=6).rev().map(f64::from).fold(identity(job, a.len()), |rest, k| {
            let factor = sign * (7.0 - k) / (k * (13.0 - k)) / halvings.exp2();
            let scaled = |row: &Vec<Number>| row.iter().map(|x| job.step(x.0 * factor)).collect();
            let mut next = product(job, &a.iter().map(scaled).collect(), &rest);
            (0..a.len()).for_each(|i| next[i][i] = next[i][i] + 1.0);
            next
        })
    };
    let quotient = solve(job, &polynomial(-1.0), &polynomial(1.0));
    (0..halvings as usize).fold(quotient, |power, _| product(job, &power, &power))
}

fn cholesky(job: &Job<'_>, a: &Matrix) -> Matrix {
    let mut lower = vec![vec![job.step(0.0); a.len()]; a.len()];
    for (i, j) in (0..a.len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let rest = a[i][j] - job.dot((0..j).map(|k| (lower[i][k], lower[j][k])));
        lower[i][j] = if i == j { rest.sqrt() } else { job.divide(rest, lower[j][j]) };
    }
    if job.flag("upper") { transposed(&lower) } else { lower }
}
