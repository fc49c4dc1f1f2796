//! A matrix in plain `f64`, real or complex, and the step that maps a batch of them.

use std::ops::{Add, Index, IndexMut, Mul, Sub};

use super::complex::{Complex, Estimate};
use super::model::Model;
use super::point::Point;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    /// In row-major order.
    pub values: Vec<Point>,
}

/// A matrix, and a bound on the norm of its error. If that is not finite, the matrix is not judged.
pub(crate) type Bounded = (Matrix, f64);

impl Matrix {
    pub fn new(
        rows: usize,
        columns: usize,
        mut element: impl FnMut(usize, usize) -> Point,
    ) -> Self {
        let values = (0..rows * columns).map(|at| element(at / columns, at % columns)).collect();
        Self { rows, columns, values }
    }

    pub fn identity(size: usize) -> Self {
        Self::diagonal(&vec![1.0; size])
    }

    pub fn diagonal(values: &[f64]) -> Self {
        Self::new(values.len(), values.len(), |i, j| if i == j { values[i] } else { 0.0 }.into())
    }

    pub fn row(values: &[f64]) -> Self {
        Self::new(1, values.len(), |_, j| values[j].into())
    }

    pub fn reals(&self) -> Vec<f64> {
        self.values.iter().map(|z| z.0).collect()
    }

    /// The conjugate transpose.
    pub fn adjoint(&self) -> Self {
        Self::new(self.columns, self.rows, |i, j| self[[j, i]].conj())
    }

    /// The elements whose row and column meet a condition, and zeros elsewhere.
    pub fn kept(&self, is_kept: impl Fn(usize, usize) -> bool) -> Self {
        Self::new(
            self.rows,
            self.columns,
            |i, j| if is_kept(i, j) { self[[i, j]] } else { Point::ZERO },
        )
    }

    pub fn scaled(&self, factor: impl Into<Point>) -> Self {
        let factor = factor.into();
        Self::new(self.rows, self.columns, |i, j| self[[i, j]] * factor)
    }

    /// The root of the sum of squares.
    pub fn norm(&self) -> f64 {
        let largest = self
            .values
            .iter()
            .fold(f64::MIN_POSITIVE, |most, z| most.max(z.0.abs()).max(z.1.abs()));
        let squares = self.values.iter().map(|z| Point(z.0 / largest, z.1 / largest).abs_squared());
        largest * squares.sum::<f64>().sqrt()
    }

    /// About the greatest singular value, by a few steps of the power method.
    pub fn gain(&self) -> f64 {
        let (adjoint, least) = (self.adjoint(), self.norm() / (self.rank_limit() as f64).sqrt());
        let unit = |vector: Self| vector.scaled(vector.norm().recip());
        let start = unit(Self::new(self.columns, 1, |i, _| (1.0 + (i * i % 7) as f64).into()));
        let vector = (0..8).fold(start, |vector, _| unit(&adjoint * &unit(self * &vector)));
        least.max((self * &vector).norm())
    }

    /// The lesser of its two lengths.
    pub fn rank_limit(&self) -> usize {
        self.rows.min(self.columns)
    }

    /// The backward error that a stable method may have on this matrix, as a share of its norm.
    pub fn backward_error(&self) -> f64 {
        let Model { steps, sums, .. } = Model::current();
        let depth = self.rank_limit() as f64 + (self.rows.max(self.columns) as f64).sqrt();
        4.0 * steps.unit + (16.0 + 8.0 * depth) * sums.unit
    }
}

impl Index<[usize; 2]> for Matrix {
    type Output = Point;

    #[inline]
    fn index(&self, [row, column]: [usize; 2]) -> &Point {
        &self.values[row * self.columns + column]
    }
}

impl IndexMut<[usize; 2]> for Matrix {
    #[inline]
    fn index_mut(&mut self, [row, column]: [usize; 2]) -> &mut Point {
        &mut self.values[row * self.columns + column]
    }
}

impl Add for &Matrix {
    type Output = Matrix;

    fn add(self, other: Self) -> Matrix {
        Matrix::new(self.rows, self.columns, |i, j| self[[i, j]] + other[[i, j]])
    }
}

impl Sub for &Matrix {
    type Output = Matrix;

    fn sub(self, other: Self) -> Matrix {
        Matrix::new(self.rows, self.columns, |i, j| self[[i, j]] - other[[i, j]])
    }
}

impl Mul for &Matrix {
    type Output = Matrix;

    fn mul(self, other: Self) -> Matrix {
        let (rows, columns) = (self.rows, other.columns);
        let mut values = vec![Point::ZERO; rows * columns];
        for (sums, factors) in values.chunks_mut(columns).zip(self.values.chunks(self.columns)) {
            for (&factor, row) in factors.iter().zip(other.values.chunks(columns)) {
                sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum = sum.add(factor * x));
            }
        }
        Matrix { rows, columns, values }
    }
}

impl Mul<&Matrix> for Matrix {
    type Output = Matrix;

    fn mul(self, other: &Matrix) -> Matrix {
        &self * other
    }
}

impl Complex {
    /// The matrices of the last two axes, which are not empty.
    pub fn matrices(&self) -> Vec<Matrix> {
        let &[rows, columns] =
            self.shape().last_chunk().expect("the shape rule has checked the rank");
        let [real, imaginary] = self.parts();
        let (real, imaginary) = (real.values(), imaginary.values());
        let points = Vec::from_iter(real.iter().zip(imaginary.iter()).map(|(&a, &b)| Point(a, b)));
        points
            .chunks(rows * columns)
            .map(|values| Matrix { rows, columns, values: values.into() })
            .collect()
    }

    /// An array of this shape and of the same kind as this one, from its matrices.
    pub fn of_matrices(&self, shape: &[usize], matrices: impl Iterator<Item = Bounded>) -> Self {
        let least = Model::current().steps.min_normal;
        let estimates = matrices.flat_map(|(matrix, error)| {
            let typical = error / (matrix.values.len() as f64).sqrt() + least;
            matrix.values.into_iter().map(move |value| {
                let error = if value.is_finite() { error + least } else { f64::INFINITY };
                Estimate { typical, ..Estimate::new(value, error) }
            })
        });
        Self::of_estimates(shape, self.is_complex(), &Vec::from_iter(estimates))
    }

    /// Maps the matrices of operands with one batch to matrices of `size`. `gradient` also gets the
    /// upstream matrix, and the index of the operand.
    pub fn by_matrices<const N: usize>(
        operands: [&Self; N],
        size: [usize; 2],
        value: impl Fn([&Matrix; N]) -> Bounded,
        gradient: impl Fn([&Matrix; N], &Matrix, usize) -> Bounded + 'static,
    ) -> Self {
        let (all, first) = (operands.map(Self::matrices), operands[0].detach());
        let shapes = operands.map(|operand| operand.shape().to_vec());
        let shape = [&shapes[0][..shapes[0].len() - 2], &size].concat();
        let results = (0..all[0].len()).map(|at| value(all.each_ref().map(|own| &own[at])));
        first.of_matrices(&shape, results).with_rules(&operands, move |upstream, index| {
            let of_matrix = |(at, upstream): (usize, Matrix)| {
                gradient(all.each_ref().map(|own| &own[at]), &upstream, index)
            };
            first.of_matrices(
                &shapes[index],
                upstream.matrices().into_iter().enumerate().map(of_matrix),
            )
        })
    }
}
