//! A test binary for a library that does as its environment says.
//!
//! `PUPPET_OPS` describes the ops (see `script`), and `PUPPET_DEVICES` lists the devices, as in
//! `cpu gpu+absent sim+quick`. `PUPPET_CONVENTION` names one that differs from the default.
//! `PUPPET_SUPPORTS` is what it says of dtypes, as in `f32 -bf16`. With `PUPPET_WORKER` it gates another
//! program: `itself` as `ssh` would start it, or one that is `missing`.

mod kernels;
mod ops;
mod script;

use std::env;
use std::process::ExitCode;

use opinfo::conventions::{Conventions, Promotion};
use opinfo::{Backend, DType, Device, Family, Hardware, Host, Tensor};

/// The host backend, with devices that can be absent.
struct Puppet(Host);

type Error = <Host as Backend>::Error;

fn devices() -> String {
    env::var("PUPPET_DEVICES").unwrap_or_else(|_| "cpu".into())
}

fn device(description: &str) -> Device {
    let mut words = description.split('+');
    // The large samples of the standard ops would only slow the tests down.
    let device = Device::new(words.next().unwrap()).largest_sample(100);
    words.fold(device, |device, setting| match setting {
        "absent" | "panics" => device,
        "optional" => device.optional(),
        "exclusive" => device.exclusive(),
        "quick" => device.quick(),
        "idle" => device.workers(0),
        "f32" => device.dtypes([DType::F32]),
        "few" => {
            device.dtypes([DType::U8, DType::I8, DType::I32, DType::F16, DType::F32, DType::F64])
        }
        "basic" => device.families([Family::Basic]),
        _ => panic!("unknown device setting {setting}"),
    })
}

impl Backend for Puppet {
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
        devices().split(' ').map(device).collect()
    }

    fn open(&self, device: &str) -> Result<String, Error> {
        if let Ok(dir) = env::var("PUPPET_OPENED") {
            std::fs::write(format!("{dir}/opened-{device}"), "")?;
        }
        assert!(!devices().contains(&format!("{device}+panics")), "no such key");
        match devices().contains(&format!("{device}+absent")) {
            true => Err("no driver is installed".into()),
            false => self.0.open(device),
        }
    }

    fn hardware(&self, _device: &String) -> Option<Hardware> {
        let mut hardware = Hardware::new("strings", "hands 2.0");
        hardware.software = true;
        env::var_os("PUPPET_SUPPORTS").map(|_| hardware)
    }

    fn supports_dtype(&self, _device: &String, dtype: DType) -> Option<bool> {
        let answers = env::var("PUPPET_SUPPORTS").ok()?;
        let answer =
            answers.split(' ').find(|word| word.trim_start_matches('-') == dtype.name())?;
        Some(!answer.starts_with('-'))
    }

    fn upload(&self, tensor: &Tensor, device: &String) -> Result<Tensor, Error> {
        self.0.upload(tensor, device)
    }

    fn download(&self, tensor: &Tensor) -> Result<Tensor, Error> {
        self.0.download(tensor)
    }

    fn conventions(&self) -> Conventions {
        let mut conventions = Conventions::default();
        match env::var("PUPPET_CONVENTION").as_deref() {
            Ok("refuses-by-panic") => conventions.refuses_by_panic = true,
            Ok("no-promotion") => conventions.promotion = Promotion::None,
            Ok("array-api") => conventions.promotion = Promotion::ArrayApi,
            Ok(other) => panic!("unknown convention {other}"),
            Err(_) => {}
        }
        conventions
    }

    fn other_dtypes(&self) -> Vec<String> {
        vec!["f4".into()]
    }
}

fn main() -> ExitCode {
    match env::var("PUPPET_WORKER").as_deref() {
        Ok("itself") => {
            let unset = ["-u", "PUPPET_WORKER", "-u", "OPINFO_WORKER"];
            let worker = opinfo::Worker::new("env").args(unset).args(env::current_exe());
            return worker.args(["--worker"]).main();
        }
        Ok(_) => return opinfo::skipped("puppet", &["cpu", "gpu"], "no interpreter"),
        Err(_) => {}
    }
    let name = env::var("PUPPET_NAME").unwrap_or_else(|_| "puppet".into());
    opinfo::main(Puppet(Host::new(&name, "1.2.3")))
}
