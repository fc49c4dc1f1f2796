//! The other ops have one right result, whose bound follows from the matrix's singular values.

use super::StandardOp;
use super::matrices::{Kind, batch_of, case, on_matrices};
use super::reduction::norm;
use crate::call::Family::Basic;
use crate::reference::{Array, Bounded, Complex, Inputs, Matrix, Model, Point, Svd};

/// One number for each matrix of `input`.
fn number_of_each(
    args: &Inputs,
    number: impl Fn(&Matrix) -> (Point, f64),
    gradient: impl Fn(&Matrix, Point) -> Bounded + 'static,
) -> Complex {
    let value = |[input]: [&Matrix; 1]| {
        let (value, error) = number(input);
        (Matrix::new(1, 1, |_, _| value), error)
    };
    let numbers = Complex::by_matrices(
        [&args.complex("input")],
        [1, 1],
        value,
        move |[input], upstream, _| gradient(input, upstream[[0, 0]]),
    );
    numbers.map(|part| part.reshape(&part.shape()[..part.rank() - 2]))
}

struct Determinant {
    direction: Point,
    log_size: f64,
    /// How far each singular value may move under a stable method.
    blur: f64,
    singular_values: Vec<f64>,
    value: Point,
}

impl Determinant {
    fn of(input: &Matrix) -> Self {
        let (([_, _, u], sign), singular_values) = (input.lu(), input.svd().values);
        let pivots = || (0..u.rows).map(|i| u[[i, i]]);
        Self {
            direction: pivots().fold(sign.into(), |product: Point, z| product * z.direction()),
            log_size: pivots().map(|z| pxfm::f_log(z.abs())).sum(),
            blur: input.backward_error() * singular_values[0],
            value: pivots().fold(sign.into(), |product: Point, z| product * z),
            singular_values,
        }
    }

    fn error(&self) -> f64 {
        let product = |by: f64| self.singular_values.iter().map(|x| x + by).product::<f64>();
        // Some libraries take the product through its logarithm.
        let through_log = self.value.abs() * self.sizes_of_logs() * Model::current().steps.unit;
        product(self.blur) - product(0.0) + if through_log.is_finite() { through_log } else { 0.0 }
    }

    /// The error of the inverse, as a share of its norm.
    fn error_of_inverse(&self) -> f64 {
        let share = self.blur / self.singular_values[self.singular_values.len() - 1];
        if share < 0.5 { share / (1.0 - share) } else { f64::INFINITY }
    }

    fn sizes_of_logs(&self) -> f64 {
        self.singular_values.iter().map(|&x| pxfm::f_log(x).abs()).sum()
    }

    /// The error of the logarithm, and of the direction. It is not finite near a singular matrix.
    fn relative_error(&self) -> f64 {
        self.singular_values.iter().map(|x| -(-2.0 * self.blur / x).ln_1p() / 2.0).sum()
    }
}

/// At least the norm of the exponential, and of its derivative: `e` to the greatest eigenvalue of the
/// Hermitian part.
fn growth(input: &Matrix) -> f64 {
    let (values, _) = (input + &input.adjoint()).scaled(0.5).eigh();
    pxfm::f_exp(values[values.len() - 1])
}

/// The sum of the `count` greatest singular values of each matrix.
fn sum_of_singular_values(args: &Inputs, count: usize) -> Array {
    let total = |input: &Matrix| {
        let values = input.svd().values;
        let error = input.backward_error() * values[0] * count.min(values.len()) as f64;
        (values.iter().take(count).sum::<f64>().into(), error)
    };
    let gradient = move |input: &Matrix, upstream: Point| {
        let Svd { left, values, right } = input.svd();
        let count = count.min(values.len());
        let gap = values[count - 1] - values.get(count).unwrap_or(&0.0);
        let gradient = (left.kept(|_, j| j < count) * &right.adjoint()).scaled(upstream.0);
        let error = input.backward_error() * values[0] / gap * gradient.norm();
        (gradient, error)
    };
    number_of_each(args, total, gradient).real
}

/// The determinant of `input`.
pub const DET: StandardOp = StandardOp(|| {
    on_matrices("det", Kind::Square).output(batch_of(&[])).general_reference(|args| {
        let value = |input: &Matrix| {
            let determinant = Determinant::of(input);
            (determinant.value, determinant.error())
        };
        number_of_each(args, value, |input, upstream| {
            let determinant = Determinant::of(input);
            let gradient = input.inverse().adjoint().scaled(upstream * determinant.value.conj());
            let error = 2.0 * determinant.relative_error() * gradient.norm();
            (gradient, error)
        })
    })
});

/// Two outputs: the sign of the determinant of `input`, and the logarithm of its size. The gradient
/// is that of the logarithm.
pub const SLOGDET: StandardOp = StandardOp(|| {
    let op = on_matrices("slogdet", Kind::Invertible).output(batch_of(&[]));
    op.output(batch_of(&[]).real()).differentiating(1).general_reference(|args| {
        let (input, rank) = (args.complex("input"), args["input"].rank());
        let signs = input.matrices().into_iter().map(|input| {
            let determinant = Determinant::of(&input);
            (Matrix::new(1, 1, |_, _| determinant.direction), determinant.relative_error())
        });
        let log = |input: &Matrix| {
            let (determinant, Model { steps, sums, .. }) =
                (Determinant::of(input), Model::current());
            let roundings = input.rows as f64 * sums.unit + 2.0 * steps.unit;
            let error = determinant.relative_error() + roundings * determinant.sizes_of_logs();
            (determinant.log_size.into(), error)
        };
        let logs = number_of_each(args, log, |input, upstream| {
            let gradient = input.inverse().adjoint().scaled(upstream.0);
            let error = Determinant::of(input).error_of_inverse() * gradient.norm();
            (gradient, error)
        });
        (input.of_matrices(&input.shape()[..rank - 2], signs), logs.real.into())
    })
});

/// The sum of `input^k / k!` over all `k` from 0 on, where the powers are matrix products.
pub const MATRIX_EXP: StandardOp = StandardOp(|| {
    on_matrices("matrix_exp", Kind::Square).output(batch_of(&["rows", "rows"])).general_reference(
        |args| {
            let size = args["input"].dim(args["input"].rank() - 1);
            // Each squaring doubles the error, and there are as many as halve the norm down to 1.
            let error = |input: &Matrix, norm: f64| match input.backward_error() * (1.0 + norm) {
                share if share < 0.5 => share * growth(input),
                _ => f64::INFINITY,
            };
            let value = |[input]: [&Matrix; 1]| {
                (input.exp(), error(input, input.norm()) * (size as f64).sqrt())
            };
            Complex::by_matrices(
                [&args.complex("input")],
                [size; 2],
                value,
                move |[input], upstream, _| {
                    // The derivative is a corner of the exponential of a matrix of four blocks.
                    let blocks =
                        Matrix::new(2 * size, 2 * size, |i, j| match (i / size, j / size) {
                            (0, 1) => upstream[[i, j - size]] * upstream.norm().recip(),
                            (1, 0) => Point::ZERO,
                            _ => input[[j % size, i % size]].conj(),
                        });
                    let whole = blocks.exp();
                    let corner =
                        Matrix::new(size, size, |i, j| whole[[i, size + j]] * upstream.norm());
                    (corner, error(input, input.norm() + upstream.gain()) * upstream.norm())
                },
            )
        },
    )
});

/// A norm of `input`, as `ord` says: the root of its sum of squares (fro), the sum of its singular
/// values (nuc), the greatest of those (2), or the greatest sum of sizes in a column (1) or a row (inf).
///
/// Operands: `input`. Attributes: text `ord` (1, 2, fro, inf, nuc).
pub const MATRIX_NORM: StandardOp = StandardOp(|| {
    let op = on_matrices("matrix_norm", Kind::Any)
        .output(batch_of(&[]).real())
        .attr("ord", "fro")
        .cases(|samples| {
            for ord in ["nuc", "2", "1", "inf"] {
                case(samples, Basic, &format!("ord-{ord}"), &[2, 3, 5]).attr("ord", ord);
            }
        });
    op.general_reference(|args| {
        let (input, rank) = (args.complex("input"), args["input"].rank());
        let (rows, columns) = (rank - 2, rank - 1);
        Complex::from(match args.text("ord") {
            "nuc" => sum_of_singular_values(args, usize::MAX),
            "2" => sum_of_singular_values(args, 1),
            "1" => norm(&input, &[rows], 1).max([columns]).squeeze([rows, columns]),
            "inf" => norm(&input, &[columns], 1).max([rows]).squeeze([rows, columns]),
            _ => norm(&input, &[rows, columns], 2).squeeze([rows, columns]),
        })
    })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    DET, SLOGDET, MATRIX_EXP, MATRIX_NORM,
];
