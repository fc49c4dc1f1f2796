//! A test binary whose library misbehaves in every way that a worker must survive.
//!
//! | started as | it is |
//! |---|---|
//! | a worker | the library in `library.rs`, with one op for each fault |
//! | a worker, with `FAULT` set | a worker that misbehaves before its first call |
//! | `faults hold DEVICE OP` | a parent that opens an exclusive device and calls one op |
//! | a test binary, with `OPS` set | a whole gate over the ops that `scripted.rs` reads from `OPS` |

#[cfg(unix)]
mod fatal;
mod library;
mod nonfatal;
#[cfg(unix)]
mod scripted;
#[cfg(unix)]
mod streams;
mod support;

use std::io::{Read, Write};
use std::process::ExitCode;
use std::time::Duration;

use opinfo::{Attrs, DType, Device, Host};
use opinfo_core::Call;
use opinfo_core::probe::CallRunner;
use opinfo_harness::worker::{Launcher, Opened, Pool, PooledWorker};
use opinfo_wire::frame;

use crate::support::{report_pid, stall};

fn main() -> ExitCode {
    if let [_, _hold, device, op] = &std::env::args().collect::<Vec<_>>()[..] {
        return hold_device(device, op);
    }
    #[cfg(unix)]
    if std::env::var_os("OPS").is_some() {
        return scripted::main();
    }
    match startup_fault().as_str() {
        "print-before-main" => {
            println!("a line before main\0op");
            print!("and half of one");
        }
        "stall" => {
            #[cfg(unix)]
            fatal::ignore_sigterm();
            report_pid("worker", std::process::id());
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

fn startup_fault() -> String {
    std::env::var("FAULT").unwrap_or_default()
}

// With `FAULT=unbuildable`, building the ops panics.
opinfo::register! { Host: ..(startup_fault() == "unbuildable").then(|| -> OpInfo { panic!("no name") }) }

/// Answers each request, whatever it is, with the next frame of the file `$ANSWERS`.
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

/// Serves the tests that need a second run on the same device, or that kill a parent.
fn hold_device(device: &str, op: &str) -> ExitCode {
    let device = Device::new(device).exclusive().sample_limit(Duration::from_secs(600));
    let Ok(Opened::Ready(pool)) = Pool::open(&Launcher::this_program(), &device.into()) else {
        return ExitCode::FAILURE;
    };
    let (op, attrs) = (op.to_owned(), Attrs::default());
    let call = Call::new(&op, DType::F32, Vec::new(), attrs);
    PooledWorker::acquire(&pool).run(&call).map_or(ExitCode::FAILURE, |_| ExitCode::SUCCESS)
}

fn send(bytes: &[u8]) {
    std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()).unwrap();
}

fn send_and_stall(bytes: &[u8]) {
    send(bytes);
    stall()
}
