//! The annotations and the job summary that a run writes under GitHub Actions.

use std::fs;

use pulldown_cmark::Event;

use crate::project::{CLAIMS, Project, Run};
use crate::worker;

const ACTIONS: &str = "GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=summary.md";

#[test]
fn a_failure_is_annotated_on_its_claim_from_the_root_of_the_repository() {
    let project = Project::new();
    project.write(".git/HEAD", "");
    project.write(
        "lib,1/claims.toml",
        &CLAIMS.replace("neg.cpu.dtypes = ['f32'", "neg.cpu.dtypes = ['f32', 'i32'"),
    );
    project.write("summary.md", "an earlier step's text\n");
    let run = |line: &str| {
        let mut command = project.opinfo(&format!("{line} run --"));
        Run::of(command.args(worker::command("wrong-cube")).current_dir(project.path("lib,1")))
    };
    run("GITHUB_STEP_SUMMARY=../summary.md").exits(101).omits("::error");
    assert_eq!(project.read("summary.md"), "an earlier step's text\n");

    for _ in 0..2 {
        let run = run("GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=../summary.md");
        let [cube, neg] = run.exits(101).lines("::")[..] else { panic!("{}", run.text) };
        assert!(cube.starts_with("::error file=lib%2C1/claims.toml,line=3,title=demo%3A%3Acpu%3A%3Acube::cube on cpu is wrong"), "{cube}");
        assert!(
            neg.contains("line=4,") && neg.contains("work.%0A  should be removed: i32"),
            "{neg}"
        );
    }
    let summary = project.read("summary.md");
    assert!(summary.starts_with("an earlier step's text\n"));
    assert_eq!(summary.matches("## `demo`: 2 failures\n").count(), 1, "{summary}");
    for part in
        ["    cpu::neg (lib,1/claims.toml:4)\n    neg on cpu claims", "demo 1.0", "| cube |"]
    {
        assert!(summary.contains(part), "{part} in {summary}");
    }
}

#[test]
fn text_from_a_kernel_cannot_become_a_workflow_command_or_markup() {
    let project = Project::claiming(CLAIMS);
    let run = project.run(&format!("{ACTIONS} neg"), "prints-commands");
    run.exits(101).omits("##[").omits("\x1b").says("| ::stop-commands::x");
    let [annotation] = run.lines("::")[..] else { panic!("{}", run.text) };
    assert!(
        annotation.starts_with("::error file=claims.toml,line=4,")
            && annotation.contains("a%250Ab")
    );
    let summary = project.read("summary.md");
    assert!(summary.contains(": 1 failure in this part of a run") && summary.contains("img src=x"));
    for event in pulldown_cmark::Parser::new(&summary) {
        assert!(
            !matches!(&event, Event::Html(html) | Event::InlineHtml(html) if html.contains("img")),
            "{event:?}"
        );
    }
}

#[test]
fn an_error_in_the_claims_file_is_annotated_too() {
    let project = Project::claiming(&CLAIMS.replace("op.neg", "op.nag"));
    let run = project.run(ACTIONS, "good");
    run.exits(2).says(
        "::error file=claims.toml,line=4,title=opinfo could not run::claims.toml:4: unknown op",
    );
}

#[test]
fn a_fault_of_the_worker_is_annotated_on_the_line_that_it_names() {
    let run = Project::new().run(ACTIONS, "faulty");
    run.exits(2).says("::error file=worker.c,line=30,title=opinfo could not run::");
}

#[test]
fn a_summary_that_cannot_be_written_does_not_fail_the_gate() {
    let line = "GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=unmounted/summary.md neg";
    Project::claiming(CLAIMS).run(line, "good").exits(0).says("warning: the job gets no summary");
}

#[test]
fn failures_beyond_the_limit_of_annotations_are_counted() {
    let entry = "[[known]]\nreason = 'r'\nops = 'neg'\ndevices = 'cpu'\ndtypes = 'f32'\nfamilies = 'basic'\nstatus = 'hung'\n";
    let project = Project::claiming(&format!("{CLAIMS}{}", entry.repeat(12)));
    let run = project.run(&format!("{ACTIONS} neg"), "good");
    assert_eq!(run.lines("::error").len(), 10, "{}", run.text);
    run.says("::notice title=demo::2 more failures");
    let summary = project.read("summary.md");
    assert_eq!(
        summary.split("<details>").next().unwrap().matches("a known defect is stale").count(),
        12
    );
}

#[test]
fn merging_annotates_only_what_no_part_could_see() {
    let stale =
        "[[known]]\nreason = 'gone'\ndevices = 'cpu'\nstatus = 'hung'\nfamilies = 'basic'\n";
    let project = Project::claiming(&format!("{CLAIMS}{stale}"));
    for k in 1..=2 {
        project.run(&format!("OPINFO_OUT=parts/{k} --shard {k}/2"), "wrong-cube");
    }
    let run = project.merge(&format!("{ACTIONS} parts"));
    let [annotation] = run.exits(101).lines("::")[..] else { panic!("{}", run.text) };
    assert!(
        annotation
            .starts_with("::error file=claims.toml,line=6,title=demo::a known defect is stale")
    );
    assert!(project.read("summary.md").contains("## `demo`: 2 failures\n"));
}

#[test]
fn the_example_workflows_use_no_action_that_runs_on_node_20() {
    let first_on_node_24 = [("checkout", 5), ("upload-artifact", 6), ("download-artifact", 7)];
    for name in ["conformance.yml", "sharded.yml"] {
        let path = format!("{}/../.github/examples/{name}", env!("CARGO_MANIFEST_DIR"));
        let workflow = fs::read_to_string(path).unwrap();
        assert!(workflow.contains("uses: actions/"));
        for (_, used) in workflow.lines().filter_map(|line| line.split_once("uses: actions/")) {
            let (action, version) = used.split_once("@v").unwrap();
            let (_, first) = first_on_node_24.iter().find(|known| known.0 == action).unwrap();
            assert!(version.parse::<u32>().unwrap() >= *first, "{name} uses {used}");
        }
    }
}
