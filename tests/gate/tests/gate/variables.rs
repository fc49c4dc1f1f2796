//! The `OPINFO_*` variables.

use crate::common::project::Project;

fn project() -> Project {
    Project::new("copy f32 f64").with_claims("op.copy.cpu.dtypes = ['f32', 'f64']")
}

#[test]
fn a_bad_value_is_an_error_that_gives_the_good_ones() {
    let cases = [
        ("BLESS=1", "expected `claims`"),
        ("REQUIRE=gpu", "(valid: cpu, all)"),
        ("WITHOUT=widen", r#"unknown workaround "widen""#),
        ("SEED=-1", "a whole number from 0"),
        ("EFFORT=0", "a whole number from 1"),
        ("QUICK=maybe", "(valid: 1, 0, true, false)"),
        ("DTYPES=f32,bf61", r#"did you mean "bf16"?"#),
        ("FAMILIES=lng", r#"did you mean "long"?"#),
        ("WORKERS=0", "a whole number from 1"),
        ("TIMEOUT=nan", "a number of seconds"),
        ("SAMPLE=f32/long/a/b", "expected [backward/]SIGNATURE[/FAMILY[/NAME]]"),
        ("SAMPLE=backward/f32", "no op has a backward cell"),
        ("SAMPLE=f32/long/z", "selects no sample"),
    ];
    let project = project();
    for (setting, part) in cases {
        let setting = format!("OPINFO_{setting}");
        project.run(&setting).is_error(&[&setting, part]);
    }
    project.run("OPINFO_BLESS=all OPINFO_SEED=3").is_error(&["only what the default samples show"]);
    project.run("OPINFO_OUT=claims.toml").is_error(&["cannot create the directory claims.toml"]);
    assert!(!project.path("out/mock.json").exists());
}

#[test]
fn a_misspelled_name_is_an_error_and_an_unrelated_name_is_not() {
    project().run("OPINFO_BLES=all").is_error(&["OPINFO_BLES", "did you mean OPINFO_BLESS?"]);
    project().run("OPINFO_FAMILY=long").is_error(&["did you mean OPINFO_FAMILIES?"]);
    project().run("OPINFO_PYTHON=x OPINFO_BLESS= OPINFO_QUICK=0").passes().omits("only part");
}

#[test]
fn narrowing_probes_less_and_says_so() {
    let cases = [
        ("DTYPES=float32", 1, 9),
        ("FAMILIES=basic,shape", 17, 3),
        ("QUICK=1", 17, 6),
        ("SAMPLE=f32/long", 1, 6),
        ("SAMPLE=f32/long/b", 1, 1),
    ];
    for (setting, cells, samples) in cases {
        let (project, setting) = (project(), format!("OPINFO_{setting}"));
        project.run(&setting).passes().says(&format!("only part of a run: {setting}"));
        assert_eq!(project.results()["cells"].as_array().unwrap().len(), cells, "{setting}");
        assert_eq!(project.cell("copy", "f32")["samples"], samples, "{setting}");
    }
}

#[test]
fn a_deeper_search_is_recorded_and_carried_into_the_rerun() {
    let project = project().with_ops("copy f32 f64 f64:wrong@wide");
    let run = project.run("OPINFO_SEED=9 OPINFO_EFFORT=3");
    run.fails(&["cpu::copy"]).omits("OPINFO_BLESS");
    let rerun = run.line_after("rerun: ");
    assert!(rerun.contains("OPINFO_SEED=9") && rerun.contains("OPINFO_EFFORT=3"), "{rerun}");
    assert_eq!([&project.results()["seed"], &project.results()["effort"]], [9, 3]);
    assert!(project.cell("copy", "f32")["samples"].as_u64() > Some(9));
}

#[test]
fn the_claims_file_can_have_another_path() {
    let project = project().with_ops("copy f16").with("OPINFO_CLAIMS", "other/mine.toml");
    project.run("").is_error(&["mine.toml, which does not exist"]);
    project.run("OPINFO_BLESS=claims").passes();
    assert_eq!(project.files("other"), ["SUPPORT.md", "mine.toml"]);
    project.run("").passes();
    assert!(!project.claims().contains("f16"));
}
