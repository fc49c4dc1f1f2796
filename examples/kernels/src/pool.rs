//! Max pooling without padding or dilation. It shows limits, and a workaround for f32 on the `npu`.

use opinfo::DType::{BF16, F32, F64};
use opinfo::half::bf16;
use opinfo::{Limit, Tensor, ops};

use crate::{Float, Result, through_bf16, unsupported};

opinfo::register! { opinfo::Host:
    OpInfo::standard(ops::MAX_POOL2D)
        .dtypes("cpu", [F32, F64])
        .dtypes("npu", [BF16])
        .workaround("npu", through_bf16())
        .limit(Limit::fixed("padding", [0, 0]))
        .limit(Limit::fixed("dilation", [1, 1]))
        .limit(Limit::fixed("ceil_mode", false))
        .run(|args| max_pool2d(args.device(), &args["input"], args.sizes("kernel"), args.sizes("stride")))
}

/// Returns the largest value of each window. `input` has the shape [batch, channels, height, width].
pub fn max_pool2d(
    device: &str,
    input: &Tensor,
    kernel: &[usize],
    stride: &[usize],
) -> Result<Tensor> {
    match (device, input.dtype()) {
        ("cpu", F32) => pool::<f32>(input, kernel, stride),
        ("cpu", F64) => pool::<f64>(input, kernel, stride),
        ("npu", BF16) => pool::<bf16>(input, kernel, stride),
        ("npu", F32) if cfg!(feature = "f32-npu") => pool::<f32>(input, kernel, stride),
        (_, dtype) => unsupported("max_pool2d", device, dtype),
    }
}

fn pool<T: Float>(input: &Tensor, kernel: &[usize], stride: &[usize]) -> Result<Tensor> {
    let &[batch, channels, height, width] = input.shape() else {
        return Err("the input is not a batch of images".into());
    };
    if cfg!(feature = "even-pooling") && channels % 2 != 0 {
        // The message is vague on purpose: opinfo infers the constraint without its help.
        return Err("bad shape".into());
    }
    if kernel.contains(&0) || stride.contains(&0) {
        return Err("the kernel and the stride must be at least 1".into());
    }
    if kernel[0] > height || kernel[1] > width {
        return Err(format!("a kernel of {kernel:?} does not fit {height} by {width}").into());
    }
    let (rows, columns) =
        ((height - kernel[0]) / stride[0] + 1, (width - kernel[1]) / stride[1] + 1);
    let mut output = Vec::new();
    for plane in input.as_slice::<T>()?.chunks(height * width) {
        for index in 0..rows * columns {
            let corner = index / columns * stride[0] * width + index % columns * stride[1];
            let window = (0..kernel[0]).flat_map(|row| &plane[corner + row * width..][..kernel[1]]);
            output.push(T::narrow(max_keeping_nan(window.map(|x| x.widen()))));
        }
    }
    Ok(Tensor::new([batch, channels, rows, columns], &output)?)
}

/// Returns the largest value, or NaN if any value is NaN. `f64::max` would ignore a NaN.
pub(crate) fn max_keeping_nan(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::NEG_INFINITY, |best, x| if x > best || x.is_nan() { x } else { best })
}
