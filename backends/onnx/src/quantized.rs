//! Binds the quantized ops, whose nodes take their operands in other forms than the ops do.

use opinfo::{Args, DType, Limit, OpInfo, Tensor, ops};
use ort::value::DynTensor;

use crate::backend::Result;
use crate::model::{Operator, Source};
use crate::{OnnxRuntime, value};

/// The newest operator set under which the runtime has the kernels of `QuantizeLinear`.
const OPSET: i64 = 25;

opinfo::register! { OnnxRuntime:
    OpInfo::standard(ops::QUANTIZE).run(|args| {
        let to = value::code(args.target("to"))?;
        linear(args, "QuantizeLinear", to)
    }),
    OpInfo::standard(ops::DEQUANTIZE).run(|args| linear(args, "DequantizeLinear", 0)),
    OpInfo::standard(ops::QUANTIZE_DYNAMIC).limit(Limit::fixed("per", "tensor")).run(|args| {
        if args.target("to") != DType::U8 {
            return Err("DynamicQuantizeLinear gives only u8".into());
        }
        run(args, "DynamicQuantizeLinear", &[], &["input"], 3)
    }),
    OpInfo::standard(ops::INT_MATMUL).run(|args| {
        run(args, "MatMulInteger", &[], &["input", "other", "input_zero_point", "other_zero_point"], 1)
    }),
    in_few_bits(0),
    // At this level of accuracy, the runtime quantizes the activations to i8.
    in_few_bits(4).variant("int8"),
}

fn run(
    args: &Args<'_, OnnxRuntime>,
    name: &str,
    attributes: &[(&str, i64)],
    operands: &[&str],
    outputs: usize,
) -> Result<Vec<DynTensor>> {
    let sources =
        operands.iter().map(|name| args.get(name).map_or(Source::Absent, Source::Operand));
    let attributes = Vec::from_iter(attributes.iter().map(|&(name, value)| (name, value.into())));
    let operator = Operator { outputs, ..Operator::new(name, OPSET, &attributes)? };
    operator.run(sources.collect(), args.device())
}

fn linear(args: &Args<'_, OnnxRuntime>, name: &str, output_dtype: i32) -> Result<Vec<DynTensor>> {
    // The node has blocks wherever the scale has several axes, even blocks of one element.
    let has_blocks = args.int("block") > 1 || args["scale"].shape().len() > 1;
    let block = if has_blocks { args.int("block") } else { 0 };
    let attributes =
        [("axis", args.int("axis")), ("block_size", block), ("output_dtype", output_dtype.into())];
    run(args, name, &attributes, &["input", "scale", "zero_point"], 1)
}

/// `MatMulNBits`, with constant weights, as models have them. Without zero points it would take the
/// middle code for zero.
fn in_few_bits(accuracy: i64) -> OpInfo<OnnxRuntime> {
    let info = OpInfo::standard(ops::QUANTIZED_MATMUL).limit(Limit::always("zero_point"));
    info.limit(Limit::rank("scale", 2..=2)).run(move |args: &Args<'_, OnnxRuntime>| {
        let bits = match args.target("codes") {
            DType::U4 => 4,
            DType::U8 => 8,
            other => return Err(format!("MatMulNBits takes no {other}").into()),
        };
        let [weight, scale, zero_point] =
            ["weight", "scale", "zero_point"].map(|name| value::download(&args[name]));
        let (weight, scale, zero_point, block) = (weight?, scale?, zero_point?, args.size("block"));
        let (&[out, depth], groups) = (weight.shape(), scale.shape()[1]) else {
            return Err("no matrix".into());
        };
        let blocks =
            Tensor::from_bytes(DType::U8, [out, depth / block, block * bits / 8], weight.bytes())?;
        // Each row of zero points fills whole bytes.
        let mut rows = Vec::new();
        for row in zero_point.to_f64().chunks(groups) {
            rows.extend(Tensor::from_f64(zero_point.dtype(), [groups], row)?.bytes());
        }
        let zero_points = Tensor::from_bytes(DType::U8, [out, (groups * bits).div_ceil(8)], &rows)?;
        let sizes = [("K", depth), ("N", out), ("bits", bits), ("block_size", block)];
        let sizes = sizes.map(|(name, value)| (name, (value as i64).into()));
        let attributes = [&sizes[..], &[("accuracy_level", accuracy.into())]].concat();
        let operator = Operator::new("MatMulNBits", 1, &attributes)?;
        let operator = Operator { domain: Some("com.microsoft"), ..operator };
        let constants = [blocks, scale, zero_points].map(Source::Constant);
        let sources = [Source::Operand(&args["input"])].into_iter().chain(constants).collect();
        operator.run(sources, args.device())
    })
}
