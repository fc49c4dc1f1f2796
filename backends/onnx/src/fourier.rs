//! Binds the Fourier transforms. Their nodes keep the parts of each number along one more axis.
//! The runtime has no complex tensors, so operands are real.

use opinfo::{Args, Limit, OpInfo, Tensor, ops};
use ort::value::DynTensor;

use crate::backend::Result;
use crate::model::{Operator, Source};
use crate::{OnnxRuntime, value};

const OPSET: i64 = 20;

opinfo::register! { OnnxRuntime:
    transform(ops::FFT, &[]),
    transform(ops::IFFT, &["inverse"]),
    transform(ops::RFFT, &["onesided"]),
    OpInfo::standard(ops::STFT).limit(Limit::fixed("center", false)).run(stft),
}

#[track_caller]
fn transform(op: ops::StandardOp, flags: &'static [&'static str]) -> OpInfo<OnnxRuntime> {
    OpInfo::standard(op).limit(Limit::fixed("norm", "backward")).run(move |args| {
        let attributes = Vec::from_iter(flags.iter().map(|&name| (name, true.into())));
        let axis = Source::Constant(Tensor::new([], &[args.int("axis")])?);
        let sources = vec![in_parts(&args["input"])?, Source::Absent, axis];
        Operator::new("DFT", OPSET, &attributes)?.run(sources, args.device())
    })
}

/// The node gives the frames before the frequencies, and the op after them.
fn stft(args: &Args<'_, OnnxRuntime>) -> Result<Vec<DynTensor>> {
    let hop = Source::Constant(Tensor::new([], &[args.int("hop")])?);
    let sources = vec![in_parts(&args["input"])?, hop, Source::Operand(&args["window"])];
    let operator = Operator::new("STFT", OPSET, &[("onesided", args.flag("onesided").into())])?;
    let frames = operator.run(sources, args.device())?.into_iter().map(Source::Made).collect();
    let transpose = Operator::new("Transpose", OPSET, &[("perm", [0, 2, 1, 3].into())])?;
    transpose.run(frames, args.device())
}

/// A real operand, with the last axis that holds its one part.
fn in_parts<'a>(operand: &DynTensor) -> Result<Source<'a>> {
    let tensor = value::download(operand)?;
    let parts =
        Tensor::from_bytes(tensor.dtype(), [tensor.shape(), &[1]].concat(), tensor.bytes())?;
    Ok(Source::Made(value::upload(&parts)?))
}
