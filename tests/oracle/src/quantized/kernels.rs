//! Kernels for the quantized ops, which share no code with the references. They read blocks through
//! `Tensor`, whose decoders are checked against the `gguf` package.

use opinfo_core::{Call, DType, Scalar, Tensor};

/// How a kernel computes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// It decodes to the result's dtype, and sums in f32.
    DecodesFirst,
    /// It computes in f32, and scales the codes and the zero points apart.
    ScalesApart,
    /// As the first, and it quantizes its activations to i8 in blocks.
    QuantizesActivations,
    /// These are faults.
    SumsIn(DType),
    /// Sums of two products are clamped to i16, as `pmaddubsw` does.
    Saturates,
    Truncates,
    Wraps,
}

pub fn rounded(value: f64, dtype: DType) -> f64 {
    Scalar::Float(value).rounded(dtype).to_f64()
}

pub fn operand(call: &Call, name: &str) -> Option<Tensor> {
    call.inputs.iter().find(|input| input.name == name).map(|input| input.as_seen())
}

/// The scale or the zero point of each element of a tensor of this shape, or else zeros.
fn spread(part: Option<Tensor>, shape: &[usize], axis: usize) -> Vec<f64> {
    let count = shape.iter().product();
    let Some(part) = part else { return vec![0.0; count] };
    let (values, inner) = (part.to_f64(), shape[axis + 1..].iter().product::<usize>());
    let pick = |at: usize| {
        let (outer, along) = (at / inner / shape[axis], at / inner % shape[axis]);
        match part.shape().len() {
            0 => 0,
            rank if rank == shape.len() => {
                let blocks = part.shape()[axis];
                (outer * blocks + along * blocks / shape[axis]) * inner + at % inner
            }
            _ => along,
        }
    };
    (0..count).map(|at| values[pick(at)]).collect()
}

fn decoded(
    call: &Call,
    [codes, scale]: [&str; 2],
    axis: Option<usize>,
    dtype: DType,
    style: Style,
) -> Vec<f64> {
    let (codes, steps) = (
        operand(call, codes).unwrap(),
        if style == Style::ScalesApart { DType::F32 } else { dtype },
    );
    let Some(scale) = operand(call, scale) else {
        return codes.to_f64().into_iter().map(|x| rounded(x, steps)).collect();
    };
    let axis = axis.unwrap_or(usize::from(scale.shape().len() == 2));
    let [scales, zeros] =
        [Some(scale), operand(call, "zero_point")].map(|part| spread(part, codes.shape(), axis));
    let value = |((code, scale), zero): ((f64, f64), f64)| match style {
        Style::ScalesApart => {
            rounded(rounded(code * scale, steps) - rounded(zero * scale, steps), steps)
        }
        _ => rounded((code - zero) * scale, steps),
    };
    codes.to_f64().into_iter().zip(scales).zip(zeros).map(value).collect()
}

/// The product of each row of `left` with each row of `right`.
fn products(left: &[f64], right: &[f64], depth: usize, style: Style) -> Vec<f64> {
    let sums = if let Style::SumsIn(dtype) = style { dtype } else { DType::F32 };
    let dot =
        |a: &[f64], b: &[f64]| a.iter().zip(b).fold(0.0, |sum, (a, b)| rounded(sum + a * b, sums));
    left.chunks(depth).flat_map(|a| right.chunks(depth).map(move |b| dot(a, b))).collect()
}

fn range(dtype: DType) -> (f64, f64) {
    let values = (0..1_u64 << (8 * dtype.size()))
        .map(|bits| Scalar::decode(dtype, &bits.to_le_bytes()[..dtype.size()]));
    let is_narrow = dtype.bytes_for(&[8]).unwrap() < 8;
    let values =
        values.take(if is_narrow { 1 << dtype.bytes_for(&[8]).unwrap() } else { usize::MAX });
    let finite = values.map(Scalar::to_f64).filter(|x| x.is_finite());
    finite.fold((0.0, 0.0), |(least, greatest), x| (x.min(least), x.max(greatest)))
}

fn code(value: f64, dtype: DType, (least, greatest): (f64, f64), style: Style) -> f64 {
    let value = if style == Style::Wraps { value } else { value.clamp(least, greatest) };
    match (style, dtype.is_float()) {
        (Style::Truncates, false) => value.trunc(),
        (Style::ScalesApart, false) => value.round(),
        (_, false) => value.round_ties_even(),
        (Style::Truncates, true) if rounded(value, dtype).abs() > value.abs() => {
            let below = Scalar::Float(value).encode(dtype) - 1;
            Scalar::decode(dtype, &[below as u8]).to_f64()
        }
        _ => value,
    }
}

fn quantize(call: &Call, style: Style) -> Vec<Tensor> {
    let (input, to) = (operand(call, "input").unwrap(), call.attrs.target("to"));
    let steps = if style == Style::ScalesApart { DType::F32 } else { call.dtype };
    let [scales, zeros] = ["scale", "zero_point"]
        .map(|name| spread(operand(call, name), input.shape(), call.attrs.size("axis")));
    let limits = if to.size() == 2 {
        if to == DType::I16 { (-32768.0, 32767.0) } else { (0.0, 65535.0) }
    } else {
        range(to)
    };
    let element = |((x, scale), zero): ((f64, f64), f64)| {
        let scaled =
            if style == Style::ScalesApart { x * rounded(1.0 / scale, steps) } else { x / scale };
        code(rounded(scaled, steps).clamp(-1e9, 1e9) + zero, to, limits, style)
    };
    let codes = Vec::from_iter(input.to_f64().into_iter().zip(scales).zip(zeros).map(element));
    vec![Tensor::from_f64(to, input.shape(), &codes).unwrap()]
}

/// The codes, the scales and the zero points of some values.
fn with_own_scales(
    values: &[f64],
    group: usize,
    to: DType,
    scales_in: DType,
    style: Style,
) -> [Vec<f64>; 3] {
    let (limits, [mut codes, mut scales, mut zeros]) = (range(to), [const { Vec::new() }; 3]);
    for values in values.chunks(group) {
        let (least, greatest) =
            values.iter().fold((0.0, 0.0), |(a, b): (f64, f64), &x| (a.min(x), b.max(x)));
        let extent = if limits.0 == 0.0 { greatest - least } else { greatest.max(-least) };
        let scale = rounded((extent / limits.1).max(1e-7), scales_in);
        let zero = if limits.0 == 0.0 { (-least / scale).round().min(limits.1) } else { 0.0 };
        codes.extend(values.iter().map(|x| code(x / scale + zero, to, limits, style)));
        scales.push(scale);
        zeros.push(zero);
    }
    [codes, scales, zeros]
}

fn quantize_dynamic(call: &Call, style: Style) -> Vec<Tensor> {
    let (input, to) = (operand(call, "input").unwrap(), call.attrs.target("to"));
    let (shape, values) = (input.shape(), input.to_f64());
    if to.block_len() > 1 {
        return vec![Tensor::from_f64(to, shape, &values).unwrap()];
    }
    let group = match call.attrs.text("per") {
        "tensor" => values.len(),
        "row" => shape[shape.len() - 1],
        _ => call.attrs.size("block"),
    };
    let scales_in = if style == Style::ScalesApart { DType::F32 } else { call.dtype };
    let [codes, scales, zeros] = with_own_scales(&values, group, to, scales_in, style);
    let vector = |dtype, values: &[f64]| Tensor::from_f64(dtype, [values.len()], values).unwrap();
    vec![
        Tensor::from_f64(to, shape, &codes).unwrap(),
        vector(scales_in, &scales),
        vector(DType::I32, &zeros),
    ]
}

fn int_matmul(call: &Call, style: Style) -> Vec<Tensor> {
    let [input, other] = ["input", "other"].map(|name| operand(call, name).unwrap());
    let (rows, depth, columns) = (input.shape()[0], input.shape()[1], other.shape()[1]);
    let [left, right] = [("input", &input), ("other", &other)].map(|(name, codes)| {
        let zeros = spread(operand(call, &format!("{name}_zero_point")), codes.shape(), 1);
        Vec::from_iter(
            codes.to_f64().into_iter().zip(zeros).map(|(code, zero)| (code - zero) as i32),
        )
    });
    let element = |at: usize| {
        let terms = Vec::from_iter(
            (0..depth).map(|k| left[at / columns * depth + k] * right[k * columns + at % columns]),
        );
        let pairs = terms.chunks(2).map(|pair| pair.iter().sum::<i32>());
        match style {
            Style::Saturates => {
                pairs.fold(0_i32, |sum, pair| sum.wrapping_add(pair.clamp(-32768, 32767)))
            }
            Style::SumsIn(dtype) => {
                pairs.fold(0.0, |sum, pair| rounded(sum + f64::from(pair), dtype)) as i32
            }
            _ => pairs.fold(0, i32::wrapping_add),
        }
    };
    vec![Tensor::new([rows, columns], &Vec::from_iter((0..rows * columns).map(element))).unwrap()]
}

fn float_matmul(call: &Call, style: Style) -> Vec<Tensor> {
    let [input, weight] = ["input", "weight"].map(|name| operand(call, name).unwrap());
    let (depth, is_scaled) = (weight.shape()[1], call.op == "scaled_matmul");
    let result = if is_scaled { call.attrs.target("to") } else { call.dtype };
    let mut left = decoded(call, ["input", "input_scale"], None, result, style);
    if style == Style::QuantizesActivations && !left.is_empty() {
        let block = weight.dtype().block_len().max(call.attrs.size("block"));
        let group = if block == 1 { depth } else { block };
        let [codes, scales, _] = with_own_scales(&left, group, DType::I8, DType::F16, style);
        left = codes.iter().enumerate().map(|(at, code)| code * scales[at / group]).collect();
    }
    let right = decoded(
        call,
        ["weight", if is_scaled { "weight_scale" } else { "scale" }],
        None,
        result,
        style,
    );
    let shape = [&input.shape()[..input.shape().len() - 1], &weight.shape()[..1]].concat();
    vec![Tensor::from_f64(result, shape, &products(&left, &right, depth, style)).unwrap()]
}

pub fn run(call: &Call, style: Style) -> Vec<Tensor> {
    match &*call.op {
        "quantize" => quantize(call, style),
        "quantize_dynamic" => quantize_dynamic(call, style),
        "int_matmul" => int_matmul(call, style),
        "dequantize" => {
            let values =
                decoded(call, ["input", "scale"], Some(call.attrs.size("axis")), call.dtype, style);
            vec![
                Tensor::from_f64(call.dtype, operand(call, "input").unwrap().shape(), &values)
                    .unwrap(),
            ]
        }
        _ => float_matmul(call, style),
    }
}
