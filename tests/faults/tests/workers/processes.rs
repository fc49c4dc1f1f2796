//! No process outlives its run, and only one run at a time has an exclusive device.

use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::procfs::{assert_ends, eventually, is_running};
use crate::support::*;

/// Waits for the process id that the `faults` binary writes to the file `name`.
fn reported_pid(folder: &TempDir, name: &str) -> u32 {
    eventually(|| {
        fs::read_to_string(folder.path().join(name)).ok()?.strip_suffix('\n')?.parse().ok()
    })
}

/// A separate run, which holds the exclusive device `gpu` while it calls one op. It is killed when
/// dropped.
struct Parent(Child);

impl Parent {
    fn start(folder: &TempDir, op: &str, fault: &str) -> Self {
        let mut command = Command::new(FAULTS_BINARY);
        command.args(["hold", "gpu", op]).env("FAULT", fault).stderr(Stdio::piped());
        Self(command.env("PID_FOLDER", folder.path()).env("TMPDIR", folder.path()).spawn().unwrap())
    }
}

impl Drop for Parent {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn dropping_a_pool_ends_its_worker_and_what_that_forked() {
    let folder = TempDir::new().unwrap();
    let pool = open(&launcher().variable("PID_FOLDER", folder.path()), device("cpu"));
    reply(&pool, "fork");
    let (worker, child) = (pid(&pool), reported_pid(&folder, "child"));
    assert!(is_running(worker) && is_running(child));
    drop(pool);
    assert!(!is_running(worker));
    assert_ends(child);
}

#[test]
fn a_crash_ends_the_processes_that_the_kernel_started() {
    let folder = TempDir::new().unwrap();
    let pool = open(&launcher().variable("PID_FOLDER", folder.path()), device("cpu"));
    reply(&pool, "fork_and_segfault");
    assert_ends(reported_pid(&folder, "child"));
}

#[test]
fn a_hung_worker_and_its_children_end_with_a_killed_parent() {
    for op in ["stall_with_a_child", "stall_with_a_child_ignoring_sigterm"] {
        let folder = TempDir::new().unwrap();
        let parent = Parent::start(&folder, op, "");
        let (worker, child) = (reported_pid(&folder, "worker"), reported_pid(&folder, "child"));
        assert!(is_running(worker) && is_running(child));
        drop(parent);
        assert_ends(worker);
        assert_ends(child);
    }
}

#[test]
fn a_worker_that_stalls_before_main_and_ignores_sigterm_ends_with_a_killed_parent() {
    let folder = TempDir::new().unwrap();
    let parent = Parent::start(&folder, "pid", "stall");
    let worker = reported_pid(&folder, "worker");
    // On a loaded machine the worker can get this far before the parent has returned from starting
    // it. The parent ties the worker's life to its own, and then sets this.
    let score = format!("/proc/{worker}/oom_score_adj");
    eventually(|| fs::read_to_string(&score).ok().filter(|score| score.trim() == "1000"));
    drop(parent);
    assert_ends(worker);
}

#[test]
fn a_worker_outlives_the_thread_that_started_it() {
    let start = || {
        let pool = pool();
        (fs::canonicalize("/proc/thread-self").unwrap(), pid(&pool), pool)
    };
    let (thread, worker, pool) = std::thread::spawn(start).join().unwrap();
    eventually(|| (!fs::exists(&thread).unwrap()).then_some(()));
    assert_eq!(pid(&pool), worker);
}

#[test]
fn a_worker_that_died_while_idle_is_replaced_and_no_call_is_blamed() {
    let pool = pool();
    let worker = pid(&pool);
    // SAFETY: the pool has not reaped the worker, so the id is still the worker's.
    unsafe { libc::kill(worker as i32, libc::SIGKILL) };
    assert_ends(worker);
    assert_ne!(pid(&pool), worker);
}

#[test]
fn a_worker_cannot_write_a_core_file() {
    let pool = pool();
    let limits = fs::read_to_string(format!("/proc/{}/limits", pid(&pool))).unwrap();
    let core = limits.lines().find_map(|line| line.strip_prefix("Max core file size")).unwrap();
    assert_eq!(core.split_whitespace().collect::<Vec<_>>(), ["0", "0", "bytes"]);
}

#[test]
fn a_worker_is_scheduled_as_the_run_was_though_the_thread_that_starts_it_is_not() {
    // SAFETY: the call takes a plain value.
    let policy_of = |pid: u32| unsafe { libc::sched_getscheduler(pid as i32) };
    let (pool, of_run) = (pool(), policy_of(std::process::id()));
    reply(&pool, "segfault");
    assert_eq!(policy_of(pid(&pool)), of_run);
}

#[test]
fn a_second_run_waits_for_an_exclusive_device_until_the_worker_of_the_first_is_gone() {
    let folder = TempDir::new().unwrap();
    let first = Parent::start(&folder, "stall_with_a_child_ignoring_sigterm", "");
    let worker = reported_pid(&folder, "worker");
    let lock = folder.path().join("opinfo-device-gpu.lock");
    assert!(fs::read_dir(format!("/proc/{worker}/fd")).unwrap().flatten().any(|descriptor| {
        fs::read_link(descriptor.path()).is_ok_and(|file| file.file_name() == lock.file_name())
    }));
    assert_eq!(fs::metadata(&lock).unwrap().permissions().mode() & 0o777, 0o644);

    let mut second = Parent::start(&folder, "pid", "");
    let said = BufReader::new(second.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(said, r#"waiting for device "gpu", which another run is using"#);
    assert!(second.0.try_wait().unwrap().is_none());
    drop(first);
    assert!(eventually(|| second.0.try_wait().unwrap()).success());
}

#[test]
fn an_exclusive_device_has_one_worker_and_stays_locked_until_its_pool_is_dropped() {
    let name = format!("faults-{}", std::process::id());
    let path = std::env::temp_dir().join(format!("opinfo-device-{name}.lock"));
    let is_locked =
        || matches!(File::open(&path).unwrap().try_lock(), Err(TryLockError::WouldBlock));
    let pool = open(&launcher(), device(&name).workers(8).exclusive());
    assert_eq!(pool.capacity(), 1);
    reply(&pool, "segfault");
    assert!(is_locked());
    drop(pool);
    assert!(!is_locked());
    fs::remove_file(path).unwrap();
}
