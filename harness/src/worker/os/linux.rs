//! What only Linux offers: a worker's times and memory from `/proc`, and settings of the kernel and
//! glibc.

use std::collections::HashMap;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, ptr};

use super::thread_times::ThreadTimes;

/// The `libc` crate does not define this constant for glibc.
const F_SETSIG: libc::c_int = 10;
/// The most processes of one worker that are inspected, so that a check stays quick however often a
/// kernel forks.
const MAX_PROCESSES: usize = 64;
/// Four times the default. Linux shrinks a user's new pipes once all of them together hold 64 MiB.
const PIPE_LEN: libc::c_int = 256 << 10;
/// The shortest time slice that Linux grants.
const TIME_SLICE: Duration = Duration::from_micros(100);

/// Whether the user has left the scheduling policy at its default. Only then is it changed.
static HAS_DEFAULT_POLICY: LazyLock<bool> =
    // SAFETY: the call takes a plain value.
    LazyLock::new(|| unsafe { libc::sched_getscheduler(0) } == libc::SCHED_OTHER);

/// Has Linux kill a new worker's process group as soon as the parent is gone.
///
/// `pipe` is the read end of a pipe that the worker has inherited, and whose write end only the
/// parent holds. Linux signals the owner of an `O_ASYNC` pipe when the last writer closes it.
/// Unlike `PR_SET_PDEATHSIG`, this does not fire when just the thread that started the worker ends.
pub(super) fn kill_with_parent(pid: u32, pipe: BorrowedFd<'_>) {
    let (group, pipe) = (-(pid as libc::pid_t), pipe.as_raw_fd());
    // SAFETY: the descriptor is open, and the worker has not been reaped, so the group is its own.
    unsafe {
        libc::fcntl(pipe, libc::F_SETOWN, group);
        libc::fcntl(pipe, F_SETSIG, libc::SIGKILL);
        libc::fcntl(pipe, libc::F_SETFL, libc::O_ASYNC);
    }
}

/// Keeps a new worker from writing a core file, and makes it the first to be killed when memory
/// runs out.
pub(super) fn make_expendable(pid: u32) {
    let no_core_file = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the limit outlives the call, and the worker has not been reaped, so the id is its
    // own.
    unsafe { libc::prlimit(pid as libc::pid_t, libc::RLIMIT_CORE, &no_core_file, ptr::null_mut()) };
    let _ = fs::write(format!("/proc/{pid}/oom_score_adj"), "1000");
}

/// Lets a large tensor through a pipe in fewer turns of the two processes.
pub(super) fn enlarge_pipe(pipe: BorrowedFd<'_>) {
    // SAFETY: the descriptor is open. If the call fails, the pipe keeps its size.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, PIPE_LEN) };
}

/// Lets the threads of a new worker get a core as soon as they are woken.
///
/// A run has more threads than cores, and many thread pools spin while they wait for a thread that
/// they have woken. The worker would otherwise inherit [`use_batch_scheduling`], under which that
/// thread waits for the end of another's time slice. Linux before 6.12 ignores the slice's length.
pub(super) fn use_short_time_slices(pid: u32) {
    if !*HAS_DEFAULT_POLICY {
        return;
    }
    // SAFETY: zeros are valid attributes, which outlive the call. The worker has not been reaped,
    // so the id is its own.
    unsafe {
        let attributes = libc::sched_attr {
            sched_policy: libc::SCHED_OTHER as u32,
            sched_nice: libc::getpriority(libc::PRIO_PROCESS, pid),
            sched_runtime: TIME_SLICE.as_nanos() as u64,
            ..std::mem::zeroed()
        };
        libc::syscall(libc::SYS_sched_setattr, pid, &raw const attributes, 0);
    }
}

/// The ids of a worker and of the processes that descend from its main thread. The process that the
/// parent started may be only a wrapper around the real worker, as `uv run` is.
fn with_descendants(pid: u32) -> Vec<u32> {
    let mut pids = vec![pid];
    for index in 0..MAX_PROCESSES {
        let Some(pid) = pids.get(index) else { break };
        let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children"));
        pids.extend(children.unwrap_or_default().split(' ').flat_map(str::parse::<u32>));
    }
    pids.truncate(MAX_PROCESSES);
    pids
}

/// The times of every thread of a worker and its descendants, by the thread's id.
pub fn thread_times(pid: u32) -> HashMap<u32, ThreadTimes> {
    let read = |thread: fs::DirEntry| {
        let statistics = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        let mut times = statistics.split(' ').flat_map(str::parse).map(Duration::from_nanos);
        let times = ThreadTimes { running: times.next()?, queued: times.next()? };
        Some((thread.file_name().to_str()?.parse().ok()?, times))
    };
    let threads_of =
        |pid| fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    with_descendants(pid).into_iter().flat_map(threads_of).filter_map(read).collect()
}

/// The bytes that a worker has touched and that no file backs. Reserved addresses do not count.
///
/// This is the largest amount among the worker and its descendants. A sum would count the memory
/// that forked processes share several times.
pub fn private_memory(pid: u32) -> u64 {
    let of_process = |pid| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        Some(bytes_of(&status, "RssAnon:")? + bytes_of(&status, "VmSwap:").unwrap_or(0))
    };
    with_descendants(pid).into_iter().filter_map(of_process).max().unwrap_or(0)
}

/// Whether less than a sixteenth of the machine's memory is available.
pub fn is_short_of_memory() -> bool {
    let table = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let sizes = bytes_of(&table, "MemAvailable:").zip(bytes_of(&table, "MemTotal:"));
    sizes.is_some_and(|(available, total)| available < total / 16)
}

/// Reads the size in a line such as `RssAnon:  1024 kB`.
fn bytes_of(table: &str, key: &str) -> Option<u64> {
    let value = table.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

/// Keeps the calling thread from preempting a worker each time that the worker responds. The worker
/// then gets through a batch of calls, and the thread reads all the responses at once.
pub fn use_batch_scheduling() {
    thread_local! {
        // SAFETY: zeros are a valid `sched_param`, which outlives the call.
        static ONCE_PER_THREAD: () = unsafe {
            if *HAS_DEFAULT_POLICY {
                libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
            }
        };
    }
    ONCE_PER_THREAD.with(|()| {});
}

/// Tells glibc to keep freed memory for reuse. Judging frees large arrays after every sample. By
/// default glibc returns them to the system, and the next sample pays for the page faults again.
/// Model-sized arrays are still returned, or each thread would keep the most that it ever had.
pub fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these calls only set parameters of the allocator, which has its own lock.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
    }
}
