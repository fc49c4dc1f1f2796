//! Compares each element of a result with one set of answers.

use super::ErrorCurve;
use super::accept::Criterion;
use super::values::Comparison;
use crate::call::view_positions;
use crate::reference::{Answer, Marks, Num, Positions};
use crate::result::Accuracy;
use crate::tensor::{FloatFormat, Scalar};

/// An element outside its bound.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Miss {
    pub output: usize,
    pub position: usize,
    pub got: Scalar,
}

impl Miss {
    /// The answer for this element.
    pub fn among(self, answers: &[Answer]) -> Num {
        answers[self.output].array.values()[self.position]
    }
}

/// What comparing every element with one set of answers showed.
#[derive(Default)]
pub(super) struct Scan {
    pub misses: Vec<Miss>,
    /// Whether some output has bounds so wide that passing them proves nothing.
    has_unjudged_output: bool,
    pub accuracy: Option<Accuracy>,
}

/// How strict the answers of one output are, from the elements seen so far.
#[derive(Default)]
struct Strictness {
    known: usize,
    has_nonzero_answer: bool,
    rejects_zeros: bool,
    has_undefined: bool,
}

impl Strictness {
    /// Whether passing proves anything. It does not if the bounds would pass a result of all zeros.
    fn is_conclusive(&self) -> bool {
        let vacuous = self.has_nonzero_answer && !self.rejects_zeros;
        self.known > 0 && !vacuous && !self.has_undefined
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
        let mut scan = Scan::default();
        for (output, tensor) in self.tensors() {
            let (answer, dtype) = (&answers[output], tensor.dtype());
            let mut scanner = Scanner {
                scan: &mut scan,
                strictness: Strictness::default(),
                output,
                answer,
                criterion: self.criterion(dtype, 1.0),
                zero: Scalar::Int(0).rounded(dtype),
                pointed_at: Vec::new(),
            };
            match dtype.format() {
                Some(format) => scanner.floats(&tensor.floats(), format),
                None => scanner.integers(&tensor.integers().unwrap_or_default()),
            }
            scan.has_unjudged_output |= !tensor.is_empty() && !scanner.strictness.is_conclusive();
        }
        scan
    }

    /// Adds the error of each element to `curve`, if the op is elementwise and has one float
    /// operand and one output of the same dtype.
    pub fn plot(&self, curve: &mut ErrorCurve) {
        let ([input], [Some(output)]) = (&self.call.inputs[..], &self.outputs[..]) else { return };
        let Some(format) = output.dtype().format() else { return };
        if !self.judge.op.elementwise || input.storage.dtype() != output.dtype() {
            return;
        }
        let criterion = self.criterion(output.dtype(), 1.0);
        let mut inputs = input.storage.floats();
        if let Some(view) = &input.view {
            let (_, positions) = view_positions(input.storage.shape(), view);
            inputs = positions.into_iter().map(|position| inputs[position]).collect();
        }
        let elements = inputs.into_iter().zip(output.floats());
        curve.extend(elements.zip(self.answers[0].array.values()).filter_map(|((x, got), &y)| {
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
    output: usize,
    answer: &'a Answer,
    criterion: Criterion,
    zero: Scalar,
    pointed_at: Vec<bool>,
}

impl Scanner<'_> {
    fn floats(&mut self, results: &[f64], format: &'static FloatFormat) {
        let (answer, criterion) = (self.answer, self.criterion);
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        let (mut plain, mut worst) = (0, (-1.0, -1.0));
        for (position, (&got, &expected)) in results.iter().zip(answer.array.values()).enumerate() {
            let is_plain =
                expected.as_real().is_some_and(|real| criterion.plainly_accepts(real, got));
            if !is_plain || !self.strictness.is_settled() || answer.positions.is_some() {
                self.element(position, Scalar::Float(got));
                continue;
            }
            plain += 1;
            if let Some((ulps, over_bound)) = criterion.error_in(format, expected, got) {
                worst = (greater(ulps, worst.0), greater(over_bound, worst.1));
            }
        }
        self.strictness.known += plain;
        if worst.0 >= 0.0 {
            self.scan.add_error(worst);
        }
    }

    fn integers(&mut self, results: &[i128]) {
        let (answer, criterion) = (self.answer, self.criterion);
        for (position, (&got, &expected)) in results.iter().zip(answer.array.values()).enumerate() {
            let is_plain = expected.as_int().is_some_and(|value| criterion.stored(value) == got)
                && !expected.marks().intersects(Marks::UNDEFINED);
            match is_plain && self.strictness.is_settled() && answer.positions.is_none() {
                true => self.strictness.known += 1,
                false => self.element(position, Scalar::Int(got)),
            }
        }
    }

    #[inline(never)]
    fn element(&mut self, position: usize, got: Scalar) {
        let Self { scan, strictness, answer, criterion, .. } = self;
        let expected: Num = answer.array.values()[position];
        strictness.has_undefined |= expected.marks().intersects(Marks::UNDEFINED);
        let Some(mut accepted) = criterion.accepts(expected, got) else { return };
        if let Some(positions) = &answer.positions {
            accepted = points_right(answer, positions, position, got, &mut self.pointed_at);
        }
        strictness.known += 1;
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

/// Whether the index `got`, at flat `position` of its output, points at a value that equals the one
/// that the reference's index points at.
fn points_right(
    answer: &Answer,
    positions: &Positions,
    position: usize,
    got: Scalar,
    pointed_at: &mut Vec<bool>,
) -> bool {
    let source = &positions.source;
    let length = source.dim(positions.axis);
    let inner: usize = source.shape()[positions.axis + 1..].iter().product();
    let per_row = answer.array.values().len() * length / source.values().len();
    let (outer, own_index) = (position / (per_row * inner), position / inner % per_row);
    let flat = |index: usize| (outer * length + index) * inner + position % inner;
    let Scalar::Int(got) = got else { return false };
    let Some(got) = usize::try_from(got).ok().filter(|&got| got < length) else { return false };
    let right = answer.array.values()[position].value() as usize;
    pointed_at.resize(source.values().len(), false);
    let repeated = std::mem::replace(&mut pointed_at[flat(got)], true);
    let allowed = if positions.distinct { !repeated } else { got <= own_index };
    allowed && source.values()[flat(got)].order(source.values()[flat(right)]).is_eq()
}
