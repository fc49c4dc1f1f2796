//! A long run shows its progress on a terminal, and one that is interrupted writes a part.

use std::fs;

use libc::{SIGINT, SIGTERM};
use opinfo_reports::files::DirectoryLock;
use opinfo_reports::results::Results;
use serde_json::json;

use crate::common::project::Project;
use crate::common::running::{Running, send};

const LIBRARY: &str = "a f32; b f32 f64; c f32";
/// The same library, except that `a` is wrong and the last cell of `b` hangs.
const HANGING: &str = "a f32 f32:wrong@a; b f32 f64:hang; c f32";
/// The cells run in order, and no call runs out of time.
const IN_ORDER: &str = "OPINFO_TIMEOUT=600 RUST_TEST_THREADS=1 MOCK_HANGING=hanging";

/// A project with the claims and the whole results of `LIBRARY`, whose library is now `HANGING`.
fn project() -> Project {
    let project = Project::new(LIBRARY).with_devices("cpu+few");
    project.run("OPINFO_BLESS=claims").passes();
    project.with_ops(HANGING)
}

/// Waits until a worker hangs, and returns its process id.
fn hanging_worker(project: &Project, run: &Running) -> u32 {
    let id = || fs::read_to_string(project.path("hanging")).ok()?.strip_suffix('\n')?.parse().ok();
    run.wait_until(|| id().is_some());
    let id = id().unwrap();
    fs::remove_file(project.path("hanging")).unwrap();
    id
}

/// Sends `SIGTERM` to a run once its worker hangs, and returns what the run printed.
fn terminate_when_hanging(project: &Project, line: &str) -> String {
    let run = Running::piped(project.gate_command(&format!("{IN_ORDER} {line}")));
    hanging_worker(project, &run);
    send(SIGTERM, run.id());
    let (signal, text) = run.end();
    assert_eq!(signal, Some(SIGTERM), "{text}");
    text
}

fn read_results(project: &Project, file: &str) -> (std::path::PathBuf, Results) {
    (file.into(), Results::read(&project.path(file)).unwrap())
}

#[test]
fn ctrl_c_during_a_hanging_call_writes_a_part_and_keeps_the_whole_run() {
    let project = project();
    let whole = project.read("out/mock.json");
    let run = Running::on_terminal(project.gate_command(IN_ORDER));
    let worker = hanging_worker(&project, &run);
    run.wait_until_it_shows("11/18 cells  1 FAILED  cpu::b");
    run.press_ctrl_c();
    // In some containers nothing reaps an orphan, so a zombie counts as gone.
    let state = || fs::read_to_string(format!("/proc/{worker}/stat"));
    run.wait_until(|| !state().is_ok_and(|state| !state.contains(") Z ")));
    let (signal, text) = run.end();
    assert_eq!(signal, Some(SIGINT), "{text}");
    assert!(text.contains("interrupted after 11 cells, with 2 trials unfinished"), "{text}");
    assert!(text.contains("failed so far: cpu::a") && !text.contains("test result"), "{text}");

    let results = project.results();
    assert_eq!(results["whole"], false);
    assert_eq!(results["missing"], json!(["cpu::b", "cpu::c"]));
    assert_eq!(results["interrupted"], results["missing"]);
    assert_eq!(project.cell("b", "f32")["status"], "ok");
    assert!(!project.read("out/mock.json").contains("hung"));
    assert_eq!(project.read("out/mock.whole.json"), whole);
    let junit = ["failures=\"2\"", "skipped=\"2\"", "the run was interrupted"];
    project.file_contains("out/mock.junit.xml", &junit);
    project.file_contains("out/mock.md", &["It was interrupted. Not finished: cpu::b, cpu::c."]);
}

#[test]
fn a_signal_that_also_ends_the_worker_is_no_crash() {
    let project = project().with_ops("a f32; b f32 f64 f64:hang@f; c f32");
    let run = Running::piped(project.gate_command(&format!("{IN_ORDER} ::b")));
    let worker = hanging_worker(&project, &run);
    // While the results cannot be written, the run has time to notice that its worker has died.
    let lock = DirectoryLock::take(&project.path("out")).unwrap();
    send(SIGTERM, run.id());
    send(SIGTERM, worker);
    run.wait_until(|| !fs::exists(format!("/proc/{worker}")).unwrap());
    send(SIGTERM, run.id());
    drop(lock);
    assert_eq!(run.end().0, Some(SIGTERM));
    assert_eq!(project.results()["interrupted"], json!(["cpu::b"]));
    assert!(!project.read("out/mock.json").contains("crashed"));
}

#[test]
fn an_interrupted_blessing_writes_no_claim_and_hides_no_failure() {
    let project = project();
    let files = || ["claims.toml", "SUPPORT.md"].map(|name| project.read(name));
    let (names, texts) = (project.files("."), files());
    let text = terminate_when_hanging(&project, "OPINFO_BLESS=all");
    assert!(text.contains("nothing was blessed"), "{text}");
    assert_eq!((project.files("."), files()), (names, texts));
    assert_eq!(project.results()["failures"][0]["trial"], "cpu::a");
}

#[test]
fn the_part_merges_with_the_rest_in_either_order() {
    let project = project();
    terminate_when_hanging(&project, "");
    // A cell of the unfinished trial differs now, and only the finished trial's cell counts.
    let project = project.with_ops("a f32 f32:wrong@a; b f32 f32:panic f64; c f32");
    project.run("OPINFO_TIMEOUT=600 OPINFO_OUT=rest ::b ::c").exits(101);
    project.run("OPINFO_TIMEOUT=600 OPINFO_OUT=whole").exits(101);
    for files in [["out/mock.json", "rest/mock.json"], ["rest/mock.json", "out/mock.json"]] {
        let merged = Results::merge(files.map(|file| read_results(&project, file)).into());
        assert_eq!(merged.unwrap().to_json(), project.read("whole/mock.json"));
    }
}

#[test]
fn a_long_rest_is_read_from_the_result_file() {
    let others = String::from_iter((0..13).map(|number| format!("; c{number} f32")));
    let project = Project::new(&format!("a f32; b f32:hang{others}")).with_devices("cpu+f32");
    let text = terminate_when_hanging(&project, "");
    let names = text.split_once("--exact $(").unwrap().1.split_once("); opinfo merge").unwrap().0;
    let listed = project.run_in_shell(names);
    // The shell gives 127 on a machine without jq.
    if listed.status != Some(127) {
        assert_eq!(listed.stdout.lines().count(), 14);
        assert_eq!(listed.stdout.lines().next(), Some("mock::cpu::b"));
    }
}

#[test]
fn under_nextest_the_other_processes_do_not_make_the_run_pass() {
    let project = project().with("NEXTEST_RUN_ID", "one");
    terminate_when_hanging(&project, "--exact mock::cpu::b");
    project.run("--exact mock::cpu::c").passes();
    assert_eq!(project.results()["interrupted"], json!(["cpu::b"]));
    project.file_contains("out/mock.junit.xml", &["the run was interrupted"]);
}

#[test]
fn a_second_ctrl_c_ends_the_run_at_once() {
    let project = project();
    let whole = project.read("out/mock.json");
    let run = Running::on_terminal(project.gate_command(IN_ORDER));
    hanging_worker(&project, &run);
    let _lock = DirectoryLock::take(&project.path("out")).unwrap();
    let catches_ctrl_c = || {
        let status = fs::read_to_string(format!("/proc/{}/status", run.id())).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:\t")).unwrap();
        u64::from_str_radix(mask, 16).unwrap() & 1 << (SIGINT - 1) != 0
    };
    assert!(catches_ctrl_c());
    run.press_ctrl_c();
    run.wait_until(|| !catches_ctrl_c());
    run.press_ctrl_c();
    assert_eq!(run.end().0, Some(SIGINT));
    assert_eq!(project.read("out/mock.json"), whole);
}

#[test]
fn a_device_that_is_slow_to_open_shows_progress_and_can_be_interrupted() {
    let project = project().with_devices("cpu+hangs");
    let run = Running::on_terminal(project.gate_command("OPINFO_START_TIMEOUT=600"));
    run.wait_until_it_shows("opening the devices");
    run.press_ctrl_c();
    assert_eq!(run.end().0, Some(SIGINT));
    assert_eq!(project.results()["interrupted"], json!(["cpu::a", "cpu::b", "cpu::c"]));
    assert!(project.results()["stale"].is_null());
}

#[test]
fn only_a_terminal_shows_the_progress_of_one_slow_op_and_the_results_are_the_same() {
    let project = project().with_ops("a f32; b f32 f64 f64:hang@f; c f32");
    let line = "OPINFO_TIMEOUT=2 RUST_TEST_THREADS=1 --exact mock::cpu::b";
    let piped = Running::piped(project.gate_command(&format!("OPINFO_OUT=piped {line}")));
    let (_, shown) = Running::on_terminal(project.gate_command(line)).end();
    let (before, after) = shown.split_once("measured 6 cells in ").unwrap();
    assert!(before.contains("5/6 cells  cpu::b"), "{shown}");
    assert!(after.contains("test mock::cpu::b ... FAILED"), "{shown}");

    let (_, text) = piped.end();
    assert!(text.starts_with("\nrunning 1 test\n") && !text.contains(['\x1b', '\r']), "{text}");
    assert_eq!(project.read("piped/mock.json"), project.read("out/mock.json"));
}
