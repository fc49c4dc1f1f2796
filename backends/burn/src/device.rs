//! burn's devices: how they are probed, and how they are opened.

use std::time::Duration;

use burn::tensor::Device;
use opinfo::{DType, Family, Hardware};

/// WGSL allows `exp` 3 + 2|x| ULP, and f32 ends at x = 88. That covers `log`, `sqrt` and `tanh` too.
const EXP_ULPS: f64 = 3.0 + 2.0 * 88.0;

pub fn settings() -> Vec<opinfo::Device> {
    vec![opinfo::Device::new("flex"), wgpu_settings()]
}

/// Every new shape or layout can cost a shader, and some of `matmul` take seconds to compile.
fn wgpu_settings() -> opinfo::Device {
    // WGSL has no integer narrower than 32 bits. u8 stands for the four, since a shader that fails
    // to compile is tried again on each call.
    let left_out = [DType::I8, DType::I16, DType::U16];
    opinfo::Device::new("wgpu")
        .quick_except([Family::Range, Family::Special, Family::Invalid])
        .dtypes(DType::ALL.iter().copied().filter(|dtype| !left_out.contains(dtype)))
        .sample_limit(Duration::from_secs(60))
        .function_error(EXP_ULPS * f64::from(f32::EPSILON))
}

/// An opened device.
pub struct Opened {
    pub(crate) device: Device,
    pub(crate) hardware: Option<Hardware>,
}

pub fn open(name: &str) -> Result<Opened, String> {
    match name {
        "wgpu" => open_wgpu(),
        _ => Ok(Opened { device: Device::flex(), hardware: None }),
    }
}

#[cfg(feature = "wgpu")]
fn open_wgpu() -> Result<Opened, String> {
    use burn::tensor::wgpu::wgpu::DeviceType;

    let (device, setup) = Device::wgpu_options().init_with_setup().map_err(|e| e.to_string())?;
    let info = setup.adapter.get_info();
    let hardware = Hardware {
        driver: format!("{} {}, {:?}", info.driver, info.driver_info, info.backend),
        software: info.device_type == DeviceType::Cpu,
        adapter: info.name,
    };
    Ok(Opened { device, hardware: Some(hardware) })
}

#[cfg(not(feature = "wgpu"))]
fn open_wgpu() -> Result<Opened, String> {
    Err("built without it: add `--features opinfo-burn/wgpu`".into())
}
