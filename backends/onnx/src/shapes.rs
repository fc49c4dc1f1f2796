//! Binds the ops that move or make elements, and whose nodes take their operands in other forms.

use opinfo::{Args, Attr, DType, Limit, OpInfo, Tensor, ops};
use ort::value::DynTensor;

use crate::backend::Result;
use crate::model::{Operator, Source};
use crate::{OnnxRuntime, value};

/// The newest operator set under which the runtime has the kernels of `EyeLike`.
const OPSET: i64 = 21;

opinfo::register! { OnnxRuntime:
    OpInfo::standard(ops::EYE).run(eye),
    OpInfo::standard(ops::SPLIT).run(split),
    OpInfo::standard(ops::MASKED_SELECT).limit(Limit::same_shapes()).run(masked_select),
}

fn eye(args: &Args<'_, OnnxRuntime>) -> Result<Vec<DynTensor>> {
    let shape = [args.size("rows"), args.size("columns")];
    let like =
        value::upload(&Tensor::from_f64(DType::F32, shape, &vec![0.0; shape[0] * shape[1]])?)?;
    let operator = Operator::new("EyeLike", OPSET, &[("dtype", Attr::DType(args.dtype()))])?;
    operator.run(vec![Source::Made(like)], args.device())
}

fn split(args: &Args<'_, OnnxRuntime>) -> Result<Vec<DynTensor>> {
    let (input, head) = (&args["input"], args.int("head"));
    // An axis that does not exist is passed on, so that the runtime is the one to refuse it.
    let length = input.shape().get(args.size("axis")).copied().unwrap_or(head);
    let lengths = Source::Constant(Tensor::new([2], &[head, length - head])?);
    let operator = Operator::new("Split", OPSET, &[("axis", args.int("axis").into())])?;
    Operator { outputs: 2, ..operator }.run(vec![Source::Operand(input), lengths], args.device())
}

fn masked_select(args: &Args<'_, OnnxRuntime>) -> Result<Vec<DynTensor>> {
    let mask = value::download(&args["mask"])?;
    let flat = value::upload(&Tensor::from_bytes(mask.dtype(), [mask.len()], mask.bytes())?)?;
    let sources = vec![Source::Operand(&args["input"]), Source::Made(flat)];
    Operator::new("Compress", OPSET, &[])?.run(sources, args.device())
}
