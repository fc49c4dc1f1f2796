//! The faults that are put into the quantized ops, and the cells that each applies to.

use std::ops::Range;

use opinfo_core::DType::{self, *};
use opinfo_core::{Call, Input, Signature, Tensor};

use super::kernels::{Style, run};

/// Changes the tensors that hold codes and scales: the operands, or the results of a quantizer.
type Edit = fn(&mut [(String, Tensor)]);

pub enum Fault {
    Edits(Edit),
    Computes(Style),
}

/// Where a block has its codes of 4 bits, its float scale, and its float offset.
fn parts_of(format: DType) -> [Range<usize>; 3] {
    match format {
        MXFP8 => [0..0, 0..1, 0..0],
        MXFP4 => [1..17, 0..1, 0..0],
        NVFP4 => [4..36, 0..4, 0..0],
        Q4_0 | IQ4NL => [2..18, 0..2, 0..0],
        Q4_1 => [4..20, 0..2, 2..4],
        Q5_0 => [6..22, 0..2, 0..0],
        Q5_1 => [8..24, 0..2, 2..4],
        Q8_0 => [0..0, 0..2, 0..0],
        Q2K => [16..80, 80..82, 82..84],
        Q3K => [32..96, 108..110, 0..0],
        Q4K => [16..144, 0..2, 2..4],
        Q5K => [48..176, 0..2, 2..4],
        Q6K => [0..128, 208..210, 0..0],
        _ => [0..0, 0..0, 0..0],
    }
}

fn is_nibble(dtype: DType) -> bool {
    matches!(dtype, I4 | U4 | F4E2M1)
}

fn edit_blocks(
    tensors: &mut [(String, Tensor)],
    edit: impl Fn(&mut [u8], &[u8], [Range<usize>; 3]),
) {
    for (_, tensor) in tensors.iter_mut().filter(|(_, tensor)| tensor.dtype().block_len() > 1) {
        let (format, before) = (tensor.dtype(), tensor.clone());
        let size = format.bytes_for(&[format.block_len()]).unwrap();
        let next_blocks = before.bytes().chunks(size).cycle().skip(1);
        for (block, next) in tensor.bytes_mut().chunks_mut(size).zip(next_blocks) {
            edit(block, next, parts_of(format));
        }
    }
}

fn edit_values(tensors: &mut [(String, Tensor)], suffix: &str, edit: impl Fn(&mut Vec<f64>)) {
    if let Some((_, tensor)) =
        tensors.iter_mut().rfind(|(name, tensor)| name.ends_with(suffix) && !tensor.is_empty())
    {
        let mut values = tensor.to_f64();
        edit(&mut values);
        *tensor = Tensor::from_f64(tensor.dtype(), tensor.shape(), &values).unwrap();
    }
}

fn swap_nibbles(tensors: &mut [(String, Tensor)]) {
    let swap = |bytes: &mut [u8]| bytes.iter_mut().for_each(|byte| *byte = byte.rotate_left(4));
    edit_blocks(tensors, |block, _, [codes, ..]| swap(&mut block[codes]));
    let is_codes = |(name, tensor): &&mut (String, Tensor)| {
        is_nibble(tensor.dtype()) && !name.ends_with("point")
    };
    if let Some((_, tensor)) = tensors.iter_mut().rfind(is_codes) {
        let whole_bytes = tensor.len() / 2;
        swap(&mut tensor.bytes_mut()[..whole_bytes]);
    }
}

fn take_next_scale(tensors: &mut [(String, Tensor)]) {
    edit_blocks(tensors, |block, next, [_, scale, _]| {
        block[scale.clone()].copy_from_slice(&next[scale])
    });
    edit_values(tensors, "scale", |scales| scales.rotate_left(1));
}

fn drop_zero_point(tensors: &mut [(String, Tensor)]) {
    edit_blocks(tensors, |block, _, [.., offset]| block[offset].fill(0));
    edit_values(tensors, "zero_point", |zeros| zeros.fill(0.0));
}

/// Only the last block of the last row is lost.
fn drop_last_block(tensors: &mut [(String, Tensor)]) {
    let is_codes =
        |(name, _): &&mut (String, Tensor)| !name.ends_with("scale") && !name.ends_with("point");
    let (_, tensor) = tensors.iter_mut().rfind(is_codes).unwrap();
    let (size, bytes) = (
        tensor.dtype().bytes_for(&[tensor.dtype().block_len().max(32)]).unwrap(),
        tensor.bytes_mut(),
    );
    bytes.iter_mut().rev().take(size).for_each(|byte| *byte = 0);
}

/// With a bias that is off by one, as between f8e4m3 and its fnuz form, every value is doubled.
fn shift_bias(tensors: &mut [(String, Tensor)]) {
    edit_blocks(tensors, |block, _, [_, scale, _]| {
        let step = if scale.len() == 1 { 1 } else { 8 };
        block[scale].iter_mut().for_each(|byte| *byte = byte.saturating_sub(step));
    });
    edit_values(tensors, "scale", |scales| scales.iter_mut().for_each(|scale| *scale *= 2.0));
}

/// The faults that a kernel of this cell could have.
pub fn of_cell(op: &str, signature: &Signature) -> Vec<(&'static str, Fault)> {
    let is_product = op.ends_with("matmul");
    let codes = match op {
        "int_matmul" | "scaled_matmul" => {
            signature.with.get("weight").copied().unwrap_or(signature.dtype)
        }
        _ => *signature.with.values().next().unwrap(),
    };
    let ([nibbles, scale, offset], is_integer) = (parts_of(codes), codes.is_integer());
    let has_zero_point = match op {
        "quantize_dynamic" => is_integer && !codes.is_signed(),
        _ => is_integer && codes != I32,
    };
    let result = signature.with.get("to").copied().unwrap_or(if op == "quantized_matmul" {
        signature.dtype
    } else {
        F32
    });
    let narrow = if result == F16 || result == F32 { F16 } else { BF16 };
    let rounds = op.starts_with("quantize") && !is_product && codes.block_len() == 1;
    let all = [
        ("swapped nibbles", Fault::Edits(swap_nibbles), is_nibble(codes) || !nibbles.is_empty()),
        ("a neighbour's scale", Fault::Edits(take_next_scale), op != "int_matmul"),
        (
            "a dropped zero point",
            Fault::Edits(drop_zero_point),
            has_zero_point || !offset.is_empty(),
        ),
        ("a dropped last block", Fault::Edits(drop_last_block), true),
        (
            "a wrong exponent bias",
            Fault::Edits(shift_bias),
            codes.is_float() || scale.len() % 3 == 1,
        ),
        ("a narrow accumulator", Fault::Computes(Style::SumsIn(narrow)), is_product),
        ("a saturating accumulator", Fault::Computes(Style::Saturates), op == "int_matmul"),
        (
            "undeclared quantized activations",
            Fault::Computes(Style::QuantizesActivations),
            op == "quantized_matmul" && result == F32,
        ),
        ("truncated codes", Fault::Computes(Style::Truncates), rounds && signature.dtype == F32),
        ("codes that wrap", Fault::Computes(Style::Wraps), op == "quantize" && is_integer),
    ];
    all.into_iter().filter(|fault| fault.2).map(|(name, fault, _)| (name, fault)).collect()
}

impl Fault {
    pub fn run(&self, call: &Call) -> Vec<Tensor> {
        let edit = match self {
            Self::Computes(style) => return run(call, *style),
            Self::Edits(edit) => edit,
        };
        let edited = |named: &mut dyn Iterator<Item = (String, Tensor)>| {
            let mut named = Vec::from_iter(named);
            edit(&mut named);
            named
        };
        let of_operands = || {
            let named =
                edited(&mut call.inputs.iter().map(|input| (input.name.clone(), input.as_seen())));
            let inputs = named.into_iter().map(|(name, tensor)| Input::new(&name, tensor));
            run(&Call { inputs: inputs.collect(), ..call.clone() }, Style::DecodesFirst)
        };
        let of_results = || {
            let names = ["codes", "scale", "zero_point"].map(String::from);
            let named = edited(&mut names.into_iter().zip(run(call, Style::DecodesFirst)));
            Vec::from_iter(named.into_iter().map(|(_, tensor)| tensor))
        };
        match &*call.op {
            "quantize_dynamic" => of_results(),
            // It is given its scales, and writes its codes.
            "quantize" if of_results() != run(call, Style::DecodesFirst) => of_results(),
            _ => of_operands(),
        }
    }
}
