//! Inside a worker on Windows: takes the standard streams for the protocol, and exits with the
//! parent.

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

/// Returns private copies of stdin and stdout. Afterwards stdin is empty and stdout leads to
/// stderr.
pub fn take_standard_streams() -> io::Result<(File, File)> {
    let requests = io::stdin().as_handle().try_clone_to_owned()?;
    let responses = io::stdout().as_handle().try_clone_to_owned()?;
    let null = File::open("NUL")?.into_raw_handle();
    // C's descriptors and the standard handles of Windows are separate, so both are redirected.
    // SAFETY: the handles stay open for the life of the process.
    let is_redirected = unsafe {
        libc::dup2(libc::open(c"NUL".as_ptr(), libc::O_RDONLY), 0) >= 0
            && libc::dup2(2, 1) >= 0
            && SetStdHandle(STD_INPUT_HANDLE, null) != 0
            && SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) != 0
    };
    if !is_redirected {
        return Err(io::Error::last_os_error());
    }
    Ok((requests.into(), responses.into()))
}

/// Does nothing, so output that is still buffered is lost in a crash.
pub fn prepare_for_crash(_flush: fn()) -> io::Result<()> {
    Ok(())
}

/// Starts a thread that ends the worker when the parent's end of the pipe is closed.
pub fn exit_with_parent(requests: &File) -> io::Result<()> {
    let requests = requests.try_clone()?;
    thread::Builder::new().spawn(move || {
        let (pipe, none) = (requests.as_raw_handle(), ptr::null_mut());
        // SAFETY: the handle is open, and every pointer may be null.
        while unsafe { PeekNamedPipe(pipe, ptr::null_mut(), 0, none, none, none) } != 0 {
            thread::sleep(Duration::from_millis(250));
        }
        exit_with_children()
    })?;
    Ok(())
}

/// Ends only the worker, since the processes that it started are not known here.
pub fn exit_with_children() -> ! {
    process::exit(1)
}

/// Windows has no `fork`, so this is never reached.
pub fn exit_forked_copy() -> ! {
    process::exit(0)
}
