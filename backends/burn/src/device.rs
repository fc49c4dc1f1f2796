//! burn's devices: how they are probed, and how they are opened.

use std::time::Duration;

use burn::tensor::Device;
use opinfo::{DType, Family, Hardware};

pub fn settings() -> Vec<opinfo::Device> {
    vec![opinfo::Device::new("flex"), wgpu_settings()]
}

/// Every new shape or layout can cost a shader, and some of `matmul` take seconds to compile.
fn wgpu_settings() -> opinfo::Device {
    // WGSL has no integer narrower than 32 bits. u8 stands for the four, since a shader that fails
    // to compile is tried again on each call.
    let left_out = [DType::I8, DType::I16, DType::U16];
    let mut dtypes = DType::ALL.to_vec();
    dtypes.retain(|dtype| !left_out.contains(dtype));
    let device = opinfo::Device::new("wgpu");
    // A build without the feature leaves the device out on purpose, so its absence is no failure.
    let device = if cfg!(feature = "wgpu") { device } else { device.optional() };
    device
        .quick()
        .in_full([Family::Range, Family::Special, Family::Invalid])
        .dtypes(dtypes)
        // lavapipe ends every loop of a shader after 65,535 rounds.
        .largest_sample(1 << 16)
        .sample_limit(Duration::from_secs(60))
        // WGSL's "Floating Point Accuracy" allows this much of `sin` and `cos`, and of `atan`
        // in f32 and `log` in f16. It has no f64, which is therefore held to the usual bounds.
        .function_error([DType::F16], 2f64.powi(-7))
        .function_error([DType::F32], 2f64.powi(-11))
        .flushes_operands()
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
    let driver = format!("{} {}, {:?}", info.driver, info.driver_info, info.backend);
    let mut hardware = Hardware::new(&info.name, &driver);
    hardware.software = info.device_type == DeviceType::Cpu;
    Ok(Opened { device, hardware: Some(hardware) })
}

#[cfg(not(feature = "wgpu"))]
fn open_wgpu() -> Result<Opened, String> {
    Err("built without it: add `--features opinfo-burn/wgpu`".into())
}
