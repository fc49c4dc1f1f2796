//! Elements that are narrower than a byte. They lie end to end in row-major order, from the lowest
//! bit of each byte on, and zeros fill the last byte.

use std::ops::Range;

use super::{DType, Tensor};

impl Tensor {
    /// The bits of the elements at these flat positions.
    pub(super) fn codes_in(&self, range: Range<usize>) -> impl Iterator<Item = u8> {
        let (width, bytes) = (self.dtype().bits() as usize, self.bytes());
        range.map(move |index| {
            let (byte, shift) = (index * width / 8, index * width % 8);
            let pair = u16::from_le_bytes([bytes[byte], *bytes.get(byte + 1).unwrap_or(&0)]);
            (pair >> shift & ((1 << width) - 1)) as u8
        })
    }

    /// The bits of each element, in a u8 tensor of the same shape.
    pub(crate) fn unpacked(&self) -> Self {
        let codes = Vec::from_iter(self.codes_in(0..self.len()));
        Self::filled(DType::U8, self.shape(), |bytes| bytes.copy_from_slice(&codes))
    }

    /// The tensor of `dtype` whose elements have the low bits of this one's bytes.
    pub(crate) fn packed_as(&self, dtype: DType) -> Self {
        let (width, mut packed) = (dtype.bits() as usize, Self::zeroed(dtype, self.shape()));
        let bytes = packed.bytes_mut();
        for (index, &code) in self.bytes().iter().enumerate() {
            let (byte, shift) = (index * width / 8, index * width % 8);
            let pair = ((u16::from(code) & ((1 << width) - 1)) << shift).to_le_bytes();
            bytes[byte..].iter_mut().zip(pair).for_each(|(byte, bits)| *byte |= bits);
        }
        packed
    }
}
