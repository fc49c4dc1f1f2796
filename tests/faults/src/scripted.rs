//! A library whose ops copy their input, except where the variable `OPS` gives them a fault.
//!
//! With `OPS="a:f32=segfault,i8=spin b"`, op `a` crashes in f32 and hangs in i8, and op `b` is
//! right. Each op has the samples `first`, `second` and `third`. A fault happens on `second`,
//! except that `corrupts-next-call` happens on `third`, and `unsupported` on all three.
//!
//! `START` is how many milliseconds a worker takes to start. `QUICK` makes the device a quick one,
//! on which findings are hardly shrunk.

use std::hint::black_box;
use std::io::Read;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use opinfo::{Args, Backend, DType, Device, Host, OpInfo, Samples, Tensor};

use crate::fatal::{fork, recurse, segfault, signal, spin, stall_with_a_child};
use crate::streams::{PRIVATE_DESCRIPTORS, close, write_garbage};
use crate::support::report_pid;

type KernelResult = Result<Tensor, <Host as Backend>::Error>;

/// The op that has damaged this process, and the fault that all other ops have since then.
static DAMAGE: Mutex<Option<(String, String)>> = Mutex::new(None);
static IS_NEXT_CALL_CORRUPT: AtomicBool = AtomicBool::new(false);
/// The op and dtype of the first call in this process. The fault `stale` spares only that cell.
static FIRST_CELL: Mutex<Option<(String, DType)>> = Mutex::new(None);

pub fn main() -> ExitCode {
    if env::var_os("OPINFO_WORKER").is_some() {
        report_pid("workers", std::process::id());
        let start = env::var("START").map_or(0, |time| time.parse().unwrap());
        thread::sleep(Duration::from_millis(start));
    }
    let cpu = Device::new("cpu");
    let cpu = if env::var_os("QUICK").is_some() { cpu.quick() } else { cpu };
    opinfo::main(Host::new("faulty", "1").with_devices([cpu]))
}

opinfo::register! { Host: ..env::var("OPS").unwrap_or_default().split_whitespace().map(scripted_op) }

fn scripted_op(script: &str) -> OpInfo<Host> {
    let (name, faults) = script.split_once(':').unwrap_or((script, ""));
    let (op, faults) = (name.to_owned(), faults.to_owned());
    let info = OpInfo::<Host>::new(name).samples(samples).reference(|args| args["input"].clone());
    info.run(move |args| kernel(&op, &faults, args))
}

fn samples(samples: &mut Samples<'_>) {
    for (name, len) in [("first", 2), ("second", 3), ("third", 5)] {
        samples.basic(name).operand_within("input", [len], 1.0..=4.0).attr("name", name);
    }
}

fn kernel(op: &str, faults: &str, args: &Args<'_, Host>) -> KernelResult {
    let input = &args["input"];
    FIRST_CELL.lock().unwrap().get_or_insert_with(|| (op.to_owned(), input.dtype()));
    if IS_NEXT_CALL_CORRUPT.swap(false, Ordering::Relaxed) {
        return inject("zero", op, input);
    }
    let damage = DAMAGE.lock().unwrap().clone().filter(|(culprit, _)| culprit != op);
    let mut faults = faults.split(',').filter_map(|entry| entry.split_once('='));
    let own_fault = faults.find(|&(dtype, fault)| {
        let sample = if fault == "corrupts-next-call" { "third" } else { "second" };
        dtype == args.dtype().name() && (args.text("name") == sample || fault == "unsupported")
    });
    match (damage, own_fault) {
        (Some((_, fault)), _) => inject(&fault, op, input),
        (None, Some((_, fault))) => inject(fault, op, input),
        (None, None) => Ok(input.clone()),
    }
}

fn inject(fault: &str, op: &str, input: &Tensor) -> KernelResult {
    let filled_with =
        |value: f64| Ok(Tensor::from_f64(input.dtype(), input.shape(), &vec![value; input.len()])?);
    if let Some(fault_of_others) = fault.strip_prefix("makes-others-") {
        *DAMAGE.lock().unwrap() = Some((op.to_owned(), fault_of_others.to_owned()));
        return Ok(input.clone());
    }
    match fault {
        "refuse" | "unsupported" => return Err("not today".into()),
        "zero" => return filled_with(0.0),
        "random" => {
            return filled_with(5.0 + f64::from(SystemTime::UNIX_EPOCH.elapsed()?.subsec_micros()));
        }
        "stale" if *FIRST_CELL.lock().unwrap() != Some((op.to_owned(), input.dtype())) => {
            return filled_with(0.0);
        }
        "stale" => {}
        "corrupts-next-call" => IS_NEXT_CALL_CORRUPT.store(true, Ordering::Relaxed),
        "panic" => panic!("in the kernel"),
        "segfault" => segfault(),
        "abort" => std::process::abort(),
        "exit" => std::process::exit(0),
        "kill" => signal(libc::SIGKILL),
        "overflow" => _ = recurse(0),
        "spin" => spin(),
        "stall" => stall_with_a_child(),
        "sleep" => thread::sleep(Duration::from_secs(1)),
        "burn-cpu" => burn_cpu(),
        "exhaust-memory" => exhaust_memory(),
        "flood" => (0..200).for_each(|line| println!("{line:999}")),
        "fork" => fork(),
        "read-stdin" => _ = std::io::stdin().read_to_end(&mut Vec::new())?,
        "close-standard" => close(0..3),
        "close-private" => close(PRIVATE_DESCRIPTORS),
        "write-garbage" => write_garbage(b"?"),
        // SAFETY: this is unsound on purpose, to damage the worker.
        "overwrite" => unsafe { *black_box(input.bytes().as_ptr().cast_mut()) ^= 1 },
        _ => unreachable!("no fault is named {fault}"),
    }
    Ok(input.clone())
}

/// Takes 6 GiB, which is above the limit. It stops there, in case the harness fails to end this
/// process.
fn exhaust_memory() {
    black_box(Vec::from_iter((0..96).map(|_| vec![1u8; 64 << 20])));
}

/// Uses 100 ms of CPU time, however much wall time that takes.
fn burn_cpu() {
    let used = || {
        // SAFETY: zeros are a valid `timespec`, which the call fills.
        unsafe {
            let mut time = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
            Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
        }
    };
    let start = used();
    while used() - start < Duration::from_millis(100) {}
}
