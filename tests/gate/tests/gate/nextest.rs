//! Under nextest, where each trial is a process of its own.

use std::thread;

use crate::project::{PUPPET, Project, Run};

const LIBRARY: &str =
    "a f32 u8:panic; b f32 f64 u8:panic; c f16 u8:panic; d f32 f32:wrong@a; e f64";

const MANIFEST: &str = "[package]\nname = 'relay'\nedition = '2021'\n[workspace]\n\
    [[test]]\nname = 'conformance'\npath = 'relay.rs'\nharness = false\n";

/// A test binary that passes its arguments to the puppet, so that nextest has little to build.
const RELAY: &str = r#"fn main() {
    let mut puppet = std::process::Command::new(std::env::var("PUPPET").unwrap());
    std::process::exit(puppet.args(std::env::args().skip(1)).status().unwrap().code().unwrap());
}"#;

fn project() -> Project {
    Project::new(LIBRARY).devices("cpu gpu+absent")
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
            let line = format!("OPINFO_BLESS=all NEXTEST_RUN_ID=one --exact puppet::cpu::{op}");
            let project = &project;
            scope.spawn(move || {
                project.run(&line).passes();
            });
        }
    });
    agrees_with_one_process(&project);

    project.run("NEXTEST_RUN_ID=two --exact puppet::cpu::a").passes();
    assert_eq!(project.results()["cells"].as_array().unwrap().len(), 15);
    assert!(project.path("out/puppet.whole.json").exists());
}

#[test]
fn the_last_process_judges_an_entry_that_spans_trials() {
    let project = Project::new("a; b").claiming("[[known]]\nreason = 'r'\nstatus = 'hung'");
    project.run("NEXTEST_RUN_ID=one --exact puppet::cpu::a").passes();
    project.run("NEXTEST_RUN_ID=one --exact puppet::cpu::b").exits(101).says("is stale");
}

#[test]
fn a_device_that_vanished_after_listing_fails() {
    project().run("NEXTEST_RUN_ID=one --exact puppet::gpu::a").fails(&["gpu::a"]);
}

#[test]
fn cargo_nextest_runs_the_gate() {
    let project = project().with("PUPPET", PUPPET).with("CARGO_TERM_COLOR", "never");
    let version = project.command(env!("CARGO")).args(["nextest", "--version"]).output().unwrap();
    if !version.status.success() {
        // Written past libtest's capture, so that it is seen.
        use std::io::Write;
        return writeln!(std::io::stderr(), "skipped: cargo-nextest is not installed").unwrap();
    }
    project.write("Cargo.toml", MANIFEST);
    project.write("relay.rs", RELAY);
    let nextest = |bless: &str| {
        let mut cargo = project.command(env!("CARGO"));
        Run::of(
            cargo
                .args(["nextest", "run", "--offline", "--no-fail-fast"])
                .env("OPINFO_BLESS", bless),
        )
    };
    nextest("").exits(100).says("5 failed, 5 skipped");
    nextest("all").passes();
    agrees_with_one_process(&project);
    nextest("").passes().says("6 passed, 5 skipped");
}
