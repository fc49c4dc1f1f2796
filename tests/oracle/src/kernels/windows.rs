//! Convolutions and pools. Each sends its terms to the results that they belong to.

use super::{Array, Forward, Job, Number};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "conv1d" | "conv2d" | "conv3d" => convolution,
        "conv_transpose1d" | "conv_transpose2d" | "conv_transpose3d" => convolution,
        "avg_pool1d" | "avg_pool2d" | "avg_pool3d" => average_pool,
        "adaptive_avg_pool1d" | "adaptive_avg_pool2d" | "adaptive_avg_pool3d" => adaptive_pool,
        "fold" => fold,
        _ => return None,
    })
}

/// Which pixels of an image meet which taps of a kernel in which result, along one axis. Each array
/// holds a pixel, a tap and a result, or their counts.
struct Taps {
    lengths: [usize; 3],
    meetings: Vec<[usize; 3]>,
}

impl Taps {
    fn joined(axes: impl Iterator<Item = Self>) -> Self {
        axes.fold(Self { lengths: [1; 3], meetings: vec![[0; 3]] }, |outer, inner| {
            let join =
                |a: [usize; 3], b: [usize; 3]| [0, 1, 2].map(|i| a[i] * inner.lengths[i] + b[i]);
            let pairs = |&a| inner.meetings.iter().map(move |&b| join(a, b));
            let meetings = outer.meetings.iter().flat_map(pairs).collect();
            Self { lengths: join(outer.lengths, [0; 3]), meetings }
        })
    }

    /// As many windows as fit into the padded image.
    fn within(job: &Job<'_>, axis: usize, length: usize, kernel: usize) -> Self {
        let [stride, padding, dilation] =
            ["stride", "padding", "dilation"].map(|name| job.sizes(name)[axis]);
        let count = (length + 2 * padding - dilation * (kernel - 1) - 1) / stride + 1;
        Self::sliding(job, axis, [length, kernel, count])
    }

    /// `count` windows sliding over `length` positions, as [position, tap, window].
    fn sliding(job: &Job<'_>, axis: usize, [length, kernel, count]: [usize; 3]) -> Self {
        let dilation = job.attr("dilation").map_or(1, |_| job.sizes("dilation")[axis]);
        let (stride, padding) = (job.sizes("stride")[axis], job.sizes("padding")[axis]);
        let meeting = |(window, tap)| {
            let position = usize::checked_sub(window * stride + tap * dilation, padding)?;
            (position < length).then_some([position, tap, window])
        };
        let pairs = (0..count).flat_map(|window| (0..kernel).map(move |tap| (window, tap)));
        Self { lengths: [length, kernel, count], meetings: pairs.filter_map(meeting).collect() }
    }
}

fn convolution_taps(job: &Job<'_>, axis: usize) -> Taps {
    let (image, kernel) = (job["input"].shape[2 + axis], job["weight"].shape[2 + axis]);
    if job.attr("output_padding").is_none() {
        return Taps::within(job, axis, image, kernel);
    }
    let [stride, padding, dilation] = ["stride", "padding", "dilation"].map(|a| job.sizes(a)[axis]);
    let span = dilation * (kernel - 1) + 1;
    let length = (image - 1) * stride + span + job.sizes("output_padding")[axis] - 2 * padding;
    let meetings = Taps::sliding(job, axis, [length, kernel, image]).meetings;
    let meetings =
        meetings.into_iter().map(|[position, tap, window]| [window, tap, position]).collect();
    Taps { lengths: [image, kernel, length], meetings }
}

fn convolution(job: &Job<'_>) -> Array {
    let (input, weight, groups) = (&job["input"], &job["weight"], job.size("groups"));
    let transposed = job.attr("output_padding").is_some();
    let outputs = if transposed { weight.shape[1] * groups } else { weight.shape[0] };
    let (batch, inputs) = (input.shape[0], input.shape[1]);
    let axes = || (0..input.shape.len() - 2).map(|axis| convolution_taps(job, axis));
    let Taps { lengths: [pixels, taps, results], meetings } = Taps::joined(axes());
    let (fan_in, fan_out) = (inputs / groups, outputs / groups);
    let mut values = Vec::new();
    for (image, output) in (0..batch * outputs).map(|plane| (plane / outputs, plane % outputs)) {
        let mut pairs = vec![Vec::new(); results];
        for channel in (0..inputs).filter(|channel| channel / fan_in == output / fan_out) {
            let filter = match transposed {
                true => channel * fan_out + output % fan_out,
                false => output * fan_in + channel % fan_in,
            };
            for &[pixel, tap, result] in &meetings {
                let x = input.values[(image * inputs + channel) * pixels + pixel];
                pairs[result].push((x, weight.values[filter * taps + tap]));
            }
        }
        let bias = job.get("bias").map_or(job.step(0.0), |bias| bias.values[output]);
        values.extend(pairs.into_iter().map(|pairs| match job.is_tuned() {
            true => job.dot([(bias, job.step(1.0))].into_iter().chain(pairs)),
            false => job.dot(pairs) + bias,
        }));
    }
    let shape = [batch, outputs].into_iter().chain(axes().map(|axis| axis.lengths[2]));
    Array::new(&shape.collect::<Vec<_>>(), values)
}

/// `divisors` holds one count for each window, where that is not the number of its elements.
fn pool(job: &Job<'_>, axes: Vec<Taps>, divisors: Option<Vec<usize>>) -> Array {
    let input = &job["input"];
    let lengths = axes.iter().map(|axis| axis.lengths[2]);
    let shape: Vec<usize> = input.shape[..2].iter().copied().chain(lengths).collect();
    let Taps { lengths: [pixels, _, results], meetings } = Taps::joined(axes.into_iter());
    let mut windows = vec![Vec::new(); shape.iter().product()];
    for (plane, values) in input.values.chunks(pixels).enumerate() {
        meetings.iter().for_each(|&[at, _, to]| windows[plane * results + to].push(values[at]));
    }
    let average = |(position, terms): (usize, &Vec<Number>)| {
        job.average(
            terms,
            divisors.as_ref().map_or(terms.len(), |counts| counts[position % results]),
        )
    };
    Array::new(&shape, windows.iter().enumerate().map(average))
}

fn average_pool(job: &Job<'_>) -> Array {
    let (mut axes, mut divisors) = (Vec::new(), vec![1]);
    for (axis, &length) in job["input"].shape[2..].iter().enumerate() {
        let [kernel, stride, padding] = ["kernel", "stride", "padding"].map(|a| job.sizes(a)[axis]);
        let padded = length + 2 * padding;
        let mut count =
            (padded + usize::from(job.flag("ceil_mode")) * (stride - 1) - kernel) / stride + 1;
        count -= usize::from((count - 1) * stride >= length + padding);
        let sizes = |outer| (0..count).map(move |i| outer * kernel.min(padded - i * stride));
        divisors = divisors.into_iter().flat_map(sizes).collect();
        axes.push(Taps::sliding(job, axis, [length, kernel, count]));
    }
    pool(job, axes, job.flag("count_include_pad").then_some(divisors))
}

fn adaptive_pool(job: &Job<'_>) -> Array {
    let taps = |(&length, &count): (&usize, &usize)| {
        let pairs =
            (0..count).flat_map(|window| (0..length).map(move |position| [position, 0, window]));
        let overlap = |&[position, _, window]: &[usize; 3]| {
            position * count < (window + 1) * length && window * length < (position + 1) * count
        };
        Taps { lengths: [length, 1, count], meetings: pairs.filter(overlap).collect() }
    };
    pool(job, job["input"].shape[2..].iter().zip(job.sizes("size")).map(taps).collect(), None)
}

fn fold(job: &Job<'_>) -> Array {
    let (input, size, kernel) = (&job["input"], job.sizes("size"), job.sizes("kernel"));
    let axes = (0..size.len()).map(|axis| Taps::within(job, axis, size[axis], kernel[axis]));
    let Taps { lengths: [pixels, taps, patches], meetings } = Taps::joined(axes);
    let image = |plane: &[Number]| {
        let mut terms = vec![Vec::new(); pixels];
        meetings.iter().for_each(|&[to, tap, patch]| terms[to].push(plane[tap * patches + patch]));
        terms.into_iter().map(|terms| job.sum(&terms))
    };
    let shape = [&[input.shape[0], input.shape[1] / taps], size].concat();
    Array::new(&shape, input.values.chunks(taps * patches).flat_map(image))
}
