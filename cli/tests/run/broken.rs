//! A worker that cannot do its job is an error of the run, and never a matrix.

use crate::*;

/// Checks that even blessing writes nothing.
#[track_caller]
fn error(line: &str, mode: &str) -> Run {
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
fn one_that_fails_to_import_shows_its_stderr() {
    let run = error("", "death-to-start");
    run.says("the worker died as it started: exit status 3\nit printed:\n");
    run.says("| loading the library\n").says("| about to misbehave");
}

#[test]
fn one_that_refuses_everything_is_not_believed() {
    error("", "lazy-import")
        .says("refuses every call on device cpu")
        .says("No module named 'kernels'");
    error("--shard 1/2", "lazy-import").says("bless a whole one");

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
        ("senseless", "sent a frame that makes no sense: unknown variant `lunch`"),
        ("cut", "sent a truncated frame and died: exit status 3"),
    ];
    for occasion in ["start", "describe", "open", "calls", "results", "references"] {
        for (fault, explanation) in faults {
            error("cube", &format!("{fault}-to-{occasion}"))
                .says(explanation)
                .says("| about to misbehave");
        }
    }
    for occasion in ["describe", "calls", "results"] {
        error("cube", &format!("garbage-to-{occasion}")).says("sent bytes that are not a frame");
    }
}

#[test]
fn a_bad_frame_is_not_laid_to_the_description_of_an_op_without_a_source() {
    error("abs", "garbage-to-results").says("error: abs in f32: the worker sent bytes");
}

#[test]
fn one_that_dies_of_any_call_is_not_a_matrix_of_crashes() {
    error("", "death-to-calls").says("answers no call").says("died: exit status 3");
}

#[test]
fn a_stall_at_start_up_ends_at_the_limit() {
    error("OPINFO_START_TIMEOUT=2", "silence-to-start")
        .says("did not start within 2s")
        .says("| about to misbehave");
}

#[test]
fn a_stall_in_the_description_ends_at_the_limit() {
    error("OPINFO_START_TIMEOUT=2", "silence-to-describe").says("did not answer within 2s");
}

#[test]
fn a_stall_in_every_call_is_not_a_matrix_of_hangs() {
    error("OPINFO_TIMEOUT=1", "silence-to-calls")
        .says("answers no call")
        .says("did not answer within 1s");
}

#[test]
fn a_frame_that_never_ends_is_truncated() {
    error("OPINFO_TIMEOUT=1 OPINFO_DTYPES=f32", "truncated-to-results")
        .says("sent a truncated frame\n");
}

#[test]
fn a_senseless_description_says_where() {
    error("", "unknown-op").says(r#"worker.c:10: unknown standard op "negg"; did you mean "neg"?"#);
    error("", "unknown-dtype").says(r#"unknown dtype "i33""#).says(r#"["i33","float32","f64"]"#);
    error("", "countless-workers").says("device cpu of demo has more than 1024 workers");
    error("", "no-ops").says("it lists no op");
    error("", "climbing-name").says(r#""../demo" cannot be the name of the backend"#);
}

#[test]
fn a_reference_that_fails_is_not_the_library_s_fault() {
    error("cube", "failing-reference").says("worker.c:20: cube").says("math domain error");
    error("cube", "misshapen-reference")
        .says("it gave tensors of the shapes [[]], where one of shape");
    error("scale", "death-to-references").says("the worker that computes it died: exit status 3");
}
