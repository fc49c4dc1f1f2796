//! libtest's flags and filters.

use crate::common::project::Project;

fn project() -> Project {
    Project::new("alpha +code f32 f64; alpha.fused +code f32 f64; beta +code f32 f64; gamma +code")
}

#[test]
fn listing_names_a_trial_for_each_op_and_device_and_writes_nothing() {
    let project = Project::new("copy; twin").with_devices("gpu cpu");
    let names = ["cpu::copy", "cpu::twin", "gpu::copy", "gpu::twin"];
    let run = project.run("--list --format terse");
    assert_eq!(run.passes().stdout, names.map(|name| format!("mock::{name}: test\n")).concat());
    assert!(project.files("").is_empty());
}

#[test]
fn filters_select_as_in_libtest() {
    let cases = [
        ("alpha", "2 passed; 0 failed; 0 ignored; 0 measured; 2 filtered out"),
        ("alpha beta", "3 passed"),
        ("--exact mock::cpu::alpha mock::cpu::beta", "2 passed"),
        ("--skip gamma --skip=fused", "2 passed"),
        ("--test-threads 1 -- beta", "1 passed"),
        ("--ignored", "0 passed"),
    ];
    for (line, tally) in cases {
        project().run(line).passes().says(tally);
    }
    project().run("--include-ignored").fails(&["cpu::gamma"]);
}

#[test]
fn a_filter_that_selects_nothing_writes_nothing() {
    let project = project();
    project.run("nothing").passes().says("0 passed").omits("wrote");
    assert!(project.files("").is_empty());
}

#[test]
fn the_usual_flags_are_taken() {
    let flags = "--no-capture --nocapture --show-output --color never -q --test-threads=2 \
        -Z unstable-options --report-time --shuffle-seed 4 --test";
    project().run(&format!("RUST_TEST_THREADS=1 {flags} beta")).passes().says("1 passed");
}

#[test]
fn json_output_holds_nothing_else() {
    let run = project().run("-q --format json");
    run.exits(101).says("wrote ");
    let event = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["event"].clone();
    let events: Vec<_> = run.stdout.lines().map(event).collect();
    assert_eq!(events.last().unwrap(), "failed");
}

#[test]
fn a_bad_flag_exits_with_2() {
    project().run("--frobnicate").is_error(&["--frobnicate"]);
    project().run("--test-threads 0").is_error(&["at least 1"]);
    project().run("RUST_TEST_THREADS=many").is_error(&["RUST_TEST_THREADS=many"]);
    project().run("--logfile no/such/dir").is_error(&["--logfile no/such/dir"]);
}
