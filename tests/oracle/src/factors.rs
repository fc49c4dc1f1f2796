//! A factorization passes whichever factors it picks, and fails if they lack their structure.

use opinfo_core::ops::{self, StandardOp};
use opinfo_core::{Call, Cell, DType, Family, Status, Tensor};

use crate::setup::{Setup, outcome, returned};
use crate::tensors::mapped;

type Columns = Vec<Vec<f32>>;

const FAMILIES: &[Family] = &[Family::Basic, Family::Range, Family::Special];

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Probes a kernel that gives the columns of `Q` and of `R` from those of a matrix.
fn qr(families: &[Family], factor: impl Fn(Columns) -> [Columns; 2]) -> Cell {
    Setup::standard(ops::QR).only(families).probe(DType::F32, |_, call: &Call| {
        let input = call.inputs[0].as_seen();
        let (batch, &[rows, columns]) = input.shape().split_last_chunk().unwrap();
        let (rank, mut results) = (rows.min(columns), [Vec::new(), Vec::new()]);
        for matrix in input.to_f64().chunks(rows * columns) {
            let column = |j| (0..rows).map(|i| matrix[i * columns + j] as f32).collect();
            for (all, own) in results.iter_mut().zip(factor((0..columns).map(column).collect())) {
                all.extend((0..own[0].len()).flat_map(|i| own.iter().map(move |own| own[i])));
            }
        }
        let output = |(values, size): (&Vec<f32>, [usize; 2])| {
            let values = values.iter().map(|&x| f64::from(x));
            Tensor::from_scalars(DType::F32, &[batch, &size].concat(), values)
        };
        returned(results.iter().zip([[rows, rank], [rank, columns]]).map(output).collect())
    })
}

fn by_rotations(mut r: Columns) -> [Columns; 2] {
    let (rows, rank) = (r[0].len(), r[0].len().min(r.len()));
    let mut q =
        Vec::from_iter((0..rows).map(|j| Vec::from_iter((0..rows).map(|i| f32::from(i == j)))));
    for (j, i) in (0..rank).flat_map(|j| (j + 1..rows).map(move |i| (j, i))) {
        let length = r[j][j].hypot(r[j][i]);
        if length > 0.0 {
            let (cos, sin) = (r[j][j] / length, r[j][i] / length);
            let turned = |a: f32, b: f32| (cos * a + sin * b, cos * b - sin * a);
            r.iter_mut().for_each(|own| (own[j], own[i]) = turned(own[j], own[i]));
            (q[j], q[i]) = q[j].iter().zip(&q[i]).map(|(&a, &b)| turned(a, b)).unzip();
            r[j][i] = 0.0;
        }
    }
    q.truncate(rank);
    r.iter_mut().for_each(|column| column.truncate(rank));
    [q, r]
}

/// The classical method of Gram and Schmidt, whose columns drift apart with the squared condition.
fn by_projections(columns: Columns) -> [Columns; 2] {
    let (rank, mut q, mut r) = (columns[0].len().min(columns.len()), Columns::new(), Vec::new());
    for column in columns {
        let mut shares = Vec::from_iter(q.iter().map(|own| dot(own, &column)));
        if q.len() < rank {
            let part = |i: usize| dot(&shares, &Vec::from_iter(q.iter().map(|own| own[i])));
            let rest = Vec::from_iter((0..column.len()).map(|i| column[i] - part(i)));
            let length = dot(&rest, &rest).sqrt();
            q.push(rest.iter().map(|x| x / length).collect());
            shares.push(length);
        }
        shares.resize(rank, 0.0);
        r.push(shares);
    }
    [q, r]
}

/// Probes the ideal kernel with each of its outputs multiplied by a factor.
fn scaled(op: StandardOp, factors: &[f64]) -> Cell {
    Setup::standard(op).only(FAMILIES).probe(DType::F32, |judge, call| {
        let scaled =
            |(output, factor): (&Tensor, &f64)| mapped(output, |x| (x.to_f64() * factor).into());
        outcome(judge.ideal_outputs(call).map(|all| all.iter().zip(factors).map(scaled).collect()))
    })
}

#[test]
fn a_stable_method_passes_and_an_unstable_one_does_not() {
    let cell = qr(FAMILIES, by_rotations);
    assert_eq!((cell.status, cell.unjudged), (Status::Ok, 0), "{:?}", cell.findings);
    assert_ne!(qr(&[Family::Range], by_projections).status, Status::Ok);
}

#[test]
fn other_signs_of_the_factors_pass() {
    for (op, signs) in
        [(ops::QR, &[-1.0, -1.0][..]), (ops::SVD, &[-1.0, 1.0, -1.0]), (ops::EIGH, &[1.0, -1.0])]
    {
        assert_eq!(scaled(op, signs).status, Status::Ok, "{}", op.name());
    }
}

#[test]
fn factors_with_the_right_product_and_no_structure_are_wrong() {
    for (op, factors, fault) in [
        (ops::QR, &[2.0, 0.5][..], "orthonormal"),
        (ops::SVD, &[-1.0, -1.0, 1.0], "negative"),
        (ops::EIGH, &[0.25, 2.0], "orthonormal"),
        (ops::LU, &[1.0, 2.0, 0.5], "ones on its diagonal"),
        (ops::CHOLESKY, &[-1.0], "not positive"),
    ] {
        let cell = scaled(op, factors);
        assert_eq!(cell.status, Status::Wrong, "{}", op.name());
        assert!(cell.findings[0].message.contains(fault), "{}", cell.findings[0].message);
    }
}
