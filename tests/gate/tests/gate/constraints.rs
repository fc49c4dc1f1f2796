//! Constraints: samples are fitted to them, breaking one is refused, and missing ones are inferred.

use serde_json::json;

use crate::common::project::Project;

const WIDTH: &str = "operand = 'input', axis = 1, multiple_of = 4";

/// `copy` in f32 under one constraint, which is on line 4 of the file.
fn constrained(ops: &str, constraint: &str) -> Project {
    let claims = format!("[op.copy.cpu]\ndtypes = ['f32']\nconstraints = [{{ {constraint} }}]\n");
    Project::new(ops).with_claims(&claims)
}

#[test]
fn samples_are_fitted_so_that_none_is_lost() {
    let project =
        constrained("copy f32 f32:refuse@%4 f32:wrong@small,wide,unit,a,b,c,d,e,f", WIDTH);
    project.run("OPINFO_FAMILIES=basic,shape,long").says("(on 9 of 9 samples)");

    let project = project.with_ops("copy f32 f32:refuse@%4");
    project.run("").passes();
    let cell = project.cell("copy", "f32");
    assert_eq!([&cell["status"], &cell["passed"]], [&json!("ok"), &cell["samples"]]);
    assert!(cell["samples"].as_u64() > Some(9), "some must break the constraint: {cell}");
    let expected = json!([{"name": "input", "measure": {"axis": 1}, "multiple_of": 4, "min": 0,
        "max": null, "named_in_refusal": false, "needed": true}]);
    assert_eq!(cell["constraints"], expected);
}

#[test]
fn reports_show_a_constraint() {
    let project = constrained("copy f32 f32:refuse@%4", WIDTH);
    project.bless("claims");
    let measured = "| cpu | copy | f32 | input axis 1 is a multiple of 4 | declared, and needed |";
    project.file_contains(
        "out/mock.md",
        &["| copy | ✓* |", "| * | after a mark: the cell has limits", measured],
    );
    let claimed = "| input axis 1 is a multiple of 4 | cpu | copy | all |";
    project.file_contains("SUPPORT.md", &["| copy | ✓* |", claimed]);
}

#[test]
fn a_crash_garbage_or_a_panic_past_a_constraint_fails() {
    for (act, status) in [("crash", "crashed"), ("wrong", "wrong"), ("assert", "panicked")] {
        let project = constrained(&format!("copy f32 f32:{act}@%4"), WIDTH);
        let run = project.run("");
        run.fails(&["cpu::copy"]).omits("stale");
        run.says(
            "past the constraint that input axis 1 is a multiple of 4, it is not refused cleanly",
        );
        assert_eq!(project.cell("copy", "f32")["status"], status);
        if cfg!(unix) {
            project
                .run_in_shell(run.line_after("rerun: "))
                .fails(&["cpu::copy"])
                .says("(on 1 of 1 sample)");
        }
    }
}

#[test]
fn a_bare_assertion_fails_even_where_panics_are_refusals() {
    let project = constrained("copy f32 f32:panic@%4", WIDTH);
    let project = project.with("MOCK_CONVENTION", "refuses-by-panic");
    project.run("").passes();
    let run = project.with_ops("copy f32 f32:assert@%4").run("");
    run.fails(&["cpu::copy"]).says("a bare assertion is no clean refusal");
}

#[test]
fn a_refusal_can_be_required_to_name_the_operand_and_the_limit() {
    let named = format!("{WIDTH}, named_in_refusal = true");
    constrained("copy f32 f32:refuse-with-reason@%4", &named).run("").passes();
    let run = constrained("copy f32 f32:refuse@%4", &named).run("");
    run.fails(&["cpu::copy"]).says("the refusal does not name the operand and the limit");
}

#[test]
fn a_constraint_that_is_no_longer_needed_is_stale() {
    let project = constrained("copy f32", WIDTH);
    let run = project.run("");
    run.fails(&["cpu::copy"]).says("claims.toml:4\n").says("OPINFO_BLESS=claims ");
    run.says("stale: copy on cpu no longer needs that input axis 1 is a multiple of 4.");
    for line in ["OPINFO_SEED=1", "OPINFO_QUICK=1"] {
        project.run(line).passes();
    }
    assert!(project.bless("claims").ends_with("constraints = []\n"));
}

#[test]
fn blessing_judges_the_samples_that_a_stale_constraint_kept_away() {
    // The samples just past the limit are right. The widest sample is wrong, but the constraint
    // hides that by making it narrower.
    let limit = "operand = 'input', axis = 1, max = 2";
    let project = constrained("copy f32 f32:wrong@^24", limit);
    project.run("").fails(&["cpu::copy"]).says("is stale").omits("is wrong");
    let blessed = project.bless("all");
    assert!(blessed.contains("constraints = []") && blessed.contains(r#"samples = ["f"]"#));
}

#[test]
fn each_listed_dtype_must_need_the_constraint() {
    let claims = |dtypes: &str| {
        format!(
            "[op.copy.cpu]\ndtypes = ['f32', 'f64']\n[[op.copy.cpu.constraints]]\n{}\n{dtypes}",
            WIDTH.replace(", ", "\n")
        )
    };
    let project = Project::new("copy f32 f64 f32:refuse@%4").with_claims(&claims(""));
    project.run("").passes();
    let project = project.with_claims(&claims("dtypes = ['f32', 'f64'] # both\n"));
    project
        .run("")
        .fails(&["cpu::copy"])
        .says("in f64, every sample that breaks it comes back right");
    assert!(project.bless("claims").ends_with("dtypes = ['f32'] # both\n"));
}

#[test]
fn a_stale_constraint_in_code_is_left_to_its_author() {
    Project::new("copy +code +multiple f32 f64 f32:refuse@%4").run("").passes();
    let run = Project::new("copy +code +multiple f32 f64").run("OPINFO_BLESS=all");
    run.fails(&["cpu::copy"]).says("--> tests/gate/src/ops.rs:").says("fix: remove the constraint");
}

#[test]
fn a_missing_constraint_is_inferred_and_its_declaration_printed() {
    let claims =
        "[op.embedding.cpu]\ndtypes = ['f32']\nmixed = [{ dtypes = 'f32', with.index = 'i64' }]\n";
    let project = Project::new("embedding f32 f32:refuse@%4").with_claims(claims);
    let run = project.run("");
    run.fails(&["cpu::embedding"]).says("works only when weight axis 1 is a multiple of 4");
    let declaration = r#"[{ operand = "weight", axis = 1, multiple_of = 4 }]"#;
    assert_eq!(run.line_after("constraints = "), declaration);
    assert_eq!(project.cell("embedding", "f32")["status"], "partial");
    assert_eq!(project.cell("embedding", "f32")["inferred"][0]["multiple_of"], 4);
    project.file_contains(
        "out/mock.md",
        &["| weight axis 1 is a multiple of 4 | inferred, and not declared |"],
    );

    project.with_claims(&format!("{claims}constraints = {declaration}")).run("").passes();
}

#[test]
fn blessing_all_declares_a_missing_constraint_and_claims_what_then_works() {
    let project = Project::new("embedding f32 f32:refuse@%4");
    project.run("").says("no claims yet; it has 1 defect; it works only when weight axis 1 is");
    project.run("OPINFO_BLESS=claims").fails(&["cpu::embedding"]);
    let expected = r#"format = 1

[op.embedding.cpu]
dtypes = ["f32"]
constraints = [{ operand = "weight", axis = 1, multiple_of = 4 }]
mixed = [{ dtypes = ["f32"], with = { index = ["i64"] } }]
"#;
    assert_eq!(project.bless("all"), expected);
}

#[test]
fn a_range_is_inferred_for_the_dtypes_that_have_it() {
    let project = Project::new("copy +code f32 f64 f64:refuse@^22");
    let call = r#".constraint_in("cpu", [F64], Constraint::length("input", 1, 0..=22))"#;
    for line in ["", "OPINFO_BLESS=all"] {
        project.run(line).fails(&["cpu::copy"]).says(call).omits("OPINFO_BLESS=");
    }
    assert!(!project.path("claims.toml").exists());
    let blessed = project.with_ops("copy f32 f64 f64:refuse@^22").bless("all");
    assert!(blessed.contains(r#"{ operand = "input", axis = 1, max = 22, dtypes = ["f64"] }"#));
}

#[test]
fn a_rule_that_fresh_samples_contradict_is_not_offered() {
    // Among the listed samples, this looks just like a limit of 22.
    let project = Project::new("copy +code f32 f64 f64:refuse@d,e,f");
    project.run("").fails(&["cpu::copy"]).omits("works only when").says("[[known]] entry");
}

#[test]
fn a_known_entry_can_take_the_place_of_a_constraint() {
    let claims = "op.copy.cpu.dtypes = ['f32']\n[[known]]\nreason = 'r'\nstatus = 'partial'\n";
    let project = Project::new("copy f32 f32:refuse@^22").with_claims(claims);
    let before = project.claims();
    assert_eq!(project.bless("all"), before);
}
