//! Bounds that a worker measures, by running a reference under the noise of rounding.
//!
//! The first bounds hold only the last rounding of each result, and cost nothing. A result that
//! misses them is held to wider ones, a round of runs at a time. docs/internals/measured.md has the
//! method.

use super::scan::Scan;
use super::values::Comparison;
use crate::reference::{Answer, Array, Elements, Marks, Model, Reals, SharedAnswers};
use crate::tensor::{DType, FloatFormat, Tensor};

/// An element may be off by this many spreads.
const SPREADS: f64 = 8.0;
/// After the first round, a worker gives the largest change under threefold noise. That is taken for
/// this many spreads.
const SPREADS_IN_LARGEST_CHANGE: f64 = 5.0;
/// No spread is below this many roundings in f32. That covers functions such as `exp`, which are not
/// rounded correctly.
const WIDE_ROUNDINGS: f64 = 8.0;
const MOST_ROUNDS: u32 = 6;
/// Near a tie or a step, a result can jump. It can take several rounds to see a jump that only one
/// element in this many makes.
const RARE: usize = 1000;
/// The typical size of an output is taken from about this many elements.
const SAMPLED: usize = 1021;

/// Whether a kernel may give zero for a subnormal number. Hardware does that where the range is that
/// of f32. In f16 it would excuse every probability of a long softmax.
pub(super) fn flushes(format: &FloatFormat) -> bool {
    format.min_normal <= FloatFormat::F32.min_normal
}

/// The error of storing a value in `dtype`. A fraction in an integer dtype is judged by other rules.
#[inline(always)]
fn storing(format: Option<&FloatFormat>, value: f64) -> f64 {
    format.map_or(0.0, |format| format.unit * value.abs() + format.min_subnormal / 2.0)
}

/// The median size of the finite values that are not zero, up to 1.
fn ordinary_size(values: &[f64]) -> f64 {
    let sampled = values.iter().step_by((values.len() / SAMPLED) | 1).map(|value| value.abs());
    let mut sizes = Vec::from_iter(sampled.filter(|size| size.is_normal()));
    sizes.sort_by(f64::total_cmp);
    sizes.get(sizes.len().saturating_sub(1) / 2).map_or(0.0, |size| size.min(1.0))
}

/// The bounds of a kernel that computes in f32 or wider, and rounds once to `dtype`. A value that is
/// not finite must be met exactly.
pub(super) fn narrowest(values: Vec<f64>, dtype: DType, model: &Model) -> Reals {
    let (format, unit) = (dtype.format(), WIDE_ROUNDINGS * model.wide().unit);
    let (ordinary, flushed) = (ordinary_size(&values), model.wide().min_normal);
    let bounds = values.iter().map(|&value| {
        let (stored, spread) = (storing(format, value) + flushed, unit * (value.abs() + ordinary));
        match value.is_finite() {
            true => (stored + SPREADS * spread, stored * stored + spread * spread),
            false => (0.0, 0.0),
        }
    });
    let (errors, variances) = bounds.unzip();
    Reals { values, errors, variances, marks: Vec::new() }
}

/// Widens an answer in `dtype` by what a round has measured. Returns false if `changes` is not a
/// measurement of it.
pub(super) fn widen(answer: &mut Answer, changes: &Tensor, round: u32, dtype: DType) -> bool {
    let changes = changes.as_slice::<f64>().ok();
    let Some(changes) = changes.filter(|changes| changes.len() == answer.array.len()) else {
        return false;
    };
    if changes.iter().all(|&change| change == 0.0) {
        return true;
    }
    let shape = answer.array.shape().to_vec();
    let mut reals = match std::mem::replace(&mut answer.array, Array::unknown()).into_elements() {
        Elements::Reals(reals) => reals,
        Elements::Integers(integers) => {
            Reals::exact(integers.values.iter().map(|&value| value as f64).collect())
        }
    };
    let Reals { values, errors, variances, .. } = &mut reals;
    errors.resize(values.len(), 0.0);
    variances.resize(values.len(), 0.0);
    let (format, share) =
        (dtype.format(), if round == 1 { 1.0 } else { 1.0 / SPREADS_IN_LARGEST_CHANGE });
    let elements = values.iter().zip(changes).zip(errors.iter_mut().zip(variances));
    for ((&value, &change), (error, variance)) in
        elements.filter(|((value, _), _)| value.is_finite())
    {
        if format.is_some() {
            let (stored, spread) = (storing(format, value), share * change);
            *error = error.max(stored + SPREADS * spread);
            *variance = variance.max(stored * stored + spread * spread);
        } else {
            // An integer may be as far off as some run was, and no further.
            *error = error.max(change.ceil());
        }
    }
    answer.array = Array::of_reals(&shape, reals);
    true
}

/// Marks the answers that are NaN as unknown.
pub(super) fn without_nans(mut reals: Reals) -> Reals {
    let pairs = reals.values.iter().zip(&mut reals.errors);
    pairs.filter(|(value, _)| value.is_nan()).for_each(|(_, error)| *error = f64::INFINITY);
    reals
}

/// Takes over what an estimate knows of overflow, and of answers that are not finite.
pub(super) fn with_marks_of(mut reals: Reals, estimated: &Array) -> Reals {
    for (position, known) in estimated.numbers().map(|number| number.real()).enumerate() {
        if known.is_unknown() {
            (reals.values[position], reals.errors[position]) = (known.value, known.error);
        }
        if known.marks != Marks::NONE {
            reals.marks.resize(reals.values.len(), Marks::NONE);
            reals.marks[position] = known.marks;
        }
    }
    reals
}

impl Comparison<'_> {
    /// Widens the answers round by round, until the result passes or more rounds would not help.
    /// `widened` gets the answers so far and the number of the round.
    pub(super) fn scan_in_rounds<E>(
        &mut self,
        mut widened: impl FnMut(SharedAnswers, u32) -> Result<SharedAnswers, E>,
    ) -> Result<Scan, E> {
        let elements: usize = self.answers.iter().map(|answer| answer.array.len()).sum();
        let mut scan = self.scan(&self.answers);
        for round in 1..=MOST_ROUNDS {
            let before = std::mem::take(&mut scan.misses).len();
            if before == 0 {
                break;
            }
            self.answers = widened(std::mem::take(&mut self.answers), round)?;
            scan = self.scan(&self.answers);
            let left = scan.misses.len();
            let may_help = round == 1
                || round == 2 && (4 * left <= elements || scan.atypical.is_some())
                || 2 * left <= before
                || RARE * left <= elements;
            if !may_help {
                break;
            }
        }
        Ok(scan)
    }
}
