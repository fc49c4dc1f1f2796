//! The gradient of a matrix, from its factors and the upstream gradient of one of them.

use crate::reference::{Bounded, Matrix, Point};

/// The leading square of a matrix, or the matrix with zeros after its rows and columns.
fn resized(matrix: &Matrix, rows: usize, columns: usize) -> Matrix {
    let is_inside = |i, j| i < matrix.rows && j < matrix.columns;
    Matrix::new(rows, columns, |i, j| if is_inside(i, j) { matrix[[i, j]] } else { Point::ZERO })
}

/// The adjoint of the inverse of a triangular factor's leading square, and that square's condition.
fn inverted(factor: &Matrix) -> (Matrix, f64) {
    let square = resized(factor, factor.rank_limit(), factor.rank_limit());
    let inverse = square.inverse().adjoint();
    let condition = square.gain() * inverse.gain();
    (inverse, condition)
}

/// The gradient of a Hermitian matrix, from that of its lower factor.
pub(super) fn through_cholesky(input: &Matrix, upstream: &Matrix) -> Bounded {
    let (lower, inverse) = (input.cholesky(), input.cholesky().inverse());
    let inner = lower.adjoint() * &upstream.kept(|i, j| i >= j);
    let inner = (&inner.kept(|i, j| i >= j) + &inner.kept(|i, j| i > j).adjoint()).scaled(0.5);
    let gradient = inverse.adjoint() * &inner * &inverse;
    let gradient = (&gradient + &gradient.adjoint()).scaled(0.5);
    let condition = lower.gain() * inverse.gain();
    (gradient, input.backward_error() * condition.powi(3) * inverse.gain() * upstream.norm())
}

/// From that of `U` in `P @ L @ U`. Only the rows that were chosen as pivots reach `U`.
pub(super) fn through_u(input: &Matrix, [p, l, u]: &[Matrix; 3], upstream: &Matrix) -> Bounded {
    let ((of_l, l_condition), (of_u, u_condition)) = (inverted(l), inverted(u));
    let upstream = upstream.kept(|i, j| i <= j);
    let moved = (&upstream * &u.adjoint()).kept(|i, j| i > j) * &of_u;
    let of_pivots = &of_l * &(&upstream - &resized(&moved, u.rows, u.columns));
    let scale = of_l.gain() * upstream.norm() * (1.0 + u.gain() * of_u.gain());
    let error = input.backward_error() * (l_condition + u_condition) * scale;
    (p * &resized(&of_pivots, input.rows, input.columns), error)
}

/// From that of `Q` in `Q @ R`. It is not defined unless the diagonal of `R` is real, since `Q` could
/// otherwise turn in any way as the matrix moves.
pub(super) fn through_q(input: &Matrix, [q, r]: &[Matrix; 2], upstream: &Matrix) -> Bounded {
    let ((of_r, condition), inner) = (inverted(r), upstream.adjoint() * q);
    let mirrored = Matrix::new(inner.rows, inner.rows, |i, j| match i.cmp(&j) {
        std::cmp::Ordering::Greater => inner[[i, j]],
        std::cmp::Ordering::Equal => inner[[i, i]].0.into(),
        std::cmp::Ordering::Less => inner[[j, i]].conj(),
    });
    let gradient = &(upstream - &(q * &mirrored)) * &of_r;
    let error = match (0..r.rows).all(|i| r[[i, i]].1 == 0.0) {
        true => 3.0 * input.backward_error() * condition * of_r.gain() * upstream.norm(),
        false => f64::INFINITY,
    };
    (resized(&gradient, input.rows, input.columns), error)
}
