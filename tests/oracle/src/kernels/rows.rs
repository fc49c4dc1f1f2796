//! Reductions, scans and softmax.

use super::elementwise::logaddexp;
use super::{Array, Forward, Job, Number, Order, Quirk};
use crate::tensors::{strided_positions, strides};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "sum" => |job| reduce(job, |row| job.sum(row)),
        "mean" => |job| reduce(job, |row| job.mean(row)),
        "nansum" => |job| reduce(job, |row| job.sum(&numbers(row))),
        "nanmean" => |job| reduce(job, |row| job.mean(&numbers(row))),
        "logcumsumexp" => |job| job["input"].map_rows(&job.axes(), |row| logcumsumexp(job, row)),
        "var" => |job| reduce(job, |row| moments(job, row, job.size("correction")).1),
        "std" => |job| reduce(job, |row| moments(job, row, job.size("correction")).1.sqrt()),
        "vector_norm" => |job| reduce(job, |row| norm(job, row, job.size("ord"))),
        "length" => |job| reduce(job, |row| norm(job, row, 2)),
        "logsumexp" => |job| reduce(job, |row| logsumexp(job, row)),
        "quantile" => |job| reduce(job, |row| quantile(job, row)),
        "trace" => |job| {
            let [rows, columns] = job["input"].shape[..] else { unreachable!() };
            let diagonal = Vec::from_iter((0..rows.min(columns)).map(|i| i * (columns + 1)));
            Array::new(&[], [job.sum(&job["input"].at(&diagonal))])
        },
        "diff" => |job| (0..job.size("n")).fold(job["input"].clone(), |x, _| differences(job, &x)),
        "cumsum" => |job| job["input"].map_rows(&job.axes(), |row| cumsum(job, row)),
        "softmax" => |job| job["input"].map_rows(&job.axes(), |row| softmax(job, row)),
        "log_softmax" => |job| job["input"].map_rows(&job.axes(), |row| log_softmax(job, row)),
        _ => return None,
    })
}

fn reduce(job: &Job<'_>, function: impl Fn(&[Number]) -> Number) -> Array {
    let kept = job["input"].reduce(&job.axes(), function);
    if job.flag("keepdim") { kept } else { kept.without(&job.axes()) }
}

fn numbers(row: &[Number]) -> Vec<Number> {
    row.iter().copied().filter(|x| !x.0.is_nan()).collect()
}

fn quantile(job: &Job<'_>, row: &[Number]) -> Number {
    let mut sorted = numbers(row);
    if sorted.len() < row.len() {
        return job.step(f64::NAN);
    }
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let place = job.float("q") * (row.len() - 1) as f64;
    let [low, high] = [place.floor(), place.ceil()].map(|at| sorted[at as usize]);
    let share = match job.text("interpolation") {
        "lower" => return low,
        "higher" => return high,
        "midpoint" => 0.5,
        _ => place.fract(),
    };
    match job.is_tuned() && share >= 0.5 {
        true => high - (high - low) * (1.0 - share),
        false => low + (high - low) * share,
    }
}

fn differences(job: &Job<'_>, array: &Array) -> Array {
    let (mut shape, steps, axis) = (array.shape.clone(), strides(&array.shape), job.size("axis"));
    shape[axis] = shape[axis].saturating_sub(1);
    let difference = |at: usize| array.values[at + steps[axis]] - array.values[at];
    Array::new(&shape, strided_positions(&shape, &steps, 0).into_iter().map(difference))
}

fn logcumsumexp(job: &Job<'_>, row: &[Number]) -> Vec<Number> {
    let step = |total: &mut Number, x: &Number| {
        *total = logaddexp(job, *total, job.accumulator(x.0));
        Some(job.step(total.0))
    };
    row.iter().scan(job.accumulator(f64::NEG_INFINITY), step).collect()
}

/// The mean and the variance.
pub fn moments(job: &Job<'_>, row: &[Number], correction: usize) -> (Number, Number) {
    let freedom = row.len().saturating_sub(correction);
    if job.style.quirk == Quirk::OnePassVariance {
        let (mean, squares) = (job.mean(row), job.sum_of(row, Number::square));
        return (mean, (squares - mean.square() * row.len() as f64) / freedom as f64);
    }
    if job.is_tuned() {
        let (mut mean, mut squares) = (job.accumulator(0.0), job.accumulator(0.0));
        for (seen, x) in row.iter().map(|x| job.accumulator(x.0)).enumerate() {
            let change = x - mean;
            mean = mean + change / (seen + 1) as f64;
            squares = squares + change * (x - mean);
        }
        return (job.step(mean.0), job.step((squares / freedom as f64).0));
    }
    let mean = job.mean(row);
    let squares: Vec<Number> = row.iter().map(|&x| (x - mean).square()).collect();
    (mean, job.average(&squares, freedom))
}

pub fn norm(job: &Job<'_>, row: &[Number], order: usize) -> Number {
    match order {
        1 => job.sum_of(row, Number::abs),
        2 => job.dot(row.iter().map(|&x| (x, x))).sqrt(),
        _ => job.sum_of(row, |x| x.like(x.0.abs().powi(3))).cbrt(),
    }
}

fn cumsum(job: &Job<'_>, row: &[Number]) -> Vec<Number> {
    let mut totals: Vec<Number> = row.iter().map(|x| job.accumulator(x.0)).collect();
    let block = if job.style.order == Order::Sequential { row.len().max(1) } else { 32 };
    let mut carry = job.accumulator(0.0);
    for block in totals.chunks_mut(block) {
        (1..block.len()).for_each(|index| block[index] = block[index - 1] + block[index]);
        block.iter_mut().for_each(|total| *total = *total + carry);
        carry = block[block.len() - 1];
    }
    totals.iter().map(|total| job.step(total.0)).collect()
}

/// The greatest value, and the sum of the exponentials after it is subtracted.
fn normalizer(job: &Job<'_>, row: &[Number]) -> (Number, Number) {
    let lowest = job.step(f64::NEG_INFINITY);
    if job.is_tuned() {
        let (mut peak, mut total) = (job.accumulator(lowest.0), job.accumulator(0.0));
        for x in row.iter().filter(|x| x.0 != lowest.0).map(|x| job.accumulator(x.0)) {
            let higher = peak.max(x.0);
            (peak, total) = (higher, total * (peak - higher).exp() + (x - higher).exp());
        }
        return (job.step(peak.0), job.step(total.0));
    }
    let peak = match job.style.quirk {
        Quirk::NoMaxSubtraction => job.step(0.0),
        _ => row.iter().fold(lowest, |peak, x| peak.max(x.0)),
    };
    (peak, job.sum_of(row, |x| (x - peak).exp()))
}

pub fn logsumexp(job: &Job<'_>, row: &[Number]) -> Number {
    let (peak, total) = normalizer(job, row);
    if peak.0.is_infinite() { peak } else { peak + total.log() }
}

pub fn softmax(job: &Job<'_>, row: &[Number]) -> Vec<Number> {
    let (peak, total) = normalizer(job, row);
    row.iter().map(|&x| job.divide((x - peak).exp(), total)).collect()
}

pub fn log_softmax(job: &Job<'_>, row: &[Number]) -> Vec<Number> {
    let (peak, total) = normalizer(job, row);
    let logarithm = total.log();
    row.iter().map(|&x| x - peak - logarithm).collect()
}
