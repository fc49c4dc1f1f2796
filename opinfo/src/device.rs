//! A device of a backend, and how it may be used.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{DType, Family};

/// A device that a backend offers, with the limits under which it is probed.
///
/// ```
/// # use opinfo_core::{DType, Device};
/// # use std::time::Duration;
/// let simulator = Device::new("simulator")
///     .exclusive()
///     .sample_limit(Duration::from_secs(120))
///     .dtypes([DType::BF16, DType::F32])
///     .quick();
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Device(DeviceSettings);

/// Everything that was said of a [`Device`].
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
    /// Whether `OPINFO_REQUIRE=all` lets it be absent.
    pub optional: bool,
    /// Whether only a few samples of each family are run.
    pub quick: bool,
    /// The families that a quick device runs whole, beside `basic`.
    pub quick_except: Vec<Family>,
    /// The dtypes that are probed.
    pub dtypes: Vec<DType>,
    /// The families that are run.
    pub families: Vec<Family>,
    /// How the device computes.
    pub precision: Precision,
}

/// The ways in which a device computes less precisely by design.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Precision {
    /// Whether f32 factors of matrix products are rounded to TF32.
    pub tf32: bool,
    /// The float dtype that sums are accumulated in, if not f32 or wider.
    pub accumulator: Option<DType>,
    /// The error of transcendental functions: relative above 1, absolute below.
    pub function_error: f64,
    /// The same in f16 alone, if it is larger there.
    pub function_error_f16: f64,
    /// The same in f32 alone.
    pub function_error_f32: f64,
    /// Whether subnormal operands may be read as zero.
    pub flushes_operands: bool,
}

impl Precision {
    pub(crate) fn function_error_in(&self, dtype: DType) -> f64 {
        self.function_error.max(match dtype {
            DType::F16 => self.function_error_f16,
            DType::F32 => self.function_error_f32,
            _ => 0.0,
        })
    }
}

/// What an opened device really is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hardware {
    /// The processor or adapter, such as `llvmpipe (LLVM 19.1.7, 256 bits)`.
    pub adapter: String,
    /// The driver and its version. It is empty where there is none.
    pub driver: String,
    /// Whether the device is emulated on the CPU.
    pub software: bool,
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
            quick_except: Vec::new(),
            dtypes: DType::ALL.to_vec(),
            families: Family::ALL.to_vec(),
            precision: Precision::default(),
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

    /// As [`Self::quick`], but these families run whole. On a device that compiles a kernel for each
    /// shape, other values cost little.
    pub fn quick_except(mut self, families: impl IntoIterator<Item = Family>) -> Self {
        self.0.quick_except = families.into_iter().collect();
        self.quick()
    }

    /// Probes only these dtypes.
    pub fn dtypes(mut self, dtypes: impl IntoIterator<Item = DType>) -> Self {
        self.0.dtypes = dtypes.into_iter().collect();
        self
    }

    /// Runs only these families.
    pub fn families(mut self, families: impl IntoIterator<Item = Family>) -> Self {
        self.0.families = families.into_iter().collect();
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

    /// Declares approximate transcendental functions, with an error that is relative for results
    /// above 1 and absolute below.
    pub fn function_error(mut self, error: f64) -> Self {
        self.0.precision.function_error = error;
        self
    }

    /// As [`Self::function_error`], for f16 alone. Shading languages state one for each dtype.
    pub fn function_error_f16(mut self, error: f64) -> Self {
        self.0.precision.function_error_f16 = error;
        self
    }

    /// As [`Self::function_error`], for f32 alone.
    pub fn function_error_f32(mut self, error: f64) -> Self {
        self.0.precision.function_error_f32 = error;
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
