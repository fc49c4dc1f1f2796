//! What only Linux tells of a worker, or does to one.

use std::collections::HashMap;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;
use std::{fs, ptr};

use super::ThreadTimes;

/// The libc crate lacks it for glibc.
const F_SETSIG: libc::c_int = 10;
/// Keeps a look at a worker quick, whatever its kernel forks.
const MOST_PROCESSES: usize = 64;

/// Has a new worker write no core file, be the first to go when memory runs out, and be killed with
/// its group once the pipe that it inherited as `lifeline` has no writer.
pub(super) fn restrain(worker: u32, lifeline: BorrowedFd<'_>) {
    let (id, lifeline) = (worker as libc::pid_t, lifeline.as_raw_fd());
    let no_core = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the descriptor is open, the limit outlives the call, and the worker is not reaped.
    unsafe {
        libc::fcntl(lifeline, libc::F_SETOWN, -id);
        libc::fcntl(lifeline, F_SETSIG, libc::SIGKILL);
        libc::fcntl(lifeline, libc::F_SETFL, libc::O_ASYNC);
        libc::prlimit(id, libc::RLIMIT_CORE, &no_core, ptr::null_mut());
    }
    let _ = fs::write(format!("/proc/{worker}/oom_score_adj"), "1000");
}

/// The worker and what its main thread started, and so on: it may be only a wrapper, as `uv run` is.
fn family(worker: u32) -> Vec<u32> {
    let mut family = vec![worker];
    for place in 0..MOST_PROCESSES {
        let Some(id) = family.get(place) else { break };
        let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children"));
        family.extend(children.unwrap_or_default().split(' ').flat_map(str::parse::<u32>));
    }
    family.truncate(MOST_PROCESSES);
    family
}

/// By the thread's id.
pub fn thread_times(worker: u32) -> HashMap<u32, ThreadTimes> {
    let read = |thread: fs::DirEntry| {
        let statistics = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        let mut times = statistics.split(' ').flat_map(str::parse).map(Duration::from_nanos);
        let times = ThreadTimes { running: times.next()?, queued: times.next()? };
        Some((thread.file_name().to_str()?.parse().ok()?, times))
    };
    let folders =
        family(worker).into_iter().flat_map(|id| fs::read_dir(format!("/proc/{id}/task")));
    folders.flatten().flatten().filter_map(read).collect()
}

/// The most bytes that one of its processes has touched and no file backs. Reserved addresses do not
/// count, and forks share most of theirs.
pub fn private_memory(worker: u32) -> u64 {
    let of_process = |id| {
        let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        Some(bytes(&status, "RssAnon:")? + bytes(&status, "VmSwap:").unwrap_or(0))
    };
    family(worker).into_iter().filter_map(of_process).max().unwrap_or(0)
}

/// Whether less than a sixteenth of the machine's memory is available.
pub fn is_short_of_memory() -> bool {
    let table = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let sizes = bytes(&table, "MemAvailable:").zip(bytes(&table, "MemTotal:"));
    sizes.is_some_and(|(available, total)| available < total / 16)
}

fn bytes(table: &str, key: &str) -> Option<u64> {
    let value = table.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

/// Keeps this thread from taking a worker's core at each of its answers. It gets them together.
pub fn wake_gently() {
    thread_local! {
        // SAFETY: zeros are a valid `sched_param`, which outlives the call.
        static ONCE: () = unsafe {
            if libc::sched_getscheduler(0) == libc::SCHED_OTHER {
                libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
            }
        };
    }
    ONCE.with(|()| {});
}
