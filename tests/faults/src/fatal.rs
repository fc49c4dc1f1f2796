//! Kernels that end their worker or never return. Each first prints an unfinished line, which must
//! survive.

use std::hint::black_box;
use std::process::Command;

use opinfo::OpInfo;

use crate::library::{Array, Faulty};
use crate::support::{report_pid, stall};

#[track_caller]
fn fatal_op(name: &str, effect: fn()) -> OpInfo<Faulty> {
    OpInfo::new(name).run(move |_| {
        // SAFETY: the format has no conversions.
        unsafe { libc::printf(c"from C, ".as_ptr()) };
        print!("from Rust");
        effect();
        Ok(Array::number(0))
    })
}

pub fn segfault() {
    // SAFETY: this is unsound on purpose, to crash the worker.
    unsafe { black_box(std::ptr::dangling_mut::<u64>()).write_volatile(1) }
}

pub fn recurse(depth: u64) -> u64 {
    if black_box(false) { 0 } else { black_box(recurse(black_box([depth; 32])[0] + 1)) }
}

pub fn spin() {
    while black_box(true) {}
}

extern "C" fn panic_in_callback() {
    panic!("in a callback")
}

pub fn signal(signal: i32) {
    // SAFETY: the call takes a plain value.
    unsafe { libc::raise(signal) };
}

pub fn ignore_sigterm() {
    // SAFETY: the call takes plain values.
    unsafe { libc::signal(libc::SIGTERM, libc::SIG_IGN) };
}

/// Leaves a copy of the worker behind, which keeps all the worker's pipes open.
pub fn fork() {
    // SAFETY: the child only sleeps.
    match unsafe { libc::fork() } {
        0 => stall(),
        child => report_pid("child", child as u32),
    }
}

pub fn stall_with_a_child() {
    #[expect(clippy::zombie_processes, reason = "the harness must end it")]
    let child = Command::new("sleep").arg("600").spawn().unwrap();
    report_pid("child", child.id());
    report_pid("worker", std::process::id());
    stall()
}

opinfo::register! { Faulty:
    fatal_op("segfault", segfault),
    fatal_op("segfault_in_thread", || std::thread::spawn(segfault).join().unwrap()),
    fatal_op("segfault_holding_stdout", || {
        let _held = std::io::stdout().lock();
        segfault();
    }),
    fatal_op("raise_segv", || signal(libc::SIGSEGV)),
    fatal_op("raise_fpe", || signal(libc::SIGFPE)),
    fatal_op("raise_kill", || signal(libc::SIGKILL)),
    fatal_op("abort", || std::process::abort()),
    fatal_op("overflow", || _ = recurse(0)),
    fatal_op("overflow_in_thread", || _ = std::thread::spawn(|| recurse(0)).join()),
    fatal_op("exit_0", || std::process::exit(0)),
    fatal_op("exit_3", || std::process::exit(3)),
    // SAFETY: the call takes a plain value.
    fatal_op("c_exit", || unsafe { libc::exit(5) }),
    fatal_op("panic_in_callback", || panic_in_callback()),
    fatal_op("spin", spin),
    fatal_op("sleep", || stall()),
    fatal_op("stop", || signal(libc::SIGSTOP)),
    fatal_op("spin_ignoring_sigterm", || {
        ignore_sigterm();
        spin();
    }),
    fatal_op("flood_for_ever", || while black_box(true) {
        println!("{}", "x".repeat(999));
    }),
    fatal_op("fork", fork),
    fatal_op("fork_and_segfault", || {
        fork();
        segfault();
    }),
    fatal_op("stall_with_a_child", stall_with_a_child),
    fatal_op("stall_with_a_child_ignoring_sigterm", || {
        ignore_sigterm();
        stall_with_a_child();
    }),
}
