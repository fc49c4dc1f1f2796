//! A library whose ops copy their input, but for what `OPS` says: `copy:f32=segfault,i8=spin plain`.
//!
//! An act happens on the sample `second`, but `spoils-next` on the last and `lacks` on all. `START`
//! is how many milliseconds a worker takes to start, and with `QUICK` nothing is shrunk.

use std::hint::black_box;
use std::io::Read;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use opinfo::{Args, Backend, DType, Device, Host, OpInfo, Samples, Tensor};

use crate::deaths::{fork, recurse, segfault, signal, spin, stall_with_a_child};
use crate::note;
use crate::streams::{PRIVATE, close, scribble};

type Answer = Result<Tensor, <Host as Backend>::Error>;

/// The op that has damaged this process, and the act that other ops then do.
static DAMAGE: Mutex<Option<(String, String)>> = Mutex::new(None);
static IS_NEXT_SPOILED: AtomicBool = AtomicBool::new(false);
static FIRST_CELL: Mutex<Option<(String, DType)>> = Mutex::new(None);

pub fn main() -> ExitCode {
    if env::var_os("OPINFO_WORKER").is_some() {
        note("workers", std::process::id());
        let start = env::var("START").map_or(0, |time| time.parse().unwrap());
        thread::sleep(Duration::from_millis(start));
    }
    let cpu = Device::new("cpu");
    let cpu = if env::var_os("QUICK").is_some() { cpu.quick() } else { cpu };
    opinfo::main(Host::new("faulty", "1").with_devices([cpu]))
}

opinfo::register! { Host: ..env::var("OPS").unwrap_or_default().split_whitespace().map(op) }

fn op(script: &str) -> OpInfo<Host> {
    let (name, acts) = script.split_once(':').unwrap_or((script, ""));
    let (op, acts) = (name.to_owned(), acts.to_owned());
    let info = OpInfo::<Host>::new(name).samples(samples).reference(|args| args["input"].clone());
    info.run(move |args| kernel(&op, &acts, args))
}

fn samples(samples: &mut Samples<'_>) {
    for (name, len) in [("first", 2), ("second", 3), ("third", 5)] {
        samples.basic(name).operand_within("input", [len], 1.0..=4.0).attr("name", name);
    }
}

fn kernel(op: &str, acts: &str, args: &Args<'_, Host>) -> Answer {
    let input = &args["input"];
    FIRST_CELL.lock().unwrap().get_or_insert_with(|| (op.to_owned(), input.dtype()));
    if IS_NEXT_SPOILED.swap(false, Ordering::Relaxed) {
        return act("zero", op, input);
    }
    let damage = DAMAGE.lock().unwrap().clone().filter(|(culprit, _)| culprit != op);
    let mut acts = acts.split(',').filter_map(|act| act.split_once('='));
    let own = acts.find(|(dtype, act)| {
        let sample = if *act == "spoils-next" { "third" } else { "second" };
        *dtype == args.dtype().name() && (args.text("name") == sample || *act == "lacks")
    });
    match (damage, own) {
        (Some((_, left)), _) => act(&left, op, input),
        (None, Some((_, own))) => act(own, op, input),
        (None, None) => Ok(input.clone()),
    }
}

fn act(name: &str, op: &str, input: &Tensor) -> Answer {
    let all =
        |value: f64| Ok(Tensor::from_f64(input.dtype(), input.shape(), &vec![value; input.len()])?);
    if let Some(left) = name.strip_prefix("makes-others-") {
        *DAMAGE.lock().unwrap() = Some((op.to_owned(), left.to_owned()));
        return Ok(input.clone());
    }
    match name {
        "refuse" | "lacks" => return Err("not today".into()),
        "zero" => return all(0.0),
        "noise" => return all(5.0 + f64::from(SystemTime::UNIX_EPOCH.elapsed()?.subsec_micros())),
        "stale" if *FIRST_CELL.lock().unwrap() != Some((op.to_owned(), input.dtype())) => {
            return all(0.0);
        }
        "stale" => {}
        "spoils-next" => IS_NEXT_SPOILED.store(true, Ordering::Relaxed),
        "panic" => panic!("in the kernel"),
        "segfault" => segfault(),
        "abort" => std::process::abort(),
        "exit" => std::process::exit(0),
        "kill" => signal(libc::SIGKILL),
        "overflow" => _ = recurse(0),
        "spin" => spin(),
        "stall" => stall_with_a_child(),
        "nap" => thread::sleep(Duration::from_secs(1)),
        "toil" => toil(),
        "eat" => eat(),
        "flood" => (0..200).for_each(|line| println!("{line:999}")),
        "fork" => fork(),
        "read-stdin" => _ = std::io::stdin().read_to_end(&mut Vec::new())?,
        "close-standard" => close(0..3),
        "close-private" => close(PRIVATE),
        "scribble" => scribble(b"?"),
        // SAFETY: none; the damage is the point.
        "overwrite" => unsafe { *black_box(input.bytes().as_ptr().cast_mut()) ^= 1 },
        _ => unreachable!("no act is named {name}"),
    }
    Ok(input.clone())
}

/// Stops somewhat above the limit, and returns, in case the harness fails to end this process.
fn eat() {
    black_box(Vec::from_iter((0..96).map(|_| vec![1u8; 64 << 20])));
}

/// Takes a tenth of a second of a core, however long that lasts.
fn toil() {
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
