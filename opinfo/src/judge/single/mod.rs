//! Judges one result against a measured reference, outside any cell.
//!
//! The caller has run the kernel and the reference on its own operands, which are never seen here.

mod cause;
mod cluster;
mod patterns;

use serde::{Deserialize, Serialize};

use super::CellJudge;
use super::measured::{narrowest, widen, without_nans};
use super::scan::{Miss, Scan};
use super::size::FEW_PERCENT;
use super::typical::{TypicalErrors, usable_variance};
use super::values::Comparison;
use crate::backend::{Device, DeviceSettings};
use crate::call::{Attrs, Call, Pass, Signature};
use crate::declare::{Declaration, OpKind};
use crate::ops::own;
use crate::reference::{Answer, Array, Elements, Model, Noise, SharedAnswers};
use crate::tensor::{DType, Tensor, power_of_two};

/// Fewer results than this can all be near zero by chance.
const FEWEST_RESULTS: usize = 8;
/// Where the bound would pass zeros, a result still passes if it is this many times nearer to the
/// answer than zeros are.
const NEARER_THAN_ZEROS: f64 = 4.0;
/// An answer below this share of its typical error is far below what rounding leaves.
const FAR_BELOW: f64 = 1.0 / 8.0;
/// The `f64` reference may itself be off by this many times what its precision suggests.
const OWN_ERROR: f64 = 1024.0;

/// What the caller knows of a result, besides its values.
#[derive(Debug, Deserialize)]
pub struct Circumstances {
    /// The coarsest dtype that the kernel may compute in.
    pub steps: DType,
    /// Whether an operand holds NaN. If none does, a NaN of the reference means that the answer is
    /// not defined.
    has_nan_operand: bool,
    /// Whether the result is an operand that the kernel left as it was.
    is_unchanged: bool,
    /// Whether the reference draws random numbers.
    is_random: bool,
}

/// Runs the reference again.
pub trait Measurer {
    /// Why it could not.
    type Error;

    /// How far each element of the answer moves under this noise, in `f64`.
    fn changes(&mut self, noise: &Noise) -> Result<Tensor, Self::Error>;

    /// The size of the largest finite value that any step computes.
    fn largest_intermediate(&mut self) -> Result<f64, Self::Error>;
}

/// The verdict on one result.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Ruling {
    /// It is `ok`, or the answer is zero within rounding.
    Right,
    /// It is within its bound, but so would zeros be.
    Unjudged {
        /// What to tell the user.
        message: String,
        /// Whether the answer is so near zero that nothing else can be expected.
        is_negligible: bool,
    },
    /// It is not right.
    Failed {
        /// The worst element, where the errors lie, and the likely cause, a line for each.
        message: String,
        /// Whether a lower precision explains it, or every element is still within a few percent of
        /// the result's scale.
        is_close: bool,
    },
}

/// The right values of a result, in row-major order.
pub enum Expected {
    /// They are real numbers.
    Reals(Vec<f64>),
    /// They are a tensor of integers or booleans, as the result is.
    Integers(Tensor),
}

/// Judges a result that is not complex.
pub fn judge<M: Measurer>(
    result: Tensor,
    expected: Expected,
    circumstances: &Circumstances,
    measurer: &mut M,
) -> Result<Ruling, M::Error> {
    let declaration = Declaration::new(own::custom("check"), OpKind::Custom, String::new());
    let (device, signature) =
        (DeviceSettings::from(Device::new("")), Signature::plain(circumstances.steps));
    let judge = CellJudge::new(&declaration, &device, &[], Pass::Forward, &signature);
    let call = Call::new("", circumstances.steps, Vec::new(), Attrs::default());
    let (dtype, model) = (result.dtype(), judge.reference.model(circumstances.steps));
    model.install();
    let array = match expected {
        Expected::Reals(values) => {
            let reals = narrowest(values, dtype, &model);
            let reals = if circumstances.has_nan_operand { reals } else { without_nans(reals) };
            Array::of_reals(result.shape(), reals)
        }
        Expected::Integers(tensor) => Array::of_tensor(&tensor),
    };
    let (outputs, answer) = ([Some(result.clone())], Answer { is_measured: true, ..array.into() });
    let mut comparison = Comparison::with_answers(&judge, &call, &outputs, vec![answer]);
    let mut was_widened = false;
    let scan = comparison.scan_in_rounds(|answers, round| {
        was_widened = true;
        widened(answers, round, &model, dtype, measurer)
    })?;

    if !scan.misses.is_empty() {
        let (cause, is_precision) =
            cause::likely(&comparison, &result, &scan.misses, circumstances, measurer)?;
        let scales = comparison.scales(&comparison.answers);
        let is_close = is_precision
            || scan
                .misses
                .iter()
                .all(|&miss| comparison.relative_error(miss, &scales) <= FEW_PERCENT);
        return Ok(Ruling::Failed { message: failure(&comparison, &scan, &cause), is_close });
    }
    if let Some(bias) = comparison.bias() {
        let message = format!(
            "its elements are {bias:.2} ULP closer to zero than the answer on average\nlikely cause: {}",
            cause::TRUNCATION
        );
        return Ok(Ruling::Failed { message, is_close: true });
    }
    Ok(unless_vacuous(&comparison, &result, was_widened))
}

fn widened<M: Measurer>(
    mut answers: SharedAnswers,
    round: u32,
    model: &Model,
    dtype: DType,
    measurer: &mut M,
) -> Result<SharedAnswers, M::Error> {
    let changes = measurer.changes(&Noise::new(round, model, Vec::new()))?;
    widen(&mut SharedAnswers::make_mut(&mut answers)[0], &changes, round, dtype);
    Ok(answers)
}

fn failure(comparison: &Comparison<'_>, scan: &Scan, cause: &str) -> String {
    let criterion = comparison.criterion_at(scan.misses[0], 1.0);
    let size = |miss: &Miss| {
        let (expected, got) = (comparison.expected(*miss), miss.got);
        let distance = || (got.to_f64() - expected.value()).abs().min(f64::INFINITY);
        criterion.error(expected, got).map_or_else(distance, |(_, over_bound)| over_bound)
    };
    let sizes = scan.misses.iter().map(|miss| (size(miss), *miss));
    let worst = sizes.reduce(|a, b| if b.0 > a.0 { b } else { a }).map_or(scan.misses[0], |a| a.1);
    let places = cluster::describe(comparison.shape(0), &scan.misses);
    format!(
        "worst element: {}\nwhere: {places}\nlikely cause: {cause}",
        comparison.describe(worst, scan.atypical)
    )
}

/// The ruling on a result that is within its bounds.
fn unless_vacuous(comparison: &Comparison<'_>, result: &Tensor, was_widened: bool) -> Ruling {
    let Elements::Reals(reals) = &*comparison.answers[0].array.elements else {
        return Ruling::Right;
    };
    let results = || result.float_pieces().flat_map(|(_, piece)| piece).enumerate();
    if !result.is_empty() && results().all(|(at, got)| reals.at(at).is_unknown() && !got.is_nan()) {
        let message = "the reference gives only NaN for these operands, so nothing can be judged";
        return Ruling::Unjudged { message: message.into(), is_negligible: false };
    }
    let rejects_zero = |(value, error): (&f64, &f64)| value.is_finite() && value.abs() > *error;
    if !was_widened || reals.values.iter().zip(&reals.errors).any(rejects_zero) {
        return Ruling::Right;
    }

    let (format, precision) = (result.dtype().format(), comparison.model.steps.precision);
    let own_error =
        (OWN_ERROR * power_of_two(precision - f64::MANTISSA_DIGITS as i32)).min(FAR_BELOW);
    let (mut typical, mut is_zero, mut is_exact, mut largest) =
        (TypicalErrors::default(), true, true, [0.0; 2]);
    for (at, got) in results().filter(|&(at, _)| reals.values[at].is_finite()) {
        let (value, error) = (reals.values[at], reals.errors[at]);
        is_zero &= value.abs() <= own_error * error
            || format.is_some_and(|format| format.round(value) == 0.0);
        is_exact &= got == value;
        largest = [value.abs().max(largest[0]), error.max(largest[1])];
        if let Some(variance) = usable_variance(reals, at) {
            typical.add(got, value, variance);
        }
    }
    let (of_result, of_zeros) = (typical.ratio(1.0), typical.ratio_of_zeros(1.0));
    if is_zero
        || is_exact
        || typical.rejects_zeros(1.0)
        || NEARER_THAN_ZEROS * of_result <= of_zeros
    {
        return Ruling::Right;
    }
    let ([answer, bound], steps) = (largest, comparison.dtype);
    let message = format!(
        "its bound would pass a result of all zeros, so passing proves nothing. The answer is at most \
         {answer:.1e}, and rounding the reference's steps in {steps} can move it by {bound:.1e}. Use \
         operands on which it cancels less, a reference that takes the kernel's steps, or a wider dtype"
    );
    Ruling::Unjudged {
        message,
        is_negligible: result.len() < FEWEST_RESULTS || of_zeros <= FAR_BELOW,
    }
}
