//! Each kind of fault is blamed on the right cell, and on no other.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use super::project::Project;

#[test]
fn misuse_of_streams_forks_and_inputs_is_blamed_only_where_it_does_harm() {
    let run = Project::new(
        "a:f32=flood b:f32=fork c:f32=read-stdin d:f32=close-standard e:f32=close-private \
         f:f32=write-garbage g:f32=overwrite h",
    )
    .run();
    run.exits(101).blames(&[("e/f32", "crashed"), ("f/f32", "crashed"), ("g/f32", "wrong")]);
    assert_eq!(run.cells.len(), 16);
    assert_eq!(run.finding("e/f32", "message"), "the worker died: closed its pipes");
    assert_eq!(run.finding("g/f32", "symptom"), "changed-input");
    assert_eq!(run.cells["f/f32"]["findings"][0]["samples"], serde_json::json!(["second"]));
}

#[test]
fn a_kernel_that_exhausts_memory_is_stopped() {
    let project = Project::new("a:f32=exhaust-memory b").on_one_worker().env("QUICK", "1");
    let run = project.env("OPINFO_TIMEOUT", "120").run();
    run.exits(101).blames(&[("a/f32", "crashed")]);
    // In a small container the system's limit comes before ours.
    let most = fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
    if !most.trim().parse().is_ok_and(|bytes: u64| bytes < 8 << 30) {
        run.says("the worker died: out of memory");
    }
}

#[test]
fn a_kernel_that_answers_differently_each_time_gets_that_as_its_cause() {
    let run = Project::new("a b:f32=random c:f32=zero").run();
    run.exits(101).blames(&[("b/f32", "wrong"), ("c/f32", "wrong")]).says("`sometimes = true`");
    assert_eq!(run.finding("b/f32", "cause"), "answers differently each time");
    assert_eq!(run.finding("c/f32", "cause"), "gives wrong values");
}

#[test]
fn blessing_a_random_kernel_asks_the_user_to_add_sometimes() {
    let mut project = Project::new("b:f32=random").env("OPINFO_BLESS", "all");
    project.run().exits(0).says("add `sometimes = true` to each known entry");
    assert!(!project.read("claims.toml").contains("sometimes"));
    assert!(
        !project
            .with_claims_text("sometimes = true\n")
            .run()
            .exits(0)
            .text
            .contains("add `sometimes")
    );
}

fn known_hang(sample: &str) -> String {
    format!(
        "[[known]]\nreason = 'loops'\nops = ['a']\ndtypes = ['f32']\nstatus = 'hung'\nsamples = ['{sample}']\n"
    )
}

#[test]
fn a_known_hang_gets_a_short_limit() {
    let run = Project::new("a:f32=spin b").with_claims_text(&known_hang("second")).run();
    run.exits(0).blames(&[("a/f32", "hung")]);
    assert!(run.finding("a/f32", "message").contains("250ms"), "{}", run.cells["a/f32"]);
}

#[test]
fn a_slow_sample_beside_a_known_hang_gets_the_whole_limit() {
    Project::new("a:f32=sleep b").with_claims_text(&known_hang("third")).run().exits(0).blames(&[]);
}

/// Pins this thread, and all that it starts, to the core that it is on.
fn pin_to_one_core() {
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
    let mut project = Project::new("a:f32=burn-cpu").env("OPINFO_TIMEOUT", "0.5");
    // With a sixteenth of a core, the kernel takes three times its limit in wall time.
    let run = thread::scope(|scope| {
        let crowded = scope.spawn(|| {
            pin_to_one_core();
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
