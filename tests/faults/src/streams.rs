//! Kernels that misuse the worker's streams and descriptors.

use std::io::Read;
use std::ops::Range;
use std::process::Command;

use crate::library::Faulty;
use crate::nonfatal::op_with_effect;
use crate::support::stall;

/// A range that includes the descriptors that the worker keeps for the protocol.
pub const PRIVATE_DESCRIPTORS: Range<i32> = 3..32;

pub fn close(descriptors: Range<i32>) {
    // SAFETY: this is unsound on purpose, to damage the worker.
    descriptors.for_each(|descriptor| _ = unsafe { libc::close(descriptor) });
}

/// Writes to the pipe that carries the worker's responses. Descriptors that were inherited from the
/// test runner lack the close-on-exec flag, and are left alone.
pub fn write_garbage(bytes: &[u8]) {
    // SAFETY: the pointer and length are those of a slice.
    unsafe {
        let is_private = |fd: &i32| libc::fcntl(*fd, libc::F_GETFD) == libc::FD_CLOEXEC;
        PRIVATE_DESCRIPTORS
            .filter(is_private)
            .for_each(|fd| _ = libc::write(fd, bytes.as_ptr().cast(), bytes.len()));
    }
}

opinfo::register! { Faulty:
    op_with_effect("print", || {
        println!("out");
        eprintln!("err");
        // SAFETY: the format has no conversions.
        unsafe { libc::printf(c"C \xff ".as_ptr()) };
        print!("unfinished");
    }),
    op_with_effect("flood", || (0..20_000).for_each(|line| println!("{line:999}"))),
    op_with_effect("read_stdin", || print!("{:?}", std::io::stdin().read_to_end(&mut Vec::new()))),
    op_with_effect("run_a_program", || {
        Command::new("sh").args(["-c", "cat; echo from a program"]).status().unwrap();
    }),
    // SAFETY: the child returns into the worker, which must end it.
    op_with_effect("return_twice", || unsafe {
        let child = libc::fork();
        if child > 0 {
            libc::waitpid(child, std::ptr::null_mut(), 0);
        }
    }),
    op_with_effect("close_standard", || close(0..3)),
    op_with_effect("close_private", || close(PRIVATE_DESCRIPTORS)),
    op_with_effect("close_all_and_stall", || {
        close(0..PRIVATE_DESCRIPTORS.end);
        stall()
    }),
    op_with_effect("write_garbage", || write_garbage(b"?")),
    op_with_effect("write_garbage_and_stall", || {
        write_garbage(b"?");
        stall()
    }),
    op_with_effect("write_oversized_frame", || write_garbage(b"\0opinfo\0\x01\0\0\0\x02\0\0\0\0\0\0\0\xff\xff\xff\xff")),
    op_with_effect("write_truncated_frame", || write_garbage(b"\0opinfo\0\x01\0\0\0\x02\0\0\0\0\0\x01\0\0\0\0\0")),
    op_with_effect("write_stale_frame", || {
        write_garbage(b"\0opinfo\0\x01\0\0\0\x01\0\0\0\x0e\0\0\0\0\0\0\0\"no_such_view\"");
        stall()
    }),
}
