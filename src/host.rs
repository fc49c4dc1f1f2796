//! [`Host`], the ready-made backend for kernels that work on slices.

use std::error::Error;

use opinfo_core::conventions::{Conventions, Rule};
use opinfo_core::{Backend, Device, Tensor};

/// The backend for kernels over plain slices: its tensor type is opinfo's own [`Tensor`].
///
/// A kernel refuses a call by returning any error, with `?` or as `Err("why".into())`. Its
/// operands are always contiguous. `args.device()` is the name of the device that is being probed.
///
/// ```
/// use opinfo::half::bf16;
/// use opinfo::{Backend, DType, Device, Host};
///
/// opinfo::register! { Host:
///     OpInfo::new("negate")
///         .dtypes("scalar", [DType::BF16])
///         .samples(|samples| {
///             samples.basic("vector").operand("input", [7]);
///         })
///         .run(|args| {
///             if args.device() == "simd" {
///                 return Err("not written yet".into());
///             }
///             Ok(args["input"].map(|x: bf16| -x)?)
///         })
/// }
///
/// let host = Host::new("kernels", "1.0.0").with_devices([Device::new("scalar"), Device::new("simd")]);
/// assert_eq!(host.devices().len(), 2);
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Host {
    name: String,
    version: String,
    devices: Vec<Device>,
    conventions: Conventions,
    rules: Vec<Rule>,
}

impl Host {
    /// A library of this name and version, with one device `cpu` and the default conventions.
    pub fn new(name: &str, version: &str) -> Self {
        Self {
            name: name.to_owned(),
            version: version.to_owned(),
            devices: vec![Device::new("cpu")],
            conventions: Conventions::default(),
            rules: Vec::new(),
        }
    }

    /// Replaces the devices. All of them count as present.
    pub fn with_devices(mut self, devices: impl IntoIterator<Item = Device>) -> Self {
        self.devices = devices.into_iter().collect();
        self
    }

    /// Replaces the conventions.
    pub fn with_conventions(mut self, conventions: Conventions) -> Self {
        self.conventions = conventions;
        self
    }

    /// Adds a preset, or conventions that differ by op, device or dtype.
    pub fn with_rules(mut self, rules: impl IntoIterator<Item = Rule>) -> Self {
        self.rules.extend(rules);
        self
    }
}

impl Backend for Host {
    type Tensor = Tensor;
    type Device = String;
    type Error = Box<dyn Error + Send + Sync>;

    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> &str {
        &self.version
    }

    fn devices(&self) -> Vec<Device> {
        self.devices.clone()
    }

    fn open(&self, device: &str) -> Result<String, Self::Error> {
        Ok(device.to_owned())
    }

    fn upload(&self, tensor: &Tensor, _device: &String) -> Result<Tensor, Self::Error> {
        Ok(tensor.clone())
    }

    fn download(&self, tensor: &Tensor) -> Result<Tensor, Self::Error> {
        Ok(tensor.clone())
    }

    fn conventions(&self) -> Conventions {
        self.conventions
    }

    fn rules(&self) -> Vec<Rule> {
        self.rules.clone()
    }
}
