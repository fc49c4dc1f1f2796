//! burn's devices, and how they are opened.

use burn::tensor::Device;

pub fn settings() -> Vec<opinfo::Device> {
    vec![opinfo::Device::new("flex"), opinfo::Device::new("wgpu")]
}

/// An opened device.
pub struct Opened {
    pub(crate) device: Device,
}

pub fn open(name: &str) -> Result<Opened, String> {
    match name {
        "wgpu" => open_wgpu(),
        _ => Ok(Opened { device: Device::flex() }),
    }
}

#[cfg(feature = "wgpu")]
fn open_wgpu() -> Result<Opened, String> {
    let (device, _setup) = Device::wgpu_options().init_with_setup().map_err(|e| e.to_string())?;
    Ok(Opened { device })
}

#[cfg(not(feature = "wgpu"))]
fn open_wgpu() -> Result<Opened, String> {
    Err("this build lacks it: add `--features opinfo-burn/wgpu`".into())
}
