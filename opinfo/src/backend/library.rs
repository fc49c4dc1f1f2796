//! What opinfo needs of a tensor library.

use std::fmt::Display;

use super::conventions::{Conventions, Rule};
use super::{Device, Hardware};
use crate::call::View;
use crate::tensor::{DType, Tensor};

/// A tensor library: its devices, and how tensors get on and off them.
///
/// `open`, autograd and the methods that take a device or a tensor run only in worker processes.
/// The other methods run in the parent too, so they should not touch a driver.
///
/// A method that a later release adds has a default.
///
/// ```
/// use std::error::Error;
///
/// use opinfo::{Backend, Tensor};
///
/// /// The library's tensor.
/// struct Array {
///     shape: Vec<usize>,
///     values: Vec<f32>,
/// }
///
/// struct Arrays;
///
/// impl Backend for Arrays {
///     type Tensor = Array;
///     type Device = ();
///     type Error = Box<dyn Error>;
///
///     fn name(&self) -> &str {
///         "arrays"
///     }
///
///     fn version(&self) -> &str {
///         "1.0.0"
///     }
///
///     fn open(&self, _device: &str) -> Result<(), Self::Error> {
///         Ok(())
///     }
///
///     fn upload(&self, tensor: &Tensor, _device: &()) -> Result<Array, Self::Error> {
///         Ok(Array { shape: tensor.shape().to_vec(), values: tensor.as_slice()?.to_vec() })
///     }
///
///     fn download(&self, array: &Array) -> Result<Tensor, Self::Error> {
///         Ok(Tensor::new(&array.shape, &array.values)?)
///     }
/// }
///
/// let tensor = Tensor::new([2], &[1.0f32, 2.0])?;
/// assert_eq!(Arrays.download(&Arrays.upload(&tensor, &())?)?, tensor);
/// assert!(Arrays.upload(&Tensor::new([1], &[1u8])?, &()).is_err());
/// # Ok::<(), Box<dyn Error>>(())
/// ```
pub trait Backend: Sized + 'static {
    /// The library's tensor.
    type Tensor;
    /// The library's handle to an opened device: `()` if it has none.
    type Device;
    /// The library's error. Returning one is how a call is refused. `Box<dyn Error>` takes the
    /// library's errors and opinfo's alike.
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

    /// Whether a write to one tensor could change the other. A result must not share memory with an
    /// operand, unless the op may return a view. A library that copies on writing needs no answer.
    fn shares_memory(&self, first: &Self::Tensor, second: &Self::Tensor) -> bool {
        let _ = (first, second);
        false
    }

    /// The library's automatic differentiation. If the library has one, every differentiable op
    /// gets backward cells.
    fn autograd(&self) -> Option<Autograd<Self>> {
        None
    }

    /// The library's choices where correct libraries differ.
    fn conventions(&self) -> Conventions {
        Conventions::default()
    }

    /// A preset, and conventions that differ by op, device or dtype. They follow `conventions`.
    fn rules(&self) -> Vec<Rule> {
        Vec::new()
    }

    /// Whether the device still works after a call has failed. If not, the worker is replaced. After
    /// a kernel's assertion, for example, CUDA fails every call of the process.
    ///
    /// The default copies a small tensor to the device and back. The answer counts only if it was
    /// yes before the worker's first call.
    fn survived(&self, device: &Self::Device) -> bool {
        let uploaded = self.upload(&Tensor::zeroed(DType::F32, &[1]), device);
        uploaded.and_then(|tensor| self.download(&tensor)).is_ok()
    }

    /// The library's dtypes that opinfo does not have. Reports list them as not covered.
    fn other_dtypes(&self) -> Vec<String> {
        Vec::new()
    }
}

type Track<T, E> = Box<dyn Fn(T) -> Result<T, E>>;
type Differentiate<T, E> = Box<dyn Fn(&T, &T, &[&T]) -> Result<Vec<Option<T>>, E>>;

/// How a library differentiates.
///
/// Return it from [`Backend::autograd`].
///
/// ```
/// # mod library {
/// #     pub struct Gradients;
/// #     impl Gradients {
/// #         pub fn get(&self, _: &opinfo::Tensor) -> Option<opinfo::Tensor> { None }
/// #     }
/// #     pub fn require_grad(tensor: opinfo::Tensor) -> opinfo::Tensor { tensor }
/// #     pub fn backward(_: &opinfo::Tensor, _: &opinfo::Tensor) -> Gradients { Gradients }
/// # }
/// # type MyBackend = opinfo::Host;
/// let autograd = opinfo::Autograd::<MyBackend>::new(
///     |tensor| Ok(library::require_grad(tensor)),
///     |output, upstream, operands| {
///         let gradients = library::backward(output, upstream);
///         Ok(operands.iter().map(|operand| gradients.get(operand)).collect())
///     },
/// );
/// ```
#[non_exhaustive]
pub struct Autograd<B: Backend> {
    #[doc(hidden)]
    pub track: Track<B::Tensor, B::Error>,
    #[doc(hidden)]
    pub differentiate: Differentiate<B::Tensor, B::Error>,
    #[doc(hidden)]
    pub takes_views: bool,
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
        Self { track: Box::new(track), differentiate: Box::new(differentiate), takes_views: false }
    }

    /// Says that `differentiate` hands `upstream` to the library's kernels as it is. It then gets
    /// strided ones too, as a hand-written backward kernel does.
    #[must_use]
    pub fn takes_views(self) -> Self {
        Self { takes_views: true, ..self }
    }
}
