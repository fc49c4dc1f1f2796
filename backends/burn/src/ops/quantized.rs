//! burn's quantization, which is symmetric. Its tensors hold their scales, so the bindings put codes
//! and scales together, and take them apart.

use burn::tensor::quantization::{
    QuantScheme, QuantStore, QuantValue, QuantizationParameters, QuantizedBytes, ScaleDtype,
};
use burn::tensor::{Device, Float, Tensor, TensorData};
use opinfo::{Constraint, DType, Limit, ops};

use super::{Args, binding, float};
use crate::Burn;
use crate::data::to_host;
use crate::refusal::refuse;
use crate::value::Value;

const CODES_IN_A_WORD: usize = 4;

opinfo::register! { Burn:
    for_matrices(binding(ops::QUANTIZE, quantize)).limit(Limit::without("zero_point")).limit(Limit::rank("scale", 0..=0)),
    for_matrices(binding(ops::DEQUANTIZE, dequantize))
        .constraint("wgpu", Constraint::multiple("input", 1, CODES_IN_A_WORD))
        .limit(Limit::without("zero_point"))
        .limit(Limit::rank("scale", 0..=0)),
    for_matrices(binding(ops::QUANTIZE_DYNAMIC, |args| {
        let scheme = scheme(args, "to");
        parts(float::<2>(args, "input").quantize_dynamic(&scheme), args)
    }))
    .constraint("wgpu", Constraint::multiple("input", 1, CODES_IN_A_WORD))
    .limit(Limit::one_of("per", ["tensor", "block"])),
    for_matrices(binding(ops::QUANTIZED_MATMUL, quantized_matmul))
    .constraint("wgpu", Constraint::multiple("weight", 0, CODES_IN_A_WORD))
    .limit(Limit::without("zero_point"))
    .limit(Limit::rank("scale", 2..=2)),
}

fn for_matrices(binding: super::Binding) -> super::Binding {
    binding.limit(Limit::rank("input", 2..=2))
}

/// The scheme of the codes whose dtype this attribute gives.
fn scheme(args: &Args, attr: &str) -> QuantScheme {
    scheme_along(1, args, attr)
}

fn scheme_along(axis: usize, args: &Args, attr: &str) -> QuantScheme {
    let value = match args.target(attr) {
        DType::I8 => QuantValue::Q8F,
        other => refuse(format_args!("the adapter passes no codes in {other}")),
    };
    // flex keeps one code in each byte. wgpu takes only the default, which packs them into words.
    let scheme = match QuantScheme::default().with_value(value) {
        scheme if args.device().device == Device::flex() => scheme.with_store(QuantStore::Native),
        scheme => scheme,
    };
    match args.size("block") {
        1 => scheme.per_tensor(ScaleDtype::F32),
        block => scheme
            .per_block([0, 1].map(|at| if at == axis { block as u8 } else { 1 }), ScaleDtype::F32),
    }
}

fn values(args: &Args, name: &str) -> opinfo::Tensor {
    let data = args[name].take().into_data();
    to_host(&data, &data.shape().to_vec()).unwrap_or_else(|error| refuse(format_args!("{error}")))
}

fn joined(
    args: &Args,
    [codes, scales]: [opinfo::Tensor; 2],
    scheme: QuantScheme,
) -> Tensor<2, Float> {
    // burn's own quantizer refuses such rows, so no tensor of them exists.
    if scheme.store != QuantStore::Native && !codes.shape()[1].is_multiple_of(CODES_IN_A_WORD) {
        refuse(format_args!("a row of packed codes must fill whole words"));
    }
    let whole = Vec::from_iter(codes.to_f64().into_iter().map(|code| code as i8));
    let scales = Vec::from_iter(scales.to_f64().into_iter().map(|scale| scale as f32));
    let data = TensorData::quantized(whole, codes.shape().to_vec(), scheme, &scales, None);
    Tensor::from_data(data, &args.device().device)
}

fn dequantize(args: &Args) -> Tensor<2, Float> {
    if args.dtype() != DType::F32 {
        refuse(format_args!("burn dequantizes to the device's default float"));
    }
    joined(args, ["input", "scale"].map(|name| values(args, name)), scheme(args, "codes"))
        .dequantize()
}

/// burn keeps a weight as `[in, out]`. Transposing it there would quantize it again.
fn quantized_matmul(args: &Args) -> Tensor<2, Float> {
    let transposed = |name| {
        let matrix = values(args, name);
        let (&[rows, columns], values) = (matrix.shape(), matrix.to_f64()) else {
            refuse(format_args!("{name} is no matrix"))
        };
        let values =
            Vec::from_iter((0..values.len()).map(|at| values[at % rows * columns + at / rows]));
        opinfo::Tensor::new([columns, rows], &values).expect("the shape has as many elements")
    };
    let weight = joined(args, ["weight", "scale"].map(transposed), scheme_along(0, args, "codes"));
    float::<2>(args, "input").matmul(weight)
}

/// The codes and the scales of a quantized tensor.
fn parts(quantized: Tensor<2, Float>, args: &Args) -> Vec<Value> {
    let (data, scheme) = (quantized.into_data(), scheme(args, "to"));
    let shape = data.shape().clone();
    let (codes, scales) =
        QuantizedBytes { bytes: data.into_bytes(), scheme, shape: shape.clone() }.into_vec_i8();
    let tensors = [
        opinfo::Tensor::new(shape.to_vec(), &codes),
        opinfo::Tensor::new([scales.block.len()], &scales.block),
    ];
    tensors
        .map(|tensor| {
            Value::upload(
                &tensor.unwrap_or_else(|error| refuse(format_args!("{error}"))),
                &args.device().device,
            )
        })
        .into()
}

fn quantize(args: &Args) -> Value {
    let (scheme, parameters) =
        (scheme(args, "to"), QuantizationParameters { scales: float(args, "scale"), global: None });
    parts(float::<2>(args, "input").quantize(&scheme, parameters), args).swap_remove(0)
}
