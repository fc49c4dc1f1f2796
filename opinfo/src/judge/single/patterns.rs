//! Finds a simple relation between the wrong values and the right ones: a factor, an offset, or
//! another place.

use crate::judge::scan::Miss;
use crate::judge::typical::usable_variance;
use crate::reference::{Array, Elements};
use crate::tensor::strides;

/// A relation explains the misses if it leaves at most this share of their squared errors.
const LEFT: f64 = 0.1;
/// Each number that is fitted needs this many misses.
const MISSES_PER_FIT: usize = 4;

/// The misses whose result and answer are both finite.
pub(super) struct Errors<'a> {
    answer: &'a Array,
    /// The position, the result and the answer of each.
    pairs: Vec<(usize, f64, f64)>,
    /// The most squared error that a relation may leave.
    allowed: f64,
}

impl<'a> Errors<'a> {
    pub fn new(answer: &'a Array, misses: &[Miss]) -> Self {
        let pair =
            |miss: &Miss| (miss.position, miss.got.to_f64(), answer.at(miss.position).value());
        let pairs = Vec::from_iter(
            misses.iter().map(pair).filter(|(_, got, right)| (got - right).is_finite()),
        );
        let squares = |of: fn(f64, f64) -> f64| {
            pairs.iter().map(|&(_, got, right)| of(got, right).powi(2)).sum::<f64>()
        };
        // A factor near zero would fit any small garbage.
        let mut allowed = LEFT * squares(|got, right| got - right).min(squares(|got, _| got));
        // What is left must also be no more than rounding leaves.
        if let Elements::Reals(reals) = &*answer.elements {
            let variance = |&(at, got, right): &(usize, f64, f64)| {
                Some(usable_variance(reals, at)? * (got / right).powi(2).clamp(1.0, 1e4))
            };
            allowed = pairs
                .iter()
                .map(variance)
                .sum::<Option<f64>>()
                .map_or(allowed, |sum| allowed.min(sum));
        }
        Self { answer, pairs, allowed }
    }

    /// The relation in words, if one explains the misses.
    pub fn relation(&self) -> Option<String> {
        let shape = self.answer.shape();
        if self.pairs.len() < MISSES_PER_FIT {
            return None;
        }
        let width = *shape.last()?;
        let of_all = |_| 0;
        if let Some(factor) = self.fitted(1, of_all, Fit::Factor) {
            return Some(format!(
                "the values are {factor:.4} times the answer: a factor or a sign is wrong or missing"
            ));
        }
        if let Some(offset) = self.fitted(1, of_all, Fit::Offset) {
            return Some(format!("the values are the answer plus {offset:.3e}"));
        }
        if let Some(place) = self.misplacement() {
            return Some(format!(
                "the right values are in other places, {place}: check the indices and strides"
            ));
        }
        let by_line = [
            (
                Fit::Factor,
                true,
                "each row is off by a factor of its own, so a sum, a norm or a scale of the row is wrong",
            ),
            (
                Fit::Offset,
                true,
                "each row is off by an amount of its own, so a mean, a maximum or a sum of the row is wrong",
            ),
            (
                Fit::Factor,
                false,
                "each column is off by a factor of its own, so a weight or a scale is wrong or missing",
            ),
            (
                Fit::Offset,
                false,
                "each column is off by an amount of its own, so a bias is wrong or missing",
            ),
        ];
        let fits = |&(fit, by_row, _): &(Fit, bool, &str)| match by_row {
            true => self.fitted(self.answer.len() / width, |at| at / width, fit).is_some(),
            false => self.fitted(width, |at| at % width, fit).is_some(),
        };
        by_line.into_iter().find(fits).map(|(_, _, words)| words.to_owned())
    }

    /// Fits one number to each group of misses by least squares. If that explains them, it returns
    /// the number of the first miss's group.
    fn fitted(&self, groups: usize, group_of: impl Fn(usize) -> usize, fit: Fit) -> Option<f64> {
        let terms = |got: f64, right: f64| match fit {
            Fit::Factor => (got, right),
            Fit::Offset => (got - right, 1.0),
        };
        let mut sums = vec![(0.0, 0.0); groups];
        for &(at, got, right) in &self.pairs {
            let ((y, x), (products, squares)) = (terms(got, right), &mut sums[group_of(at)]);
            (*products, *squares) = (*products + x * y, *squares + x * x);
        }
        let number = |at: usize| sums[group_of(at)].0 / sums[group_of(at)].1;
        let left = self.pairs.iter().map(|&(at, got, right)| {
            let (y, x) = terms(got, right);
            (y - number(at) * x).powi(2)
        });
        let fitted = sums.iter().filter(|sums| sums.1 > 0.0).count();
        (self.pairs.len() >= MISSES_PER_FIT * fitted && left.sum::<f64>() <= self.allowed)
            .then(|| number(self.pairs[0].0))
    }

    fn misplacement(&self) -> Option<String> {
        type Move = fn(usize, usize) -> usize;
        let moves: [(&str, Move); 6] = [
            ("one index early", |index, length| (index + 1) % length),
            ("one index late", |index, length| (index + length - 1) % length),
            ("reversed", |index, length| length - 1 - index),
            ("swapped in pairs", |index, length| (index ^ 1).min(length - 1)),
            ("with the halves swapped", |index, length| (index + length / 2) % length),
            ("with index 0 repeated", |_, _| 0),
        ];
        let shape = self.answer.shape();
        for (axis, (&length, stride)) in shape.iter().zip(strides(shape)).enumerate().rev() {
            for (words, moved) in moves {
                let index = |at: usize| at / stride % length;
                if self.come_from(|at| at - index(at) * stride + moved(index(at), length) * stride)
                {
                    return Some(format!("{words} along axis {axis}"));
                }
            }
        }
        let &[.., rows, columns] = shape else { return None };
        let transposed = |at: usize| {
            let within = at % (rows * columns);
            at - within + within % rows * columns + within / rows
        };
        self.come_from(transposed).then(|| "with the last two axes transposed".to_owned())
    }

    /// Whether nearly every miss is much nearer to the answer at `source` than to its own.
    fn come_from(&self, source: impl Fn(usize) -> usize) -> bool {
        let is_other = |&&(at, got, right): &&(usize, f64, f64)| {
            let left = (got - self.answer.at(source(at)).value()).powi(2);
            left.is_nan() || left > LEFT * LEFT * (got - right).powi(2)
        };
        // An edge of the axis may hold anything.
        let most_others = self.pairs.len() / 4;
        self.pairs.iter().filter(is_other).nth(most_others).is_none()
    }
}

#[derive(Clone, Copy)]
enum Fit {
    Factor,
    Offset,
}
