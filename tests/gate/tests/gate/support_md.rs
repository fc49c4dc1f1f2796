//! `SUPPORT.md` and its trial.

use crate::common::project::Project;

fn blessed() -> Project {
    let project = Project::new("copy f32 f64 f64:wrong@a u8:wrong; coded +code +skip f32 f64");
    project.bless("all");
    project
}

#[test]
fn the_file_shows_claims_defects_skips_and_what_is_not_covered() {
    let parts = [
        "| op | u8 | f16 | f32 | f64 |",
        "| coded | · | skip | ✓ | ✓ |",
        "| copy | **WRONG** | · | ✓ | ✓! |",
        "| gives wrong values | cpu | copy | f64 | wrong in long |",
        "| too slow | cpu | coded | f16",
        "does not bind: ",
        "does not have: f4.",
    ];
    blessed().file_contains("SUPPORT.md", &parts);
}

#[test]
fn the_trial_fails_when_the_file_is_out_of_date() {
    let project = blessed();
    project.write("claims.toml", &project.claims().replace("gives wrong values", "is off"));
    project.run("").fails(&["SUPPORT.md"]).says("wanted: | is off |").says("OPINFO_BLESS=claims ");
    project.run("OPINFO_BLESS=claims SUPPORT").passes();
    project.run("").passes();
}

#[test]
fn there_is_no_trial_until_the_file_exists() {
    Project::new("copy").run("--list").passes().omits("SUPPORT.md");
    blessed().run("--list").says("mock::SUPPORT.md: test");
}

#[test]
fn a_crlf_checkout_passes_and_keeps_its_line_ends() {
    let project = blessed();
    project.write("SUPPORT.md", &project.read("SUPPORT.md").replace('\n', "\r\n"));
    project.run("").passes();
    let project = project.with_ops("copy f32; coded +code f32 f64");
    project.bless("claims");
    let support = project.read("SUPPORT.md");
    assert!(!support.contains("WRONG") && !support.replace("\r\n", "").contains('\n'));
}

#[test]
fn the_file_is_the_same_on_every_machine() {
    let claims = "[[op.copy.cpu.also]]\nwhen.tag = 'big'\ndtypes = ['f16', 'f64']\n\
        [[known]]\nreason = 'r'\ndtypes = ['f32', 'f64']\nstatus = 'wrong'\nfamilies = ['layout']\n\
        sometimes = true\n";
    let project = Project::new("copy f32").with_devices("cpu gpu+absent").with_claims(claims);
    project.bless("claims");
    assert!(project.read("SUPPORT.md").contains("| copy | ✓* | ✓! | ✓! |"));
    project.with_devices("cpu gpu").run("OPINFO_TAGS=big SUPPORT.md").passes().says("1 passed");
}

#[test]
fn a_file_of_that_name_that_someone_else_wrote_is_not_lost() {
    let project = Project::new("copy f32");
    project.write("SUPPORT.md", "Ask on our forum.");
    project.run("OPINFO_BLESS=claims").passes().says("kept as ");
    assert_eq!(project.read("SUPPORT.md.1.orig"), "Ask on our forum.");
    project.run("").passes();
}

#[test]
fn a_wide_entry_does_not_mark_a_cell_that_may_be_refused() {
    let claims = "[[known]]\nreason = 'r'\nops = ['copy']\nstatus = 'wrong'\n";
    let project = Project::new("copy f32:wrong; twin f32 f64").with_claims(claims);
    project.bless("claims");
    project.file_contains("SUPPORT.md", &["| copy | · | · |", "| r | all | copy | all | wrong |"]);
}
