//! The factorizations of a plain matrix, by the simplest methods that are stable.

use super::matrix::Matrix;
use super::point::Point;

/// Jacobi's method needs about ten sweeps. The limit stops it on a matrix that is not finite.
const MOST_SWEEPS: usize = 40;

/// `left * diagonal(values) * adjoint(right)`, with the values in falling order.
pub(crate) struct Svd {
    pub left: Matrix,
    pub values: Vec<f64>,
    pub right: Matrix,
}

impl Matrix {
    fn swap_rows(&mut self, first: usize, second: usize) {
        (0..self.columns)
            .for_each(|j| self.values.swap(first * self.columns + j, second * self.columns + j));
    }

    /// Subtracts `factor` times row `source` from row `target`, in the columns from `start` on.
    fn eliminate(&mut self, [target, source]: [usize; 2], factor: Point, start: usize) {
        for j in start..self.columns {
            self[[target, j]] = self[[target, j]] - factor * self[[source, j]];
        }
    }

    /// `[p, l, u]` whose product is this matrix, by partial pivoting, and the determinant of `p`.
    pub fn lu(&self) -> ([Self; 3], f64) {
        let (mut work, size, mut sign) = (self.clone(), self.rank_limit(), 1.0);
        let mut order = Vec::from_iter(0..self.rows);
        for k in 0..size {
            let by_size =
                |&a: &usize, &b: &usize| work[[a, k]].abs().total_cmp(&work[[b, k]].abs());
            let pivot = (k..self.rows).max_by(by_size).unwrap_or(k);
            sign *= if pivot == k { 1.0 } else { -1.0 };
            work.swap_rows(k, pivot);
            order.swap(k, pivot);
            for i in k + 1..self.rows {
                if work[[i, k]] != Point::ZERO {
                    work[[i, k]] = work[[i, k]] / work[[k, k]];
                    work.eliminate([i, k], work[[i, k]], k + 1);
                }
            }
        }
        let p = Self::new(self.rows, self.rows, |i, j| f64::from(order[j] == i).into());
        let l =
            Self::new(
                self.rows,
                size,
                |i, j| if i > j { work[[i, j]] } else { f64::from(i == j).into() },
            );
        let u = Self::new(size, self.columns, |i, j| work[[i, j]]).kept(|i, j| i <= j);
        ([p, l, u], sign)
    }

    /// The inverse of a square matrix. That of a singular one is not finite, or is huge.
    pub fn inverse(&self) -> Self {
        let ([p, l, u], size) = (self.lu().0, self.rows);
        let mut inverse = p.adjoint();
        for k in 0..size {
            (k + 1..size).for_each(|i| inverse.eliminate([i, k], l[[i, k]], 0));
        }
        for k in (0..size).rev() {
            let reciprocal = Point::ONE / u[[k, k]];
            (0..size).for_each(|j| inverse[[k, j]] = inverse[[k, j]] * reciprocal);
            (0..k).for_each(|i| inverse.eliminate([i, k], u[[i, k]], 0));
        }
        inverse
    }

    /// The lower factor. It holds NaN unless the matrix is positive definite.
    pub fn cholesky(&self) -> Self {
        let mut lower = self.kept(|i, j| i >= j);
        for i in 0..self.rows {
            for j in 0..=i {
                let rest = (0..j)
                    .fold(lower[[i, j]], |rest, k| rest - lower[[i, k]] * lower[[j, k]].conj());
                lower[[i, j]] =
                    if i == j { rest.0.sqrt().into() } else { rest * lower[[j, j]].0.recip() };
            }
        }
        lower
    }

    /// The reduced `[q, r]`, by Householder's reflections.
    pub fn qr(&self) -> [Self; 2] {
        let reflected = |matrix: &Self, mirror: &Self| {
            matrix - &(mirror * &(mirror.adjoint() * matrix)).scaled(2.0)
        };
        let (mut r, size, mut mirrors) = (self.clone(), self.rank_limit(), Vec::new());
        for k in 0..size {
            let mut mirror = Self::new(self.rows, 1, |i, _| r[[i, k]]).kept(|i, _| i >= k);
            let length = mirror.norm();
            if length > 1e-300 {
                mirror[[k, 0]] = mirror[[k, 0]] + mirror[[k, 0]].direction() * length;
                mirror = mirror.scaled(mirror.norm().recip());
                r = reflected(&r, &mirror);
                mirrors.push(mirror);
            }
        }
        let start = Self::new(self.rows, size, |i, j| f64::from(i == j).into());
        let q = mirrors.iter().rev().fold(start, |q, mirror| reflected(&q, mirror));
        [q, Self::new(size, self.columns, |i, j| r[[i, j]]).kept(|i, j| i <= j)]
    }

    /// The reduced singular value decomposition. It rotates pairs of columns until all are orthogonal.
    pub fn svd(&self) -> Svd {
        if self.rows < self.columns {
            let Svd { left, values, right } = self.adjoint().svd();
            return Svd { left: right, values, right: left };
        }
        // Each list holds a column of this matrix at a norm of at most 1, and then one of `right`.
        let (rows, size, scale) = (self.rows, self.columns, self.norm().max(f64::MIN_POSITIVE));
        let column = |j: usize| {
            let own = (0..rows).map(|i| self[[i, j]] * scale.recip());
            Vec::from_iter(own.chain((0..size).map(|i| f64::from(i == j).into())))
        };
        let mut columns = Vec::from_iter((0..size).map(column));
        for _ in 0..MOST_SWEEPS {
            let mut has_rotated = false;
            for pair in (0..size).flat_map(|second| (0..second).map(move |first| [first, second])) {
                let [first, second] = columns.get_disjoint_mut(pair).expect("the two differ");
                has_rotated |= rotate_apart(first, second, rows);
            }
            if !has_rotated {
                break;
            }
        }
        let length = |column: &Vec<Point>| {
            column[..rows].iter().map(|z| z.abs_squared()).sum::<f64>().sqrt()
        };
        columns.sort_by(|a, b| length(b).total_cmp(&length(a)));
        // A factorization gives a direction even to a column of zeros.
        let [q, r] = Self::new(rows, size, |i, j| columns[j][i]).qr();
        let directions = Vec::from_iter((0..size).map(|j| r[[j, j]].direction()));
        Svd {
            left: Self::new(rows, size, |i, j| q[[i, j]] * directions[j]),
            values: columns.iter().map(|column| scale * length(column)).collect(),
            right: Self::new(size, size, |i, j| columns[j][rows + i]),
        }
    }

    /// The eigenvalues of a Hermitian matrix in rising order, and their vectors as columns.
    pub fn eigh(&self) -> (Vec<f64>, Self) {
        // With no positive eigenvalue, the singular values fall as the eigenvalues rise.
        let shift = 2.0 * self.gain();
        let vectors = (self - &Self::identity(self.rows).scaled(shift)).svd().right;
        let diagonalized = vectors.adjoint() * self * &vectors;
        let mut values = Vec::from_iter((0..self.rows).map(|i| diagonalized[[i, i]].0));
        values.sort_by(f64::total_cmp);
        (values, vectors)
    }

    /// The exponential, by Taylor's series of a small multiple, which is then squared.
    pub fn exp(&self) -> Self {
        let halvings = self.norm().log2().ceil().clamp(0.0, 60.0);
        let (small, one) = (self.scaled((-halvings).exp2()), Self::identity(self.rows));
        let series = (1..=18)
            .rev()
            .fold(one.clone(), |rest, k| &one + &(&small * &rest).scaled(f64::from(k).recip()));
        (0..halvings as usize).fold(series, |power, _| &power * &power)
    }
}

/// Rotates two lists so that their first `length` elements are orthogonal, unless they are already.
fn rotate_apart(first: &mut [Point], second: &mut [Point], length: usize) -> bool {
    let (mut a, mut b, mut overlap) = (0.0, 0.0, Point::ZERO);
    for (&x, &y) in first[..length].iter().zip(&second[..length]) {
        (a, b, overlap) = (a + x.abs_squared(), b + y.abs_squared(), overlap + x.conj() * y);
    }
    let is_oblique = overlap.abs() > 2.0 * f64::EPSILON * (a * b).sqrt() && a.min(b) > 1e-60;
    if is_oblique {
        let ratio = (b - a) / (2.0 * overlap.abs());
        let tan = ratio.signum() / (ratio.abs() + ratio.hypot(1.0));
        let cos = tan.hypot(1.0).recip();
        let sin = overlap.direction() * (cos * tan);
        for (x, y) in first.iter_mut().zip(second) {
            (*x, *y) = (*x * cos - *y * sin.conj(), *x * sin + *y * cos);
        }
    }
    is_oblique
}
