//! Default bounds for a reference whose steps are unknown.
//!
//! A result may be off by a few roundings of itself and of its operands. The effect of rounding the
//! operands is measured by nudging them, which shows where terms cancel.

use crate::op::Rng;
use crate::reference::{Array, Marks, Model, Real, Reals};
use crate::tensor::{DType, FloatFormat, Strided, Tensor, power_of_two};

/// A result may be off by this many roundings in its dtype.
const ROUNDINGS: f64 = 4.0;
/// A result may also be off by at least this many roundings in the accumulator's dtype.
const WIDE_ROUNDINGS: f64 = 64.0;
/// Within this many roundings, a result in a narrow dtype is only `imprecise`.
const LENIENT_ROUNDINGS: f64 = 16.0;
/// The fraction of itself that an operand is nudged by.
const NUDGE: f64 = power_of_two(-40);
/// If a nudge moves a result by this fraction of the values around it, the function has a step
/// there, and the nudge is ignored.
const STEP: f64 = power_of_two(-10);
const RANDOM_NUDGES: usize = 3;

pub(super) struct Estimate<'a> {
    pub model: &'a Model,
    pub operands: &'a [Tensor],
    pub elementwise: bool,
}

fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).filter(|value| value.is_finite()).fold(0.0, f64::max)
}

/// A result can be insensitive by chance, as the one outlier of a normalized row is, though it goes
/// through the same steps as the others.
fn raise_to_their_mean(sensitivities: &mut [f64]) {
    let mean = sensitivities.iter().sum::<f64>() / sensitivities.len() as f64;
    sensitivities.iter_mut().for_each(|own| *own = own.max(mean));
}

fn values_of(tensor: &Tensor) -> impl Iterator<Item = f64> {
    tensor.float_pieces().flat_map(|(_, piece)| piece)
}

impl Estimate<'_> {
    pub fn largest_operand(&self) -> f64 {
        largest(self.floats().flat_map(values_of))
    }

    fn floats(&self) -> impl Iterator<Item = &Tensor> {
        self.operands.iter().filter(|operand| operand.dtype().is_float())
    }

    /// The operands with the chosen elements moved toward zero, which keeps them in most domains.
    fn nudged(&self, mut is_chosen: impl FnMut(usize, f64) -> bool) -> Vec<Tensor> {
        let nudged = self.operands.iter().enumerate().map(|(index, operand)| {
            if !operand.dtype().is_float() {
                return operand.clone();
            }
            Tensor::filled(DType::F64, operand.shape(), |nudged: &mut [f64]| {
                for (nudged, x) in nudged.iter_mut().zip(values_of(operand)) {
                    *nudged = if is_chosen(index, x) { x * (1.0 - NUDGE) } else { x };
                }
            })
        });
        nudged.collect()
    }

    /// For each result, about how far it moves, divided by the fraction by which the operands move.
    pub fn sensitivities(
        &self,
        outputs: &[Tensor],
        reference: impl Fn(Vec<Tensor>) -> Option<Vec<Tensor>>,
    ) -> Vec<Vec<f64>> {
        let mut rng = Rng::new(0, &["nudges"]);
        let trial = |number: usize| match number.checked_sub(RANDOM_NUDGES) {
            _ if self.elementwise => self.nudged(|index, _| index == number),
            None => self.nudged(|_, _| rng.below(2) == 0),
            Some(side) => self.nudged(|_, x| x * [1.0, -1.0][side] > 0.0),
        };
        let trials = if self.elementwise { self.operands.len() } else { RANDOM_NUDGES + 2 };
        let mut sensitivities =
            Vec::from_iter(outputs.iter().map(|output| vec![0.0; output.len()]));
        // Each trial is added up before the next is made, so that only one is in memory.
        for moved in (0..trials).map(trial).filter_map(reference) {
            for ((moved, output), totals) in moved.iter().zip(outputs).zip(&mut sensitivities) {
                let around = self.largest_operand().max(largest(values_of(output)));
                for ((moved, result), total) in values_of(moved).zip(values_of(output)).zip(totals)
                {
                    let change = (moved - result).abs();
                    if change < STEP * if self.elementwise { result.abs() } else { around } {
                        *total += change / NUDGE;
                    }
                }
            }
        }
        if !self.elementwise {
            sensitivities.iter_mut().for_each(|of_output| raise_to_their_mean(of_output));
        }
        sensitivities
    }

    /// Estimates how many terms are summed into each result, given the number of results.
    fn terms(&self, results: usize) -> f64 {
        let each = |operand: &Tensor| {
            let longest_axis = operand.shape().iter().copied().max().unwrap_or(1);
            longest_axis.max(operand.len() / results.max(1))
        };
        self.operands.iter().map(each).max().filter(|_| !self.elementwise).unwrap_or(1) as f64
    }

    fn relative_error(&self, terms: f64) -> f64 {
        let model = self.model;
        let tf32 = model.tf32 && *model.steps == FloatFormat::F32 && !self.elementwise;
        let unit = if tf32 { FloatFormat::TF32.unit } else { model.steps.unit };
        let summed = (WIDE_ROUNDINGS * model.wide().unit).max((terms - 1.0) * model.sums.unit);
        // In f32 and f64 the judge multiplies the lenient bound itself.
        let is_lenient = model.naive && model.steps != model.wide();
        (if is_lenient { LENIENT_ROUNDINGS } else { ROUNDINGS }) * unit
            + summed
            + model.function_error
    }

    /// Whether a kernel may overflow on an operand of this size: in a sum of its squares, or in an
    /// exponential that f32 would hold.
    fn overflow(&self, operand: f64, terms: f64) -> Marks {
        let (squares, steps, wide) =
            (terms * operand * operand, self.model.steps, self.model.wide());
        match () {
            () if squares > wide.max => Marks::OVERFLOWED | Marks::OVERFLOWED_WIDE,
            () if squares > steps.max => Marks::OVERFLOWED,
            () if steps.max < wide.max / 2.0 && operand > 5.0 && operand.exp() > steps.max => {
                Marks::OVERFLOWED
            }
            () => Marks::NONE,
        }
    }

    /// For each result, the largest operand that it depends on.
    fn reaches(&self, shape: &[usize]) -> Vec<f64> {
        let count = shape.iter().product();
        if !self.elementwise {
            return vec![self.largest_operand(); count];
        }
        let mut reaches = vec![0.0; count];
        for operand in self.floats() {
            let spread = match operand.len() == count {
                true => operand.clone(),
                false => {
                    operand.pick(shape, &Strided::broadcast(operand.shape(), shape).positions())
                }
            };
            reaches
                .iter_mut()
                .zip(values_of(&spread))
                .for_each(|(reach, x)| *reach = largest([*reach, x]));
        }
        reaches
    }

    /// The results with their bounds. A result near zero may be what is left of a difference. So
    /// its bound also grows with the size of the largest result, capped at 1.
    pub fn results(&self, output: &Tensor, sensitivities: &[f64]) -> Array {
        let (values, terms, steps) = (output.to_f64(), self.terms(output.len()), self.model.steps);
        let (relative, others) = (self.relative_error(terms), largest(values.iter().copied()));
        let all_finite = self.floats().flat_map(values_of).all(f64::is_finite);
        let bounded = |index: usize, reach: f64| {
            let value = values[index];
            if !value.is_finite() {
                return match () {
                    // The reference's own overflow looks the same as a pole or a domain error.
                    () if all_finite => Real::UNKNOWN,
                    () if self.elementwise => Real::exact(value),
                    // Another order of steps may subtract infinities.
                    () => Real::exact(value).marked(Marks::MAY_BE_NAN),
                };
            }
            let floor = if self.elementwise { others.max(reach) } else { others }.min(1.0);
            let size = value.abs() + floor + sensitivities.get(index).unwrap_or(&0.0);
            let squares_vanish = reach * reach < steps.min_normal && value.abs() <= terms * reach;
            let flushed = match value.abs() {
                magnitude if magnitude < steps.min_normal => steps.min_normal,
                magnitude if squares_vanish && !self.elementwise => magnitude,
                _ => 0.0,
            };
            Real::near(value, relative * size + flushed).marked(self.overflow(reach, terms))
        };
        // Each reach is replaced by its element's error, which saves a list as long as the result.
        let (mut errors, mut marks) = (self.reaches(output.shape()), Vec::new());
        for (index, error) in errors.iter_mut().enumerate() {
            let real = bounded(index, *error);
            *error = real.error;
            if real.marks != Marks::NONE {
                marks.resize(values.len(), Marks::NONE);
                marks[index] = real.marks;
            }
        }
        // No typical error is known of a plain reference.
        Array::of_reals(output.shape(), Reals { values, errors, variances: Vec::new(), marks })
    }

    /// What is known of overflow in a gradient that autograd has computed. Where that gradient is not
    /// finite, another formula for it may give anything.
    pub fn of_gradient(&self, gradient: &Tensor) -> Array {
        let slope = |value: f64| if value.is_finite() { Real::exact(value) } else { Real::UNKNOWN };
        Array::of_reals(
            gradient.shape(),
            self.gradients(values_of(gradient).map(slope).collect(), 0.0),
        )
    }

    /// Gives bounds to measured slopes. Nudging the operands for each slope would square the cost,
    /// so the error is assumed to grow with operands that are larger than ordinary ones.
    ///
    /// `cancelled` is the size of the terms that may have cancelled in each slope.
    pub fn gradients(&self, slopes: Vec<Real>, cancelled: f64) -> Reals {
        let (reach, terms) = (self.largest_operand(), self.terms(slopes.len()));
        let relative = self.relative_error(terms) * (reach / 4.0).max(1.0);
        let others = largest(slopes.iter().map(|slope| slope.value)).max(1.0) + cancelled;
        let bounded = |mut slope: Real| {
            slope.error += relative * (slope.value.abs() + others);
            slope.marks = self.overflow(reach, terms);
            if slope.error.is_finite() { slope } else { Real::UNKNOWN }
        };
        slopes.into_iter().map(bounded).collect()
    }
}
