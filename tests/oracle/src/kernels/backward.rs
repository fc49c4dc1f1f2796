//! Gradients in their usual closed forms. The caller sums each over what was broadcast.

use super::elementwise::{ROOT_OF_2_OVER_PI, gelu_argument, normal_cdf};
use super::matrices::solutions;
use super::norms::{statistics, trailing};
use super::products::{as_matrices, matmul};
use super::rows::{log_softmax, logsumexp, softmax};
use super::special::{density, slope};
use super::{Array, Job, Number, forward};
use crate::tensors::broadcast;

pub fn find(op: &str) -> Option<fn(&Job<'_>) -> Vec<Array>> {
    Some(match op {
        "exp" => |job| chained(job, Number::exp),
        "tanh" => |job| chained(job, |x| -job.saved(x.tanh()).square() + 1.0),
        "sigmoid" => {
            |job| chained(job, |x| job.saved(x.sigmoid()) * (-job.saved(x.sigmoid()) + 1.0))
        }
        "silu" => |job| chained(job, silu_slope),
        "softplus" => |job| chained(job, |x| (x * job.float("beta")).sigmoid()),
        "gelu" => |job| chained(job, |x| normal_cdf(job, x) + x * density(x)),
        "gelu_tanh" => |job| chained(job, |x| gelu_tanh_slope(job, x)),
        "mul" => |job| vec![times(job, &job["other"]), times(job, &job["input"])],
        "div" => |job| {
            let by_divisor = job["input"].zip(&job["other"], |a, b| -(a / b) / b);
            vec![job["upstream"].zip(&job["other"], |g, b| g / b), times(job, &by_divisor)]
        },
        "swiglu" => |job| {
            let by_gate = job["input"].zip(&job["other"], |a, b| silu_slope(a) * b);
            vec![times(job, &by_gate), times(job, &job["input"].map(|a| a * a.sigmoid()))]
        },
        "sum" => |job| reduction(job, |row| vec![job.step(1.0); row.len()]),
        "mean" => |job| reduction(job, |row| vec![job.step(1.0 / row.len() as f64); row.len()]),
        "var" => |job| reduction(job, |row| variance_slopes(job, row)),
        "logsumexp" => |job| {
            reduction(job, |row| {
                let result = job.saved(logsumexp(job, row));
                row.iter().map(|&x| (x - result).exp()).collect()
            })
        },
        "softmax" => softmax_gradient,
        "log_softmax" => log_softmax_gradient,
        "matmul" => |job| product_gradients(job, &job["input"], &job["other"]).into(),
        "linear" => |job| {
            let [input, weight] =
                product_gradients(job, &job["input"], &job["weight"].transposed());
            vec![input, weight.transposed(), job["upstream"].clone()]
        },
        "layer_norm" => |job| norm_gradients(job, true),
        "rms_norm" => |job| norm_gradients(job, false),
        "mse_loss" => |job| of_difference(job, |difference| difference * 2.0),
        "smooth_l1_loss" => {
            |job| of_difference(job, |difference| (difference / job.float("beta")).clamp(-1.0, 1.0))
        }
        "softsign" => |job| chained(job, |x| (x.abs() + 1.0).square().recip()),
        "tanhshrink" => |job| chained(job, |x| x.tanh().square()),
        "celu" => |job| chained(job, |x| (-(-x).max(0.0) / job.float("alpha")).exp()),
        "xlogy" => |job| {
            let by_other = job["input"].zip(&job["other"], |a, b| a / b);
            vec![times(job, &job["other"].map(Number::log)), times(job, &by_other)]
        },
        "det" => |job| {
            let shape = [&job["upstream"].shape[..], &[1, 1]].concat();
            let scale = times(job, &saved_result(job)).reshaped(&shape);
            vec![forward("inv").unwrap()(job).transposed().zip(&scale, |x, scale| x * scale)]
        },
        "cross_entropy" => cross_entropy_gradient,
        "inv" => |job| {
            let inverse = saved_result(job).transposed();
            vec![matmul(job, &inverse, &matmul(job, &job["upstream"], &inverse)).map(|g| -g)]
        },
        "solve" => |job| {
            let by_sides = solutions(job, &job["input"].transposed(), &job["upstream"]);
            vec![matmul(job, &by_sides, &saved_result(job).transposed()).map(|g| -g), by_sides]
        },
        _ if slope(op).is_some() => |job| {
            let slope = slope(job.op()).unwrap();
            vec![times(job, &job["input"].zip(&saved_result(job), |x, y| slope(job, x, y)))]
        },
        _ => return None,
    })
}

fn saved_result(job: &Job<'_>) -> Array {
    forward(job.op()).unwrap()(job).map(|y| job.saved(y))
}

fn times(job: &Job<'_>, slopes: &Array) -> Array {
    job["upstream"].zip(slopes, |g, slope| g * slope)
}

fn chained(job: &Job<'_>, slope: impl Fn(Number) -> Number) -> Vec<Array> {
    vec![times(job, &job["input"].map(slope))]
}

fn silu_slope(x: Number) -> Number {
    x.sigmoid() * (x * (-x.sigmoid() + 1.0) + 1.0)
}

fn gelu_tanh_slope(job: &Job<'_>, x: Number) -> Number {
    let tanh = gelu_argument(job, x).tanh();
    let inner = (x.square() * (3.0 * 0.044_715) + 1.0) * ROOT_OF_2_OVER_PI;
    (tanh + 1.0) * 0.5 + x * 0.5 * (-tanh.square() + 1.0) * inner
}

fn reduction(job: &Job<'_>, slopes: impl Fn(&[Number]) -> Vec<Number>) -> Vec<Array> {
    let upstream = job["upstream"].reshaped(&job["input"].collapsed(&job.axes()));
    vec![job["input"].map_rows(&job.axes(), slopes).zip(&upstream, |slope, g| slope * g)]
}

fn variance_slopes(job: &Job<'_>, row: &[Number]) -> Vec<Number> {
    let (mean, freedom) = (job.mean(row), row.len().saturating_sub(job.size("correction")));
    row.iter().map(|&x| (x - mean) * (2.0 / freedom as f64)).collect()
}

fn softmax_gradient(job: &Job<'_>) -> Vec<Array> {
    let y = job["input"].map_rows(&job.axes(), |row| softmax(job, row)).map(|y| job.saved(y));
    let totals = times(job, &y).reduce(&job.axes(), |row| job.sum(row));
    vec![job["upstream"].zip(&totals, |g, total| g - total).zip(&y, |g, y| g * y)]
}

fn log_softmax_gradient(job: &Job<'_>) -> Vec<Array> {
    let y = job["input"].map_rows(&job.axes(), |row| log_softmax(job, row));
    let totals = job["upstream"].reduce(&job.axes(), |row| job.sum(row));
    let shares = y.zip(&totals, |y, total| job.saved(y).exp() * total);
    vec![job["upstream"].zip(&shares, |g, share| g - share)]
}

fn product_gradients(job: &Job<'_>, left: &Array, right: &Array) -> [Array; 2] {
    let (a, b) = as_matrices(left, right);
    let (a_batch, &[rows, _]) = a.shape.split_last_chunk().unwrap();
    let (b_batch, &[_, columns]) = b.shape.split_last_chunk().unwrap();
    let upstream =
        job["upstream"].reshaped(&[broadcast(a_batch, b_batch), vec![rows, columns]].concat());
    let by_right = matmul(job, &a.transposed(), &upstream);
    let by_right = if right.shape.len() == 1 { by_right.transposed() } else { by_right };
    [matmul(job, &upstream, &b.transposed()), by_right]
}

fn norm_gradients(job: &Job<'_>, centred: bool) -> Vec<Array> {
    let (input, (axes, _)) = (&job["input"], trailing(job));
    let mean = |array: &Array| array.reduce(&axes, |row| job.mean(row));
    let (centre, variance) = match centred {
        true => statistics(job, input, &axes),
        false => (Array::new(&[], [job.step(0.0)]), mean(&input.map(Number::square))),
    };
    let scale = variance.map(|variance| (variance + job.float("eps")).sqrt().recip());
    let standard = input.zip(&centre, |x, centre| x - centre).zip(&scale, |x, scale| x * scale);
    let mut g = job.get("weight").map_or(job["upstream"].clone(), |weight| times(job, weight));
    let along = standard.zip(&mean(&g.zip(&standard, |g, x| g * x)), |x, share| x * share);
    if centred {
        g = g.zip(&mean(&g), |g, mean| g - mean);
    }
    let by_input = g.zip(&along, |g, along| g - along).zip(&scale, |g, scale| g * scale);
    vec![by_input, times(job, &standard), job["upstream"].clone()]
}

/// `losses` is the shape of the losses before they are reduced.
fn loss_gradient(job: &Job<'_>, slopes: &Array, losses: &[usize]) -> Array {
    let share = 1.0 / losses.iter().product::<usize>() as f64;
    let upstream = match job.text("reduction") {
        "mean" => job["upstream"].map(|g| g * share),
        "sum" => job["upstream"].clone(),
        _ => job["upstream"].reshaped(losses),
    };
    slopes.zip(&upstream, |slope, g| slope * g)
}

/// For a loss that depends on `input - target` alone.
fn of_difference(job: &Job<'_>, slope: impl Fn(Number) -> Number) -> Vec<Array> {
    let slopes = job["input"].zip(&job["target"], |x, target| slope(x - target));
    let gradient = loss_gradient(job, &slopes, &slopes.shape);
    vec![gradient.clone(), gradient.map(|g| -g)]
}

fn cross_entropy_gradient(job: &Job<'_>) -> Vec<Array> {
    let mut slopes = job["input"].map_rows(&[1], |row| softmax(job, row));
    let [batch, classes] = slopes.shape[..] else { panic!("the input is not a matrix") };
    for (row, class) in slopes.values.chunks_mut(classes).zip(&job["target"].values) {
        row[class.0 as usize] = row[class.0 as usize] - 1.0;
    }
    vec![loss_gradient(job, &slopes, &[batch, 1])]
}
