//! Kernels that misuse the worker's streams and descriptors.

use std::io::Read;
use std::ops::Range;
use std::process::Command;

use crate::answers::doing;
use crate::library::Faulty;
use crate::stall;

/// Covers the protocol's own.
pub const PRIVATE: Range<i32> = 3..32;

pub fn close(descriptors: Range<i32>) {
    // SAFETY: none; the damage is the point.
    descriptors.for_each(|descriptor| _ = unsafe { libc::close(descriptor) });
}

/// Writes to the pipe that answers go to, and to nothing else that the test runner left open.
pub fn scribble(bytes: &[u8]) {
    // SAFETY: the pointer and length are those of a slice.
    unsafe {
        let is_private = |fd: &i32| libc::fcntl(*fd, libc::F_GETFD) == libc::FD_CLOEXEC;
        PRIVATE
            .filter(is_private)
            .for_each(|fd| _ = libc::write(fd, bytes.as_ptr().cast(), bytes.len()));
    }
}

opinfo::register! { Faulty:
    doing("print", || {
        println!("out");
        eprintln!("err");
        // SAFETY: the format has no conversions.
        unsafe { libc::printf(c"C \xff ".as_ptr()) };
        print!("unfinished");
    }),
    doing("flood", || (0..20_000).for_each(|line| println!("{line:999}"))),
    doing("read_stdin", || print!("{:?}", std::io::stdin().read_to_end(&mut Vec::new()))),
    doing("run_a_program", || {
        Command::new("sh").args(["-c", "cat; echo from a program"]).status().unwrap();
    }),
    // SAFETY: the child returns into the worker, which must end it.
    doing("return_twice", || unsafe {
        let child = libc::fork();
        if child > 0 {
            libc::waitpid(child, std::ptr::null_mut(), 0);
        }
    }),
    doing("close_standard", || close(0..3)),
    doing("close_private", || close(PRIVATE)),
    doing("close_all_and_stall", || {
        close(0..PRIVATE.end);
        stall()
    }),
    doing("scribble", || scribble(b"?")),
    doing("scribble_and_stall", || {
        scribble(b"?");
        stall()
    }),
    doing("scribble_oversized", || scribble(b"\0opinfo\0\x01\0\0\0\x02\0\0\0\0\0\0\0\xff\xff\xff\xff")),
    doing("scribble_truncated", || scribble(b"\0opinfo\0\x01\0\0\0\x02\0\0\0\0\0\x01\0\0\0\0\0")),
    doing("scribble_stale", || {
        scribble(b"\0opinfo\0\x01\0\0\0\x01\0\0\0\x0e\0\0\0\0\0\0\0\"no_such_view\"");
        stall()
    }),
}
