//! Each kind of fault ends with the right cell blamed, and no other.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use super::Project;

#[test]
fn streams_forks_and_inputs() {
    let run = Project::new(
        "a:f32=flood b:f32=fork c:f32=read-stdin d:f32=close-standard e:f32=close-private \
         f:f32=scribble g:f32=overwrite h",
    )
    .run();
    run.exits(101).blames(&[("e/f32", "crashed"), ("f/f32", "crashed"), ("g/f32", "wrong")]);
    assert_eq!(run.cells.len(), 16);
    assert_eq!(run.finding("e/f32", "message"), "the worker died: closed its pipes");
    assert_eq!(run.finding("g/f32", "symptom"), "changed-input");
    assert_eq!(run.cells["f/f32"]["findings"][0]["samples"], serde_json::json!(["second"]));
}

#[test]
fn a_kernel_that_eats_memory_is_stopped() {
    let project = Project::new("a:f32=eat b").on_one_worker().with("QUICK", "1");
    let run = project.with("OPINFO_TIMEOUT", "120").run();
    run.exits(101).blames(&[("a/f32", "crashed")]);
    // In a small container the system's limit comes before ours.
    let most = fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
    if !most.trim().parse().is_ok_and(|bytes: u64| bytes < 8 << 30) {
        run.says("the worker died: out of memory");
    }
}

#[test]
fn a_kernel_that_answers_differently_each_time_is_said_to() {
    let run = Project::new("a b:f32=noise c:f32=zero").run();
    run.exits(101).blames(&[("b/f32", "wrong"), ("c/f32", "wrong")]).says("`sometimes = true`");
    assert_eq!(run.finding("b/f32", "cause"), "answers differently each time");
    assert_eq!(run.finding("c/f32", "cause"), "gives wrong values");
}

#[test]
fn blessing_such_a_kernel_asks_for_what_only_an_author_may_write() {
    let mut project = Project::new("b:f32=noise").with("OPINFO_BLESS", "all");
    project.run().exits(0).says("add `sometimes = true` to each known entry");
    assert!(!project.read("claims.toml").contains("sometimes"));
    assert!(!project.adding("sometimes = true\n").run().exits(0).text.contains("add `sometimes"));
}

fn known_hang(sample: &str) -> String {
    format!(
        "[[known]]\nreason = 'loops'\nops = ['a']\ndtypes = ['f32']\nstatus = 'hung'\nsamples = ['{sample}']\n"
    )
}

#[test]
fn a_known_hang_gets_a_short_limit() {
    let run = Project::new("a:f32=spin b").adding(&known_hang("second")).run();
    run.exits(0).blames(&[("a/f32", "hung")]);
    assert!(run.finding("a/f32", "message").contains("250ms"), "{}", run.cells["a/f32"]);
}

#[test]
fn a_slow_sample_beside_a_known_hang_gets_the_whole_limit() {
    Project::new("a:f32=nap b").adding(&known_hang("third")).run().exits(0).blames(&[]);
}

/// Keeps this thread, and what it starts, to the core that it is on.
fn keep_to_one_core() {
    // SAFETY: zeros are a valid set, which outlives the call.
    unsafe {
        let mut cores = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&cores), &cores), 0);
    }
}

#[test]
fn a_loaded_machine_does_not_turn_a_slow_kernel_into_a_hang() {
    let is_done = AtomicBool::new(false);
    let mut project = Project::new("a:f32=toil").with("OPINFO_TIMEOUT", "0.5");
    // With a sixteenth of a core, the kernel takes three limits.
    let run = thread::scope(|scope| {
        let crowded = scope.spawn(|| {
            keep_to_one_core();
            for _ in 0..15 {
                scope.spawn(|| {
                    while !is_done.load(Ordering::Relaxed) {
                        std::hint::spin_loop();
                    }
                });
            }
            project.run()
        });
        let run = crowded.join();
        is_done.store(true, Ordering::Relaxed);
        run.unwrap()
    });
    run.exits(0).blames(&[]);
}
