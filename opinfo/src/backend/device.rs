//! A device of a backend, and how it may be used.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Precision;
use crate::call::{Family, Signature};
use crate::tensor::DType;

/// A device that a backend offers, with the limits under which it is probed.
///
/// ```
/// use std::time::Duration;
///
/// use opinfo::{DType, Device};
///
/// let simulator = Device::new("simulator")
///     .exclusive()
///     .sample_limit(Duration::from_secs(120))
///     .dtypes([DType::BF16, DType::F32])
///     .quick();
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Device(DeviceSettings);

/// The settings of a [`Device`], as the harness reads them.
#[derive(Debug, Clone)]
pub struct DeviceSettings {
    /// The name in trials and claims.
    pub name: String,
    /// How many workers may run at once; `None` is one per core.
    pub workers: Option<usize>,
    /// How long a worker may take to open the device.
    pub start_limit: Duration,
    /// How long one sample may take.
    pub sample_limit: Duration,
    /// The most elements in the operands of one sample.
    pub largest_sample: usize,
    /// Whether one worker at a time may use the device, across processes.
    pub exclusive: bool,
    /// Whether the device may be absent under `OPINFO_REQUIRE=all`.
    pub optional: bool,
    /// Whether only a few samples of each family are run.
    pub quick: bool,
    /// The families that a quick device runs in full, beside `basic`.
    pub in_full: Vec<Family>,
    /// Whether every kernel is compiled anew for each shape.
    pub few_shapes: bool,
    /// The dtypes that are probed.
    pub dtypes: Vec<DType>,
    /// The families that are run.
    pub families: Vec<Family>,
    /// How the device computes.
    pub precision: Precision,
    /// The revision of the protocol that its workers know. Calls that need a later one are left out.
    pub revision: u32,
}

impl DeviceSettings {
    /// The revision that added strided upstream gradients, spread views, whole scalars and repetition.
    pub const LATEST_REVISION: u32 = 1;

    /// Whether the device lists the dtype of a cell's data, and each extra dtype of its roles.
    pub fn probes(&self, signature: &Signature) -> bool {
        let extra = signature.with.values().filter(|dtype| dtype.is_extra());
        extra.chain([&signature.dtype]).all(|dtype| self.dtypes.contains(dtype))
    }
}

/// What an opened device really is.
///
/// Return it from `Backend::hardware`.
///
/// ```
/// let mut hardware = opinfo::Hardware::new("llvmpipe", "Mesa 25.0");
/// hardware.software = true;
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Hardware {
    /// The processor or adapter, such as `llvmpipe (LLVM 19.1.7, 256 bits)`.
    pub adapter: String,
    /// The driver and its version. It is empty where there is none.
    pub driver: String,
    /// Whether the device is emulated on the CPU.
    pub software: bool,
}

impl Hardware {
    /// A device that is not emulated.
    pub fn new(adapter: &str, driver: &str) -> Self {
        Self { adapter: adapter.to_owned(), driver: driver.to_owned(), software: false }
    }
}

impl Device {
    /// A device with one worker per core, 60 s to start and 10 s for a sample.
    pub fn new(name: &str) -> Self {
        Self(DeviceSettings {
            name: name.to_owned(),
            workers: None,
            start_limit: Duration::from_secs(60),
            sample_limit: Duration::from_secs(10),
            largest_sample: usize::MAX,
            exclusive: false,
            optional: false,
            quick: false,
            in_full: Vec::new(),
            few_shapes: false,
            dtypes: DType::ALL.to_vec(),
            families: Family::ALL.to_vec(),
            precision: Precision::default(),
            revision: DeviceSettings::LATEST_REVISION,
        })
    }

    /// Runs at most this many workers at once.
    pub fn workers(mut self, count: usize) -> Self {
        self.0.workers = Some(count);
        self
    }

    /// How long a worker may take to open the device.
    pub fn start_limit(mut self, limit: Duration) -> Self {
        self.0.start_limit = limit;
        self
    }

    /// How long one sample may take before its cell is `hung`.
    pub fn sample_limit(mut self, limit: Duration) -> Self {
        self.0.sample_limit = limit;
        self
    }

    /// Leaves out samples whose operands hold more elements than this.
    pub fn largest_sample(mut self, elements: usize) -> Self {
        self.0.largest_sample = elements;
        self
    }

    /// Admits one worker at a time, across all runs on this machine.
    pub fn exclusive(mut self) -> Self {
        self.0.exclusive = true;
        self
    }

    /// Says that most machines lack the device. `OPINFO_REQUIRE` then requires it only by name.
    pub fn optional(mut self) -> Self {
        self.0.optional = true;
        self
    }

    /// Runs the `basic` samples and only a few of each other family. Findings are shrunk only a
    /// little, and a cell that gets every `basic` sample wrong gets no others.
    pub fn quick(mut self) -> Self {
        self.0.quick = true;
        self
    }

    /// On a [`quick`](Self::quick) device, still runs these families in full. Where a kernel is
    /// compiled for each shape, other values cost little.
    ///
    /// ```
    /// use opinfo::{Device, Family};
    ///
    /// let gpu = Device::new("gpu").quick().in_full([Family::Range, Family::Special]);
    /// ```
    pub fn in_full(mut self, families: impl AsRef<[Family]>) -> Self {
        self.0.in_full = families.as_ref().to_vec();
        self
    }

    /// Says that the device compiles each kernel anew for each shape. Every op then gets few shapes,
    /// and all its patterns of values.
    pub fn few_shapes(mut self) -> Self {
        self.0.few_shapes = true;
        self
    }

    /// Probes only these dtypes.
    pub fn dtypes(mut self, dtypes: impl AsRef<[DType]>) -> Self {
        self.0.dtypes = dtypes.as_ref().to_vec();
        self
    }

    /// Also probes these of [`DType::EXTRA`], which the adapter must then upload or refuse. Reports
    /// show the others as not covered.
    ///
    /// ```
    /// use opinfo::{DType::*, Device};
    ///
    /// let cpu = Device::new("cpu").extra_dtypes([F4E2M1, Q4_0, Q4K]);
    /// ```
    pub fn extra_dtypes(mut self, dtypes: impl AsRef<[DType]>) -> Self {
        self.0.dtypes.extend(dtypes.as_ref());
        self
    }

    /// Runs only these families.
    pub fn families(mut self, families: impl AsRef<[Family]>) -> Self {
        self.0.families = families.as_ref().to_vec();
        self
    }

    /// Declares that matrix products and convolutions round their f32 factors to TF32.
    pub fn tf32(mut self) -> Self {
        self.0.precision.tf32 = true;
        self
    }

    /// Declares the float dtype that sums are accumulated in. Wider data is accumulated as it is.
    pub fn accumulator(mut self, dtype: DType) -> Self {
        self.0.precision.accumulator = Some(dtype);
        self
    }

    /// Declares that transcendental functions are approximate in these dtypes, with an error that
    /// is relative for results above 1 and absolute below. For a dtype, the last call counts.
    ///
    /// ```
    /// use opinfo::{DType, Device};
    ///
    /// let gpu = Device::new("gpu").function_error(DType::FLOATS, 1e-4).function_error([DType::F16], 1e-2);
    /// ```
    pub fn function_error(mut self, dtypes: impl AsRef<[DType]>, error: f64) -> Self {
        self.0.precision.set_function_error(dtypes.as_ref(), error);
        self
    }

    /// Declares that subnormal operands may be read as zero, as WGSL and Metal allow.
    pub fn flushes_operands(mut self) -> Self {
        self.0.precision.flushes_operands = true;
        self
    }
}

#[doc(hidden)]
impl From<Device> for DeviceSettings {
    fn from(device: Device) -> Self {
        device.0
    }
}
