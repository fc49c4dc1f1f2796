//! Operands and results.
//!
//! burn's calls take their tensors by value, and many write into one that no one else holds. So an
//! operand is moved into the call, as in `x.neg()`, unless it is kept, as in `x.clone().neg()`.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use burn::tensor::kind::Basic;
use burn::tensor::{Device, Tensor};
use opinfo::View;

use crate::data::{to_burn, to_host};
use crate::erased::Erased;
use crate::refusal::refuse;

/// A tensor on a device, or a view of one.
pub struct Value {
    storage: Rc<Storage>,
    view: Option<View>,
    /// The axes of length 1 that burn keeps and the op's result lacks: reduced axes, and the one
    /// axis of a scalar.
    dropped: Vec<usize>,
}

struct Storage {
    /// `None` once it was moved into a call.
    tensor: RefCell<Option<Erased>>,
    kept: Cell<bool>,
    uploaded: Option<opinfo::Tensor>,
}

impl<T: Into<Erased>> From<T> for Value {
    fn from(tensor: T) -> Self {
        Self::new(tensor.into(), None)
    }
}

impl Value {
    fn new(tensor: Erased, uploaded: Option<opinfo::Tensor>) -> Self {
        let kept = Cell::new(uploaded.is_none());
        let storage = Storage { tensor: RefCell::new(Some(tensor)), kept, uploaded };
        Self { storage: Rc::new(storage), view: None, dropped: Vec::new() }
    }

    pub(crate) fn upload(tensor: &opinfo::Tensor, device: &Device) -> Self {
        let value =
            Self::new(Erased::new(to_burn(tensor, tensor.shape()), device), Some(tensor.clone()));
        value.in_shape(tensor.shape())
    }

    /// What an operand was made from.
    pub(crate) fn uploaded(&self) -> &opinfo::Tensor {
        self.storage.uploaded.as_ref().expect("it is an operand, and no result")
    }

    pub(crate) fn download(&self) -> Result<opinfo::Tensor, String> {
        let Some(tensor) = self.storage.tensor.borrow().clone() else {
            // The operand was moved into the call, so the call cannot have changed anything that
            // the caller still holds.
            return Ok(self.uploaded().clone());
        };
        let data = tensor.into_data();
        let stays =
            |&(axis, &length): &(usize, &usize)| length != 1 || !self.dropped.contains(&axis);
        let shape: Vec<usize> =
            data.shape().iter().enumerate().filter(stays).map(|x| *x.1).collect();
        to_host(&data, &shape)
    }

    /// The view is taken only when a call needs it, so that the view can be the only owner of its
    /// storage.
    pub(crate) fn view(&self, view: &View) -> Self {
        Self { storage: self.storage.clone(), view: Some(view.clone()), dropped: Vec::new() }
    }

    /// Leaves these unit axes out when the tensor is downloaded.
    pub(crate) fn dropping(self, axes: &[usize]) -> Self {
        Self { dropped: axes.to_vec(), ..self }
    }

    /// If `shape` is that of a scalar, downloads this vector of one element as a scalar.
    pub(crate) fn in_shape(self, shape: &[usize]) -> Self {
        self.dropping(if shape.is_empty() { &[0] } else { &[] })
    }

    /// Makes calls get a clone of the tensor, so that they must not write into it.
    pub(crate) fn keep(&self) {
        self.storage.kept.set(true);
    }

    /// The tensor, for a call.
    pub(crate) fn take(&self) -> Erased {
        let held = &self.storage.tensor;
        let tensor = if self.storage.kept.get() { held.borrow().clone() } else { held.take() };
        let tensor = tensor.expect("a binding takes each operand once");
        let Some(view) = &self.view else { return tensor };
        tensor.view(view).unwrap_or_else(|| refuse(format_args!("burn has no {view:?}")))
    }

    /// The tensor, for a call that needs this rank and kind.
    pub(crate) fn typed<const D: usize, K: Basic + 'static>(&self) -> Tensor<D, K> {
        self.take().typed()
    }
}
