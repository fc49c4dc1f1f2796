//! Keeps the first elements of a tensor or an attribute, and skips the rest.

use opinfo_core::{DType, Tensor};
use opinfo_onnx_table::dtype_of;

use super::protobuf::{Field, Reader, Result};

/// Enough for all of a small constant, and for the first rows of a causal attention mask.
const MAX_BYTES: usize = 1 << 14;

/// Elements whose type is not known yet, since a file may give the type after them.
#[derive(Default)]
pub struct FirstElements {
    bytes: Vec<u8>,
    /// Integers, or the bits of floats that are narrower than f32.
    pub numbers: Vec<i64>,
    /// Whether some elements were skipped.
    is_cut: bool,
}

impl FirstElements {
    /// Reads raw data or a list of floats. Both are little-endian bytes in the file.
    pub fn read_bytes(&mut self, reader: &mut Reader, field: Field) -> Result<()> {
        self.is_cut |= !reader.append(field, &mut self.bytes, MAX_BYTES)?;
        Ok(())
    }

    /// The elements, if their type is i64.
    pub fn integers(&self, type_code: i32) -> Option<Vec<i64>> {
        let raw = self.bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes);
        (dtype_of(type_code)? == DType::I64).then(|| raw.chain(self.numbers.clone()).collect())
    }

    /// The finite element of the greatest magnitude.
    pub fn largest(&self, type_code: i32) -> Option<f64> {
        let dtype =
            dtype_of(type_code).filter(|dtype| !dtype.is_complex() && !dtype.is_packed())?;
        let numbers = self.numbers.iter().map(|number| number.to_le_bytes());
        let numbers = numbers.flat_map(|bytes| bytes.into_iter().take(dtype.size()));
        let mut bytes = self.bytes.clone();
        bytes.extend(numbers);
        let values = Tensor::from_bytes(dtype, [bytes.len() / dtype.size()], &bytes).ok()?.to_f64();
        let finite = values.into_iter().filter(|value| value.is_finite());
        let largest = finite.max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        // A tiny result would warn that the whole tensor rounds to zero, which the first elements
        // alone cannot show.
        (!self.is_cut || largest.abs() >= 1.0).then_some(largest)
    }
}
