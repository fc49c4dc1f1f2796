//! The matrices that the ops of linear algebra get, with a chosen condition and structure.

use super::kinds::is_continuous;
use crate::call::Family::{self, Basic, Invalid, Range, Shape, Special};
use crate::op::Yields::Float;
use crate::op::{Case, Dimension, DrawValues, Lengths, Op, Operand, Output, Rng, Samples};
use crate::reference::{Matrix, Point};
use crate::tensor::{DType, FloatFormat, power_of_two};

/// What an op's `input` must be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Any,
    FullRank,
    Square,
    Invertible,
    /// Either triangle must be invertible, even with ones on the diagonal.
    Triangles,
    Hermitian,
    Definite,
}

/// Draws the matrices of one operand.
struct Drawer<'a> {
    size: [usize; 2],
    dtype: DType,
    rng: &'a mut Rng,
}

fn draw(
    shape: &[usize],
    dtype: DType,
    rng: &mut Rng,
    matrix: fn(&mut Drawer<'_>) -> Matrix,
) -> Vec<Point> {
    // An invalid case may have no matrices.
    let (batch, &size) = shape.split_last_chunk().unwrap_or((shape, &[1, 1]));
    let mut drawer = Drawer { size, dtype, rng };
    (0..batch.iter().product()).flat_map(|_| matrix(&mut drawer).values).collect()
}

impl Drawer<'_> {
    fn format(&self) -> &'static FloatFormat {
        self.dtype.part().format().unwrap_or(&FloatFormat::F32)
    }

    fn filled(&mut self, [rows, columns]: [usize; 2], part: fn(&mut Rng) -> f64) -> Matrix {
        let is_complex = self.dtype.is_complex();
        Matrix::new(rows, columns, |_, _| {
            Point(part(self.rng), if is_complex { part(self.rng) } else { 0.0 })
        })
    }

    fn orthonormal(&mut self, size: [usize; 2]) -> Matrix {
        let [q, _] = self.filled(size, |rng| rng.between(-1.0, 1.0)).qr();
        q
    }

    /// Values that fall in equal ratios, and whose first is `condition` times the last. Their product
    /// is the root of `condition` at every size, so a determinant neither overflows nor is 1.
    fn spectrum(&self, condition: f64) -> Vec<f64> {
        let count = self.size[0].min(self.size[1]);
        let share = |k: usize| (k as f64 / (count - 1).max(1) as f64).min(1.0);
        let greatest = if count > 1 { 0.5 + 0.5 / count as f64 } else { 0.5 };
        (0..count).map(|k| pxfm::f_pow(condition, greatest - share(k))).collect()
    }

    /// A condition that costs a third of the dtype's digits.
    fn ill(&self) -> f64 {
        power_of_two(self.format().precision / 3)
    }

    fn conditioned(&mut self, condition: f64) -> Matrix {
        let values = self.spectrum(condition);
        let [left, right] = self.size.map(|length| self.orthonormal([length, values.len()]));
        left * &Matrix::diagonal(&values) * &right.adjoint()
    }

    fn hermitian(&mut self, values: &[f64]) -> Matrix {
        let vectors = self.orthonormal([values.len(); 2]);
        let matrix = &vectors * &Matrix::diagonal(values) * &vectors.adjoint();
        let matrix = (&matrix + &matrix.adjoint()).scaled(0.5);
        Matrix::new(self.size[0], self.size[1], |i, j| matrix[[i % values.len(), j % values.len()]])
    }

    fn definite(&mut self, condition: f64) -> Matrix {
        self.hermitian(&self.spectrum(condition))
    }

    fn indefinite(&mut self) -> Matrix {
        let values = self.spectrum(8.0).into_iter().enumerate();
        self.hermitian(&Vec::from_iter(values.map(|(k, x)| if k % 2 == 0 { x } else { -x })))
    }

    /// A product of two factors of half the rank. They hold small whole numbers, so nothing is rounded.
    fn singular(&mut self, is_hermitian: bool) -> Matrix {
        let rank = (self.size[0].min(self.size[1]) / 2).max(1);
        let [left, right] =
            self.size.map(|length| self.filled([length, rank], |rng| rng.below(5) as f64 - 2.0));
        &left * &if is_hermitian { &left } else { &right }.adjoint()
    }

    /// A matrix on which elimination without pivoting divides by zero.
    fn zero_diagonal(&mut self) -> Matrix {
        let (matrix, [rows, columns]) = (self.dominant(), self.size);
        Matrix::new(rows, columns, |i, j| matrix[[(i + 1) % rows, j]]).kept(|i, j| i != j)
    }

    /// A diagonal that outweighs the rest of its row.
    fn dominant(&mut self) -> Matrix {
        let (rest, size) =
            (self.filled(self.size, |rng| rng.between(-1.0, 1.0)), self.size[0] as f64);
        Matrix::new(self.size[0], self.size[1], |i, j| match rest[[i, j]] {
            z if i == j => z + z.direction(),
            z => z * (2.0 / size).min(0.75),
        })
    }

    /// The matrix with its rows, and perhaps its columns, scaled by different powers of two.
    fn badly_scaled(&mut self, draw: fn(&mut Self) -> Matrix, columns_too: bool) -> Matrix {
        let matrix = draw(self);
        let scale = |k: usize| power_of_two((k as i32 % 3 - 1) * (self.format().precision / 6));
        Matrix::new(matrix.rows, matrix.columns, |i, j| {
            matrix[[i, j]] * scale(i) * if columns_too { scale(j) } else { 1.0 }
        })
    }

    /// The matrix scaled so far up, or down, that its squares leave the dtype.
    fn far(&mut self, draw: fn(&mut Self) -> Matrix, is_large: bool) -> Matrix {
        let exponent = (self.format().max.log2() * 0.55) as i32;
        draw(self).scaled(power_of_two(if is_large { exponent } else { -exponent }))
    }
}

/// A [`DrawValues`] that draws each matrix by an expression in its [`Drawer`].
macro_rules! each {
    ($matrix:expr) => {
        (|shape: &[usize], dtype: DType, rng: &mut Rng| draw(shape, dtype, rng, $matrix))
            as DrawValues
    };
}

impl Kind {
    fn is_square(self) -> bool {
        !matches!(self, Self::Any | Self::FullRank)
    }

    fn ordinary(self) -> DrawValues {
        match self {
            Self::Triangles => each!(|drawer| drawer.dominant()),
            Self::Hermitian => each!(|drawer| drawer.indefinite()),
            Self::Definite => each!(|drawer| drawer.definite(8.0)),
            _ => each!(|drawer| drawer.conditioned(8.0)),
        }
    }

    /// The harder matrices of this kind. Those that have no gradient are in the `special` family.
    fn hard(self) -> Vec<(Family, &'static str, DrawValues)> {
        let symmetric = matches!(self, Self::Hermitian | Self::Definite);
        let mut all = match self {
            Self::Triangles => {
                vec![(Range, "badly-scaled", each!(|d| d.badly_scaled(|d| d.dominant(), false)))]
            }
            _ if symmetric => vec![
                (Range, "ill-conditioned", each!(|d| d.definite(d.ill()))),
                (Range, "badly-scaled", each!(|d| d.badly_scaled(|d| d.definite(8.0), true))),
                (Special, "huge", each!(|d| d.far(|d| d.definite(8.0), true))),
                (Special, "tiny", each!(|d| d.far(|d| d.definite(8.0), false))),
                (
                    Special,
                    "repeated-values",
                    each!(|d| d
                        .hermitian(&Vec::from_iter((0..d.size[0]).map(|k| (1 + k % 2) as f64)))),
                ),
            ],
            _ => vec![
                (Range, "ill-conditioned", each!(|d| d.conditioned(d.ill()))),
                (Range, "badly-scaled", each!(|d| d.badly_scaled(|d| d.conditioned(4.0), false))),
                (Special, "huge", each!(|d| d.far(|d| d.conditioned(8.0), true))),
                (Special, "tiny", each!(|d| d.far(|d| d.conditioned(8.0), false))),
                (Special, "orthogonal", each!(|d| d.conditioned(1.0))),
                (Special, "zero-diagonal", each!(|d| d.zero_diagonal())),
            ],
        };
        if matches!(self, Self::Any | Self::Square) {
            all.push((Special, "singular", each!(|d| d.singular(false))));
        }
        if self == Self::Hermitian {
            all.push((Special, "singular", each!(|d| d.singular(true))));
        }
        if matches!(self, Self::Any | Self::Square | Self::Hermitian) {
            all.push((Special, "zeros", each!(|d| d.filled(d.size, |_| 0.0))));
        }
        all
    }
}

/// The lesser length of the matrices of `input`.
pub(super) fn rank_limit(lengths: &Lengths<'_>) -> usize {
    lengths.shape("input").iter().rev().take(2).copied().min().unwrap_or(0)
}

/// An output with the batch of `input`, and then these axes. `rank` is the lesser length of a matrix.
pub(super) fn batch_of(axes: &'static [&'static str]) -> Output {
    let output = Output::shaped_by(|lengths| {
        let length =
            |&name: &&str| if name == "rank" { rank_limit(lengths) } else { lengths.of(name) };
        lengths.group("batch").iter().copied().chain(axes.iter().map(length)).collect()
    });
    output.shown_as(&[&["batch.."], axes].concat().join(", ")).yields(Float)
}

/// Adds a case with an `input` of this shape. An op that has `other` gets three columns in that.
pub(super) fn case<'a>(
    samples: &'a mut Samples<'_>,
    family: Family,
    name: &str,
    shape: &[usize],
) -> &'a mut Case {
    let other = [&shape[..shape.len() - 1], &[3]].concat();
    let count = samples.operand_count();
    samples.case(family, name, &[shape, &other][..count])
}

/// An op on the matrices in the last two axes of `input`.
pub(super) fn on_matrices(name: &str, kind: Kind) -> Op {
    let (names, axes) = match kind.is_square() {
        true => (&["rows"][..], "batch.., rows, rows"),
        false => (&["rows", "columns"][..], "batch.., rows, columns"),
    };
    let is_hermitian = matches!(kind, Kind::Hermitian | Kind::Definite);
    Op { is_hermitian, ..Op::new(name, "linalg") }
        .only_in(is_continuous)
        .dimensions([Dimension::batch("batch")])
        .dimensions(names.iter().map(|name| Dimension::reduced(name).at_least(1)))
        .operand(Operand::new("input", axes).structured(kind.ordinary()))
        // The work grows with the cube of a length.
        .usually(|lengths| {
            let [elements, longest] = [lengths.shape("input").iter().product(), lengths.of("rows")];
            rank_limit(lengths) <= 33 && elements <= 1 << 13 && longest <= 257
        })
        .cases(move |samples| {
            let size = |rows, columns| [rows, if kind.is_square() { rows } else { columns }];
            case(samples, Basic, "batched", &[&[2], &size(5, 4)[..]].concat());
            case(samples, Basic, "single", &size(4, 7));
            case(samples, Shape, "two-batch-axes", &[&[2, 3], &size(4, 4)[..]].concat());
            // LAPACK works in blocks from this size on.
            case(samples, Shape, "large", &size(133, 131));
            for (family, name, draw) in kind.hard() {
                case(samples, family, name, &[&[2], &size(6, 5)[..]].concat())
                    .structured("input", draw);
            }
            case(samples, Invalid, "vector", &[4]);
            if kind.is_square() {
                case(samples, Invalid, "not-square", &[4, 5]);
            }
        })
}
