//! What a worker is asked to run.

use serde::{Deserialize, Serialize};

use super::{Attrs, Repetition, View, viewed};
use crate::tensor::{DType, Tensor, Window};

/// How many elements at least follow a destination. That is the widest vector of bytes.
const GUARD_ELEMENTS: usize = 64;
/// In every float dtype this gives a finite value, which computing on it changes.
const GUARD_BYTE: u8 = 0x3d;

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
    /// Whether `view` is taken of the written input's storage, of which `storage` is then a copy.
    pub overlaps_written: bool,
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
            overlaps_written: false,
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

    /// A written operand that is no view, as the start of a longer storage. The elements after it
    /// show a write past its end.
    pub fn guarded(&self) -> Option<Self> {
        let (dtype, mut shape) = (self.storage.dtype(), self.storage.shape().to_vec());
        if !self.is_written || self.view.is_some() || self.storage.is_empty() {
            return None;
        }
        let view = match shape.first() {
            Some(&len) => View::Narrow { axis: 0, start: 0, len },
            None => View::Select { axis: 0, index: 0 },
        };
        shape.resize(shape.len().max(1), 1);
        shape[0] += GUARD_ELEMENTS.div_ceil(self.storage.len() / shape[0]);
        let mut bytes = self.storage.bytes().to_vec();
        let filler = if dtype == DType::Bool { 1 } else { GUARD_BYTE };
        bytes.resize(dtype.bytes_for(&shape)?, filler);
        let storage = Tensor::from_bytes(dtype, shape, &bytes).ok()?;
        Some(Self { storage, view: Some(view), ..self.clone() })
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
    /// For a backward call, the gradient that reaches one of the op's outputs.
    pub upstream: Option<Tensor>,
    /// The index of that output.
    pub differentiated: usize,
    /// The storage and the view through which the kernel gets `upstream`, if it is strided.
    pub strided_upstream: Option<Box<Input>>,
    /// What the kernel returns for the forward call, if the gradient depends on which of the right
    /// results it chose. This is for the judge, which otherwise takes the reference's choice.
    pub results: Option<Vec<Tensor>>,
    /// What the results must not share their memory with.
    pub apart_from: ApartFrom,
    /// For a sample of the `huge` family, how the worker repeats the inputs.
    pub repetition: Option<Box<Repetition>>,
    /// Whether the kernel is not run, and the library only says whether it supports the call. Its
    /// answer is one bool.
    pub asks_support: bool,
}

impl Call {
    /// A forward call whose results may lie anywhere.
    pub fn new(op: &str, dtype: DType, inputs: Vec<Input>, attrs: Attrs) -> Self {
        let (upstream, strided_upstream, apart_from, repetition) = Default::default();
        Self {
            op: op.to_owned(),
            dtype,
            inputs,
            attrs,
            upstream,
            differentiated: 0,
            strided_upstream,
            results: None,
            apart_from,
            repetition,
            asks_support: false,
        }
    }

    /// The forward call with the same operands and attributes.
    pub(crate) fn forward(&self) -> Self {
        let untracked = |input: &Input| Input { wants_gradient: false, ..input.clone() };
        Self::new(
            &self.op,
            self.dtype,
            self.inputs.iter().map(untracked).collect(),
            self.attrs.clone(),
        )
    }
}

/// What the results of a call must not share their memory with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApartFrom {
    /// They may lie anywhere.
    #[default]
    Nothing,
    /// The call's operands.
    Operands,
    /// The results of a second call, whose float operands hold their elements in reverse order.
    NextCall,
}
