//! The operands that a kernel or a reference is given, and the outputs that it may return.

use std::ops::{Deref, Index};

use super::{Attrs, Misuse};
use crate::names::UnknownName;
use crate::tensor::DType;

/// The operands of a call by name, as in `args["input"]`, and through [`Attrs`] its attributes.
///
/// Indexing by a name that the call does not have is an error of the run. It is never counted
/// against the library.
///
/// ```
/// use opinfo::{Operands, Tensor};
///
/// fn shifted(args: &Operands<Tensor>) -> Tensor {
///     let shift = args.get("shift").map_or(0.0, |shift| shift.to_f64()[0]);
///     let values: Vec<f64> = args["input"].to_f64().iter().map(|x| x + shift).collect();
///     Tensor::new(args["input"].shape(), &values).unwrap()
/// }
///
/// let info = opinfo::OpInfo::<opinfo::Host>::new("shifted").reference(shifted);
/// ```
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

    /// Takes an operand out. It comes with its index, for [`Self::put_back`].
    pub(crate) fn take(&mut self, name: &str) -> (usize, (String, T)) {
        let index = self.index_of(name);
        (index, self.tensors.remove(index))
    }

    pub(crate) fn put_back(&mut self, (index, named): (usize, (String, T))) {
        self.tensors.insert(index, named);
    }

    fn index_of(&self, name: &str) -> usize {
        let present = || self.tensors.iter().map(|tensor| &tensor.0);
        let index = present().position(|present| present == name);
        index.unwrap_or_else(|| Misuse::raise(UnknownName::new("operand", name, present())))
    }

    /// Every operand, in the op's order.
    pub fn tensors(&self) -> Vec<&T> {
        self.tensors.iter().map(|tensor| &tensor.1).collect()
    }
}

impl<T> Index<&str> for Operands<T> {
    type Output = T;

    fn index(&self, name: &str) -> &T {
        &self.tensors[self.index_of(name)].1
    }
}

impl<T> Deref for Operands<T> {
    type Target = Attrs;

    fn deref(&self) -> &Attrs {
        &self.attrs
    }
}

/// What a kernel or a reference may return: a tensor, a pair, a triple, or a `Vec` of them.
///
/// ```
/// use opinfo::{Host, OpInfo};
///
/// let sin_cos = OpInfo::<Host>::new("sin_cos")
///     .run(|args| Ok((args["input"].map(f32::sin)?, args["input"].map(f32::cos)?)));
/// ```
pub trait Outputs<T>: sealed::Sealed<T> {}

impl<T> Outputs<T> for T {}
impl<T> Outputs<T> for (T, T) {}
impl<T> Outputs<T> for (T, T, T) {}
impl<T> Outputs<T> for Vec<T> {}

/// What a kernel that writes its operands may return: [`Outputs`], or `()`.
///
/// The compiler infers `IS_NOTHING`. Without it the two would overlap, since `T` could be `()`.
pub trait OutputsOrNothing<T, const IS_NOTHING: bool> {
    fn into_outputs(self) -> Vec<T>;
}

impl<T, R: Outputs<T>> OutputsOrNothing<T, false> for R {
    fn into_outputs(self) -> Vec<T> {
        self.into_vec()
    }
}

impl<T> OutputsOrNothing<T, true> for () {
    fn into_outputs(self) -> Vec<T> {
        Vec::new()
    }
}

// `into_vec` is in this private trait so that importing `Outputs` does not add it to every type.
mod sealed {
    pub trait Sealed<T> {
        fn into_vec(self) -> Vec<T>;
    }

    impl<T> Sealed<T> for T {
        fn into_vec(self) -> Vec<T> {
            vec![self]
        }
    }

    impl<T> Sealed<T> for (T, T) {
        fn into_vec(self) -> Vec<T> {
            vec![self.0, self.1]
        }
    }

    impl<T> Sealed<T> for (T, T, T) {
        fn into_vec(self) -> Vec<T> {
            vec![self.0, self.1, self.2]
        }
    }

    impl<T> Sealed<T> for Vec<T> {
        fn into_vec(self) -> Vec<T> {
            self
        }
    }
}
