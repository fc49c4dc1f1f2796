//! Tensors in host memory.

use std::fmt;
use std::sync::Arc;

use bytemuck::{CheckedBitPattern, NoUninit, Pod};

use super::{DType, Scalar};

#[cfg(target_endian = "big")]
compile_error!("opinfo reads tensor bytes as little-endian");

/// A dense, row-major tensor in host memory: what a backend uploads and downloads.
///
/// Two are equal when their dtypes, shapes and bits are. So a NaN equals itself, and 0 is not -0.
/// A clone shares the elements, so it is cheap at any size.
///
/// ```
/// use opinfo::{DType, Tensor};
///
/// let tensor = Tensor::new([2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
/// assert_eq!(tensor.dtype(), DType::F32);
/// assert_eq!(tensor.as_slice::<f32>()?[3], 4.0);
/// assert!(tensor.as_slice::<i32>().is_err());
/// # Ok::<(), opinfo::TensorError>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Tensor {
    dtype: DType,
    shape: Vec<usize>,
    // The bytes are stored as `u64`, so that a slice of any element type is aligned. `Arc`
    // compares the words only if they are not shared.
    words: Arc<Vec<u64>>,
}

/// Data that does not fit a tensor's dtype or shape.
///
/// ```
/// let error = opinfo::Tensor::new([1], &[7u8])?.as_slice::<f32>().unwrap_err();
/// assert_eq!(error.to_string(), "expected f32, got u8");
/// # Ok::<(), opinfo::TensorError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct TensorError(Mismatch);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
enum Mismatch {
    #[error("expected {}, got {got}", Vec::from_iter(expected.iter().map(|d| d.name())).join(" or "))]
    DType { got: DType, expected: Vec<DType> },
    #[error("{bytes} bytes do not make a {dtype} tensor of shape {shape:?}")]
    Length { bytes: usize, dtype: DType, shape: Vec<usize> },
    #[error("{count} values do not fill a tensor of shape {shape:?}")]
    Count { count: usize, shape: Vec<usize> },
    #[error("the last axis of a {dtype} tensor must be a multiple of {}, and its shape is {shape:?}", dtype.block_len())]
    Blocks { dtype: DType, shape: Vec<usize> },
    #[error("a bool tensor holds a byte other than 0 and 1")]
    BoolByte,
}

impl TensorError {
    #[doc(hidden)]
    pub fn unexpected(got: DType, expected: &[DType]) -> Self {
        Self(Mismatch::DType { got, expected: expected.to_vec() })
    }
}

/// A Rust type that is the element of a [`DType`]. Floats of at most 8 bits, 4-bit integers, block
/// formats and the complex dtypes have none: use their bytes.
///
/// `opinfo::dispatch!` goes the other way, from a dtype to its type.
///
/// ```
/// use opinfo::{DType, Element, half::bf16};
///
/// assert_eq!(bf16::DTYPE, DType::BF16);
/// ```
pub trait Element: sealed::Sealed + Copy + 'static {
    /// The dtype whose elements have this type.
    const DTYPE: DType;
}

mod sealed {
    pub trait Sealed: super::NoUninit + super::CheckedBitPattern {}
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),+) => {$(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }
    )+};
}
elements!(
    bool => Bool, u8 => U8, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32,
    i64 => I64, half::f16 => F16, half::bf16 => BF16, f32 => F32, f64 => F64
);

impl Tensor {
    /// Copies `values`, which must fill the shape.
    pub fn new<T: Element>(shape: impl AsRef<[usize]>, values: &[T]) -> Result<Self, TensorError> {
        Self::from_bytes(T::DTYPE, shape, bytemuck::cast_slice(values))
    }

    /// Copies little-endian elements, which must fill the shape. Elements of 4 and 6 bits lie end to
    /// end, from the lowest bit of each byte on. A block format takes its whole blocks.
    ///
    /// ```
    /// use opinfo::{DType, Tensor};
    ///
    /// let tensor = Tensor::from_bytes(DType::F8E4M3, [2], &[0x38, 0x7e])?;
    /// assert_eq!(tensor.to_f64(), [1.0, 448.0]);
    /// # Ok::<(), opinfo::TensorError>(())
    /// ```
    pub fn from_bytes(
        dtype: DType,
        shape: impl AsRef<[usize]>,
        bytes: &[u8],
    ) -> Result<Self, TensorError> {
        let shape = shape.as_ref().to_vec();
        if !shape.last().unwrap_or(&1).is_multiple_of(dtype.block_len()) {
            return Err(TensorError(Mismatch::Blocks { dtype, shape }));
        }
        if dtype.bytes_for(&shape) != Some(bytes.len()) {
            return Err(TensorError(Mismatch::Length { bytes: bytes.len(), dtype, shape }));
        }
        Ok(Self { dtype, shape, words: to_words(bytes) })
    }

    /// Converts `values` to `dtype`: floats round to nearest, integers truncate and wrap. A block
    /// gets the least scales that clip none of its values.
    ///
    /// ```
    /// use opinfo::{DType, Tensor};
    ///
    /// assert_eq!(Tensor::from_f64(DType::BF16, [1], &[259.0])?.to_f64(), [260.0]);
    /// assert_eq!(Tensor::from_f64(DType::U8, [1], &[259.9])?.to_f64(), [3.0]);
    /// # Ok::<(), opinfo::TensorError>(())
    /// ```
    pub fn from_f64(
        dtype: DType,
        shape: impl AsRef<[usize]>,
        values: &[f64],
    ) -> Result<Self, TensorError> {
        let shape = shape.as_ref();
        if values.len() != shape.iter().copied().fold(1, usize::saturating_mul) {
            let (count, shape) = (values.len(), shape.to_vec());
            return Err(TensorError(Mismatch::Count { count, shape }));
        }
        Self::from_bytes(dtype, shape, &encode(dtype, values.iter().copied()))
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether some axis has length zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements as little-endian bytes, packed as [`Self::from_bytes`] takes them.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(self.words.as_slice())[..byte_count(self.dtype, &self.shape)]
    }

    /// The elements, if they are of type `T`.
    pub fn as_slice<T: Element>(&self) -> Result<&[T], TensorError> {
        if self.dtype != T::DTYPE {
            return Err(TensorError::unexpected(self.dtype, &[T::DTYPE]));
        }
        bytemuck::checked::try_cast_slice(self.bytes()).map_err(|_| TensorError(Mismatch::BoolByte))
    }

    /// The elements for writing, if they are of type `T`. Clones of the tensor do not change.
    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T], TensorError> {
        self.as_slice::<T>()?;
        Ok(bytemuck::checked::cast_slice_mut(self.bytes_mut()))
    }

    /// Applies a function to each element, if they are of type `T`.
    ///
    /// ```
    /// use opinfo::Tensor;
    ///
    /// let input = Tensor::new([1, 2], &[4.0f32, -1.0])?;
    /// assert_eq!(input.map(f32::abs)?, Tensor::new([1, 2], &[4.0f32, 1.0])?);
    /// assert_eq!(input.map(|x: f32| x > 0.0)?.as_slice::<bool>()?, [true, false]);
    /// assert!(input.map(f64::abs).is_err());
    /// # Ok::<(), opinfo::TensorError>(())
    /// ```
    pub fn map<T: Element, U: Element>(
        &self,
        function: impl FnMut(T) -> U,
    ) -> Result<Self, TensorError> {
        let values: Vec<U> = self.as_slice()?.iter().copied().map(function).collect();
        Self::new(self.shape(), &values)
    }

    /// The elements as `f64`. That is exact, except for integers above 2^53, and for complex
    /// numbers, which lose their imaginary part.
    pub fn to_f64(&self) -> Vec<f64> {
        self.floats()
    }

    /// Panics unless `values` fill the shape.
    #[doc(hidden)]
    pub fn from_scalars(
        dtype: DType,
        shape: &[usize],
        values: impl IntoIterator<Item = impl Into<Scalar>>,
    ) -> Self {
        Self::from_bytes(dtype, shape, &encode(dtype, values)).expect("values fill the shape")
    }

    /// The elements in row-major order.
    #[doc(hidden)]
    pub fn scalars(&self) -> impl ExactSizeIterator<Item = Scalar> {
        let (dtype, size, bytes) = (self.dtype, self.dtype.size(), self.bytes());
        let unpacked = dtype.is_packed().then(|| self.floats());
        (0..self.len()).map(move |at| match &unpacked {
            None => Scalar::decode(dtype, &bytes[at * size..][..size]),
            Some(values) if dtype.is_integer() => Scalar::Int(values[at] as i128),
            Some(values) => Scalar::Float(values[at]),
        })
    }

    /// The same bytes as a real tensor. A complex tensor gains a last axis of length 2 for its
    /// parts.
    pub(crate) fn in_parts(&self) -> Self {
        let parts = self.dtype.is_complex().then_some(2);
        let shape = self.shape.iter().copied().chain(parts).collect();
        Self { dtype: self.dtype.part(), shape, words: Arc::clone(&self.words) }
    }

    /// A tensor whose bytes are all zero.
    #[doc(hidden)]
    pub fn zeroed(dtype: DType, shape: &[usize]) -> Self {
        let len = byte_count(dtype, shape);
        Self { dtype, shape: shape.to_vec(), words: Arc::new(vec![0; len.div_ceil(8)]) }
    }

    /// The bytes, for writing. They are copied first if another tensor shares them.
    #[doc(hidden)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let len = byte_count(self.dtype, &self.shape);
        &mut bytemuck::cast_slice_mut(Arc::make_mut(&mut self.words).as_mut_slice())[..len]
    }

    /// A copy with bytes of its own, if another tensor shares these.
    #[doc(hidden)]
    pub fn copy_if_shared(&self) -> Option<Self> {
        let copy = || Self { words: Arc::new(self.words.to_vec()), ..self.clone() };
        (Arc::strong_count(&self.words) > 1).then(copy)
    }

    /// A tensor whose elements `fill` writes, as any type of their size.
    pub(crate) fn filled<T: Pod>(
        dtype: DType,
        shape: &[usize],
        fill: impl FnOnce(&mut [T]),
    ) -> Self {
        let mut tensor = Self::zeroed(dtype, shape);
        fill(bytemuck::cast_slice_mut(tensor.bytes_mut()));
        tensor
    }
}

#[inline]
fn byte_count(dtype: DType, shape: &[usize]) -> usize {
    dtype.bytes_for(shape).expect("a tensor has whole blocks, and fits in memory")
}

/// Copies bytes into words, and pads the last word with zeros.
fn to_words(bytes: &[u8]) -> Arc<Vec<u64>> {
    let (whole, rest) = bytes.as_chunks();
    let mut words = Vec::with_capacity(bytes.len().div_ceil(8));
    words.extend(whole.iter().map(|&word| u64::from_le_bytes(word)));
    if !rest.is_empty() {
        words.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
    Arc::new(words)
}

fn encode(dtype: DType, values: impl IntoIterator<Item = impl Into<Scalar>>) -> Vec<u8> {
    let values = values.into_iter();
    if let Some(format) = dtype.blocks() {
        return format.encode(&Vec::from_iter(values.map(|value| value.into().to_f64())));
    }
    let mut bytes = Vec::with_capacity(values.size_hint().0 * dtype.size() + 8);
    let part = dtype.part();
    let mut push = |value: Scalar| {
        // Copying all 8 bytes and then truncating is one store. Copying only the dtype's bytes
        // would be a call of `memcpy`.
        bytes.extend_from_slice(&value.encode(part).to_le_bytes());
        bytes.truncate(bytes.len() - 8 + part.size());
    };
    match dtype.is_complex() {
        true => values.flat_map(|value| value.into().parts()).for_each(push),
        false => values.for_each(|value| push(value.into())),
    }
    if dtype.is_packed() {
        let codes = Tensor { dtype: DType::U8, shape: vec![bytes.len()], words: to_words(&bytes) };
        return codes.packed_as(dtype).bytes().to_vec();
    }
    bytes
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} ", self.dtype, self.shape)?;
        f.debug_list().entries(self.scalars().map(|s| s.to_string())).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_of_any_length_are_kept_and_equal_those_written_in_place() {
        for len in 0..20 {
            let bytes = Vec::from_iter(1..=len as u8);
            let copied = Tensor::from_bytes(DType::U8, [len], &bytes).unwrap();
            assert_eq!(copied.bytes(), bytes);
            assert_eq!(copied, Tensor::filled(DType::U8, &[len], |to| to.copy_from_slice(&bytes)));
        }
    }

    #[test]
    fn bytes_are_shared_until_they_are_written() {
        let tensor = Tensor::from_bytes(DType::C64, [2], &[7; 16]).unwrap();
        assert_eq!(tensor.copy_if_shared(), None);
        for mut other in [tensor.clone(), tensor.in_parts()] {
            assert_eq!(other.bytes().as_ptr(), tensor.bytes().as_ptr());
            assert_ne!(tensor.copy_if_shared().unwrap().bytes().as_ptr(), other.bytes().as_ptr());
            other.bytes_mut()[0] = 0;
            assert_eq!(tensor.bytes(), [7; 16]);
        }
    }
}
