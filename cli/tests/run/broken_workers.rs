//! A worker that cannot do its job ends the run with an error. It is never reported as a library
//! whose ops are all broken.

use crate::project::{CLAIMS, Project, Run};

/// Runs the worker in a mode, and asserts that the run ends with one error and blesses nothing.
#[track_caller]
fn run_to_error(line: &str, mode: &str) -> Run {
    let project = Project::claiming(CLAIMS);
    let run = project.run(&format!("OPINFO_BLESS=all OPINFO_WORKERS=1 {line}"), mode);
    run.exits(2);
    assert_eq!(run.lines("error: ").len(), 1, "{}", run.text);
    assert_eq!(project.read("claims.toml"), CLAIMS);
    assert!(!project.path("target/opinfo/demo.json").exists());
    run
}

#[test]
fn a_missing_worker_is_named() {
    let run = Run::of(&mut Project::new().opinfo("run -- ./no-such-worker"));
    run.exits(2).says(r#"error: cannot start "./no-such-worker" as the worker: "#);
}

#[test]
fn a_worker_that_fails_to_import_shows_its_stderr() {
    let run = run_to_error("", "death-to-start");
    run.says("the worker died as it started: exit status 3\nit printed:\n");
    run.says("| loading the library\n").says("| about to misbehave");
}

#[test]
fn a_worker_that_refuses_every_call_is_an_error() {
    run_to_error("", "lazy-import")
        .says("refuses every call on device cpu")
        .says("No module named 'kernels'");
    run_to_error("--shard 1/2", "lazy-import").says("bless a whole one");

    let project = Project::new();
    for shard in [1, 2] {
        project.run(&format!("OPINFO_OUT=parts/{shard} --shard {shard}/2"), "lazy-import");
    }
    project.merge("parts").exits(2).says("refuses every call on device cpu");
}

#[test]
fn a_bad_frame_is_explained_wherever_it_comes() {
    let faults = [
        ("newer", "sent a frame of protocol version 2, but this opinfo speaks version 1"),
        ("oversized", "sent 4294967295 bytes of tensors, above the limit of 1 GiB"),
        ("unknown-type", "sent a frame that makes no sense: unknown variant `lunch`"),
        ("cut", "sent a truncated frame and died: exit status 3"),
    ];
    for stage in ["start", "describe", "open", "calls", "results", "references"] {
        for (fault, explanation) in faults {
            run_to_error("cube", &format!("{fault}-to-{stage}"))
                .says(explanation)
                .says("| about to misbehave");
        }
    }
    for stage in ["describe", "calls", "results"] {
        run_to_error("cube", &format!("garbage-to-{stage}"))
            .says("sent bytes that are not a frame");
    }
}

#[test]
fn a_bad_frame_is_not_blamed_on_the_declaration_of_the_op() {
    run_to_error("abs", "garbage-to-results").says("error: abs in f32: the worker sent bytes");
}

#[test]
fn a_worker_that_dies_on_every_call_is_an_error() {
    run_to_error("", "death-to-calls").says("answers no call").says("died: exit status 3");
}

#[test]
fn a_stall_at_start_up_ends_at_the_limit() {
    run_to_error("OPINFO_START_TIMEOUT=2", "silence-to-start")
        .says("did not start within 2s")
        .says("| about to misbehave");
}

#[test]
fn a_stall_in_the_description_ends_at_the_limit() {
    run_to_error("OPINFO_START_TIMEOUT=2", "silence-to-describe").says("did not answer within 2s");
}

#[test]
fn a_stall_in_every_call_is_an_error() {
    run_to_error("OPINFO_TIMEOUT=1", "silence-to-calls")
        .says("answers no call")
        .says("did not answer within 1s");
}

#[test]
fn a_frame_that_never_ends_is_truncated() {
    run_to_error("OPINFO_TIMEOUT=1 OPINFO_DTYPES=f32", "truncated-to-results")
        .says("sent a truncated frame\n");
}

#[test]
fn an_error_in_the_description_says_where_it_is() {
    run_to_error("", "unknown-op")
        .says(r#"worker.c:10: unknown standard op "negg"; did you mean "neg"?"#);
    run_to_error("", "unknown-dtype")
        .says(r#"unknown dtype "i33""#)
        .says(r#"["i33","float32","f64"]"#);
    run_to_error("", "too-many-workers").says("device cpu of demo has more than 1024 workers");
    run_to_error("", "no-ops").says("it lists no op");
    run_to_error("", "path-as-name").says(r#""../demo" cannot be the name of the backend"#);
}

#[test]
fn a_reference_that_fails_is_not_blamed_on_the_library() {
    run_to_error("cube", "failing-reference").says("worker.c:20: cube").says("math domain error");
    run_to_error("cube", "misshapen-reference")
        .says("its result 0 has the shape [], where [3, 5, 7] is due");
    run_to_error("scale", "death-to-references")
        .says("the worker that computes it died: exit status 3");
}
