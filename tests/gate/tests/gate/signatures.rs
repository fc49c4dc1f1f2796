//! Mixed signatures, promotion and gradients.

use serde_json::json;

use crate::common::project::Project;

#[test]
fn mixed_claims_are_gated_in_both_directions() {
    let claims =
        "[op.add.cpu]\ndtypes = ['f32']\nmixed = [{ dtypes = ['f32'], with.other = ['f16'] }]\n";
    let project = Project::new("add f32 f32,other=f16").with_claims(claims);
    project.run("").passes();
    assert_eq!(project.cell("add", "f32,other=f16")["claimed"], true);

    let project = project.with_ops("add f32 f32,other=f64");
    let run = project.run("");
    run.fails(&["cpu::add"]).says("should be added: f32,other=f64").says("claims.toml:4\n");
    run.says("should be removed: f32,other=f16");
    assert_eq!(project.cell("add", "f32,other=f64")["outputs"], json!(["f64"]));
    assert!(project.bless("claims").ends_with("with.other = [\"f64\"] }]\n"));
    for file in ["SUPPORT.md", "out/mock.md"] {
        project.file_contains(file, &["| add | f32 | other: f64 | ✓ |"]);
    }
}

#[test]
fn a_mixed_call_that_returns_garbage_is_wrong() {
    let project = Project::new("add bf16,other=f16:garbage").with_claims("op.add.cpu.dtypes = []");
    let run = project.run("");
    run.fails(&["cpu::add"]).says("is wrong in bf16,other=f16, which it does not claim");
    assert!(!project.bless("all").contains("mixed"));
}

#[test]
fn the_output_dtype_must_follow_the_declared_rule() {
    let project =
        Project::new("add f32,other=f64:unpromoted f16,other=f32:unpromoted f64,other=f32");
    let project = project.with_claims("op.add.cpu.dtypes = []");
    let statuses = |convention: &str| {
        let run = project.run(convention);
        run.fails(&["cpu::add"]);
        let cells = ["f32,other=f64", "f16,other=f32", "f64,other=f32"];
        (run, cells.map(|cell| project.cell("add", cell)["status"].clone()))
    };
    let (run, pytorch) = statuses("");
    assert_eq!(pytorch, ["wrong", "wrong", "ok"]);
    run.says("got dtype f16, expected f32");
    // The array API standard has no f16, so it leaves that pair open.
    assert_eq!(statuses("MOCK_CONVENTION=array-api").1, ["wrong", "ok", "ok"]);
    let (run, none) = statuses("MOCK_CONVENTION=no-promotion");
    assert_eq!(none, ["wrong"; 3]);
    run.says("the backend declares no promotion");
}

#[test]
fn the_report_has_the_measured_promotion_table() {
    let project = Project::new("add f32 f64 f64,other=f32 f32,other=f64:unpromoted f16,other=f32");
    project.run("").exits(101);
    let table = "### add on cpu\n\n| input ↓ other → | f16 | f32 | f64 |\n|---|---|---|---|\n\
        | f16 | · | f32 | · |\n| f32 | · | f32 | **f32** |\n| f64 | · | f64 | f64 |\n";
    project.file_contains("out/mock.md", &[table]);
}

#[test]
fn a_gradient_that_is_silently_absent_is_wrong_and_leaves_forward_alone() {
    let project = Project::new("copy +backward f32 backward/f32:absent");
    let project = project.with_claims("op.copy.cpu = { dtypes = ['f32'], backward = ['f32'] }");
    let run = project.run("");
    run.fails(&["cpu::copy"])
        .says("is wrong in backward/f32")
        .says("gives no gradient and no error");
    assert_eq!(project.cell("copy", "backward/f32")["status"], "wrong");
    assert_eq!(project.cell("copy", "f32")["status"], "ok");
    assert!(project.bless("all").contains("backward\"\n"));
    let backward = "### Backward\n\n#### own\n\n| op | f32 |\n|---|---|\n| copy | **WRONG** |";
    for file in ["SUPPORT.md", "out/mock.md"] {
        project.file_contains(file, &["| copy | ✓ |", backward]);
    }
}
