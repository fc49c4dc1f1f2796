//! An op that is not standard, and so brings its own samples and reference. It has a backward kernel.

use opinfo::DType::{BF16, F32};
use opinfo::half::bf16;
use opinfo::{Family, Tensor, Tolerance};

use crate::{Float, Result, unsupported};

opinfo::register! { opinfo::Host:
    OpInfo::new("fused_swiglu")
        .dtypes("cpu", [BF16, F32])
        .backward("cpu", [BF16, F32])
        .samples(|samples| {
            samples.basic("tokens").operand("gate", [3, 7]).operand("up", [3, 7]);
            samples.add(Family::Invalid, "mismatch").operand("gate", [3, 7]).operand("up", [7, 3]);
            samples.derive([Family::Shape, Family::Range, Family::Special]);
        })
        .reference(|args| {
            let pairs = args["gate"].to_f64().into_iter().zip(args["up"].to_f64());
            let values: Vec<f64> = pairs.map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up).collect();
            Tensor::new(args["gate"].shape(), &values).expect("one value for each gate")
        })
        .tolerance(BF16, Tolerance::ulps(1).or(Tolerance::absolute(1e-6)))
        .run(|args| swiglu(args.device(), &args["gate"], &args["up"]))
        .run_backward(|args, upstream| {
            Ok(swiglu_backward(args.device(), &args["gate"], &args["up"], upstream)?.map(Some).into())
        })
}

/// Computes `silu(gate) * up`.
pub fn swiglu(device: &str, gate: &Tensor, up: &Tensor) -> Result<Tensor> {
    elementwise(device, [gate, up], |[gate, up]| gate * sigmoid(gate) * up)
}

/// Returns the gradients of `gate` and `up`, given the `upstream` gradient of the output.
pub fn swiglu_backward(
    device: &str,
    gate: &Tensor,
    up: &Tensor,
    upstream: &Tensor,
) -> Result<[Tensor; 2]> {
    let gate_gradient = |[gate, up, upstream]: [f64; 3]| {
        upstream * up * sigmoid(gate) * (1.0 + gate * sigmoid(-gate))
    };
    let up_gradient = |[gate, upstream]: [f64; 2]| upstream * gate * sigmoid(gate);
    Ok([
        elementwise(device, [gate, up, upstream], gate_gradient)?,
        elementwise(device, [gate, upstream], up_gradient)?,
    ])
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// Applies `formula` to the elements of operands that all have the same shape and dtype.
fn elementwise<const N: usize>(
    device: &str,
    operands: [&Tensor; N],
    formula: fn([f64; N]) -> f64,
) -> Result<Tensor> {
    match (device, operands[0].dtype()) {
        ("cpu", BF16) => elementwise_as::<bf16, N>(operands, formula),
        ("cpu", F32) => elementwise_as::<f32, N>(operands, formula),
        (_, dtype) => unsupported("fused_swiglu", device, dtype),
    }
}

fn elementwise_as<T: Float, const N: usize>(
    operands: [&Tensor; N],
    formula: fn([f64; N]) -> f64,
) -> Result<Tensor> {
    let (shape, mut slices) = (operands[0].shape(), Vec::new());
    for operand in operands {
        if operand.shape() != shape {
            return Err(format!("shapes {shape:?} and {:?} differ", operand.shape()).into());
        }
        slices.push(operand.as_slice::<T>()?);
    }
    let element =
        |index: usize| T::narrow(formula(std::array::from_fn(|n| slices[n][index].widen())));
    Ok(Tensor::new(shape, &(0..slices[0].len()).map(element).collect::<Vec<T>>())?)
}
