//! The first elements of a tensor or an attribute.

use opinfo_core::{DType, Tensor};
use opinfo_onnx_table::dtype_of;

use super::wire::{Field, Reader, Result};

/// The rest is skipped. This is all of a small constant, and the first rows of a causal mask.
const MOST_BYTES: usize = 1 << 14;

/// The fields that hold elements may come before the one that says their type.
#[derive(Default)]
pub struct Elements {
    bytes: Vec<u8>,
    /// Integers, or the bits of floats that are narrower than f32.
    pub numbers: Vec<i64>,
    is_cut: bool,
}

impl Elements {
    /// Reads raw data, or floats, which a file has in the same layout.
    pub fn read_bytes(&mut self, reader: &mut Reader, field: Field) -> Result<()> {
        self.is_cut |= !reader.append(field, &mut self.bytes, MOST_BYTES)?;
        Ok(())
    }

    /// `None` unless the element type is i64.
    pub fn integers(&self, element: i32) -> Option<Vec<i64>> {
        let raw = self.bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes);
        (dtype_of(element)? == DType::I64).then(|| raw.chain(self.numbers.clone()).collect())
    }

    /// The finite element of the greatest magnitude.
    pub fn largest(&self, element: i32) -> Option<f64> {
        let dtype = dtype_of(element).filter(|dtype| !dtype.is_complex())?;
        let numbers = self.numbers.iter().map(|number| number.to_le_bytes());
        let numbers = numbers.flat_map(|bytes| bytes.into_iter().take(dtype.size()));
        let mut bytes = self.bytes.clone();
        bytes.extend(numbers);
        let values = Tensor::from_bytes(dtype, [bytes.len() / dtype.size()], &bytes).ok()?.to_f64();
        let finite = values.into_iter().filter(|value| value.is_finite());
        let largest = finite.max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        // That the first elements are tiny does not say that all are.
        (!self.is_cut || largest.abs() >= 1.0).then_some(largest)
    }
}
