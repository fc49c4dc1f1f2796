//! A tiny kernel library over slices. Each op's claims stand next to its kernel.
//!
//! It has two devices. `cpu` takes f32 and f64. `npu` stands for an accelerator that has only
//! pooling and embedding, and only in bf16.

pub mod embedding;
pub mod norm;
pub mod pool;
pub mod swiglu;

use opinfo::half::bf16;
use opinfo::{DType, Device, Element, Host, Workaround};

/// Why a call is refused.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The library as opinfo sees it.
pub fn backend() -> Host {
    Host::new("kernels", env!("CARGO_PKG_VERSION"))
        .with_devices([Device::new("cpu"), Device::new("npu")])
}

/// A float that the kernels store. They compute in `f64`.
pub trait Float: Element {
    /// The exact value.
    fn widen(self) -> f64;
    /// The nearest value of this type.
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

/// How a compiler would run f32 on the `npu`.
fn through_bf16() -> Workaround {
    Workaround::cast("bf16-only", [DType::F32], DType::BF16)
        .reason("the npu takes only bf16")
        .accept_loss()
}
