//! The gate under nextest, which runs each trial in a process of its own.

use std::process::Stdio;
use std::thread;
use std::time::Duration;

use opinfo_reports::results::Results;

use crate::common::project::{MOCK_BINARY, Project, Run};

const LIBRARY: &str =
    "a f32 u8:panic; b f32 f64 u8:panic; c f16 u8:panic; d f32 f32:wrong@a; e f64";

const MANIFEST: &str = "[package]\nname = 'relay'\nedition = '2021'\n[workspace]\n\
    [[test]]\nname = 'conformance'\npath = 'relay.rs'\nharness = false\n";

/// A test binary that passes its arguments to the mock binary, so that nextest has little to build.
const RELAY: &str = r#"fn main() {
    let mut mock = std::process::Command::new(std::env::var("MOCK_BINARY").unwrap());
    std::process::exit(mock.args(std::env::args().skip(1)).status().unwrap().code().unwrap());
}"#;

fn project() -> Project {
    Project::new(LIBRARY).with_devices("cpu gpu+absent")
}

/// Checks that a project has the claims and the cells that one process gives.
fn agrees_with_one_process(project: &Project) {
    let alone = self::project();
    assert_eq!(project.claims(), alone.bless("all"));
    assert_eq!(project.read("SUPPORT.md"), alone.read("SUPPORT.md"));
    let mut results = project.results();
    results.as_object_mut().unwrap().remove("run").unwrap();
    assert_eq!(results, alone.results());
}

#[test]
fn parallel_processes_lose_no_cell_and_no_blessing() {
    let project = project();
    thread::scope(|scope| {
        for op in ["a", "b", "c", "d", "e"] {
            let line = format!("OPINFO_BLESS=all NEXTEST_RUN_ID=one --exact mock::cpu::{op}");
            let project = &project;
            scope.spawn(move || {
                project.run(&line).passes();
            });
        }
    });
    agrees_with_one_process(&project);

    project.run("NEXTEST_RUN_ID=two --exact mock::cpu::a").passes();
    assert_eq!(project.results()["cells"].as_array().unwrap().len(), opinfo::DType::ALL.len());
    assert!(project.path("out/mock.whole.json").exists());
}

#[test]
fn the_reports_are_left_to_the_last_process() {
    let project =
        Project::new("a f32; b f32:hang; c").with("MOCK_OPENED", ".").with_devices("cpu slow");
    let project = project.with("NEXTEST_RUN_ID", "one").with("OPINFO_TIMEOUT", "600");
    let mut slow = project.command(MOCK_BINARY);
    let mut slow = slow.args(["--exact", "mock::slow::b"]).stdout(Stdio::null()).spawn().unwrap();
    while !project.path("opened-slow").exists() && slow.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(10));
    }
    let beside_another = project.run("--exact mock::cpu::a");
    let files = project.files("out");
    slow.kill().unwrap();
    slow.wait().unwrap();
    beside_another.fails(&["cpu::a"]);
    assert_eq!(files, ["mock.json"]);

    project.run("--exact mock::cpu::c").passes().says("index.html");
    project.file_contains("out/mock.md", &["| a | ✓ |", "only part of a run"]);
}

#[test]
fn the_last_process_judges_an_entry_that_spans_trials() {
    let project = Project::new("a; b").with_claims("[[known]]\nreason = 'r'\nstatus = 'hung'");
    project.run("NEXTEST_RUN_ID=one --exact mock::cpu::a").passes();
    project.run("NEXTEST_RUN_ID=one --exact mock::cpu::b").exits(101).says("is stale");
}

#[test]
fn a_device_that_vanished_after_listing_fails() {
    project().run("NEXTEST_RUN_ID=one --exact mock::gpu::a").fails(&["gpu::a"]);
}

#[test]
fn cargo_nextest_runs_the_gate() {
    let project = project().with("MOCK_BINARY", MOCK_BINARY).with("CARGO_TERM_COLOR", "never");
    let version = project.command(env!("CARGO")).args(["nextest", "--version"]).output().unwrap();
    if !version.status.success() {
        let is_required = std::env::var("OPINFO_REQUIRE").is_ok_and(|what| what == "all");
        assert!(!is_required, "cargo-nextest is not installed");
        // Written past libtest's capture, so that it is seen.
        use std::io::Write;
        return writeln!(std::io::stderr(), "skipped: cargo-nextest is not installed").unwrap();
    }
    project.write("Cargo.toml", MANIFEST);
    project.write("relay.rs", RELAY);
    let nextest = |variable: &str, value: &str, flags: &[&str]| {
        let mut cargo = project.command(env!("CARGO"));
        cargo.args(["nextest", "run", "--offline", "--no-fail-fast"]).args(flags);
        Run::of(cargo.env(variable, value))
    };
    let first = nextest("GITHUB_ACTIONS", "true", &[]);
    first.exits(100).says("5 failed, 5 skipped").says(" ::error file=tests/gate/src/ops.rs,line=");
    nextest("OPINFO_BLESS", "all", &[]).passes();
    agrees_with_one_process(&project);
    nextest("OPINFO_BLESS", "", &[]).passes().says("6 passed, 5 skipped");

    // No partition runs anything on the absent device, or every trial that the entry spans.
    project.write(
        "claims.toml",
        &(project.claims() + "\n[[known]]\nreason = 'r'\ndevices = 'cpu'\nstatus = 'hung'\n"),
    );
    let part = |number: usize| {
        let out = format!("part-{number}");
        nextest("OPINFO_OUT", &out, &["--partition", &format!("count:{number}/2")])
            .omits("is stale");
        assert!(project.read(&format!("{out}/mock.md")).contains("only part of a run"));
        let file = project.path(&out).join("mock.json");
        (file.clone(), Results::read(&file).unwrap())
    };
    let merged = Results::merge(vec![part(1), part(2)]).unwrap();
    project.run("").fails(&["SUPPORT.md"]).says("is stale");
    assert_eq!(merged.to_json(), project.read("out/mock.json"));
}
