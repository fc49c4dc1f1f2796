//! Ops on the matrices in the last two axes. `^H` is the conjugate transpose, and `rank` is the lesser
//! length of a matrix. Factors are judged by their product and their structure, and solutions by their
//! backward error.

use super::StandardOp;
use super::factor_gradients::{through_cholesky, through_q, through_u};
use super::matrices::{Kind, batch_of, case, on_matrices};
use crate::call::Family::Basic;
use crate::op::{Op, Property};
use crate::reference::{Bounded, Complex, Inputs, Matrix, Point, Svd};

/// The properties of each matrix of `input`, with its matrix of each output.
pub(super) fn of_each(
    args: &Inputs,
    others: &[Complex],
    properties: impl Fn(&Matrix, &[Matrix]) -> Vec<Property>,
) -> Vec<Property> {
    let (inputs, rank) = (args.complex("input").matrices(), args["input"].rank());
    let as_matrices = |z: &Complex| match z.shape().len() < rank {
        true => z.map(|part| part.unsqueeze(rank - 2)).matrices(),
        false => z.matrices(),
    };
    let others: Vec<Vec<Matrix>> = others.iter().map(as_matrices).collect();
    let of_matrix = |(at, input): (usize, &Matrix)| {
        properties(input, &Vec::from_iter(others.iter().map(|all| all[at].clone())))
    };
    inputs.iter().enumerate().flat_map(of_matrix).collect()
}

fn reproduces(input: &Matrix, product: &Matrix) -> Property {
    let fault = "the product of the factors differs from the input";
    Property::within((product - input).norm(), input.norm(), input.backward_error(), fault)
}

fn has_orthonormal_columns(factor: &Matrix, input: &Matrix, fault: &'static str) -> Property {
    let identity = Matrix::identity(factor.columns);
    let error = (&(factor.adjoint() * factor) - &identity).norm();
    Property::within(error, identity.norm(), input.backward_error(), fault)
}

fn is_upper(matrix: &Matrix) -> bool {
    matrix.kept(|i, j| i > j).norm() == 0.0
}

/// The names of the last two axes of each factor.
type FactorAxes = &'static [&'static [&'static str; 2]];

/// The factors of each matrix of `input`. No gradient flows through them.
fn factors_of(
    input: &Complex,
    factors: impl Fn(&Matrix) -> Vec<Matrix>,
    axes: FactorAxes,
) -> Vec<Complex> {
    let (batch, &[rows, columns]) = input.shape().split_last_chunk().expect("it has matrices");
    let all = Vec::from_iter(input.matrices().iter().map(factors));
    let length = |name: &str| match name {
        "rows" => rows,
        "columns" => columns,
        _ => rows.min(columns),
    };
    let factor = |(index, axes): (usize, &&[&str; 2])| {
        let matrices = all.iter().map(|factors| (factors[index].clone(), 0.0));
        input.of_matrices(&[batch, &axes.map(length)].concat(), matrices)
    };
    axes.iter().enumerate().map(factor).collect()
}

/// Gives the gradient of a matrix from its factors, and from the upstream gradient of one.
type FactorGradient<const N: usize> = fn(&Matrix, &[Matrix; N], &Matrix) -> Bounded;

/// An op whose factors are not unique. Its gradient is that of the factor with the index `through`.
fn factorization<const N: usize>(
    name: &str,
    factors: fn(&Matrix) -> [Matrix; N],
    axes: FactorAxes,
    through: usize,
    gradient: FactorGradient<N>,
) -> Op {
    let op = axes.iter().map(|&axes| batch_of(axes)).fold(on_matrices(name, Kind::Any), Op::output);
    op.differentiating(through).general_reference(move |args| {
        let input = args.complex("input");
        let mut all = factors_of(&input, |input| factors(input).into(), axes);
        all[through] = Complex::by_matrices(
            [&input],
            *all[through].shape().last_chunk().expect("it has matrices"),
            |[input]| (factors(input)[through].clone(), 0.0),
            move |[input], upstream, _| gradient(input, &factors(input), upstream),
        );
        all
    })
}

/// The property that each matrix's gradient belongs to the factors that the kernel chose.
fn follows_factors<const N: usize>(
    args: &Inputs,
    shown: &[Complex],
    gradient: FactorGradient<N>,
) -> Vec<Property> {
    of_each(args, shown, |input, shown| {
        let Ok(factors) = shown[2..].try_into() else { return Vec::new() };
        let (due, error) = gradient(input, factors, &shown[1]);
        let (miss, bound) = ((&shown[0] - &due).norm(), error / due.norm());
        let fault = "the gradient differs from that of the kernel's own factors";
        Vec::from_iter((bound < 0.5).then(|| Property::within(miss, due.norm(), bound, fault)))
    })
}

/// `[q, r]`, with a real diagonal in `r`.
fn qr(input: &Matrix) -> [Matrix; 2] {
    let [q, r] = input.qr();
    let turn = |k: usize| r[[k, k]].direction();
    let turned = |i, j| if i == j { r[[i, i]].abs().into() } else { turn(i).conj() * r[[i, j]] };
    [
        Matrix::new(q.rows, q.columns, |i, j| q[[i, j]] * turn(j)),
        Matrix::new(r.rows, r.columns, turned),
    ]
}

/// The lower triangular `L` with a positive diagonal for which `L @ L^H = input`, or with `upper`,
/// `L^H`. `input` is Hermitian and positive definite.
///
/// Operands: `input`. Attributes: flag `upper`.
pub const CHOLESKY: StandardOp = StandardOp(|| {
    let op = on_matrices("cholesky", Kind::Definite)
        .output(batch_of(&["rows", "rows"]))
        .attr("upper", false);
    let op = op.cases(|samples| _ = case(samples, Basic, "upper", &[3, 3]).attr("upper", true));
    let op = op.general_reference(|args| {
        let (size, upper) = (args["input"].dim(args["input"].rank() - 1), args.flag("upper"));
        let turned = move |matrix: &Matrix| if upper { matrix.adjoint() } else { matrix.clone() };
        let factor = |[input]: [&Matrix; 1]| (turned(&input.cholesky()), 0.0);
        Complex::by_matrices(
            [&args.complex("input")],
            [size; 2],
            factor,
            move |[input], upstream, _| through_cholesky(input, &turned(upstream)),
        )
    });
    op.judged_by(|args, outputs| {
        of_each(args, outputs, |input, factors| {
            let upper = if args.flag("upper") { factors[0].clone() } else { factors[0].adjoint() };
            let is_positive =
                (0..upper.rows).all(|i| upper[[i, i]].0 > 0.0 && upper[[i, i]].1 == 0.0);
            match input.cholesky().norm().is_finite() {
                true => vec![
                    reproduces(input, &(upper.adjoint() * &upper)),
                    Property::exact(
                        is_upper(&upper),
                        "the other triangle of the factor is not zero",
                    ),
                    Property::exact(is_positive, "the diagonal of the factor is not positive"),
                ],
                false => Vec::new(),
            }
        })
    })
});

/// Three outputs whose product is `input`: a permutation matrix `P`, a lower triangular `L` with ones
/// on its diagonal, and an upper triangular `U`. The gradient is that of `U`.
pub const LU: StandardOp = StandardOp(|| {
    let axes: FactorAxes = &[&["rows", "rows"], &["rows", "rank"], &["rank", "columns"]];
    let op = factorization("lu", |input| input.lu().0, axes, 2, through_u);
    let op = op.gradient_judged_by(|args, shown| follows_factors(args, shown, through_u));
    op.judged_by(|args, outputs| {
        of_each(args, outputs, |input, factors| {
            let [p, l, u] = factors else { return Vec::new() };
            let is_binary = p.values.iter().all(|&z| z == Point::ZERO || z == Point::ONE);
            let is_unit = is_upper(&l.adjoint()) && (0..l.columns).all(|i| l[[i, i]] == Point::ONE);
            vec![
                reproduces(input, &(p * &(l * u))),
                Property::exact(
                    is_binary && p * &p.adjoint() == Matrix::identity(p.rows),
                    "P is no permutation",
                ),
                Property::exact(is_unit, "L is not lower triangular with ones on its diagonal"),
                Property::exact(is_upper(u), "U is not upper triangular"),
            ]
        })
    })
});

/// Two outputs whose product is `input`: `Q` with orthonormal columns, and an upper triangular `R`.
/// The gradient is that of `Q`.
pub const QR: StandardOp = StandardOp(|| {
    let op = factorization("qr", qr, &[&["rows", "rank"], &["rank", "columns"]], 0, through_q);
    let op = op.gradient_judged_by(|args, shown| follows_factors(args, shown, through_q));
    op.judged_by(|args, outputs| {
        of_each(args, outputs, |input, factors| {
            let [q, r] = factors else { return Vec::new() };
            vec![
                reproduces(input, &(q * r)),
                has_orthonormal_columns(q, input, "the columns of Q differ from orthonormal ones"),
                // Reflections leave roundings below the diagonal, unless a kernel clears them.
                Property::within(
                    r.kept(|i, j| i > j).norm(),
                    input.norm(),
                    input.backward_error(),
                    "R differs from a triangular matrix",
                ),
            ]
        })
    })
});

/// The least distance between two of these values, or the matrix's gain if that is less.
fn least_gap(values: &[f64], input: &Matrix) -> f64 {
    values.windows(2).fold(input.gain(), |gap, pair| gap.min((pair[1] - pair[0]).abs()))
}

/// The singular values or the eigenvalues of each matrix, with their gradient.
fn spectra(input: &Complex, factors: fn(&Matrix) -> Svd, ends_at_zero: bool) -> Complex {
    let (shape, gradient) = (input.shape(), move |[input]: [&Matrix; 1], upstream: &Matrix, _| {
        let Svd { left, mut values, right } = factors(input);
        let gradient = &left * &Matrix::diagonal(&upstream.reals()) * &right.adjoint();
        values.extend(ends_at_zero.then_some(0.0));
        let share = input.backward_error() * input.gain() / least_gap(&values, input);
        (gradient, share * upstream.norm())
    });
    let values = |[input]: [&Matrix; 1]| (Matrix::row(&factors(input).values), 0.0);
    let rank = shape[shape.len() - 2].min(shape[shape.len() - 1]);
    let values = Complex::by_matrices([input], [1, rank], values, gradient).real;
    values.squeeze([shape.len() - 2]).into()
}

/// Three outputs for which `U @ diag(S) @ Vh = input`: `U` with orthonormal columns, the singular
/// values `S` in falling order, and `Vh` with orthonormal rows. The gradient is that of `S`.
pub const SVD: StandardOp = StandardOp(|| {
    let op = on_matrices("svd", Kind::Any).output(batch_of(&["rows", "rank"]));
    let op = op.output(batch_of(&["rank"]).real()).output(batch_of(&["rank", "columns"]));
    let op = op.differentiating(1).general_reference(|args| {
        let input = args.complex("input");
        let mut all = factors_of(
            &input,
            |input| {
                let Svd { left, right, .. } = input.svd();
                vec![left, right.adjoint()]
            },
            &[&["rows", "rank"], &["rank", "columns"]],
        );
        all.insert(1, spectra(&input, Matrix::svd, true));
        all
    });
    op.judged_by(|args, outputs| {
        of_each(args, outputs, |input, factors| {
            let [u, values, vh] = factors else { return Vec::new() };
            let values = values.reals();
            vec![
                reproduces(input, &(u * &Matrix::diagonal(&values) * vh)),
                has_orthonormal_columns(u, input, "the columns of U differ from orthonormal ones"),
                has_orthonormal_columns(
                    &vh.adjoint(),
                    input,
                    "the rows of Vh differ from orthonormal ones",
                ),
                Property::exact(
                    values.iter().chain([&0.0]).rev().is_sorted(),
                    "S is negative or does not fall",
                ),
            ]
        })
    })
});

/// Two outputs: the eigenvalues of the Hermitian `input` in rising order, and a matrix with their
/// orthonormal vectors as its columns. The gradient is that of the eigenvalues.
pub const EIGH: StandardOp = StandardOp(|| {
    let op = on_matrices("eigh", Kind::Hermitian).output(batch_of(&["rows"]).real());
    let op = op.output(batch_of(&["rows", "rows"])).general_reference(|args| {
        let (input, factors) = (args.complex("input"), |input: &Matrix| {
            let (values, vectors) = input.eigh();
            Svd { left: vectors.clone(), values, right: vectors }
        });
        let vectors = factors_of(&input, |input| vec![input.eigh().1], &[&["rows", "rows"]]);
        [vec![spectra(&input, factors, false)], vectors].concat()
    });
    op.judged_by(|args, outputs| {
        of_each(args, outputs, |input, factors| {
            let [values, vectors] = factors else { return Vec::new() };
            let values = values.reals();
            vec![
                reproduces(input, &(vectors * &Matrix::diagonal(&values) * &vectors.adjoint())),
                has_orthonormal_columns(
                    vectors,
                    input,
                    "the eigenvectors differ from orthonormal ones",
                ),
                Property::exact(values.is_sorted(), "the eigenvalues do not rise"),
            ]
        })
    })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    CHOLESKY, LU, QR, SVD, EIGH,
];
