//! The arguments that a kernel is called with.

use std::ops::Deref;

use super::Backend;
use crate::call::{Misuse, Operands};

/// What a kernel is given: [`Operands`] in the library's own tensor type, and the device.
///
/// ```
/// use opinfo::{Args, Host, OpInfo, Tensor, ops};
///
/// fn reshape(args: &Args<'_, Host>) -> Result<Tensor, Box<dyn std::error::Error + Send + Sync>> {
///     if args.device() != "cpu" {
///         return Err("not written yet".into());
///     }
///     Ok(Tensor::from_bytes(args.dtype(), args.sizes("shape"), args["input"].bytes())?)
/// }
///
/// let info = OpInfo::<Host>::standard(ops::RESHAPE).run(reshape);
/// ```
pub struct Args<'a, B: Backend> {
    operands: Operands<B::Tensor>,
    device: &'a B::Device,
    /// The name of the first operand that the call marks as written.
    destination: Option<&'a str>,
}

impl<'a, B: Backend> Args<'a, B> {
    #[doc(hidden)]
    pub fn new(
        operands: Operands<B::Tensor>,
        device: &'a B::Device,
        destination: Option<&'a str>,
    ) -> Self {
        Self { operands, device, destination }
    }

    pub(crate) fn destination(&self) -> &'a str {
        self.destination.unwrap_or_else(|| Misuse::raise("the call has no operand to write"))
    }

    /// The device that the operands are on.
    pub fn device(&self) -> &'a B::Device {
        self.device
    }

    /// Runs `work` with mutable access to some operands. Meanwhile, the arguments lack them.
    pub(crate) fn with_mutable<const N: usize, R>(
        &mut self,
        names: &[String; N],
        work: impl FnOnce(&Self, [&mut B::Tensor; N]) -> R,
    ) -> R {
        let mut taken = names.each_ref().map(|name| self.operands.take(name));
        let result = work(self, taken.each_mut().map(|(_, (_, tensor))| tensor));
        taken.into_iter().rev().for_each(|operand| self.operands.put_back(operand));
        result
    }
}

impl<B: Backend> Deref for Args<'_, B> {
    type Target = Operands<B::Tensor>;

    fn deref(&self) -> &Self::Target {
        &self.operands
    }
}
