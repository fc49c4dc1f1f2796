//! Kernels that leave their worker alive.

use std::sync::atomic::{AtomicU32, Ordering};

use opinfo::OpInfo;
use opinfo::half::prelude::*;
use rayon::prelude::*;

use crate::library::{Array, Faulty};

static LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
static COUNT: AtomicU32 = AtomicU32::new(0);

/// An op whose kernel runs `effect`, and then returns its worker's process id.
#[track_caller]
pub fn op_with_effect(name: &str, effect: fn()) -> OpInfo<Faulty> {
    OpInfo::new(name).run(move |_| {
        effect();
        Ok(Array::number(std::process::id()))
    })
}

opinfo::register! { Faulty:
    op_with_effect("pid", || {}),
    op_with_effect("sleep_briefly", || std::thread::sleep(std::time::Duration::from_millis(40))),
    op_with_effect("exit_without_printing", || std::process::exit(7)),
    OpInfo::unary("cube", |x| x.powi(3)).run(|args| Ok(args["input"].clone())),
    OpInfo::new("echo").run(|args| Ok(args.tensors().into_iter().cloned().collect::<Vec<_>>())),
    OpInfo::new("scale").run(|args| Ok(args["a"].scaled(args.float("factor")))),
    OpInfo::new("scale").variant("own").run(|args| Ok(args["a"].scaled(2.0))).run_backward(
        |args, upstream| Ok(args.tensors().iter().map(|_| Some(upstream.scaled(5.0))).collect()),
    ),
    op_with_effect("no_gradients", || {}).run_backward(|_, _| Ok(Vec::new())),
    op_with_effect("overwrite_upstream", || {}).run_backward(|_, upstream| {
        upstream.overwrite();
        Ok(vec![None])
    }),
    OpInfo::new("overwrite").run(|args| {
        args["b"].overwrite();
        Ok(args["a"].clone())
    }),
    OpInfo::new("print_and_count").run(|_| {
        println!("counting");
        Ok(Array::number(COUNT.fetch_add(1, Ordering::Relaxed)))
    }),
    OpInfo::new("refuse").run(|_| Err::<Array, _>("not today".into())),
    OpInfo::new("refuse_at_length").run(|_| Err::<Array, _>("é".repeat(1 << 20))),
    OpInfo::new("refuse_with_backtrace")
        .run(|_| Err::<Array, _>(std::backtrace::Backtrace::capture().to_string())),
    OpInfo::new("fail_late").run(|_| Ok((Array::number(1), Array::new(Err("too late".into()))))),
    OpInfo::new("threads").run(|_| Ok(Array::number(rayon::current_num_threads() as u32))),
    op_with_effect("panic_with_lock", || {
        let _held = LOCK.lock().unwrap();
        panic!("holding a lock")
    }),
    op_with_effect("unwrap_lock", || drop(LOCK.lock().unwrap())),
    OpInfo::new("try_lock").run(|_| match LOCK.is_poisoned() {
        true => Err("poisoned".into()),
        false => Ok(Array::number(1)),
    }),
    op_with_effect("panic", || panic!("in the kernel")),
    op_with_effect("panic_in_rayon", || (0..64).into_par_iter().for_each(|n| assert!(n != 40, "in rayon"))),
    op_with_effect("panic_in_thread", || std::thread::spawn(|| panic!("in a thread")).join().unwrap()),
    op_with_effect("panic_in_dependency", || [f16::ONE].convert_to_f32_slice(&mut [])),
}
