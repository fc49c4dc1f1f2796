//! Compares each element of a result with one set of answers.

use std::f64::consts::TAU;

use super::ErrorCurve;
use super::accept::Criterion;
use super::typical::{TypicalErrors, usable_variance};
use super::values::Comparison;
use crate::reference::{Answer, Elements, Marks, Number, Positions, Reals};
use crate::result::Accuracy;
use crate::tensor::{FloatFormat, Scalar, Tensor};

/// An element outside its bound.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Miss {
    pub output: usize,
    pub position: usize,
    pub got: Scalar,
}

impl Miss {
    /// The answer for this element.
    #[inline]
    pub fn among(self, answers: &[Answer]) -> Number {
        answers[self.output].array.at(self.position)
    }
}

/// What comparing every element with one set of answers showed.
#[derive(Default)]
pub(super) struct Scan {
    pub misses: Vec<Miss>,
    /// Set if the misses are all within their bounds, but their output exceeds its typical error.
    pub atypical: Option<Atypical>,
    /// Whether some output has bounds so wide that passing them proves nothing.
    pub has_unjudged_output: bool,
    pub accuracy: Option<Accuracy>,
}

/// The root mean square of an output's errors over their typical size, and the most that it may be.
#[derive(Clone, Copy)]
pub(super) struct Atypical {
    pub ratio: f64,
    pub limit: f64,
}

/// How strict the answers of one output are, from the elements seen so far.
#[derive(Default)]
struct Strictness {
    has_known: bool,
    has_nonzero_answer: bool,
    rejects_zeros: bool,
    has_undefined: bool,
}

impl Strictness {
    /// Whether passing proves anything. It does not if the bounds would pass a result of all zeros.
    fn is_conclusive(&self) -> bool {
        let vacuous = self.has_nonzero_answer && !self.rejects_zeros;
        self.has_known && !vacuous && !self.has_undefined
    }

    /// Whether both flags are final, so that further right elements can take the fast path.
    #[inline(always)]
    fn is_settled(&self) -> bool {
        self.has_nonzero_answer && self.rejects_zeros
    }
}

impl Scan {
    /// Whether passing proves something about every output.
    pub fn is_conclusive(&self) -> bool {
        !self.has_unjudged_output
    }

    fn add_error(&mut self, (ulps, over_bound): (f64, f64)) {
        let accuracy = Accuracy { ulps, over_bound, rounded_once: ulps <= 0.501 };
        self.accuracy = Some(self.accuracy.map_or(accuracy, |worst| worst.worst(accuracy)));
    }
}

impl Comparison<'_> {
    pub fn scan(&self, answers: &[Answer]) -> Scan {
        let (mut scan, mut atypical) = (Scan::default(), None);
        for (output, tensor) in self.tensors() {
            let (answer, dtype) = (&answers[output], tensor.dtype());
            let criterion = self.criterion(output, dtype, 1.0);
            let mut scanner = Scanner {
                scan: &mut scan,
                strictness: Strictness::default(),
                typical: TypicalErrors::default(),
                output,
                answer,
                criterion,
                zero: Scalar::Int(0).rounded(dtype),
                pointed_at: Vec::new(),
            };
            scanner.all(tensor);
            let Scanner { mut strictness, typical, .. } = scanner;
            if self.is_random {
                strictness.rejects_zeros |= typical.rejects_zeros(criterion.slack);
                let (ratio, limit) = (typical.ratio(criterion.slack), typical.limit());
                atypical = atypical.or((ratio > limit).then_some((
                    output,
                    tensor,
                    Atypical { ratio, limit },
                )));
            }
            scan.has_unjudged_output |= !tensor.is_empty() && !strictness.is_conclusive();
        }
        if let Some((output, tensor, whole)) = atypical.filter(|_| scan.misses.is_empty()) {
            let slack = self.criterion(output, tensor.dtype(), 1.0).slack;
            scan.misses = atypical_elements(output, tensor, &answers[output], slack * whole.limit);
            scan.atypical = Some(whole);
        }
        scan
    }

    /// Whether a miss is an index that its row has already, where all must differ.
    pub fn repeats_index(&self, miss: Miss) -> bool {
        let answer = &self.answers[miss.output];
        let (Some(Positions { source, axis, distinct: true }), Some(tensor)) =
            (&answer.positions, &self.outputs[miss.output])
        else {
            return false;
        };
        let inner: usize = source.shape()[axis + 1..].iter().product();
        let per_row = answer.array.len() * source.dim(*axis) / source.len();
        let start = miss.position - miss.position / inner % per_row * inner;
        tensor.scalars().take(miss.position).skip(start).step_by(inner).any(|got| got == miss.got)
    }

    /// Adds the error of each element to `curve`, if the op is elementwise and has one float
    /// operand and one output of the same dtype.
    pub fn plot(&self, curve: &mut ErrorCurve) {
        let ([input], [Some(output)]) = (&self.call.inputs[..], &self.outputs[..]) else { return };
        let Some(format) = output.dtype().format() else { return };
        if !self.judge.op.elementwise || input.storage.dtype() != output.dtype() {
            return;
        }
        let (criterion, answers) = (self.criterion(0, output.dtype(), 1.0), &self.answers[0].array);
        let input = input.as_seen();
        let [inputs, results] =
            [&input, output].map(|tensor| tensor.float_pieces().flat_map(|(_, piece)| piece));
        curve.extend(inputs.zip(results).zip(answers.numbers()).filter_map(|((x, got), y)| {
            let (ulps, _) = criterion.error_in(format, y, got)?;
            let is_excused = y.marks().intersects(Marks::OVERFLOWED_WIDE)
                && criterion.accepts(y, got.into()) == Some(true);
            (!is_excused).then_some([x, ulps])
        }));
    }
}

/// Adds the elements of one output to a scan.
struct Scanner<'a> {
    scan: &'a mut Scan,
    strictness: Strictness,
    typical: TypicalErrors,
    output: usize,
    answer: &'a Answer,
    criterion: Criterion,
    zero: Scalar,
    pointed_at: Vec<bool>,
}

impl Scanner<'_> {
    /// Nearly all elements are right and have unmarked answers, which short loops see. The others
    /// go through [`Self::element`].
    fn all(&mut self, tensor: &Tensor) {
        let (answer, criterion) = (self.answer, self.criterion);
        let is_by_bound =
            answer.positions.is_none() && criterion.tolerance.is_none() && criterion.steps == 0.0;
        match (&*answer.array.elements, tensor.dtype().format()) {
            (Elements::Reals(reals), Some(format)) if is_by_bound => {
                tensor
                    .float_pieces()
                    .for_each(|(start, piece)| self.floats(start, &piece, reals, format));
            }
            (Elements::Integers(integers), None) if is_by_bound && integers.marks.is_empty() => {
                let results = tensor.integers().unwrap_or_default();
                for (position, (&got, &value)) in results.iter().zip(&integers.values).enumerate() {
                    if criterion.stored(value) != got || !self.strictness.is_settled() {
                        self.element(position, Scalar::Int(got));
                    }
                }
            }
            _ => {
                tensor.scalars().enumerate().for_each(|(position, got)| self.element(position, got))
            }
        }
    }

    fn floats(
        &mut self,
        start: usize,
        results: &[f64],
        reals: &Reals,
        format: &'static FloatFormat,
    ) {
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        let (criterion, mut worst) = (self.criterion, (-1.0, -1.0));
        let mut typical = std::mem::take(&mut self.typical);
        for (position, &got) in (start..).zip(results) {
            let expected = reals.at(position);
            let reach = expected.error * criterion.slack;
            let is_ordinary = expected.marks == Marks::NONE && reach < f64::INFINITY;
            let is_near = is_ordinary && (got - expected.value).abs() <= reach;
            if is_near && let Some(variance) = usable_variance(reals, position) {
                typical.add(got, expected.value, variance);
            }
            let is_right = is_near || is_ordinary && got.is_nan() && expected.value.is_nan();
            if !is_right || !self.strictness.is_settled() {
                self.element(position, Scalar::Float(got));
            } else if let Some(error) = criterion.error_in(format, Number::Real(expected), got) {
                worst = (greater(error.0, worst.0), greater(error.1, worst.1));
            }
        }
        self.typical = typical;
        if worst.0 >= 0.0 {
            self.scan.add_error(worst);
        }
    }

    #[inline(never)]
    fn element(&mut self, position: usize, got: Scalar) {
        let Self { scan, strictness, answer, criterion, .. } = self;
        let expected: Number = answer.array.at(position);
        let got = match got {
            Scalar::Float(angle) if expected.marks().intersects(Marks::ANGLE) => {
                Scalar::Float(angle - TAU * ((angle - expected.value()) / TAU).round())
            }
            got => got,
        };
        strictness.has_undefined |= expected.marks().intersects(Marks::UNDEFINED);
        let Some(mut accepted) = criterion.accepts(expected, got) else { return };
        if let Some(positions) = &answer.positions {
            // A measured index has an error where rounding can change the order of the values.
            let is_near = accepted && answer.is_measured && expected.real().error > 0.0;
            accepted =
                points_right(answer, positions, position, got, is_near, &mut self.pointed_at);
        }
        strictness.has_known = true;
        strictness.has_nonzero_answer =
            strictness.has_nonzero_answer || criterion.is_nonzero(expected);
        strictness.rejects_zeros =
            strictness.rejects_zeros || criterion.accepts(expected, self.zero) == Some(false);
        if !accepted {
            scan.misses.push(Miss { output: self.output, position, got });
        }
        let excused = accepted && expected.marks().intersects(Marks::OVERFLOWED_WIDE);
        if let Some(error) = criterion.error(expected, got).filter(|_| !excused) {
            scan.add_error(error);
        }
    }
}

/// The elements that are off by more than `limit` typical errors, the furthest first.
fn atypical_elements(output: usize, tensor: &Tensor, answer: &Answer, limit: f64) -> Vec<Miss> {
    let Elements::Reals(reals) = &*answer.array.elements else { return Vec::new() };
    let measured = |(position, got): (usize, f64)| {
        let ratio = (got - reals.values[position]).abs() / usable_variance(reals, position)?.sqrt();
        (ratio > limit && ratio.is_finite())
            .then_some((ratio, Miss { output, position, got: got.into() }))
    };
    let mut far = Vec::from_iter(tensor.floats().into_iter().enumerate().filter_map(measured));
    far.sort_by(|a, b| b.0.total_cmp(&a.0));
    far.into_iter().map(|(_, miss)| miss).collect()
}

/// Whether the index `got`, at flat `position` of its output, points at a value that equals the one
/// that the reference's index points at. With `is_near`, any value will do.
fn points_right(
    answer: &Answer,
    positions: &Positions,
    position: usize,
    got: Scalar,
    is_near: bool,
    pointed_at: &mut Vec<bool>,
) -> bool {
    let source = &positions.source;
    let length = source.dim(positions.axis);
    let inner: usize = source.shape()[positions.axis + 1..].iter().product();
    let per_row = answer.array.len() * length / source.len();
    let (outer, own_index) = (position / (per_row * inner), position / inner % per_row);
    let flat = |index: usize| (outer * length + index) * inner + position % inner;
    let Scalar::Int(got) = got else { return false };
    let Some(got) = usize::try_from(got).ok().filter(|&got| got < length) else { return false };
    let right = answer.array.at(position).value() as usize;
    pointed_at.resize(source.len(), false);
    let repeated = std::mem::replace(&mut pointed_at[flat(got)], true);
    let allowed = if positions.distinct { !repeated } else { got <= own_index };
    allowed
        && right < length
        && (is_near || source.at(flat(got)).sort_key() == source.at(flat(right)).sort_key())
}
