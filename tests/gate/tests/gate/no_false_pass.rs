//! A run that checked nothing, or that ended in an error, never reads as a pass.

use crate::common::project::Project;

const CLAIMED: &str = "op.copy.cpu.dtypes = ['f32']\n";

#[test]
fn a_claim_that_cannot_be_judged_says_so_in_the_summary_and_in_support() {
    let project = Project::new("unjudged f32; copy f32");
    let run = project.run("OPINFO_BLESS=claims");
    run.passes().says("claimed unjudged on cpu in f32 (unchecked)");
    project.run("").passes().says("1 cell claimed, but unchecked: unjudged");
    project.file_contains(
        "SUPPORT.md",
        &["| unjudged | ? |", "| copy | ✓ |", "| ? | unchecked: runs, but could not be judged |"],
    );

    // Without its line in the record, SUPPORT.md would show the cell as right.
    project.write("claims.record", "");
    project.run("cpu::").fails(&["cpu::unjudged"]).says("no result could be judged");
}

#[test]
fn a_wrong_answer_counts_though_it_came_while_a_cast_was_tried() {
    let project = Project::new("copy f32 f32:wrong-the-second-time@small").with_claims(CLAIMED);
    let run = project.run("OPINFO_WORKERS=1");
    run.fails(&["cpu::copy"])
        .says("copy on cpu is wrong in f32")
        .says("seen outside the cell's own samples")
        .omits("OPINFO_SAMPLE=");
}

#[test]
fn a_run_without_any_device_fails_unless_all_are_optional() {
    let project = Project::new("copy f32").with_devices("cpu+absent");
    project.run("").fails(&["cpu::copy"]).says("this run would check nothing");
    project.file_contains("out/mock.junit.xml", &["<failure"]);
    let project = project.with_devices("cpu gpu+absent");
    project.run("::gpu::").fails(&["gpu::copy"]);
    project.with_devices("gpu+absent+optional").run("").passes();
}

#[test]
fn a_panic_in_open_is_an_error() {
    let project = Project::new("copy f32").with_devices("cpu gpu+panics").with_claims(CLAIMED);
    project.run("").exits(2).says("`open` panicked at").says("no such key");
}

#[test]
fn in_ci_a_claimed_device_must_be_present_unless_it_is_optional() {
    let project = Project::new("copy f32").with_devices("cpu gpu+absent").with_claims(CLAIMED);
    project.run("CI=true").passes();
    let project = project.with_claims(&format!("{CLAIMED}op.copy.gpu.dtypes = ['f32']"));
    project.run("CI=false").passes();
    project
        .run("CI=true")
        .fails(&["gpu::copy"])
        .says("In CI, a device with claims must be present");
    project.with_devices("cpu gpu+absent+optional").run("CI=true").passes();
}

#[test]
fn variables_that_leave_nothing_to_probe_are_an_error() {
    let project = Project::new("copy f32").with_devices("cpu+f32").with_claims(CLAIMED);
    project.run("OPINFO_DTYPES=f16").is_error(&["OPINFO_DTYPES=f16 selects no sample"]);
    project.run("OPINFO_FAMILIES=exhaustive").is_error(&["selects no sample"]);
}

#[test]
fn in_ci_a_blessing_that_changes_a_file_fails() {
    let project = Project::new("copy f32");
    project.bless("all");
    project.run("CI=true OPINFO_BLESS=all").passes();
    let project = project.with_ops("copy f32 f32:wrong@a");
    project
        .run("CI=true OPINFO_BLESS=all")
        .exits(101)
        .says("blessing changed files while CI is set");
    project.file_contains("out/mock.junit.xml", &["<failure"]);
}

#[test]
fn blessing_lists_each_change_and_what_the_library_said() {
    let project = Project::new("copy f32 f64 f64:wrong@a");
    let run = project.run("OPINFO_BLESS=all");
    run.says("claimed copy on cpu in f32, f64");
    run.says("put in the known defect of copy on cpu in f64 (wrong in long): gives wrong values");
    let run = project.with_ops("copy f32").run("OPINFO_BLESS=claims");
    run.says("removed the claim of copy on cpu in f64 (refused: this dtype is not implemented");
    run.says("took out the known defect of copy on cpu in f64");
}

#[test]
fn an_error_marks_the_results_of_the_run_before_as_stale() {
    let project = Project::new("copy f32").with_claims(CLAIMED);
    for line in ["OPINFO_SEED=x", "--shard=9/2"] {
        project.run("").passes();
        assert!(
            project.results()["stale"].is_null()
                && !project.read("out/mock.junit.xml").contains("<failure")
        );
        project.run(line).exits(2);
        assert_eq!(project.cell("copy", "f32")["status"], "ok");
        for report in ["mock.junit.xml", "mock.md", "index.html"] {
            project.file_contains(
                &format!("out/{report}"),
                &["stale, since a later run ended in an error"],
            );
        }
    }
}
