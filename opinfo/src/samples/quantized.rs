//! Draws the codes, the scales and the zero points of a quantized tensor.
//!
//! Codes are drawn as bits, and not by quantizing some floats. So a kernel also meets those that no
//! quantizer of its own would make.

use super::pattern::{Pattern, Target, Values};
use crate::op::{Domain, Quantized, Rng};
use crate::tensor::{BlockFormat, DType, Field, Scalar, Tensor};

/// Ordinary float codes stay below this, so that their scales are normal numbers in f16.
const GREATEST_CODE: f64 = 448.0;

/// One part of a tensor whose codes have the dtype `codes`. `None` if it has no values of the
/// pattern.
pub(super) fn draw(
    part: Quantized,
    codes: DType,
    pattern: Pattern,
    target: &Target,
    shape: &[usize],
    rng: &mut Rng,
) -> Option<Tensor> {
    let (dtype, indices) = (target.dtype, 0..target.count);
    if let Some(format) = dtype.blocks() {
        return blocks(format, pattern, target, shape, rng);
    }
    let (least, greatest) = dtype.range();
    let mut whole = |low: f64, high: f64| {
        indices.clone().map(|_| rng.between(low, high + 1.0).floor().min(high)).collect()
    };
    let values: Vec<f64> = match (part, pattern) {
        (Quantized::Scales, _) => {
            // Values of the usual size then span the codes, and a few are clipped.
            let (low, high) = codes.range();
            let most = if codes.is_float() { GREATEST_CODE } else { i16::MAX.into() };
            let usual = Domain::DEFAULT.high / ((high - low) / 2.0).min(most);
            let scales = indices.map(|_| usual * rng.between(-0.5, 1.5).exp2());
            // Under a power of two, whole numbers fall on ties.
            let fit = |x: f64| if pattern == Pattern::Whole { x.log2().ceil().exp2() } else { x };
            scales.map(fit).collect()
        }
        (Quantized::ZeroPoints, _) => {
            let quarter = ((greatest - least) / 4.0).floor();
            whole(least + quarter, greatest - quarter)
        }
        (Quantized::Source, Pattern::Ordinary) => {
            // Runs of values differ in size, so that a neighbour's scale does not fit them.
            let sizes =
                Vec::from_iter(indices.clone().step_by(16).map(|_| rng.between(-3.0, 0.0).exp2()));
            indices
                .map(|at| sizes[at / 16] * rng.between(target.domain.low, target.domain.high))
                .collect()
        }
        (Quantized::Codes, Pattern::Sweep) => {
            let code = |at: usize| Scalar::of_bits(dtype, at as u64 % (1 << dtype.bits().min(16)));
            indices
                .map(|at| code(at).to_f64())
                .map(|x| if x.is_finite() { x } else { 0.0 })
                .collect()
        }
        (_, Pattern::Ordinary) if dtype.is_float() => {
            let greatest = greatest.min(GREATEST_CODE);
            indices.map(|_| rng.between(-greatest, greatest)).collect()
        }
        _ if dtype.is_float() => {
            return Some(pattern.values(target, rng)?.into_tensor(dtype, shape));
        }
        (_, Pattern::Ordinary) => whole(least, greatest),
        // In the `long` family, these fill an accumulator as fast as any codes can.
        (_, Pattern::Ones | Pattern::Huge) => vec![greatest; target.count],
        (_, Pattern::Constant) if least < 0.0 => vec![least; target.count],
        (_, Pattern::Positive) => whole(greatest.midpoint(0.0).floor(), greatest),
        _ => return Some(pattern.values(target, rng)?.into_tensor(dtype, shape)),
    };
    Some(Tensor::from_floats(dtype, shape, &values))
}

fn blocks(
    format: &BlockFormat,
    pattern: Pattern,
    target: &Target,
    shape: &[usize],
    rng: &mut Rng,
) -> Option<Tensor> {
    use Pattern::*;
    if matches!(pattern, Ones | Constant | Positive | Negative | Sparse | Zeros) {
        let Values::Floats(values) =
            pattern.values(&Target { dtype: DType::F32, ..*target }, rng)?
        else {
            return None;
        };
        return Some(Tensor::from_floats(target.dtype, shape, &values));
    }
    matches!(pattern, Ordinary | Whole | Sweep | Huge | Subnormal | Ties).then_some(())?;
    let mut tensor = Tensor::zeroed(target.dtype, shape);
    for (index, block) in tensor.bytes_mut().chunks_mut(format.bytes).enumerate() {
        // Every third block then has only zero bytes.
        if pattern == Ties && index % 3 == 1 {
            continue;
        }
        block.fill_with(|| rng.below(256) as u8);
        for at in 0..format.len {
            let (width, drawn) = (format.code.width(), format.code.bits(block, at));
            // Each code also moves on by one place from block to block.
            let in_turn =
                ((index * format.len + at + index * format.len / 256) % (1 << width)) as u32;
            let bits = if pattern == Sweep { in_turn } else { drawn };
            format.code.set_bits(
                block,
                at,
                if format.code.value_of(bits).is_nan() { 0 } else { bits },
            );
        }
        let (least, greatest) = format.code.range();
        set_scale(format.scales, greatest.max(-least), pattern, block, format.len, rng);
        set_scale(format.offsets, 2.0, pattern, block, format.len, rng);
    }
    Some(tensor)
}

/// Sets the float among some fields, whose product multiplies numbers of up to `reach`.
fn set_scale(
    fields: &[Field],
    reach: f64,
    pattern: Pattern,
    block: &mut [u8],
    len: usize,
    rng: &mut Rng,
) {
    let Some((float, others)) = fields.split_first() else { return };
    let reach = others.iter().fold(reach, |reach, field| reach * field.range().1);
    let format = float.format().expect("the first scale is a float");
    for start in (0..len).step_by(float.span) {
        let size = match pattern {
            Pattern::Huge => format.max,
            Pattern::Subnormal => format.min_subnormal * (1 + rng.below(2) * rng.below(8)) as f64,
            _ => Domain::DEFAULT.high / reach * rng.between(-1.5, 1.0).exp2(),
        };
        // Only a scale of 16 bits has a sign.
        let sign = if float.width() == 16 { rng.sign() } else { 1.0 };
        float.set_bits(block, start, float.nearest(sign * size));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn one_pattern_has_every_code_of_each_format_that_is_a_number() {
        for (dtype, format) in
            DType::EXTRA.iter().filter_map(|&dtype| Some((dtype, dtype.blocks()?)))
        {
            let target =
                Target { dtype, domain: Domain::DEFAULT, count: 256, order: 0, shrink_level: 0 };
            let tensor =
                blocks(format, Pattern::Sweep, &target, &[256], &mut Rng::new(0, &[])).unwrap();
            let blocks = tensor.bytes().chunks(format.bytes);
            let drawn =
                blocks.flat_map(|block| (0..format.len).map(|at| format.code.bits(block, at)));
            let numbers =
                (0..1 << format.code.width()).filter(|&bits| !format.code.value_of(bits).is_nan());
            assert_eq!(BTreeSet::from_iter(drawn), BTreeSet::from_iter(numbers), "{dtype}");
        }
    }
}
