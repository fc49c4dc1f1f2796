//! A test binary whose library misbehaves in every way that a worker must survive.
//!
//! `FAULT` selects what goes wrong before the first call. `faults hold DEVICE OP` is a parent that
//! opens an exclusive device and calls one op, for tests that need a second run or kill one.

mod answers;
#[cfg(unix)]
mod deaths;
mod library;
#[cfg(unix)]
mod streams;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use opinfo::{Attrs, DType, Device, Host};
use opinfo_core::Call;
use opinfo_core::probe::Runner;
use opinfo_harness::worker::{Launch, Opened, Pool};

fn main() -> ExitCode {
    if let [_, _hold, device, op] = &std::env::args().collect::<Vec<_>>()[..] {
        return hold(device, op);
    }
    match std::env::var("FAULT").unwrap_or_default().as_str() {
        "chatter" => {
            println!("a line before main\0op");
            print!("and half of one");
        }
        "stall" => {
            note("worker", std::process::id());
            stall()
        }
        "other-version" => send_and_stall(b"\0opinfo\0\x09\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"),
        "truncated" => send_and_stall(b"\0opinfo\0\x01\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0\"hel"),
        "unbuildable" => return opinfo::main(Host::new("unbuildable", "1")),
        _ => {}
    }
    opinfo::main(library::Faulty)
}

// For another backend, so it is built only where that one is asked for.
opinfo::register! { Host: OpInfo::new(std::env::args().nth(9).as_deref().expect("no name")) }

fn hold(device: &str, op: &str) -> ExitCode {
    let device = Device::new(device).exclusive().sample_limit(Duration::from_secs(600));
    let Ok(Opened::Ready(pool)) = Pool::open(&Launch::this_program(), &device.into()) else {
        return ExitCode::FAILURE;
    };
    let (op, attrs) = (op.to_owned(), Attrs::default());
    let call = Call { op, dtype: DType::F32, inputs: Vec::new(), attrs, upstream: None };
    pool.lease().run(&call).map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS)
}

fn send_and_stall(bytes: &[u8]) {
    std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()).unwrap();
    stall()
}

/// Waits for longer than any test, but not for ever, in case the test fails to end this process.
fn stall() -> ! {
    std::thread::sleep(Duration::from_secs(600));
    std::process::exit(1)
}

/// Tells the test the id of a process, through a file in the folder that `NOTES` names.
fn note(name: &str, process: u32) {
    if let Some(folder) = std::env::var_os("NOTES") {
        std::fs::write(std::path::Path::new(&folder).join(name), format!("{process}\n")).unwrap();
    }
}
