//! Normalizations.

use super::rows::{moments, norm};
use super::{Array, Forward, Job, Number, Quirk};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "layer_norm" => |job| {
            let (axes, shape) = trailing(job);
            standardize(job, &job["input"], &axes, shape)
        },
        "rms_norm" => |job| {
            let (input, (axes, shape)) = (&job["input"], trailing(job));
            let squares = input.map(Number::square).reduce(&axes, |row| job.mean(row));
            normalize(job, input, &Array::new(&[], [job.step(0.0)]), &squares, shape)
        },
        "normalize" => |job| unit_rows(job, &job["input"], job.size("ord")),
        "local_response_norm" => |job| job["input"].map_rows(&[1], |row| damped(job, row)),
        "batch_norm" => |job| {
            let shape = per_channel(job);
            let [mean, variance] = ["running_mean", "running_var"].map(|s| job[s].reshaped(&shape));
            normalize(job, &job["input"], &mean, &variance, &shape)
        },
        "batch_norm_train" => |job| {
            let axes: Vec<usize> = (0..job["input"].shape.len()).filter(|&a| a != 1).collect();
            standardize(job, &job["input"], &axes, &per_channel(job))
        },
        "instance_norm" => |job| {
            let axes: Vec<usize> = (2..job["input"].shape.len()).collect();
            standardize(job, &job["input"], &axes, &per_channel(job))
        },
        "group_norm" => |job| {
            let (shape, groups) = (&job["input"].shape, job.size("groups"));
            let split = [shape[0], groups, shape[1] / groups, shape[2..].iter().product()];
            let grouped = job["input"].reshaped(&split);
            standardize(job, &grouped, &[2, 3], &[groups, split[2], 1]).reshaped(shape)
        },
        _ => return None,
    })
}

pub fn unit_rows(job: &Job<'_>, array: &Array, order: usize) -> Array {
    let lengths = array.reduce(&job.axes(), |row| norm(job, row, order).max(job.float("eps")));
    array.zip(&lengths, |x, length| job.divide(x, length))
}

fn damped(job: &Job<'_>, channels: &[Number]) -> Vec<Number> {
    let (size, squares) = (job.size("size"), Vec::from_iter(channels.iter().map(|x| x.square())));
    let element = |(at, &x): (usize, &Number)| {
        let near = &squares[at.saturating_sub(size / 2)..channels.len().min(at + size - size / 2)];
        let base = job.average(near, size) * job.float("alpha") + job.float("k");
        job.divide(x, base.pow(job.wide(job.float("beta"))))
    };
    channels.iter().enumerate().map(element).collect()
}

/// The normalized axes, and their lengths.
pub fn trailing<'a>(job: &'a Job<'_>) -> (Vec<usize>, &'a [usize]) {
    let (shape, first) = (&job["input"].shape, job.size("axis"));
    ((first..shape.len()).collect(), &shape[first..])
}

fn per_channel(job: &Job<'_>) -> Vec<usize> {
    let shape = &job["input"].shape;
    [shape[1]].into_iter().chain(vec![1; shape.len() - 2]).collect()
}

pub fn statistics(job: &Job<'_>, input: &Array, axes: &[usize]) -> (Array, Array) {
    let mean = input.reduce(axes, |row| moments(job, row, 0).0);
    (mean, input.reduce(axes, |row| moments(job, row, 0).1))
}

fn standardize(job: &Job<'_>, input: &Array, axes: &[usize], parameters: &[usize]) -> Array {
    let (mean, variance) = statistics(job, input, axes);
    normalize(job, input, &mean, &variance, parameters)
}

pub fn normalize(
    job: &Job<'_>,
    input: &Array,
    mean: &Array,
    variance: &Array,
    shape: &[usize],
) -> Array {
    let parameter = |name, absent| {
        job.get(name).map_or(Array::new(&[], [job.step(absent)]), |given| given.reshaped(shape))
    };
    let (weight, bias) = (parameter("weight", 1.0), parameter("bias", 0.0));
    let deviation = variance.map(|variance| match job.style.quirk {
        Quirk::EpsilonOutsideRoot => variance.sqrt() + job.float("eps"),
        Quirk::VarianceInDType => (job.saved(variance) + job.float("eps")).sqrt(),
        _ => (variance + job.float("eps")).sqrt(),
    });
    if job.is_tuned() {
        let factor = deviation.zip(&weight, |deviation, weight| deviation.recip() * weight);
        let term = factor.zip(mean, |factor, mean| factor * mean).zip(&bias, |shift, b| b - shift);
        return input.zip(&factor, |x, factor| x * factor).zip(&term, |x, term| x + term);
    }
    let standard = input.zip(mean, |x, mean| x - mean).zip(&deviation, |x, d| x / d);
    standard.zip(&weight, |x, weight| x * weight).zip(&bias, |x, bias| x + bias)
}
