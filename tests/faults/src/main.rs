//! A test binary whose library misbehaves in every way that a worker must survive.
//!
//! `FAULT` selects what goes wrong before the first call. `faults hold DEVICE OP` is a parent that
//! opens an exclusive device and calls one op, for tests that need a second run or kill one. With
//! `OPS` it is a whole gate: see `gated`.

mod answers;
#[cfg(unix)]
mod deaths;
#[cfg(unix)]
mod gated;
mod library;
#[cfg(unix)]
mod streams;

use std::fs::File;
use std::io::{Read, Write};
use std::process::ExitCode;
use std::time::Duration;

use opinfo::{Attrs, DType, Device, Host};
use opinfo_core::Call;
use opinfo_core::probe::CallRunner;
use opinfo_harness::worker::{Launcher, Opened, Pool, PooledWorker};
use opinfo_wire::frame;

fn main() -> ExitCode {
    if let [_, _hold, device, op] = &std::env::args().collect::<Vec<_>>()[..] {
        return hold(device, op);
    }
    #[cfg(unix)]
    if std::env::var_os("OPS").is_some() {
        return gated::main();
    }
    match fault().as_str() {
        "chatter" => {
            println!("a line before main\0op");
            print!("and half of one");
        }
        "stall" => {
            #[cfg(unix)]
            deaths::block_signals();
            note("worker", std::process::id());
            stall()
        }
        "other-version" => send_and_stall(b"\0opinfo\0\x09\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"),
        "truncated" => send_and_stall(b"\0opinfo\0\x01\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0\"hel"),
        "playback" => play_back(),
        "unbuildable" => return opinfo::main(Host::new("unbuildable", "1")),
        _ => {}
    }
    opinfo::main(library::Faulty)
}

fn fault() -> String {
    std::env::var("FAULT").unwrap_or_default()
}

opinfo::register! { Host: ..(fault() == "unbuildable").then(|| -> OpInfo { panic!("no name") }) }

/// Answers with the frames of the file that `ANSWERS` names, one to each request.
fn play_back() -> ! {
    let answers = std::fs::read(std::env::var_os("ANSWERS").unwrap()).unwrap();
    let (mut answers, mut requests) = (&answers[..], std::io::stdin().lock().bytes());
    while let Some(answer) = frame::decode(answers).unwrap() {
        send(answers.split_off(..answer.size()).unwrap());
        let mut request = Vec::new();
        while frame::decode(&request).unwrap().is_none() {
            request.push(requests.next().unwrap().unwrap());
        }
    }
    std::process::exit(0)
}

fn hold(device: &str, op: &str) -> ExitCode {
    let device = Device::new(device).exclusive().sample_limit(Duration::from_secs(600));
    let Ok(Opened::Ready(pool)) = Pool::open(&Launcher::this_program(), &device.into()) else {
        return ExitCode::FAILURE;
    };
    let (op, attrs) = (op.to_owned(), Attrs::default());
    let call = Call { op, dtype: DType::F32, inputs: Vec::new(), attrs, upstream: None };
    PooledWorker::acquire(&pool).run(&call).map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS)
}

fn send(bytes: &[u8]) {
    std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()).unwrap();
}

fn send_and_stall(bytes: &[u8]) {
    send(bytes);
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
        let path = std::path::Path::new(&folder).join(name);
        let mut file = File::options().create(true).append(true).open(path).unwrap();
        file.write_all(format!("{process}\n").as_bytes()).unwrap();
    }
}
