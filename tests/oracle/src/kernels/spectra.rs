//! What follows from the singular values of a matrix, which Jacobi's rotations find.

use super::matrices::{Matrix, matrices, product, transposed};
use super::{Array, Forward, Job, Number};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "pinv" => |job| {
            let inverses = matrices(&job["input"]).into_iter();
            let inverses = inverses.map(|a| pseudo_inverse(job, &a, job.float("rtol")).concat());
            Array::new(&job["input"].transposed().shape, inverses.flatten())
        },
        "lstsq" => |job| {
            let mut shape = job["other"].shape.clone();
            shape[job["input"].shape.len() - 2] = *job["input"].shape.last().unwrap();
            let systems = matrices(&job["input"]).into_iter().zip(matrices(&job["other"]));
            Array::new(&shape, systems.flat_map(|(a, b)| solved(job, &a, &b, 0.0).concat()))
        },
        "matrix_norm" => |job| {
            let (input, rank) = (&job["input"], job["input"].shape.len());
            Array::new(&input.shape[..rank - 2], matrices(input).iter().map(|a| norm(job, a)))
        },
        _ => return None,
    })
}

/// One singular value, with its left and its right vector.
struct Triple(Number, Vec<Number>, Vec<Number>);

fn greatest(job: &Job<'_>, values: impl IntoIterator<Item = Number>) -> Number {
    values.into_iter().fold(job.step(0.0), |most, x| most.max(x.0))
}

/// Turns pairs of columns until they are orthogonal. Like LAPACK, it works in at least f32, on a
/// matrix that is scaled to keep its squares in range.
fn triples(job: &Job<'_>, a: &Matrix) -> Vec<Triple> {
    if a.len() < a[0].len() {
        let turned = triples(job, &transposed(a)).into_iter();
        return turned.map(|Triple(value, left, right)| Triple(value, right, left)).collect();
    }
    let (rows, size, zero) = (a.len(), a[0].len(), job.wide(0.0));
    let largest = greatest(job, a.concat().into_iter().map(Number::abs)).0;
    let scale = if largest > 0.0 { largest.log2().floor().exp2() } else { 1.0 };
    let extended = |(j, column): (usize, Vec<Number>)| {
        let own = column.into_iter().map(|x| job.wide(x.0 / scale));
        Vec::from_iter(own.chain((0..size).map(|i| job.wide(f64::from(i == j)))))
    };
    let mut columns = Vec::from_iter(transposed(a).into_iter().enumerate().map(extended));
    let dot = |x: &[Number], y: &[Number]| (0..rows).fold(zero, |sum, i| sum.mul_add(x[i], y[i]));
    for _sweep in 0..12 {
        for pair in (0..size).flat_map(|j| (0..j).map(move |i| [i, j])) {
            let [x, y] = columns.get_disjoint_mut(pair).unwrap();
            let (of_x, of_y, shared) = (dot(x, x), dot(y, y), dot(x, y));
            let geometric_mean = of_x.sqrt() * of_y.sqrt();
            if (geometric_mean + shared.abs() * 0.25).0 > geometric_mean.0 {
                let angle = (2.0 * shared.0 / (of_y - of_x).0).atan() / 2.0;
                let (sin, half_tan) = (job.wide(angle.sin()), job.wide((angle / 2.0).tan()));
                for (x, y) in x.iter_mut().zip(y) {
                    (*x, *y) = (*x - sin * (*y + half_tan * *x), *y + sin * (*x - half_tan * *y));
                }
            }
        }
    }
    let triple = |column: &Vec<Number>| {
        let length = dot(column, column).sqrt();
        let left = column[..rows].iter().map(|&x| x / length).collect();
        Triple(length * scale, left, column[rows..].to_vec())
    };
    columns.iter().map(triple).collect()
}

/// The shortest `x` that brings `a @ x` nearest to `b`, without the values below a share of the greatest.
fn solved(job: &Job<'_>, a: &Matrix, b: &Matrix, cutoff: f64) -> Matrix {
    let mut all = triples(job, a);
    let limit = cutoff * all.iter().map(|triple| triple.0.0).fold(0.0, f64::max);
    all.retain(|triple| triple.0.0 > limit);
    if all.is_empty() {
        return vec![vec![job.step(0.0); b[0].len()]; a[0].len()];
    }
    let scaled = |Triple(value, _, right): &Triple| right.iter().map(|&x| x / *value).collect();
    let shares = product(job, &all.iter().map(|triple| triple.1.clone()).collect(), b);
    product(job, &transposed(&all.iter().map(scaled).collect()), &shares)
}

fn pseudo_inverse(job: &Job<'_>, a: &Matrix, cutoff: f64) -> Matrix {
    solved(job, a, &super::matrices::identity(job, a.len()), cutoff)
}

fn norm(job: &Job<'_>, a: &Matrix) -> Number {
    let values = || Vec::from_iter(triples(job, a).into_iter().map(|triple| triple.0));
    let of_rows = |a: &Matrix| greatest(job, a.iter().map(|row| job.sum_of(row, Number::abs)));
    match job.text("ord") {
        "nuc" => job.sum(&values()),
        "2" => greatest(job, values()),
        "1" => of_rows(&transposed(a)),
        "inf" => of_rows(a),
        _ => super::rows::norm(job, &a.concat(), 2),
    }
}
