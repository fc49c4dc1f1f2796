//! Makes a call of gigabytes from a small one, and a small result from that of such a call.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Input;
use crate::tensor::Tensor;

/// How a worker repeats the inputs of a call along their first axis, and which rows it returns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Repetition {
    /// The names of the inputs that are repeated.
    pub inputs: Vec<String>,
    /// How many copies of each follow one another.
    pub times: usize,
    /// The indices of the first axis that are kept of each output.
    pub rows: Vec<usize>,
}

impl Repetition {
    /// The tensor that is uploaded for an input.
    pub fn whole<'a>(&self, input: &'a Input) -> Cow<'a, Tensor> {
        let (part, mut shape) = (&input.storage, input.storage.shape().to_vec());
        if !self.inputs.contains(&input.name) || shape.is_empty() || part.is_empty() {
            return Cow::Borrowed(part);
        }
        shape[0] *= self.times;
        let mut whole = Tensor::zeroed(part.dtype(), &shape);
        let copies = whole.bytes_mut().chunks_exact_mut(part.bytes().len());
        copies.for_each(|copy| copy.copy_from_slice(part.bytes()));
        Cow::Owned(whole)
    }

    /// The kept rows of an output, as far as it has them.
    pub fn kept(&self, output: &Tensor) -> Tensor {
        let Some((&length, rest)) = output.shape().split_first() else { return output.clone() };
        let rows = Vec::from_iter(self.rows.iter().filter(|&&row| row < length));
        let width: usize = rest.iter().product();
        output.pick_by(&[&[rows.len()], rest].concat(), |at| rows[at / width] * width + at % width)
    }
}
