//! Safeguards against a run that passes by mistake, leaks a secret or overwrites a user's file.

use std::fs;

use crate::project::{CLAIMS, Project, Run};
use crate::worker;

#[test]
fn a_filter_that_selects_nothing_is_an_error_with_the_nearest_name() {
    let project = Project::claiming(CLAIMS);
    for filters in ["::cpu::nge", "abs nge"] {
        project
            .run(filters, "")
            .exits(2)
            .says("selects no trial; did you mean \"demo::cpu::neg\"?");
    }
    project.run("--skip demo", "").exits(2).says("leaves no trial");
}

#[test]
fn arguments_of_the_worker_that_could_be_secrets_reach_no_file_and_no_ci_log() {
    let project =
        Project::claiming(&CLAIMS.replace("neg.cpu.dtypes = ['f32']", "neg.cpu.dtypes = []"));
    let run = |variables: &str| {
        let mut command = project.opinfo(&format!("{variables} run --"));
        Run::of(command.args(["env", "TOKEN=s3cret\nvalue"]).args(worker::command("")))
    };
    run("").exits(101).says("s3cret");
    run("CI=true GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=target/opinfo/job.md")
        .exits(101)
        .omits("s3cret");

    let rerun = project.results("target/opinfo")["rerun"].to_string();
    assert!(rerun.contains(&format!("-- env '<hidden>' {}", worker::command("")[0])), "{rerun}");
    let files = ["target/opinfo", "target/opinfo/demo.ops"]
        .map(|dir| fs::read_dir(project.path(dir)).unwrap());
    let files = files.into_iter().flatten().map(|file| file.unwrap().path());
    let texts: Vec<String> = files.filter_map(|file| fs::read_to_string(file).ok()).collect();
    assert!(texts.len() > 6 && texts.iter().all(|text| !text.contains("s3cret")));
}

#[test]
fn results_are_stale_after_a_worker_that_dies_before_it_names_its_backend() {
    let project = Project::claiming(CLAIMS);
    project.run("", "").exits(0);
    project.write("old.json", &project.read("target/opinfo/demo.json"));
    Run::of(&mut project.opinfo("run -- false")).exits(2);

    let ask = |line| Run::of(&mut project.opinfo(line));
    ask("query neg f32").says("unknown: these results are stale").omits("yes");
    ask("diff old.json target/opinfo/demo.json").exits(2).says("stale");
    project.merge("target/opinfo --out merged").exits(2).says("stale");
    project.run("", "").exits(0);
    ask("query neg f32").says("yes");
}

#[test]
fn parts_that_found_no_device_do_not_merge_into_a_pass() {
    let project = Project::claiming(CLAIMS);
    project.run("OPINFO_OUT=part ::gpu::", "").exits(101);
    project.merge("part --partial").exits(101).omits("the gate passes");

    // Even a part that records no failure must not merge into a pass.
    let mut part = project.results("part");
    part["failures"] = serde_json::json!([]);
    project.write("part/demo.json", &part.to_string());
    project.merge("part --partial").exits(2).says("probed nothing");
}

#[test]
fn reports_replace_earlier_reports_but_no_other_file() {
    let project = Project::claiming(CLAIMS);
    project.run("", "").exits(0);
    let report = || Run::of(&mut project.opinfo("report --out docs"));
    for name in ["docs/index.html", "docs/demo.md"] {
        project.write(name, "# By hand");
        report().exits(2).says(&format!("opinfo did not write {name}"));
        project.merge("target/opinfo --out docs").exits(2);
        assert_eq!(project.read(name), "# By hand");
        fs::remove_file(project.path(name)).unwrap();
    }
    report().exits(0);
    report().exits(0);
}

#[test]
fn merging_checks_support_md_if_no_part_did() {
    let project = Project::claiming(CLAIMS);
    project.run("OPINFO_BLESS=claims", "").exits(0);
    project.write("SUPPORT.md", &(project.read("SUPPORT.md") + "edited\n"));
    project.run("OPINFO_OUT=parts/1 abs cube", "").exits(0);
    project.run("OPINFO_OUT=parts/2 neg scale", "").exits(0);
    project.merge("parts").exits(101).says("SUPPORT.md does not show the present claims");
}
