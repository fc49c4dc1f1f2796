//! A known defect may neither spread nor grow.

use std::fs;

use crate::common::project::Project;

/// A known entry as people write it by hand: it names no sample and no family.
const WIDE_ENTRY: &str =
    "op.copy.cpu.dtypes = ['f32']\n[[known]]\nreason = 'r'\nstatus = 'wrong'\n";

/// A project that was blessed with this defect in f32.
fn blessed(defect: &str) -> Project {
    let project = Project::new(&format!("copy f32 f32:{defect}")).with_claims(WIDE_ENTRY);
    project.bless("claims");
    project
}

fn with_defects(project: Project, defects: &str) -> Project {
    project.with_ops(&format!("copy f32 {defects}"))
}

#[test]
fn a_new_failing_sample_fails_the_gate_until_all_is_blessed() {
    let project = with_defects(blessed("last-plus-1@a"), "f32:last-plus-1@a,b");
    let record = project.read("claims.record");
    for line in ["", "OPINFO_BLESS=claims"] {
        let run = project.run(line);
        run.fails(&["cpu::copy"]).says("a known defect of copy on cpu has spread or grown in f32");
        run.says("f32/long/b is wrong in 1 element").says("and did not fail");
        project.run_in_shell(run.line_after("rerun: ")).fails(&["cpu::copy"]);
        assert_eq!(project.read("claims.record"), record);
    }
    assert!(project.cell("copy", "f32")["findings"][0]["known"].is_null());
    project.run("OPINFO_BLESS=all").passes().says("recorded for copy on cpu: 1 new failing sample");
    project.bless("all");
}

#[test]
fn an_error_that_is_clearly_larger_or_in_more_elements_fails_the_gate() {
    let mut project = blessed("last-plus-1@a");
    for defect in ["last-plus-99", "all-plus-1", "wrong"] {
        project = with_defects(project, &format!("f32:{defect}@a"));
        project.run("").fails(&["cpu::copy"]).says("and was at most wrong in 1 element");
    }
    with_defects(project, "f32:last-plus-2@a").run("").passes();
}

#[test]
fn an_improvement_passes_and_cannot_be_undone_once_blessed() {
    let mut project = blessed("wrong@a,b");
    for defects in ["f32:wrong@a", "f32:imprecise@a,b", "f32:last-plus-1@a"] {
        project = with_defects(project, defects);
        project.run("").passes();
    }
    let run = project.run("OPINFO_BLESS=claims");
    run.passes().says("1 sample that got better, 1 sample no longer failing");
    with_defects(project, "f32:wrong@a").run("").fails(&["cpu::copy"]);
}

#[test]
fn an_imprecise_sample_may_not_turn_wrong_under_an_entry_for_both() {
    let claims = WIDE_ENTRY.replace("'wrong'", "['wrong', 'imprecise']");
    let project = Project::new("copy f32 f32:imprecise@a f32:wrong@b").with_claims(&claims);
    project.bless("claims");
    with_defects(project, "f32:wrong@a,b")
        .run("")
        .fails(&["cpu::copy"])
        .says("was at most imprecise");
}

#[test]
fn a_defect_recorded_outside_the_samples_excuses_no_sample() {
    let project = Project::new("copy f32 f32:wrong-the-second-time@small").with_claims(WIDE_ENTRY);
    project.run("OPINFO_WORKERS=1 OPINFO_BLESS=claims").passes();
    project.run("OPINFO_WORKERS=1").passes();
    with_defects(project, "f32:wrong@a").run("").fails(&["cpu::copy"]);
}

#[test]
fn a_known_wrong_dtype_does_not_excuse_wrong_values() {
    with_defects(blessed("as-f64"), "f32:zeros-as-f64").run("").fails(&["cpu::copy"]);
}

#[test]
fn a_known_hang_does_not_hide_the_samples_after_it() {
    let project = Project::new("copy f32 f32:hang@unit").with("OPINFO_TIMEOUT", "0.5");
    project.bless("all");
    assert_eq!(project.cell("copy", "f32")["samples"], 9);
    with_defects(project, "f32:hang@unit f32:wrong@f")
        .run("")
        .fails(&["cpu::copy"])
        .says("is wrong in f32");
}

#[test]
fn claims_without_a_record_pass_with_a_warning_until_blessing_writes_one() {
    let project = Project::new("copy f32 f32:wrong@a").with_claims(WIDE_ENTRY);
    let claims = project.claims();
    let run = project.run("");
    run.passes().says("known defects can grow unseen in copy").says("OPINFO_BLESS=claims");
    assert_eq!(project.bless("claims"), claims);
    project.run("").passes().omits("unseen");
    project.file_contains(
        "claims.record",
        &["format 1\n\n[cpu::copy]\nlong wrong 1e0 30 | f32 | a\n"],
    );

    fs::remove_file(project.path("claims.record")).unwrap();
    project.run("").fails(&["SUPPORT.md"]);
}

#[test]
fn an_entry_that_someone_adds_passes_before_it_is_blessed() {
    let project = with_defects(blessed("wrong@a"), "f32:wrong@a f32:panic@b");
    project.run("").fails(&["cpu::copy"]);
    project.write(
        "claims.toml",
        &(project.claims() + "[[known]]\nreason = 'p'\nstatus = 'panicked'\n"),
    );
    project.run("cpu::copy").passes();
}

#[test]
fn each_condition_keeps_its_own_samples() {
    let conditional = "reason = 'c'\nstatus = 'wrong'\nsamples = ['b', 'c']\nwhen.tag = 'big'\n";
    let claims = format!("{WIDE_ENTRY}[[known]]\n{conditional}");
    let project = Project::new("copy f32 f32:wrong@a,b").with_claims(&claims);
    project.run("OPINFO_TAGS=big OPINFO_BLESS=claims").passes();
    let project = with_defects(project, "f32:wrong@a");
    project.run("OPINFO_BLESS=claims").passes().says("blessing changed nothing");

    let project = with_defects(project, "f32:wrong@a,b");
    project.run("OPINFO_TAGS=big").passes();
    project.run("").fails(&["cpu::copy"]);
    with_defects(project, "f32:wrong@a,b,c").run("OPINFO_TAGS=big").fails(&["cpu::copy"]);
}

#[test]
fn a_known_defect_may_show_where_another_build_only_panicked() {
    let conditional = "reason = 'c'\nstatus = 'panicked'\nwhen.tag = 'checked'\n";
    let claims = format!("{WIDE_ENTRY}[[known]]\n{conditional}");
    let project = Project::new("copy f32 f32:wrong@a f32:panic@b").with_claims(&claims);
    project.run("OPINFO_TAGS=checked OPINFO_BLESS=claims").passes();
    let project = with_defects(project, "f32:wrong@a,b");
    project.run("").passes();
    with_defects(project, "f32:wrong@a,b,c").run("").fails(&["cpu::copy"]);
}

#[test]
fn the_record_binds_neither_an_intermittent_defect_nor_a_reseeded_run() {
    let project =
        Project::new("copy f32 f32:wrong@a").with_claims(&format!("{WIDE_ENTRY}sometimes = true"));
    project.bless("claims");
    with_defects(project, "f32:wrong@b").run("").passes();
    with_defects(blessed("wrong@a"), "f32:wrong@a,b").run("OPINFO_SEED=3").passes();
}

#[test]
fn a_record_reads_alike_however_it_was_saved_or_merged() {
    let project = blessed("wrong@a");
    let record = project.read("claims.record");
    let both_sides = format!("{record}\n[cpu::copy]\nlong wrong 1e-3 1 | f32 | a\n");
    for text in [format!("\u{feff}{}", record.replace('\n', "\r\n")), both_sides] {
        project.write("claims.record", &text);
        project.run("").passes();
    }
    let damaged = [
        (format!("{record}<<<<<<< HEAD\n"), "claims.record:10: \"<<<<<<< HEAD\" is no line"),
        (record.replace("format 1", "format 2"), "update opinfo"),
        ("my notes\n".into(), "did not write this file"),
    ];
    for (text, error) in damaged {
        project.write("claims.record", &text);
        project.run("OPINFO_BLESS=all").is_error(&[error]);
        assert_eq!(project.read("claims.record"), text);
    }
}
