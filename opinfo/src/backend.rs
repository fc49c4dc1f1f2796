//! What opinfo needs of a tensor library.

use std::fmt::Display;

use crate::conventions::Conventions;
use crate::{DType, Device, Hardware, Tensor, View};

/// A tensor library: its devices, and how tensors get on and off them.
///
/// `open`, autograd and the methods that take a device or a tensor run only in worker processes.
/// The other methods run in the parent too, so they should not touch a driver.
pub trait Backend: Sized + 'static {
    /// The library's tensor.
    type Tensor;
    /// The library's handle to an opened device.
    type Device;
    /// The library's error. Returning one is how a call is refused.
    type Error: Display;

    /// The name that trials and reports carry.
    fn name(&self) -> &str;

    /// The library's version.
    fn version(&self) -> &str;

    /// Every device that claims may name, present on this machine or not.
    fn devices(&self) -> Vec<Device> {
        vec![Device::new("cpu")]
    }

    /// Opens a device. An error means that it is absent, and says why.
    fn open(&self, device: &str) -> Result<Self::Device, Self::Error>;

    /// What an opened device really is. Results and reports record it.
    fn hardware(&self, device: &Self::Device) -> Option<Hardware> {
        let _ = device;
        None
    }

    /// The library's own answer to "does this device support this dtype?", if it has one. The gate
    /// checks it against what is measured.
    fn supports_dtype(&self, device: &Self::Device, dtype: DType) -> Option<bool> {
        let _ = (device, dtype);
        None
    }

    /// Copies a tensor's bytes to the device. Never go through the library's own casts.
    fn upload(&self, tensor: &Tensor, device: &Self::Device) -> Result<Self::Tensor, Self::Error>;

    /// Copies a tensor back, in row-major order and in the dtype that it has.
    fn download(&self, tensor: &Self::Tensor) -> Result<Tensor, Self::Error>;

    /// Takes a view, for the `layout` family. `None` means that the library has no such view, and
    /// the sample is left out.
    fn view(
        &self,
        tensor: &Self::Tensor,
        view: &View,
    ) -> Option<Result<Self::Tensor, Self::Error>> {
        let _ = (tensor, view);
        None
    }

    /// The library's automatic differentiation. With it, every differentiable op gets backward cells.
    fn autograd(&self) -> Option<Autograd<Self>> {
        None
    }

    /// The library's choices where correct libraries differ.
    fn conventions(&self) -> Conventions {
        Conventions::default()
    }

    /// The library's dtypes that opinfo does not have. Reports list them as not covered.
    fn other_dtypes(&self) -> Vec<String> {
        Vec::new()
    }
}

type Track<T, E> = Box<dyn Fn(T) -> Result<T, E>>;
type Differentiate<T, E> = Box<dyn Fn(&T, &T, &[&T]) -> Result<Vec<Option<T>>, E>>;

/// How a library differentiates.
pub struct Autograd<B: Backend> {
    #[doc(hidden)]
    pub track: Track<B::Tensor, B::Error>,
    #[doc(hidden)]
    pub differentiate: Differentiate<B::Tensor, B::Error>,
}

impl<B: Backend> Autograd<B> {
    /// `track(tensor)` marks an operand as wanting a gradient.
    ///
    /// `differentiate(output, upstream, operands)` sends `upstream` back from `output`, and returns
    /// the gradient of each tracked operand: `None` where the library gives none.
    ///
    /// Write `Autograd::<Self>::new(..)`, so that closures know their arguments.
    pub fn new<T, D>(track: T, differentiate: D) -> Self
    where
        T: Fn(B::Tensor) -> Result<B::Tensor, B::Error> + 'static,
        D: Fn(&B::Tensor, &B::Tensor, &[&B::Tensor]) -> Result<Vec<Option<B::Tensor>>, B::Error>
            + 'static,
    {
        Self { track: Box::new(track), differentiate: Box::new(differentiate) }
    }
}
