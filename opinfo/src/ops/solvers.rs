//! Nothing is judged of a matrix that is singular within rounding, unless the op takes singular ones.

use super::StandardOp;
use super::decompositions::of_each;
use super::matrices::{Kind, batch_of, case, on_matrices};
use crate::call::Attrs;
use crate::call::Family::{Basic, Invalid};
use crate::op::{Dimension, Op, Operand, Property};
use crate::reference::{Bounded, Complex, Inputs, Matrix, Svd};

/// The inverse of a matrix, or its pseudo-inverse.
struct Inverse {
    matrix: Matrix,
    gain: f64,
    /// The share of itself by which a stable method may miss it.
    error: f64,
}

impl Inverse {
    fn new(input: &Matrix, matrix: Matrix) -> Self {
        let gain = matrix.gain();
        let error = input.backward_error() * input.gain() * gain;
        Self { matrix, gain, error: if error < 0.5 { error } else { f64::INFINITY } }
    }

    fn of(input: &Matrix) -> Self {
        Self::new(input, input.inverse())
    }

    /// Singular values of up to `cutoff` times the greatest count as zeros. One that rounding could
    /// take across that limit leaves the result open.
    fn pseudo(input: &Matrix, cutoff: f64) -> Self {
        let Svd { left, values, right } = input.svd();
        let (limit, blur) = (cutoff * values[0], input.backward_error() * values[0]);
        let inverted =
            Vec::from_iter(values.iter().map(|&x| if x > limit { x.recip() } else { 0.0 }));
        let matrix = right * &Matrix::diagonal(&inverted) * &left.adjoint();
        let gap = values.iter().fold(f64::INFINITY, |gap, x| gap.min((x - limit).abs()));
        let gain = inverted.iter().copied().fold(0.0, f64::max);
        let dropped = values.iter().copied().find(|&x| x <= limit).unwrap_or(0.0);
        let error = 2.0 * blur * gain / (1.0 - dropped * gain);
        Self { matrix, gain, error: if gap >= blur && error < 0.5 { error } else { f64::INFINITY } }
    }

    /// The gradient of a matrix of full rank, from that of its pseudo-inverse.
    fn gradient(&self, input: &Matrix, upstream: &Matrix) -> Bounded {
        let (inverse, adjoint) = (&self.matrix, self.matrix.adjoint());
        let mut gradient = (&adjoint * &(upstream * &adjoint)).scaled(-1.0);
        if input.rows > input.columns {
            let outer = upstream.adjoint() * &(inverse * &adjoint);
            gradient = &gradient + &(&outer - &(input * &(inverse * &outer)));
        } else if input.rows < input.columns {
            let outer = &adjoint * inverse * &upstream.adjoint();
            gradient = &gradient + &(&outer - &(&outer * inverse * input));
        }
        (gradient, 3.0 * self.error * self.gain * self.gain * upstream.norm())
    }
}

fn last_two(z: &Complex) -> [usize; 2] {
    *z.shape().last_chunk().expect("the shape rule has checked the rank")
}

/// Says which elements of `input` make up the matrix of a system.
#[derive(Clone, Copy)]
struct Triangle {
    upper: bool,
    unit: bool,
}

impl Triangle {
    fn of(attrs: &Attrs) -> Option<Self> {
        attrs
            .find("upper")
            .map(|_| Self { upper: attrs.flag("upper"), unit: attrs.flag("unit_diagonal") })
    }

    fn read(this: Option<Self>, matrix: &Matrix) -> Matrix {
        matrix.kept(|i, j| {
            this.is_none_or(|Self { upper, unit }| if i == j { !unit } else { (i < j) == upper })
        })
    }

    fn matrix(this: Option<Self>, input: &Matrix) -> Matrix {
        let unit = f64::from(this.is_some_and(|triangle| triangle.unit));
        &Self::read(this, input) + &Matrix::identity(input.rows).scaled(unit)
    }
}

/// An op that also has the right-hand sides `other`.
fn system(name: &str, kind: Kind, unknowns: &'static [&'static str]) -> Op {
    on_matrices(name, kind)
        .dimensions([Dimension::channel("sides").at_least(1)])
        .operand(Operand::new("other", "batch.., rows, sides").in_domain())
        .output(batch_of(unknowns))
        .cases(|samples| _ = samples.case(Invalid, "mismatch", &[&[4, 4], &[5, 3]]))
}

fn square_system(name: &str, kind: Kind) -> Op {
    let op = system(name, kind, &["rows", "sides"]).general_reference(|args| {
        let (operands, triangle) =
            (["input", "other"].map(|name| args.complex(name)), Triangle::of(args));
        let inverse = move |input: &Matrix| Inverse::of(&Triangle::matrix(triangle, input));
        let solution = |[input, other]: [&Matrix; 2]| (inverse(input).matrix * other, 0.0);
        Complex::by_matrices(
            operands.each_ref(),
            last_two(&operands[1]),
            solution,
            move |[input, other], upstream, index| {
                let Inverse { matrix, gain, error } = inverse(input);
                let (of_other, error) =
                    (matrix.adjoint() * upstream, error * gain * upstream.norm());
                let of_input = (&of_other * &(matrix * other).adjoint()).scaled(-1.0);
                match index {
                    0 => (Triangle::read(triangle, &of_input), 2.0 * error * gain * other.gain()),
                    _ => (of_other, error),
                }
            },
        )
    });
    op.judged_by(|args, outputs| {
        with_sides(args, outputs, |input, other, solution| {
            let matrix = Triangle::matrix(Triangle::of(args), input);
            let (residual, scale) =
                (&(&matrix * solution) - other, matrix.norm() * solution.norm() + other.norm());
            let solves = Property::within(
                residual.norm(),
                scale,
                input.backward_error(),
                "input @ result differs from other",
            );
            Vec::from_iter(Inverse::of(&matrix).error.is_finite().then_some(solves))
        })
    })
}

/// The properties of each system, from its `input`, its `other` and its solution.
fn with_sides(
    args: &Inputs,
    outputs: &[Complex],
    properties: impl Fn(&Matrix, &Matrix, &Matrix) -> Vec<Property>,
) -> Vec<Property> {
    of_each(args, &[args.complex("other"), outputs[0].clone()], |input, others| {
        properties(input, &others[0], &others[1])
    })
}

/// The inverse of `input`.
pub const INV: StandardOp = StandardOp(|| {
    let op = on_matrices("inv", Kind::Invertible)
        .output(batch_of(&["rows", "rows"]))
        .general_reference(|args| {
            let (input, inverse) =
                (args.complex("input"), |[input]: [&Matrix; 1]| (input.inverse(), 0.0));
            Complex::by_matrices([&input], last_two(&input), inverse, |[input], upstream, _| {
                Inverse::of(input).gradient(input, upstream)
            })
        });
    op.judged_by(|args, outputs| {
        of_each(args, outputs, |input, results| {
            // A stable method makes one of the two residuals small.
            let (inverse, identity) = (&results[0], Matrix::identity(input.rows));
            let [left, right] =
                [inverse * input, input * inverse].map(|product| (&product - &identity).norm());
            let fault = "its product with the input differs from the identity";
            let inverts = Property::within(
                left.min(right),
                input.norm() * inverse.norm(),
                input.backward_error(),
                fault,
            );
            Vec::from_iter(Inverse::of(input).error.is_finite().then_some(inverts))
        })
    })
});

/// The `X` for which `input @ X = other`.
pub const SOLVE: StandardOp = StandardOp(|| square_system("solve", Kind::Invertible));

/// As [`SOLVE`], for the lower triangle of `input` or the `upper` one. With `unit_diagonal`, its
/// diagonal counts as ones.
///
/// Operands: `input`, `other`. Attributes: flag `upper`, flag `unit_diagonal`.
pub const SOLVE_TRIANGULAR: StandardOp = StandardOp(|| {
    square_system("solve_triangular", Kind::Triangles)
        .attr("upper", false)
        .attr("unit_diagonal", false)
        .cases(|samples| {
            case(samples, Basic, "upper", &[6, 6]).attr("upper", true);
            case(samples, Basic, "unit-diagonal", &[6, 6]).attr("unit_diagonal", true);
        })
});

/// The pseudo-inverse of `input`. Singular values of up to `rtol` times the greatest count as zeros.
///
/// Operands: `input`. Attributes: float `rtol`.
pub const PINV: StandardOp = StandardOp(|| {
    let op =
        on_matrices("pinv", Kind::Any).output(batch_of(&["columns", "rows"])).attr("rtol", 1e-3);
    let op = op.cases(|samples| _ = case(samples, Basic, "truncated", &[5, 4]).attr("rtol", 0.35));
    op.general_reference(|args| {
        let (input, cutoff) = (args.complex("input"), args.float("rtol"));
        let [rows, columns] = last_two(&input);
        let inverse = |[input]: [&Matrix; 1]| {
            let Inverse { matrix, error, .. } = Inverse::pseudo(input, cutoff);
            let error = error * matrix.norm();
            (matrix, error)
        };
        Complex::by_matrices([&input], [columns, rows], inverse, move |[input], upstream, _| {
            // Libraries have the gradient of a constant rank only, which a dropped value breaks.
            let (inverse, whole) = (Inverse::pseudo(input, cutoff), Inverse::pseudo(input, 0.0));
            let (gradient, error) = inverse.gradient(input, upstream);
            (gradient, if inverse.gain == whole.gain { error } else { f64::INFINITY })
        })
    })
});

/// The `X` of the least norm among those that bring `input @ X` nearest to `other`. `input` has full
/// rank.
pub const LSTSQ: StandardOp = StandardOp(|| {
    let op = system("lstsq", Kind::FullRank, &["columns", "sides"]).general_reference(|args| {
        let operands = ["input", "other"].map(|name| args.complex(name));
        let solution =
            |[input, other]: [&Matrix; 2]| (Inverse::pseudo(input, 0.0).matrix * other, 0.0);
        let size = operands.each_ref().map(|operand| last_two(operand)[1]);
        Complex::by_matrices(
            operands.each_ref(),
            size,
            solution,
            |[input, other], upstream, index| {
                let inverse = Inverse::pseudo(input, 0.0);
                match index {
                    0 => inverse.gradient(input, &(upstream * &other.adjoint())),
                    _ => (
                        inverse.matrix.adjoint() * upstream,
                        inverse.error * inverse.gain * upstream.norm(),
                    ),
                }
            },
        )
    });
    op.judged_by(|args, outputs| {
        with_sides(args, outputs, |input, other, solution| {
            let (inverse, unit) = (Inverse::pseudo(input, 0.0), input.scaled(input.norm().recip()));
            let slope = unit.adjoint() * &(&(input * solution) - other);
            let scale = input.norm() * solution.norm() + other.norm();
            let needless = solution - &(&inverse.matrix * &(input * solution));
            let properties = vec![
                Property::within(
                    slope.norm(),
                    scale,
                    input.backward_error(),
                    "the residual differs from the least one",
                ),
                Property::within(
                    needless.norm(),
                    solution.norm(),
                    inverse.error,
                    "the solution differs from the shortest one",
                ),
            ];
            if inverse.error.is_finite() { properties } else { Vec::new() }
        })
    })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    INV, SOLVE, SOLVE_TRIANGULAR, PINV, LSTSQ,
];
