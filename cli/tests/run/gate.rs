//! `opinfo run` gates a worker in the same way as a Rust test gates its backend.

use serde_json::json;

use crate::project::{CLAIMS, Project, Run};
use crate::worker;

/// Runs a command that opinfo printed, as if a user had pasted it into a shell.
#[cfg(unix)]
fn paste(project: &Project, line: &str) -> Run {
    Run::of(project.command("sh").args(["-c", line]))
}

#[test]
#[cfg(unix)]
fn the_printed_commands_bless_and_rerun() {
    let project = Project::new();
    project
        .run("--claims ci/claims.toml", "good")
        .exits(2)
        .says("--claims names ci/claims.toml, which does not");
    project.write("ci/claims.toml", "");
    let first = project.run("--claims ci/claims.toml --format pretty", "good");
    first.exits(101).says("cube on cpu has no claims yet; should be added: f32");
    paste(&project, first.lines("OPINFO_BLESS=claims")[0]).exits(0);
    assert!(project.read("ci/claims.toml").contains("[op.scale.cpu]\ndtypes = [\"f32\"]"));
    project.run("--claims=ci/claims.toml", "good").exits(0).says("demo::SUPPORT.md");
    let results = project.results("target/opinfo");
    assert_eq!(
        [&results["whole"], &results["hardware"]["cpu"]["adapter"]],
        [&json!(true), &json!("abacus")]
    );
    assert!(project.path("target/opinfo/index.html").exists());

    let broken = project.run("--claims ci/claims.toml cube neg", "wrong-cube");
    broken.exits(101).says("cube on cpu is wrong in f32, which it claims").says("--> worker.c:20");
    let again = paste(&project, &broken.lines("rerun: ")[0]["rerun: ".len()..]);
    again.exits(101).says("which it claims (on 1 of 1 sample)").says("running 1 test\n");

    let template = project.results("target/opinfo")["rerun"].as_str().unwrap().to_owned();
    let filled = template.replace("{sample}", "f32/basic").replace("{trial}", "demo::cpu::neg");
    let hidden = &worker::command("wrong-cube")[1..];
    let filled =
        hidden.iter().fold(filled, |command, word| command.replacen("'<hidden>'", word, 1));
    paste(&project, &filled).exits(0).says("neg on cpu in f32: ok (2 of 2 samples right)");
}

#[test]
#[cfg(unix)]
fn a_worker_behind_a_relay_needs_no_variable_and_no_file() {
    let project = Project::claiming(CLAIMS);
    let relay = "echo 'Welcome to the board'; cd /; cat | env -i \"$@\" | cat";
    let mut command = project.opinfo("run -- sh -c");
    Run::of(command.args([relay, "relay"]).args(worker::command("good"))).exits(0).says("4 passed");
}

#[test]
fn filters_and_libtest_flags_work() {
    let project = Project::claiming(CLAIMS);
    let listed = project.run("--list ::cpu:: --skip abs", "good");
    assert_eq!(
        listed.text,
        "demo::cpu::cube: test\ndemo::cpu::neg: test\ndemo::cpu::scale: test\n"
    );
    project.run("--exact demo::cpu::neg", "wrong-cube").exits(0).says("this is only part of a run");
    project.run("--no-such-flag", "good").exits(2);
    Run::of(&mut project.opinfo("run ./worker")).exits(2).says("`opinfo run -- ./worker`");
    Run::of(&mut project.opinfo("run neg --"))
        .exits(2)
        .says("name the worker's command after `--`");
}

#[test]
fn a_false_claim_in_the_code_of_the_worker_points_to_that_code() {
    let run = Project::new().run("cpu::neg", "claims-in-code");
    run.exits(101)
        .says("should be removed: i32")
        .says("--> worker.c:11\n  fix: claim {f32} on cpu there");
}

#[test]
fn conditions_refer_to_the_machine_of_the_worker() {
    let claims = "format = 1\n[[op.neg.cpu.also]]\nwhen = { arch = 'aarch64' }\ndtypes = ['f32']\n";
    let project = Project::claiming(claims);
    project.run("cpu::neg", "on-a-board").exits(0);
    assert_eq!(project.results("target/opinfo")["arch"], "aarch64");
}

#[test]
fn an_optional_device_is_required_only_by_name() {
    let project = Project::claiming(CLAIMS);
    let all = project.run("OPINFO_REQUIRE=all neg", "good");
    all.exits(0).says("device gpu is absent").omits("demo::gpu::neg");
    project.run("OPINFO_REQUIRE=all,gpu neg", "good").exits(101).says("device gpu is required");
    assert_eq!(project.results("target/opinfo")["failures"][0]["trial"], "gpu::neg");
}

#[test]
#[cfg(unix)]
fn a_kernel_that_crashes_at_once_is_still_a_finding() {
    let run = Project::claiming(CLAIMS).run("OPINFO_DTYPES=f32 neg", "crashing-kernel");
    run.exits(101).says("neg on cpu crashed in f32").says("SIGABRT");
}

#[test]
fn the_author_of_a_worker_can_look_up_operands_and_attributes() {
    let ops = |names: &str| Run::of(&mut Project::new().opinfo(&format!("ops {names}")));
    ops("linear gather cast")
        .exits(0)
        .says("linear(input: [batch.., in], weight: [out, in], bias?: [out]) -> [batch.., out]\n")
        .says("index: indices [")
        .says("cast(input: [shape..], to=DTYPE) -> [shape..]\n");
    assert_eq!(ops("").exits(0).text.lines().count(), opinfo_core::ops::STANDARD.len());
    assert!(ops("sum abs").exits(0).text.starts_with("sum("));
    ops("liner").exits(2).says(r#"did you mean "linear"?"#);
}
