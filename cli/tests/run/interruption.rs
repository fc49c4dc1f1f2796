//! Progress and interruption in `opinfo run`, and the command that runs the rest.

use std::path::Path;

use libc::{SIGINT, SIGTERM};

use crate::project::{CLAIMS, Project, Run};
use crate::running::{Running, send};
use crate::worker;

#[test]
fn a_worker_that_is_slow_to_start_shows_progress_and_can_be_interrupted() {
    let project = Project::claiming(CLAIMS);
    project.run("OPINFO_OUT=out", "good").exits(0);
    let earlier = project.read("out/demo.json");
    let mut command = project.opinfo("OPINFO_OUT=out OPINFO_START_TIMEOUT=600 run --");
    command.args(worker::command("silence-to-start"));
    let run = Running::on_terminal(command);
    run.wait_until_it_shows("waiting for the worker to start");
    run.press_ctrl_c();
    assert_eq!(run.end().0, Some(SIGINT));
    assert_eq!(project.read("out/demo.json"), earlier);
}

#[test]
fn an_interrupted_run_does_not_pass_until_the_printed_command_has_run_the_rest() {
    let project = Project::claiming(CLAIMS);
    let command = |out: &str| {
        let line = format!("OPINFO_OUT={out} OPINFO_TIMEOUT=600 run --test-threads=1 --");
        let mut command = project.opinfo(&line);
        command.args(worker::command("neg-stalls-once"));
        command
    };
    let run = Running::piped(command("out"));
    run.wait_until(|| project.path("stalled").exists());
    send(SIGTERM, run.id());
    let (signal, text) = run.end();
    assert_eq!(signal, Some(SIGTERM), "{text}");
    project.merge("out --out joined").exits(2);
    project.merge("out --out joined --partial").exits(101).says("the run was interrupted");

    let rest = text.lines().last().unwrap();
    assert!(rest.contains("--exact demo::cpu::neg demo::cpu::scale -- "), "{text}");
    let programs = Path::new(env!("CARGO_BIN_EXE_opinfo")).parent().unwrap();
    Run::of(project.command("/bin/sh").env("PATH", programs).args(["-c", rest])).exits(0);
    Run::of(&mut command("whole")).exits(0);
    assert_eq!(project.read("out/demo.json"), project.read("whole/demo.json"));
}
