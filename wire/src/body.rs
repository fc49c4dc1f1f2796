//! The body of a frame, from which a message takes the tensors that its header lists.

use opinfo_core::{DType, Tensor};

use crate::error::MessageError;

/// The part of a body that has not been taken.
pub(crate) enum Body<'a> {
    Bytes(&'a [u8]),
    /// `len` bytes that have not arrived. Each tensor that is taken has zeros, and is added to
    /// `tensors` to be filled.
    Awaited {
        len: usize,
        tensors: &'a mut Vec<Tensor>,
    },
    /// The tensors of an awaited body, once they are filled.
    Tensors(std::vec::IntoIter<Tensor>),
}

impl Body<'_> {
    pub fn take(&mut self, dtype: DType, shape: &[usize]) -> Result<Tensor, MessageError> {
        let Some(needed) = dtype.bytes_for(shape) else {
            // The tensor's own error says what is wrong with the shape.
            return Ok(Tensor::from_bytes(dtype, shape, &[])?);
        };
        match self {
            Self::Bytes(bytes) => {
                let taken = bytes.split_off(..needed).ok_or(MessageError::BodyTooShort)?;
                Ok(Tensor::from_bytes(dtype, shape, taken)?)
            }
            Self::Awaited { len, tensors } => {
                *len = len.checked_sub(needed).ok_or(MessageError::BodyTooShort)?;
                let tensor = Tensor::zeroed(dtype, shape);
                tensors.push(tensor.clone());
                Ok(tensor)
            }
            Self::Tensors(tensors) => tensors.next().ok_or(MessageError::BodyTooShort),
        }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Bytes(bytes) => bytes.is_empty(),
            Self::Awaited { len, .. } => *len == 0,
            Self::Tensors(tensors) => tensors.len() == 0,
        }
    }
}
