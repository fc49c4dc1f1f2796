//! Splitting a run into shards, and joining them with `opinfo merge`.

use crate::project::{CLAIMS, Project, Run};

/// A known defect that is listed for every op, and occurs in none.
const STALE: &str =
    "[[known]]\nreason = 'gone'\ndevices = 'cpu'\nstatus = 'hung'\nfamilies = 'basic'\n";

/// Runs these shards out of three, each into its own directory under `parts`.
fn shards(project: &Project, numbers: &[usize], mode: &str) -> Vec<Run> {
    let run = |k| project.run(&format!("OPINFO_OUT=parts/{k} --shard {k}/3"), mode);
    numbers.iter().map(run).collect()
}

#[test]
/// Runs these shards out of three, each into its own directory under `parts`.
fn shards_merge_into_exactly_the_whole_run() {
    let project = Project::claiming(&format!("{CLAIMS}{STALE}"));
    project.write("SUPPORT.md", "outdated");
    project.run("OPINFO_OUT=whole", "wrong-cube").exits(101);
    let failures = project.results("whole")["failures"].as_array().unwrap().clone();
    let failed: Vec<_> = failures.iter().map(|failure| failure["trial"].clone()).collect();
    assert_eq!(failed, ["SUPPORT.md", "cpu::cube", ""]);

    let runs = shards(&project, &[1, 2, 3], "wrong-cube");
    assert_eq!(Vec::from_iter(runs.iter().map(|run| run.status)), [101, 101, 0].map(Some));
    runs[2].says("this is only part of a run").omits("stale");
    assert_eq!(runs.iter().map(|run| run.lines("test demo::cpu::").len()).sum::<usize>(), 4);
    project
        .merge("parts --out joined")
        .exits(101)
        .says("a known defect is stale")
        .says("cube on cpu is wrong");
    project.merge("parts/3/demo.json parts/1 parts/2 parts/1 --out shuffled").exits(101);
    for name in ["demo.json", "demo.md", "demo.csv", "demo.junit.xml"] {
        for dir in ["joined", "shuffled"] {
            assert_eq!(
                project.read(&format!("{dir}/{name}")),
                project.read(&format!("whole/{name}")),
                "{name}"
            );
        }
    }
}

#[test]
fn an_entry_that_occurs_in_one_shard_is_not_stale() {
    let project = Project::claiming(&format!(
        "{CLAIMS}[[known]]\nreason = 'r'\ndevices = 'cpu'\nstatus = 'wrong'\nfamilies = ['basic', 'special']\n"
    ));
    for k in 1..=2 {
        project.run(&format!("OPINFO_OUT=parts/{k} OPINFO_SHARD={k}/2"), "wrong-cube").exits(0);
    }
    project.merge("parts").exits(0).says("demo: the gate passes");
    assert_eq!(project.results("target/opinfo")["whole"], true);
}

#[test]
fn missing_shards_are_named_and_a_partial_merge_keeps_the_whole_results() {
    let project = Project::claiming(CLAIMS);
    project.run("OPINFO_OUT=out", "good").exits(0);
    let whole = project.read("out/demo.json");
    shards(&project, &[1, 3], "good");
    let refused = project.merge("parts --out out");
    refused.exits(2).says("lack 1 trial: demo::cpu::cube\n  no part is shard 2/3");
    assert_eq!(project.read("out/demo.json"), whole);

    project
        .merge("parts --out out --partial")
        .exits(0)
        .says("this is only part of a run: 1 trial not run");
    assert_eq!(project.results("out")["whole"], false);
    assert_eq!(project.read("out/demo.whole.json"), whole);
}

#[test]
fn parts_of_different_runs_are_refused() {
    let project = Project::claiming(CLAIMS);
    project.run("OPINFO_OUT=a cube", "good").exits(0);
    for (line, mode, why) in [
        ("neg", "version-2", r#"they differ in version, "1.0" against "2.0""#),
        ("OPINFO_SEED=7 neg", "good", r#"they differ in seed, "0" against "7""#),
        ("OPINFO_DTYPES=f32 neg", "good", "they differ in narrowing"),
        ("cube", "wrong-cube", "both ran cpu::cube, and they disagree on "),
    ] {
        project.run(&format!("OPINFO_OUT=b {line}"), mode);
        project
            .merge("a b --partial")
            .exits(2)
            .says("demo.json are not parts of one run")
            .says(why);
    }
    assert!(!project.path("target/opinfo").exists());
}

#[test]
fn parts_must_have_the_same_claims_but_for_their_line_ends() {
    let project = Project::claiming(CLAIMS);
    project.run("OPINFO_OUT=a cube", "good").exits(0);
    project.write("claims.toml", &format!("\u{feff}{}", CLAIMS.replace('\n', "\r\n")));
    project.run("OPINFO_OUT=b neg", "good").exits(0);
    project.merge("a b --partial").exits(0);
    project.write("claims.toml", &format!("{CLAIMS}{STALE}"));
    project.run("OPINFO_OUT=b neg", "good").exits(0);
    project.merge("a b --partial").exits(2).says("they were gated by different claims");
}

#[test]
fn bad_parts_and_bad_shards_are_errors() {
    let project = Project::claiming(CLAIMS);
    project.write("cut/demo.json", r#"{"format": 1, "backend": "de"#);
    project.merge("cut").exits(2).says("demo.json: is truncated");
    project
        .write("climbs.json", r#"{"format": 1, "backend": "../x", "version": "1", "cells": []}"#);
    project.merge("climbs.json").exits(2).says(r#"climbs.json: "../x" cannot be the name"#);
    project.write("empty/notes.txt", "");
    project.merge("empty").exits(2).says("empty: holds no result file");
    project.merge("nowhere").exits(2).says("nowhere: cannot be read");
    for shard in ["0/2", "3/2", "2", "a/b"] {
        project
            .run(&format!("--shard {shard}"), "good")
            .exits(2)
            .says("expected K/N with K from 1 to N");
    }
}
