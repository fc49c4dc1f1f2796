//! Inside a worker on Unix: takes the standard streams for the protocol, and exits with the parent.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::process::parent_id;
use std::thread;

const PARENT_CHECK_INTERVAL_MS: libc::c_int = 250;

/// Returns private copies of stdin and stdout. Afterwards stdin is empty and stdout leads to
/// stderr, so a kernel that uses them cannot disturb the protocol.
pub fn take_standard_streams() -> io::Result<(File, File)> {
    let requests = io::stdin().as_fd().try_clone_to_owned()?;
    let responses = io::stdout().as_fd().try_clone_to_owned()?;
    let null = File::open("/dev/null")?;
    let redirections =
        [(null.as_raw_fd(), libc::STDIN_FILENO), (libc::STDERR_FILENO, libc::STDOUT_FILENO)];
    for (source, target) in redirections {
        // SAFETY: both descriptors are open, and no Rust value owns a standard descriptor.
        if unsafe { libc::dup2(source, target) } < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    #[cfg(any(target_os = "linux", target_vendor = "apple", target_os = "freebsd"))]
    unbuffer_c_stdout();
    Ok((requests.into(), responses.into()))
}

/// Makes what C code prints arrive with the call that printed it, even if that call crashes.
#[cfg(any(target_os = "linux", target_vendor = "apple", target_os = "freebsd"))]
fn unbuffer_c_stdout() {
    unsafe extern "C" {
        #[cfg_attr(not(target_os = "linux"), link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
    }
    // SAFETY: C's `stdout` is a valid stream, and `_IONBF` needs no buffer.
    unsafe {
        libc::fflush(stdout);
        libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IONBF, 0);
    }
}

/// Starts a thread that ends the worker when the parent is gone, even if a kernel is running.
pub fn exit_with_parent(requests: &File) -> io::Result<()> {
    let (parent, requests) = (parent_id(), requests.as_raw_fd());
    thread::Builder::new().spawn(move || {
        wait_until_gone(parent, requests);
        exit_with_children()
    })?;
    Ok(())
}

/// Watches for two signs. The pipe hangs up even if the parent is at the far end of `ssh`, and the
/// parent's id changes even if a kernel has closed the pipe.
fn wait_until_gone(parent: u32, requests: RawFd) {
    let mut pipe = libc::pollfd { fd: requests, events: 0, revents: 0 };
    while parent_id() == parent && pipe.revents & libc::POLLHUP == 0 {
        if pipe.revents != 0 {
            // The descriptor was closed. `poll` ignores a negative one, and then only sleeps.
            pipe.fd = -1;
        }
        // SAFETY: the pointer is to one entry.
        unsafe { libc::poll(&mut pipe, 1, PARENT_CHECK_INTERVAL_MS) };
    }
}

/// Kills the worker, and the processes that it started.
pub fn exit_with_children() -> ! {
    // SAFETY: these calls take plain values. A group has this process's id only if this process
    // leads it.
    unsafe {
        libc::killpg(libc::getpid(), libc::SIGKILL);
        libc::_exit(1)
    }
}

/// Ends a forked copy of the worker. No exit handler runs, since the copy shares files with the
/// worker.
pub fn exit_forked_copy() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}
