//! The sums of a large matrix product of ordinary factors, by a few plain matrix products.
//!
//! Everything that a [`Sum`] collects term by term is a matrix product too: of the values, of their
//! magnitudes, of their squares, or of one factor's errors with the other's magnitudes.

use super::elements::Reals;
use super::marks::Marks;
use super::ordinary::{Ordinary, greater, pick, squared};
use super::sum::Sum;
use crate::tensor::FloatFormat;

/// Below this many terms in all, adding them one by one is faster.
const FEWEST_TERMS: usize = 256;
/// Terms may underflow, and which do is not known here. An element is left to the caller if allowing
/// for all of them would add more than this share to its terms' rounding errors.
const UNDERFLOW_SHARE: f64 = 0.25;

/// One row-major matrix among the elements of an array.
pub(super) struct Matrix<'a> {
    pub reals: &'a Reals,
    pub start: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Matrix<'_> {
    /// This matrix's part of one of the array's lists. It is empty where that list is.
    fn part<'l, T>(&self, list: &'l [T]) -> &'l [T] {
        list.get(self.start..self.start + self.rows * self.columns).unwrap_or_default()
    }

    fn values(&self) -> &[f64] {
        self.part(&self.reals.values)
    }

    fn errors(&self) -> &[f64] {
        self.part(&self.reals.errors)
    }

    fn variances(&self) -> &[f64] {
        self.part(&self.reals.variances)
    }

    fn summary(&self, range: std::ops::Range<usize>) -> Summary {
        let mut summary =
            Summary { reach: 0.0, least: f64::INFINITY, nonzero: 0.0, is_whole: true };
        for x in range.map(|at| self.reals.ordinary(self.start + at)) {
            summary.add(x);
        }
        summary
    }
}

/// What is known of some factors together.
struct Summary {
    /// The largest magnitude that any may have. It is infinite if one is NaN.
    reach: f64,
    /// The smallest magnitude that any nonzero one may have.
    least: f64,
    nonzero: f64,
    is_whole: bool,
}

impl Summary {
    #[inline(always)]
    fn add(&mut self, x: Ordinary) {
        let is_zero = x.reach() == 0.0;
        self.reach = greater(pick(x.value.is_nan(), f64::INFINITY, x.reach()), self.reach);
        self.least = -greater(-pick(is_zero, f64::INFINITY, x.value.abs() - x.error), -self.least);
        self.nonzero += pick(is_zero, 0.0, 1.0);
        self.is_whole &= x.is_whole();
    }
}

/// For each element of a product, the sums over its terms.
pub(super) struct BulkProduct {
    steps: FloatFormat,
    columns: usize,
    left_rows: Vec<Summary>,
    right: Summary,
    totals: Vec<f64>,
    magnitudes: Vec<f64>,
    squares: Vec<f64>,
    /// The errors and variances that the factors bring.
    errors: Vec<f64>,
    variances: Vec<f64>,
}

impl BulkProduct {
    /// `None` for a small product, and for one in which a factor or a term may not be ordinary.
    pub fn new(left: &Matrix<'_>, right: &Matrix<'_>, steps: &FloatFormat) -> Option<Self> {
        let (rows, depth, columns) = (left.rows, left.columns, right.columns);
        let is_marked = |matrix: &Matrix<'_>| {
            matrix.part(&matrix.reals.marks).iter().any(|&m| m != Marks::NONE)
        };
        // In 8 bits many factors are whole by chance, and each product of two of those is exact.
        let is_coarse = steps.precision < FloatFormat::BF16.precision;
        if rows * depth * columns < FEWEST_TERMS || is_coarse || is_marked(left) || is_marked(right)
        {
            return None;
        }
        let left_rows =
            Vec::from_iter((0..rows).map(|row| left.summary(row * depth..(row + 1) * depth)));
        let of_right = right.summary(0..depth * columns);
        // No term overflows the dtype, and no sum of squares overflows f64.
        let limit = steps.max.min(1e100);
        let fits = |row: &Summary| greater(row.reach, 1.0) * greater(of_right.reach, 1.0) <= limit;
        if !left_rows.iter().all(fits) {
            return None;
        }

        let product = |pairs: &[(&[f64], &[f64])]| {
            let mut sums = vec![0.0; rows * columns];
            for (a, b) in pairs.iter().filter(|(a, b)| !a.is_empty() && !b.is_empty()) {
                add_product(a, b, &mut sums, [rows, depth, columns]);
            }
            sums
        };
        let totals = product(&[(left.values(), right.values())]);
        let [mut a, mut b] =
            [left, right].map(|matrix| Vec::from_iter(matrix.values().iter().map(|x| x.abs())));
        let magnitudes = product(&[(&a, &b)]);
        let errors =
            product(&[(left.errors(), &b), (&a, right.errors()), (left.errors(), right.errors())]);
        a.iter_mut().chain(&mut b).for_each(|x| *x = squared(*x));
        let squares = product(&[(&a, &b)]);
        let variances = product(&[(left.variances(), &b), (&a, right.variances())]);
        Some(Self {
            steps: *steps,
            columns,
            left_rows,
            right: of_right,
            totals,
            magnitudes,
            squares,
            errors,
            variances,
        })
    }

    /// The sum of one element. `None` if its terms must be looked at one by one.
    #[inline]
    pub fn sum(&self, row: usize, column: usize) -> Option<Sum> {
        let (at, left, steps) = (row * self.columns + column, &self.left_rows[row], &self.steps);
        let (total, magnitude) = (self.totals[at], self.magnitudes[at]);
        let is_exact = left.is_whole
            && self.right.is_whole
            && left.reach * self.right.reach * steps.unit < 1.0;
        let mut sum = Sum {
            total,
            positive: (magnitude + total) / 2.0,
            negative: (magnitude - total) / 2.0,
            squares: self.squares[at],
            nonzero_terms: left.nonzero,
            has_fractions: !is_exact,
            ..Sum::default()
        };
        if is_exact {
            return Some(sum);
        }
        let roundings = steps.unit * (magnitude + self.errors[at]);
        let least_term = greater(left.least, 0.0) * greater(self.right.least, 0.0);
        let may_underflow = left.nonzero > 0.0 && least_term < 2.0 * steps.min_normal;
        let flushed = pick(may_underflow, steps.min_normal + steps.min_subnormal, 0.0);
        sum.carried = self.errors[at] + roundings + left.nonzero * flushed;
        sum.variance = self.variances[at]
            + squared(steps.unit) * sum.squares
            + left.nonzero * squared(flushed);
        (left.nonzero * flushed <= UNDERFLOW_SHARE * roundings).then_some(sum)
    }
}

/// For each element of a product of integers, the sums of its terms above zero and below it. `None`
/// for a small product, and if a term may leave the range or a sum may not be exact in `f64`.
pub(super) fn integer_sums(
    factors: [&[i128]; 2],
    sizes @ [rows, depth, columns]: [usize; 3],
    (low, high): (i128, i128),
) -> Option<Vec<[i128; 2]>> {
    let [a, b] = factors.map(|factors| factors.iter().map(|x| x.abs()).max().unwrap_or(0));
    let signs_fit = low < 0 || factors.iter().copied().flatten().all(|&x| x >= 0);
    let largest_term = a.checked_mul(b).filter(|&term| term <= high && signs_fit)?;
    if rows * depth * columns < FEWEST_TERMS
        || a.max(b).max(largest_term * depth as i128) >= 1 << 53
    {
        return None;
    }
    let [totals, magnitudes] = [|x: i128| x, i128::abs].map(|of| {
        let [a, b] =
            factors.map(|factors| Vec::from_iter(factors.iter().map(|&x| of(x) as i64 as f64)));
        let mut sums = vec![0.0; rows * columns];
        add_product(&a, &b, &mut sums, sizes);
        sums.into_iter().map(|sum| i128::from(sum as i64))
    });
    Some(
        totals
            .zip(magnitudes)
            .map(|(total, magnitude)| [(total + magnitude) / 2, (total - magnitude) / 2])
            .collect(),
    )
}

/// Adds the product of two row-major matrices to `sums`.
fn add_product(a: &[f64], b: &[f64], sums: &mut [f64], [rows, depth, columns]: [usize; 3]) {
    assert_eq!([a.len(), b.len(), sums.len()], [rows * depth, depth * columns, rows * columns]);
    let (a_stride, stride) = (depth as isize, columns as isize);
    // SAFETY: each slice holds exactly the matrix that these sizes and strides describe, and `sums`
    // overlaps neither factor, since it is borrowed mutably.
    unsafe {
        let (a, b, sums) = (a.as_ptr(), b.as_ptr(), sums.as_mut_ptr());
        matrixmultiply::dgemm(
            rows, depth, columns, 1.0, a, a_stride, 1, b, stride, 1, 1.0, sums, stride, 1,
        );
    }
}
