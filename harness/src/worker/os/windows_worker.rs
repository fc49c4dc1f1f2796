//! The inside of a worker on Windows: its streams, and the watch on its parent.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle};
use std::time::Duration;
use std::{io, process, ptr, thread};

const STD_INPUT_HANDLE: u32 = -10i32 as u32;
const STD_OUTPUT_HANDLE: u32 = -11i32 as u32;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn SetStdHandle(which: u32, handle: *mut c_void) -> c_int;
    fn PeekNamedPipe(
        pipe: *mut c_void,
        buffer: *mut c_void,
        size: u32,
        read: *mut u32,
        available: *mut u32,
        left: *mut u32,
    ) -> c_int;
}

/// Returns private copies of stdin and stdout. Then stdin is empty, and stdout leads to stderr.
pub fn take_standard_streams() -> io::Result<(File, File)> {
    let requests = io::stdin().as_handle().try_clone_to_owned()?;
    let answers = io::stdout().as_handle().try_clone_to_owned()?;
    let nothing = File::open("NUL")?.into_raw_handle();
    // SAFETY: the handles stay open for the life of the process. C has descriptors of its own.
    let is_redirected = unsafe {
        libc::dup2(libc::open(c"NUL".as_ptr(), libc::O_RDONLY), 0) >= 0
            && libc::dup2(2, 1) >= 0
            && SetStdHandle(STD_INPUT_HANDLE, nothing) != 0
            && SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) != 0
    };
    if !is_redirected {
        return Err(io::Error::last_os_error());
    }
    Ok((requests.into(), answers.into()))
}

/// Ends the worker when its parent goes. Nothing runs before a crash ends it.
pub fn guard(requests: &File, _last_words: fn()) -> io::Result<()> {
    let requests = requests.try_clone()?;
    thread::Builder::new().spawn(move || {
        let (pipe, none) = (requests.as_raw_handle(), ptr::null_mut());
        // SAFETY: the handle is open, and every pointer may be null.
        while unsafe { PeekNamedPipe(pipe, ptr::null_mut(), 0, none, none, none) } != 0 {
            thread::sleep(Duration::from_millis(250));
        }
        end_with_children()
    })?;
    Ok(())
}

/// The processes that the worker started are not known here, so they stay.
pub fn end_with_children() -> ! {
    process::exit(1)
}

pub fn end_fork() -> ! {
    process::exit(0)
}
