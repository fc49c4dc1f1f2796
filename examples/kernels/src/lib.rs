//! An example kernel library that works on slices. Each op is registered beside its kernel.
//!
//! The library has two devices. `cpu` has every op, mostly in f32 and f64. `npu` imitates an
//! accelerator that has only pooling and embedding, and only in bf16.

pub mod embedding;
pub mod norm;
pub mod pool;
pub mod swiglu;

use opinfo::half::bf16;
use opinfo::{DType, Device, Element, Host, Workaround};

/// The result of a kernel. An error means that the kernel refuses the call.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Describes the library and its devices to opinfo.
pub fn backend() -> Host {
    Host::new("kernels", env!("CARGO_PKG_VERSION"))
        .with_devices([Device::new("cpu"), Device::new("npu")])
}

/// A float type that tensors hold. The kernels compute in `f64`, and round once to this type.
pub trait Float: Element {
    /// Converts to `f64`, which is exact.
    fn widen(self) -> f64;
    /// Rounds to this type.
    fn narrow(value: f64) -> Self;
}

impl Float for f64 {
    fn widen(self) -> f64 {
        self
    }

    fn narrow(value: f64) -> Self {
        value
    }
}

impl Float for f32 {
    fn widen(self) -> f64 {
        self.into()
    }

    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Float for bf16 {
    fn widen(self) -> f64 {
        self.into()
    }

    fn narrow(value: f64) -> Self {
        bf16::from_f32(value as f32)
    }
}

fn unsupported<T>(op: &str, device: &str, dtype: DType) -> Result<T> {
    Err(format!("{op} has no {dtype} kernel on {device}").into())
}

/// The workaround that runs f32 on the `npu`: cast the operands to bf16, and the result back.
fn through_bf16() -> Workaround {
    Workaround::cast("bf16-only", [DType::F32], DType::BF16)
        .reason("the npu takes only bf16")
        .accept_loss()
}
