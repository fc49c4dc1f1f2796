//! Converts whole tensors to and from numbers. The results are those of `Scalar`, but the dtype is
//! looked up once for a tensor and not for each element.

use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::{Pod, cast_slice};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::{Class, DType, FloatFormat, Scalar, Tensor, nearest_f64, truncated};

/// For each dtype that is a mini float, the value of every code.
static MINI_FLOAT_VALUES: LazyLock<Vec<Vec<f64>>> = LazyLock::new(|| {
    let values = |dtype: &DType| match dtype.class() {
        Class::MiniFloat(format) => {
            (0..1 << dtype.bits()).map(|code: u32| format.decode_mini(code as u8)).collect()
        }
        _ => Vec::new(),
    };
    DType::KNOWN.iter().map(values).collect()
});

fn read<T: Pod, U>(bytes: &[u8], convert: impl Fn(T) -> U) -> Vec<U> {
    cast_slice(bytes).iter().map(|&element| convert(element)).collect()
}

fn written<T: Copy, U: Pod>(
    dtype: DType,
    shape: &[usize],
    values: &[T],
    convert: impl Fn(T) -> U,
) -> Tensor {
    Tensor::filled(dtype, shape, |elements: &mut [U]| {
        assert_eq!(elements.len(), values.len(), "values fill the shape");
        for (element, &value) in elements.iter_mut().zip(values) {
            *element = convert(value);
        }
    })
}

impl Tensor {
    /// The elements as `f64`. A complex number gives its real part.
    pub(crate) fn floats(&self) -> Vec<f64> {
        self.floats_in(0..self.len())
    }

    /// [`Self::floats`] of the elements at these flat positions.
    pub(crate) fn floats_in(&self, range: Range<usize>) -> Vec<f64> {
        let dtype = self.dtype();
        if let Some(format) = dtype.blocks() {
            let blocks = &self.bytes()[range.start / format.len * format.bytes..];
            let terms = format.terms(blocks).skip(range.start % format.len).take(range.len());
            return terms.map(|[scaled, offset]| scaled + offset).collect();
        }
        if dtype.is_packed() {
            return self
                .codes_in(range)
                .map(|code| Scalar::of_bits(dtype, code.into()).to_f64())
                .collect();
        }
        let bytes = self.bytes_in(range.clone());
        match (dtype, dtype.class()) {
            (DType::F64, _) => read(bytes, |x: f64| x),
            (DType::F32, _) => read(bytes, |x: f32| x.into()),
            (DType::BF16, _) => {
                read(bytes, |bits: u16| f32::from_bits(u32::from(bits) << 16).into())
            }
            (DType::F16, _) => {
                let mut wide = vec![0.0; range.len()];
                cast_slice::<_, f16>(bytes).convert_to_f32_slice(&mut wide);
                wide.iter().map(|&x| x.into()).collect()
            }
            (_, Class::MiniFloat(_)) => {
                let values = &MINI_FLOAT_VALUES[dtype as usize];
                read(bytes, |byte: u8| values[usize::from(byte)])
            }
            (_, Class::Complex(_)) => {
                let parts = self.in_parts().floats_in(2 * range.start..2 * range.end);
                parts.into_iter().step_by(2).collect()
            }
            _ => self.integers_in(range).into_iter().flatten().map(nearest_f64).collect(),
        }
    }

    /// The elements as `f64`, in pieces that stay in the CPU's cache. Each piece comes with the
    /// position of its first element.
    pub(crate) fn float_pieces(&self) -> impl Iterator<Item = (usize, Vec<f64>)> {
        const PIECE: usize = 4096;
        let piece = |start: usize| (start, self.floats_in(start..self.len().min(start + PIECE)));
        (0..self.len()).step_by(PIECE).map(piece)
    }

    /// The elements as integers. `None` unless the dtype is an integer or bool.
    pub(crate) fn integers(&self) -> Option<Vec<i128>> {
        self.integers_in(0..self.len())
    }

    fn integers_in(&self, range: Range<usize>) -> Option<Vec<i128>> {
        if self.dtype().is_packed() {
            let whole = || self.floats_in(range).into_iter().map(truncated).collect();
            return self.dtype().is_integer().then(whole);
        }
        let bytes = self.bytes_in(range);
        Some(match self.dtype() {
            DType::Bool | DType::U8 => read(bytes, |x: u8| x.into()),
            DType::U16 => read(bytes, |x: u16| x.into()),
            DType::U32 => read(bytes, |x: u32| x.into()),
            DType::U64 => read(bytes, |x: u64| x.into()),
            DType::I8 => read(bytes, |x: i8| x.into()),
            DType::I16 => read(bytes, |x: i16| x.into()),
            DType::I32 => read(bytes, |x: i32| x.into()),
            DType::I64 => read(bytes, |x: i64| x.into()),
            _ => return None,
        })
    }

    fn bytes_in(&self, range: Range<usize>) -> &[u8] {
        let size = self.dtype().size();
        &self.bytes()[size * range.start..size * range.end]
    }

    /// Panics unless `values` fill the shape.
    pub(crate) fn from_floats(dtype: DType, shape: &[usize], values: &[f64]) -> Self {
        match dtype.class() {
            Class::Blocks(format) => {
                let blocks = Self::from_bytes(dtype, shape, &format.encode(values));
                return blocks.expect("values fill the shape in whole blocks");
            }
            Class::MiniFloat(format) if !dtype.is_packed() => {
                return written(dtype, shape, values, |x| format.encode_mini(x));
            }
            Class::MiniFloat(_) => return Self::from_scalars(dtype, shape, values.iter().copied()),
            _ => {}
        }
        match dtype {
            DType::F64 => written(dtype, shape, values, |x| x),
            DType::F32 => written(dtype, shape, values, |x| x as f32),
            DType::BF16 => {
                written(dtype, shape, values, |x| bf16::from_f32(FloatFormat::BF16.round(x) as f32))
            }
            DType::F16 => {
                let wide: Vec<_> =
                    values.iter().map(|&x| FloatFormat::F16.round(x) as f32).collect();
                Self::filled(dtype, shape, |halves: &mut [f16]| {
                    halves.convert_from_f32_slice(&wide)
                })
            }
            DType::Bool => written(dtype, shape, values, |x| u8::from(x != 0.0)),
            DType::C64 | DType::C128 => Self::from_scalars(dtype, shape, values.iter().copied()),
            _ => {
                let whole: Vec<i128> = values.iter().map(|&x| truncated(x)).collect();
                Self::from_integers(dtype, shape, &whole)
            }
        }
    }

    /// Panics unless `values` fill the shape.
    pub(crate) fn from_integers(dtype: DType, shape: &[usize], values: &[i128]) -> Self {
        match dtype {
            DType::Bool => written(dtype, shape, values, |x| u8::from(x != 0)),
            DType::U8 | DType::I8 => written(dtype, shape, values, |x| x as u8),
            DType::U16 | DType::I16 => written(dtype, shape, values, |x| x as u16),
            DType::U32 | DType::I32 => written(dtype, shape, values, |x| x as u32),
            DType::U64 | DType::I64 => written(dtype, shape, values, |x| x as u64),
            _ => Self::from_scalars(dtype, shape, values.iter().copied()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dtype_is_written_and_read_as_its_scalars_are() {
        let halves = (0..=u16::MAX).map(|bits| f16::from_bits(bits).to_f64());
        let floats: Vec<f64> =
            halves.flat_map(|x| [x, x * 1.0004, x * 3e-38, x * 7e15, x * 1e34]).collect();
        let integers: Vec<i128> = floats.iter().map(|&x| x as i128).collect();
        let shape = [floats.len()];
        for &dtype in DType::KNOWN {
            let tensor = Tensor::from_floats(dtype, &shape, &floats);
            assert!(tensor == Tensor::from_scalars(dtype, &shape, floats.clone()), "{dtype}");
            let whole = Tensor::from_integers(dtype, &shape, &integers);
            assert!(whole == Tensor::from_scalars(dtype, &shape, integers.clone()), "{dtype}");

            let same = |(a, b): (f64, Scalar)| a == b.to_f64() || a.is_nan() && b.to_f64().is_nan();
            assert!(tensor.floats().into_iter().zip(tensor.scalars()).all(same), "{dtype}");
            let read = whole.integers().map(|read| read.into_iter().map(Scalar::Int));
            assert_eq!(read.is_some(), dtype.is_integer() || dtype == DType::Bool);
            assert!(read.is_none_or(|read| read.eq(whole.scalars())), "{dtype}");
        }
    }
}
