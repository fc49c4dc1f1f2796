//! Kernels that end their worker or never return. Each first prints half a line.

use std::hint::black_box;
use std::process::Command;

use opinfo::OpInfo;

use crate::library::{Array, Faulty};
use crate::{note, stall};

#[track_caller]
fn ending(name: &str, action: fn()) -> OpInfo<Faulty> {
    OpInfo::new(name).run(move |_| {
        // SAFETY: the format has no conversions.
        unsafe { libc::printf(c"from C, ".as_ptr()) };
        print!("from Rust");
        action();
        Ok(Array::number(0))
    })
}

pub fn segfault() {
    // SAFETY: none; the crash is the point.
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
    // SAFETY: it takes a plain value.
    unsafe { libc::raise(signal) };
}

pub fn block_signals() {
    // SAFETY: it takes plain values.
    unsafe { libc::signal(libc::SIGTERM, libc::SIG_IGN) };
}

/// Leaves a copy of the worker behind, which holds all its pipes.
pub fn fork() {
    // SAFETY: the child only sleeps.
    match unsafe { libc::fork() } {
        0 => stall(),
        child => note("child", child as u32),
    }
}

pub fn stall_with_a_child() {
    #[expect(clippy::zombie_processes, reason = "the harness must end it")]
    let child = Command::new("sleep").arg("600").spawn().unwrap();
    note("child", child.id());
    note("worker", std::process::id());
    stall()
}

opinfo::register! { Faulty:
    ending("segfault", segfault),
    ending("segfault_in_thread", || std::thread::spawn(segfault).join().unwrap()),
    ending("segfault_holding_stdout", || {
        let _held = std::io::stdout().lock();
        segfault();
    }),
    ending("raise_segv", || signal(libc::SIGSEGV)),
    ending("raise_fpe", || signal(libc::SIGFPE)),
    ending("raise_kill", || signal(libc::SIGKILL)),
    ending("abort", || std::process::abort()),
    ending("overflow", || _ = recurse(0)),
    ending("overflow_in_thread", || _ = std::thread::spawn(|| recurse(0)).join()),
    ending("exit_0", || std::process::exit(0)),
    ending("exit_3", || std::process::exit(3)),
    // SAFETY: it takes a plain value.
    ending("c_exit", || unsafe { libc::exit(5) }),
    ending("panic_in_callback", || panic_in_callback()),
    ending("spin", spin),
    ending("sleep", || stall()),
    ending("stop", || signal(libc::SIGSTOP)),
    ending("spin_deaf", || {
        block_signals();
        spin();
    }),
    ending("flood_for_ever", || while black_box(true) {
        println!("{}", "x".repeat(999));
    }),
    ending("fork", fork),
    ending("fork_and_segfault", || {
        fork();
        segfault();
    }),
    ending("stall_with_a_child", stall_with_a_child),
    ending("stall_deaf_with_a_child", || {
        block_signals();
        stall_with_a_child();
    }),
}
