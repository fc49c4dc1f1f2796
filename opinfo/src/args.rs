//! What a kernel is given, and what it may return.

use std::ops::{Deref, Index};

use crate::{Attrs, Backend, DType, Misuse, UnknownName};

/// The operands of a call by name, as in `args["input"]`, and through [`Attrs`] its attributes.
pub struct Operands<T> {
    dtype: DType,
    tensors: Vec<(String, T)>,
    attrs: Attrs,
}

impl<T> Operands<T> {
    #[doc(hidden)]
    pub fn new(dtype: DType, tensors: Vec<(String, T)>, attrs: Attrs) -> Self {
        Self { dtype, tensors, attrs }
    }

    /// The cell's dtype: that of the op's data, not of a mask or an index.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// An operand that only some samples have, such as a bias.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.tensors.iter().find(|tensor| tensor.0 == name).map(|tensor| &tensor.1)
    }

    /// Every operand with its name, in the op's order.
    #[doc(hidden)]
    pub fn named(&self) -> &[(String, T)] {
        &self.tensors
    }

    pub(crate) fn map<U>(&self, change: impl Fn(&T) -> U) -> Operands<U> {
        let tensors = self.tensors.iter().map(|(name, tensor)| (name.clone(), change(tensor)));
        Operands::new(self.dtype, tensors.collect(), self.attrs.clone())
    }

    /// Every operand, in the op's order.
    pub fn tensors(&self) -> Vec<&T> {
        self.tensors.iter().map(|tensor| &tensor.1).collect()
    }
}

impl<T> Index<&str> for Operands<T> {
    type Output = T;

    fn index(&self, name: &str) -> &T {
        self.get(name).unwrap_or_else(|| {
            let present = self.tensors.iter().map(|tensor| &tensor.0);
            Misuse::raise(UnknownName::new("operand", name, present))
        })
    }
}

impl<T> Deref for Operands<T> {
    type Target = Attrs;

    fn deref(&self) -> &Attrs {
        &self.attrs
    }
}

/// What a kernel is given: [`Operands`] in the library's own tensor type, and the device.
pub struct Args<'a, B: Backend> {
    operands: Operands<B::Tensor>,
    device: &'a B::Device,
}

impl<'a, B: Backend> Args<'a, B> {
    #[doc(hidden)]
    pub fn new(operands: Operands<B::Tensor>, device: &'a B::Device) -> Self {
        Self { operands, device }
    }

    /// The device that the operands are on.
    pub fn device(&self) -> &'a B::Device {
        self.device
    }
}

impl<B: Backend> Deref for Args<'_, B> {
    type Target = Operands<B::Tensor>;

    fn deref(&self) -> &Self::Target {
        &self.operands
    }
}

mod sealed {
    pub trait Sealed<T> {}
    impl<T> Sealed<T> for T {}
    impl<T> Sealed<T> for (T, T) {}
    impl<T> Sealed<T> for Vec<T> {}
}

/// What a kernel or a reference may return: a tensor, a pair, or a `Vec` of them.
pub trait Outputs<T>: sealed::Sealed<T> {
    /// The tensors, in order.
    fn into_vec(self) -> Vec<T>;
}

impl<T> Outputs<T> for T {
    fn into_vec(self) -> Vec<T> {
        vec![self]
    }
}

impl<T> Outputs<T> for (T, T) {
    fn into_vec(self) -> Vec<T> {
        vec![self.0, self.1]
    }
}

impl<T> Outputs<T> for Vec<T> {
    fn into_vec(self) -> Vec<T> {
        self
    }
}
