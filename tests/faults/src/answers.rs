//! Kernels that leave their worker alive.

use std::sync::atomic::{AtomicU32, Ordering};

use opinfo::OpInfo;
use opinfo::half::prelude::*;
use rayon::prelude::*;

use crate::library::{Array, Faulty};

static LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
static COUNT: AtomicU32 = AtomicU32::new(0);

/// An op that does something, and then returns its worker's id.
#[track_caller]
pub fn doing(name: &str, action: fn()) -> OpInfo<Faulty> {
    OpInfo::new(name).run(move |_| {
        action();
        Ok(Array::number(std::process::id()))
    })
}

opinfo::register! { Faulty:
    doing("pid", || {}),
    doing("nap", || std::thread::sleep(std::time::Duration::from_millis(40))),
    doing("exit_in_silence", || std::process::exit(7)),
    OpInfo::unary("cube", |x| x.powi(3)).run(|args| Ok(args["input"].clone())),
    OpInfo::new("echo").run(|args| Ok(args.tensors().into_iter().cloned().collect::<Vec<_>>())),
    OpInfo::new("scale").run(|args| Ok(args["a"].scaled(args.float("factor")))),
    OpInfo::new("scale").variant("own").run(|args| Ok(args["a"].scaled(2.0))).run_backward(
        |args, upstream| Ok(args.tensors().iter().map(|_| Some(upstream.scaled(5.0))).collect()),
    ),
    doing("no_gradients", || {}).run_backward(|_, _| Ok(Vec::new())),
    doing("overwrite_upstream", || {}).run_backward(|_, upstream| {
        upstream.overwrite();
        Ok(vec![None])
    }),
    OpInfo::new("overwrite").run(|args| {
        args["b"].overwrite();
        Ok(args["a"].clone())
    }),
    OpInfo::new("count_aloud").run(|_| {
        println!("counting");
        Ok(Array::number(COUNT.fetch_add(1, Ordering::Relaxed)))
    }),
    OpInfo::new("refuse").run(|_| Err::<Array, _>("not today".into())),
    OpInfo::new("refuse_at_length").run(|_| Err::<Array, _>("é".repeat(1 << 20))),
    OpInfo::new("refuse_with_backtrace")
        .run(|_| Err::<Array, _>(std::backtrace::Backtrace::capture().to_string())),
    OpInfo::new("fail_late").run(|_| Ok((Array::number(1), Array::new(Err("too late".into()))))),
    OpInfo::new("threads").run(|_| Ok(Array::number(rayon::current_num_threads() as u32))),
    doing("panic_with_lock", || {
        let _held = LOCK.lock().unwrap();
        panic!("holding a lock")
    }),
    doing("unwrap_lock", || drop(LOCK.lock().unwrap())),
    OpInfo::new("try_lock").run(|_| match LOCK.is_poisoned() {
        true => Err("poisoned".into()),
        false => Ok(Array::number(1)),
    }),
    doing("panic", || panic!("in the kernel")),
    doing("panic_in_rayon", || (0..64).into_par_iter().for_each(|n| assert!(n != 40, "in rayon"))),
    doing("panic_in_thread", || std::thread::spawn(|| panic!("in a thread")).join().unwrap()),
    doing("panic_in_dependency", || [f16::ONE].convert_to_f32_slice(&mut [])),
}
