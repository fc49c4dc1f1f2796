//! The mock library's backend: its devices, its conventions and the dtypes that it advertises.

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};

use opinfo::conventions::{Choice, Conventions, Preset, Promotion, Rule};
use opinfo::{Backend, DType, Device, Family, Hardware, Host, Tensor};

/// The host backend, with devices that can be absent.
pub struct Mock(pub Host);

pub type Error = <Host as Backend>::Error;

/// Once a kernel has set this, every call of the process fails, as it does after an assertion in CUDA.
pub static IS_SPOILED: AtomicBool = AtomicBool::new(false);

fn device_descriptions() -> String {
    env::var("MOCK_DEVICES").unwrap_or_else(|_| "cpu".into())
}

/// Reads a name and its settings, as in `gpu+absent+optional`.
fn device(description: &str) -> Device {
    let mut words = description.split('+');
    // The large samples of the standard ops would only slow the tests down.
    let device = Device::new(words.next().unwrap()).largest_sample(100);
    words.fold(device, |device, setting| match setting {
        "absent" | "hangs" | "panics" => device,
        "optional" => device.optional(),
        "exclusive" => device.exclusive(),
        "quick" => device.quick(),
        "large" => device.largest_sample(2100),
        "no-workers" => device.workers(0),
        "f32" => device.dtypes([DType::F32]),
        "few" => {
            device.dtypes([DType::U8, DType::I8, DType::I32, DType::F16, DType::F32, DType::F64])
        }
        "basic" => device.families([Family::Basic]),
        _ => panic!("unknown device setting {setting}"),
    })
}

impl Backend for Mock {
    type Tensor = Tensor;
    type Device = String;
    type Error = Error;

    fn name(&self) -> &str {
        self.0.name()
    }

    fn version(&self) -> &str {
        self.0.version()
    }

    fn devices(&self) -> Vec<Device> {
        device_descriptions().split(' ').map(device).collect()
    }

    fn open(&self, device: &str) -> Result<String, Error> {
        if let Ok(dir) = env::var("MOCK_OPENED") {
            std::fs::write(format!("{dir}/opened-{device}"), "")?;
        }
        assert!(!device_descriptions().contains(&format!("{device}+panics")), "no such key");
        if device_descriptions().contains(&format!("{device}+hangs")) {
            crate::kernels::hang();
        }
        match device_descriptions().contains(&format!("{device}+absent")) {
            true => Err("no driver is installed".into()),
            false => self.0.open(device),
        }
    }

    fn hardware(&self, _device: &String) -> Option<Hardware> {
        let mut hardware = Hardware::new("mock adapter", "mock driver 2.0");
        hardware.software = true;
        env::var_os("MOCK_SUPPORTS").map(|_| hardware)
    }

    fn supports_dtype(&self, _device: &String, dtype: DType) -> Option<bool> {
        let answers = env::var("MOCK_SUPPORTS").ok()?;
        let answer =
            answers.split(' ').find(|word| word.trim_start_matches('-') == dtype.name())?;
        Some(!answer.starts_with('-'))
    }

    fn upload(&self, tensor: &Tensor, device: &String) -> Result<Tensor, Error> {
        match IS_SPOILED.load(Ordering::Relaxed) {
            true => Err("device-side assert triggered".into()),
            false => self.0.upload(tensor, device),
        }
    }

    fn download(&self, tensor: &Tensor) -> Result<Tensor, Error> {
        self.0.download(tensor)
    }

    fn conventions(&self) -> Conventions {
        let mut conventions = Conventions::default();
        match env::var("MOCK_CONVENTION").as_deref() {
            Ok("refuses-by-panic") => conventions.refuses_by_panic = true,
            Ok("no-promotion") => conventions.promotion = Promotion::None,
            Ok("array-api") => conventions.promotion = Promotion::ArrayApi,
            Ok(other) => panic!("unknown convention {other}"),
            Err(_) => {}
        }
        conventions
    }

    fn rules(&self) -> Vec<Rule> {
        vec![Rule::new([Choice::Preset(Preset::PyTorch)])]
    }

    fn other_dtypes(&self) -> Vec<String> {
        vec!["f4".into()]
    }
}
