//! The gate's first question: is the claim true?

use crate::common::project::Project;

const BOTH: &str = "[op.copy.cpu]\ndtypes = ['f32', 'f64']\n[op.twin.cpu]\ndtypes = ['f32']\n";

#[test]
fn true_claims_pass_and_the_run_names_its_reports() {
    let project = Project::new("copy f32 f64; twin f32").with_claims(BOTH);
    let wrote = format!("wrote {}", project.path("out").join("mock.json").display());
    project.run("").passes().says(&wrote).says("mock.md").omits("OPINFO_BLESS");
    assert_eq!(project.cell("copy", "f64")["claimed"], true);
    assert_eq!(project.cell("twin", "f64")["claimed"], false);
}

#[test]
fn a_dtype_that_works_should_be_added() {
    let project = Project::new("copy bf16 f32 f64; twin f32").with_claims(BOTH);
    let run = project.run("");
    run.fails(&["cpu::copy"])
        .says("copy on cpu claims {f32, f64}, but {bf16, f32, f64} work.")
        .says("should be added: bf16 (9 of 9 samples right)")
        .says("claims.toml:3\n")
        .says(r#"dtypes = ["bf16", "f32", "f64"]"#);
    if cfg!(unix) {
        project
            .run_in_shell(run.line_after("rerun: "))
            .fails(&["cpu::copy"])
            .says("should be added: bf16");
        project.run_in_shell(&format!("OPINFO_BLESS={}", run.line_after("OPINFO_BLESS="))).passes();
        project.run("").passes();
    }
}

#[test]
fn a_refused_dtype_should_be_removed() {
    let run = Project::new("copy f32; twin f32").with_claims(BOTH).run("");
    run.fails(&["cpu::copy"]).says("claims {f32, f64}, but {f32} work.");
    assert!(run.line_after("should be removed: f64 (").contains("this dtype is not implemented"));
}

#[test]
fn a_known_defect_does_not_excuse_a_missing_claim() {
    let known = "[[known]]\nreason = 'r'\nstatus = 'wrong'\n";
    let project = Project::new("copy f32 f64 bf16 bf16:wrong@a; twin f32");
    let run = project.with_claims(&format!("{BOTH}{known}")).run("");
    run.fails(&["cpu::copy"]).says("should be added: bf16 (8 of 9 samples right; wrong in long)");
}

#[test]
fn blessing_neither_adds_nor_removes_the_claim_of_a_broken_cell() {
    let known = "[[known]]\nreason = 'r'\nstatus = 'wrong'\n";
    let project = Project::new("copy f32 f64:wrong; twin f32 f64:wrong");
    let project = project.with_claims(&format!("{BOTH}{known}"));
    let before = project.claims();
    assert_eq!(project.bless("all"), before);
}

#[test]
fn an_unchecked_dtype_must_be_claimed_too() {
    let project = Project::new("unjudged f32 f64").with_claims("op.unjudged.cpu.dtypes = ['f32']");
    project
        .run("")
        .fails(&["cpu::unjudged"])
        .says("should be added: f64 (9 samples ran, unchecked)");
}

#[test]
fn claims_in_code_get_the_line_to_write_even_when_blessing() {
    Project::new("copy +code f32 f64").run("").passes();
    let project = Project::new("copy +code bf16 f32 f64; cast +code-casts f32,to=f64 i32,to=f64");
    for line in ["", "OPINFO_BLESS=all"] {
        let run = project.run(line);
        run.fails(&["cpu::cast", "cpu::copy"]).says("--> tests/gate/src/ops.rs:");
        run.says(r#"fix: .dtypes("cpu", [BF16, F32, F64])"#).omits("OPINFO_BLESS=");
        run.says(r#"fix: .mixed("cpu", [I32, F32], "to", [F64])"#);
    }
    assert!(!project.path("claims.toml").exists());
}

#[test]
fn backward_is_claimed_apart_from_forward() {
    let project = Project::new("copy +backward f32 f64 backward/f32");
    let project =
        project.with_claims("[op.copy.cpu]\ndtypes = ['f32', 'f64']\nbackward = ['f64']\n");
    let run = project.run("");
    run.fails(&["cpu::copy"]).says("claims backward in {f64}, but {f32} work.");
    run.says("should be added: backward/f32").says("should be removed: backward/f64");
    assert!(project.bless("claims").ends_with("['f32', 'f64']\nbackward = [\"f32\"]\n"));
}

#[test]
fn a_variant_has_claims_of_its_own_in_either_spelling() {
    for table in ["op.'copy.fused'.cpu", "op.copy.fused.cpu"] {
        let claims = format!("[op.copy.cpu]\ndtypes = ['f32']\n[{table}]\ndtypes = ['f32']\n");
        let project = Project::new("copy f32; copy.fused f32 f64").with_claims(&claims);
        project.run("").fails(&["cpu::copy.fused"]);
        assert!(
            project.bless("claims").ends_with(&format!("[{table}]\ndtypes = ['f32', \"f64\"]\n"))
        );
    }
}

#[test]
fn a_claim_can_depend_on_the_machine() {
    let claims = format!(
        "[op.copy.cpu]\ndtypes = ['f32']\n\
         [[op.copy.cpu.also]]\nwhen = {{ tag = 'avx', os = '{}' }}\ndtypes = ['bf16']\n",
        std::env::consts::OS
    );
    let project = Project::new("copy f32").with_claims(&claims);
    project.run("").passes();
    let run = project.run("OPINFO_TAGS=x,avx");
    run.fails(&["cpu::copy"]).says("should be removed: bf16").says("in its `also` entries");
    let project = project.with_ops("copy f32 bf16");
    project.run("OPINFO_TAGS=avx").passes();
    project.run("").fails(&["cpu::copy"]).says("should be added: bf16");

    let project = project.with_ops("copy f32").with("OPINFO_TAGS", "avx");
    assert!(project.bless("claims").ends_with("}\ndtypes = []\n"));
}

#[test]
fn skipped_cells_are_neither_probed_nor_judged() {
    let claims = "op.copy.cpu.dtypes = ['f16', 'f32']\n\
        [[skip]]\nreason = 'takes the machine down'\ndtypes = ['f64']\n\
        [[known]]\nreason = 'r'\ndtypes = ['f64']\nstatus = 'crashed'\n";
    let project = Project::new("copy +skip f32 f64:crash").with_claims(claims);
    project.run("").passes().says("15 cells (1 ok, 14 refused), 2 skipped");
    let skipped = &project.results()["skipped"];
    assert_eq!([&skipped[0]["dtype"], &skipped[0]["reason"]], ["f16", "too slow"]);
    assert_eq!([&skipped[1]["dtype"], &skipped[1]["reason"]], ["f64", "takes the machine down"]);
}

#[test]
fn a_first_run_prints_how_to_bless_and_on_request_one_line_for_each_trial() {
    let project = Project::new("copy f32 f64 u8:panic; twin f32; a; b; c; d");
    project.run("").says("3 claims to add").says("OPINFO_BLESS=all ").omits("has no claims yet");
    let run = project.run("--format pretty");
    run.fails(&["cpu::copy", "cpu::twin"]).omits("rerun: ").says("OPINFO_BLESS=all ");
    run.says("copy on cpu has no claims yet; should be added: f32, f64; it has 1 defect\n");
    let (_, rest) = run.text.split_once("to read the defects of an op, run it alone:\n").unwrap();
    if cfg!(unix) {
        let alone = project.run_in_shell(rest.lines().next().unwrap());
        alone.fails(&["cpu::copy"]).says("has no claims yet").says("copy on cpu panicked in u8");
    }
}
