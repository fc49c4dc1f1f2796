//! Batch norm, and an instance norm that calls it. Both take the shape [batch, channels, ...].

use opinfo::DType::{BF16, F32, F64};
use opinfo::half::bf16;
use opinfo::{Tensor, ops};

use crate::{Float, Result, unsupported};

opinfo::register! { opinfo::Host:
    OpInfo::standard(ops::BATCH_NORM)
        .dtypes("cpu", [F32, F64])
        .run(|args| {
            let statistics = [&args["running_mean"], &args["running_var"]];
            let affine = [args.get("weight"), args.get("bias")];
            batch_norm(args.device(), &args["input"], statistics, affine, args.float("eps"))
        }),
    OpInfo::standard(ops::INSTANCE_NORM)
        .dtypes("cpu", [F32, F64])
        .run(|args| {
            let affine = [args.get("weight"), args.get("bias")];
            instance_norm(args.device(), &args["input"], affine, args.float("eps"))
        }),
}

/// A weight and a bias, each of which may be absent.
pub type Affine<'a> = [Option<&'a Tensor>; 2];

/// Normalizes each channel by its given mean and variance.
pub fn batch_norm(
    device: &str,
    input: &Tensor,
    statistics: [&Tensor; 2],
    affine: Affine<'_>,
    eps: f64,
) -> Result<Tensor> {
    let kernel = match (device, input.dtype()) {
        ("cpu", F32) => normalize::<f32>,
        ("cpu", F64) => normalize::<f64>,
        ("cpu", BF16) if cfg!(feature = "bf16-batch-norm") => normalize::<bf16>,
        (_, dtype) => return unsupported("batch_norm", device, dtype),
    };
    kernel(input, statistics, affine, eps)
}

/// Normalizes each channel of each image by its own mean and variance.
///
/// It calls `batch_norm` on a single image that has all those channels. So it works in whichever
/// dtypes `batch_norm` does, and gains a dtype without any change here.
pub fn instance_norm(device: &str, input: &Tensor, affine: Affine<'_>, eps: f64) -> Result<Tensor> {
    let (dtype, [batch, channels, pixels]) = (input.dtype(), dimensions(input)?);
    let values = input.to_f64();
    let average = |terms: &mut dyn Iterator<Item = f64>| terms.sum::<f64>() / pixels as f64;
    let moments = values.chunks(pixels.max(1)).map(|instance| {
        let mean = average(&mut instance.iter().copied());
        (mean, average(&mut instance.iter().map(|x| (x - mean).powi(2))))
    });
    let (means, variances): (Vec<f64>, Vec<f64>) = moments.unzip();
    let [mean, variance] =
        [means, variances].map(|values| Tensor::from_f64(dtype, [batch * channels], &values));
    let repeat_for_batch = |parameter: &Tensor| {
        let bytes = parameter.bytes().repeat(batch);
        Tensor::from_bytes(parameter.dtype(), [batch * parameter.len()], &bytes)
    };
    let [weight, bias] = affine.map(|parameter| parameter.map(repeat_for_batch).transpose());
    let image = Tensor::from_bytes(dtype, [1, batch * channels, pixels], input.bytes())?;
    let output =
        batch_norm(device, &image, [&mean?, &variance?], [weight?.as_ref(), bias?.as_ref()], eps)?;
    Ok(Tensor::from_bytes(dtype, input.shape(), output.bytes())?)
}

/// Returns the batch size, the number of channels and the number of elements in a channel.
fn dimensions(input: &Tensor) -> Result<[usize; 3]> {
    match input.shape() {
        [batch, channels, rest @ ..] => Ok([*batch, *channels, rest.iter().product()]),
        shape => Err(format!("an input of shape {shape:?} has no channels").into()),
    }
}

fn normalize<T: Float>(
    input: &Tensor,
    [mean, variance]: [&Tensor; 2],
    [weight, bias]: Affine<'_>,
    eps: f64,
) -> Result<Tensor> {
    let [_, channels, pixels] = dimensions(input)?;
    let per_channel = |parameter: Option<&Tensor>, default: f64| -> Result<Vec<f64>> {
        match parameter.map(Tensor::as_slice::<T>).transpose()? {
            Some(values) if values.len() == channels => {
                Ok(values.iter().map(|x| x.widen()).collect())
            }
            Some(values) => {
                Err(format!("{} parameters for {channels} channels", values.len()).into())
            }
            None => Ok(vec![default; channels]),
        }
    };
    let (mean, variance) = (per_channel(Some(mean), 0.0)?, per_channel(Some(variance), 1.0)?);
    let (weight, bias) = (per_channel(weight, 1.0)?, per_channel(bias, 0.0)?);
    let element = |(index, x): (usize, &T)| {
        let c = index / pixels % channels;
        T::narrow((x.widen() - mean[c]) / (variance[c] + eps).sqrt() * weight[c] + bias[c])
    };
    let output: Vec<T> = input.as_slice::<T>()?.iter().enumerate().map(element).collect();
    Ok(Tensor::new(input.shape(), &output)?)
}
