//! What a worker is asked to run.

use super::{Attrs, View, viewed};
use crate::tensor::{DType, Tensor, Window};

/// One operand of a call.
#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    /// The operand's name.
    pub name: String,
    /// What is uploaded.
    pub storage: Tensor,
    /// The view of `storage` that the kernel gets. With `None` it gets the whole tensor.
    pub view: Option<View>,
    /// Whether a backward call asks for its gradient.
    pub wants_gradient: bool,
    /// Whether the kernel writes it, so that it is read back as one more output.
    pub is_written: bool,
}

impl Input {
    /// An operand that the kernel gets whole and only reads, and whose gradient is not asked for.
    pub fn new(name: &str, storage: Tensor) -> Self {
        Self {
            name: name.to_owned(),
            storage,
            view: None,
            wants_gradient: false,
            is_written: false,
        }
    }

    /// The operand as the kernel sees it, in row-major order.
    pub fn as_seen(&self) -> Tensor {
        viewed(&self.storage, self.view.as_ref())
    }

    /// What the kernel sees of the storage.
    pub(crate) fn window(&self) -> Window {
        let shape = self.storage.shape();
        self.view.as_ref().map_or_else(|| Window::whole(shape), |view| view.window(shape))
    }

    /// The elements of a copy of the storage that the kernel must leave as they are: all of them, or
    /// for a written operand those outside its view.
    pub fn read_only_part(&self, storage: Tensor) -> Tensor {
        if !self.is_written || self.view.is_none() || storage.shape() != self.storage.shape() {
            return storage;
        }
        let mut is_outside = vec![true; storage.len()];
        self.window().positions().into_iter().for_each(|at| is_outside[at] = false);
        let outside = Vec::from_iter((0..storage.len()).filter(|&at| is_outside[at]));
        storage.pick(&[outside.len()], &outside)
    }
}

/// One call of a kernel.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// The op's name, with its variant.
    pub op: String,
    /// The cell's dtype.
    pub dtype: DType,
    /// The operands, in the op's order. Optional ones may be missing.
    pub inputs: Vec<Input>,
    /// The attributes.
    pub attrs: Attrs,
    /// For a backward call, the gradient that reaches the op's first output.
    pub upstream: Option<Tensor>,
}
