//! Workarounds: needed, obsolete, insufficient or lossy; and the cast that a refused cell needs.

use serde_json::json;

use crate::common::project::Project;

/// A `[[workaround]]` entry for the device `cpu`. `how` holds its `cast` or `switch` key.
fn entry(name: &str, ops: &str, dtypes: &str, how: &str) -> String {
    format!(
        "[[workaround]]\nname = '{name}'\nreason = 'it has no kernel'\nops = [{ops}]\n\
         devices = ['cpu']\ndtypes = [{dtypes}]\n{how}\n"
    )
}

/// A project whose ops `copy` and `twin` claim f32, and reach f16 by a workaround that casts to
/// f32. The workaround starts on line 4 of the claims file.
fn with_widening(ops: &str) -> Project {
    let widen = entry("widen", "'copy', 'twin'", "'f16'", "cast = 'f32'");
    Project::new(ops).with_claims(&format!(
        "op.copy.cpu.dtypes = ['f32']\nop.twin.cpu.dtypes = ['f32']\n{widen}"
    ))
}

#[test]
fn a_needed_workaround_passes_and_claims_its_dtypes() {
    let project = with_widening("copy f32; twin f32 f16:crash");
    project.run("").passes().says(r#"workaround "widen": needed in 2 cells (copy, twin)"#);
    let cell = project.cell("twin", "f16");
    assert_eq!([&cell["status"], &cell["claimed"]], [&json!("ok"), &json!(true)]);
    assert_eq!(cell["outputs"], json!(["f16"]));
    let expected = json!({"name": "widen", "reason": "it has no kernel", "through": ["f32"],
        "need": "needed", "native": "crashed", "works_natively": false, "claimed_natively": false,
        "accepts_loss": false});
    assert_eq!(cell["workaround"], expected);
}

#[test]
fn reports_tell_a_workaround_from_native_support() {
    let project = with_widening("copy f32; twin f32");
    let before = project.claims();
    assert_eq!(project.bless("all"), before);
    let row = "| cpu | copy, twin | f16 | widen | f32 | needed | refused |";
    project.file_contains(
        "out/mock.md",
        &["| copy | ✓* | ✓ |", "| * | after a mark: the cell has limits", row],
    );
    let row = "| widen: it has no kernel | cpu | copy, twin | f16 | casts the data to f32 |";
    project.file_contains("SUPPORT.md", &["| copy | ✓* | ✓ |", row]);
}

#[test]
fn a_dtype_that_needs_a_workaround_cannot_be_claimed_natively() {
    let project = with_widening("copy f32; twin f32");
    let before = project.claims();
    project.write("claims.toml", &before.replacen("['f32']", "['f16', 'f32']", 1));
    let run = project.run("");
    run.fails(&["cpu::copy"])
        .says(r#"should be removed: f16 (it works only by the workaround "widen""#);
    project.file_contains("out/mock.md", &["| cpu | copy | f16 | is claimed, but refused |"]);
    assert_eq!(project.bless("claims"), before);
}

#[test]
fn an_obsolete_workaround_fails_in_the_cells_that_no_longer_need_it() {
    let project = with_widening("copy f32; twin f16 f32");
    let run = project.run("");
    run.fails(&["cpu::twin"]).says("claims.toml:4\n").says("should be added: f16");
    run.says(r#"the workaround "widen" is obsolete: twin on cpu no longer needs it in f16."#);
    run.says("needed in 1 cell (copy), obsolete in 1 cell (twin)").says("OPINFO_BLESS=claims ");

    let blessed = project.bless("claims");
    assert!(
        blessed.contains("ops = ['copy']\n") && blessed.contains(r#"["f16", 'f32']"#),
        "{blessed}"
    );
    assert!(!project.with_ops("copy f16 f32; twin f16 f32").bless("claims").contains("workaround"));
}

#[test]
fn blessing_splits_an_entry_that_is_obsolete_in_part() {
    let widen = |ops, dtypes| entry("widen", ops, dtypes, "cast = 'f32'");
    let project = Project::new("copy f32; twin f16 f32; triplet f16 f32");
    let blessed =
        project.with_claims(&widen("'copy', 'triplet', 'twin'", "'f16', 'bf16'")).bless("claims");
    assert_eq!(blessed.matches("[[workaround]]").count(), 2, "{blessed}");
    assert!(blessed.contains(&widen("'copy'", "'f16', 'bf16'")), "{blessed}");
    assert!(blessed.contains(&widen("'triplet', 'twin'", "'bf16'")), "{blessed}");
}

#[test]
fn an_insufficient_workaround_fails_and_says_what_is_left() {
    let project = with_widening("copy f32; twin f32");
    project.write("claims.toml", &project.claims().replace("cast = 'f32'", "cast = 'f64'"));
    let project = project.with_ops("copy f32 f64; twin f32");
    let run = project.run("OPINFO_BLESS=claims");
    run.fails(&["cpu::twin"]).says("f16: refused: this dtype is not implemented");
    run.says(r#"the workaround "widen" is insufficient: twin on cpu fails even with it in f16."#);
    assert_eq!(project.cell("twin", "f16")["status"], "refused");
    assert!(project.bless("all").contains("ops = ['copy']\n"));
}

#[test]
fn a_defect_behind_a_workaround_still_fails() {
    let project = with_widening("copy f32 f32:wrong@a; twin f32");
    let run = project.run("OPINFO_DTYPES=f16");
    run.fails(&["cpu::copy"]).says("is wrong in f16, which it claims");
    run.says(r#"by way of the workaround "widen""#);
    if cfg!(unix) {
        let rerun = project.run_in_shell(run.line_after("rerun: "));
        rerun.fails(&["cpu::copy"]).says("is wrong in f16").omits("insufficient: ");
    }
}

#[test]
fn a_lossy_workaround_fails_with_the_measured_loss_until_that_is_accepted() {
    let narrow = entry("narrow", "'abs'", "'i32', 'f32'", "cast = 'bf16'");
    let project =
        Project::new("abs bf16").with_claims(&format!("op.abs.cpu.dtypes = ['bf16']\n{narrow}"));
    let run = project.run("OPINFO_BLESS=claims");
    run.fails(&["cpu::abs"]).says(r#""narrow" is lossy"#).says("add `accept_loss = true`");
    run.says("i32: i32 through bf16 changes integers above 256");
    // Rounding to bf16 drops 16 bits, so it costs at most half of 2^16 ULPs.
    let ulps = run.line_after("f32: f32 through bf16 is off by up to ").split(' ').next().unwrap();
    assert!((1 << 13..=1 << 15).contains(&ulps.parse::<u32>().unwrap()), "{ulps}");

    assert!(project.bless("all").ends_with("cast = 'bf16'\naccept_loss = true\n"));
    assert_eq!(project.cell("abs", "f32")["workaround"]["need"], "lossy");
    project.file_contains("out/mock.md", &["| abs | ✓* | ✓ | ✓* |", "changes integers above 256"]);
    project.file_contains("SUPPORT.md", &["| abs | ✓* | ✓ | ✓* |", "to bf16, and accepts a loss"]);
}

#[test]
fn a_workaround_for_an_edge_case_is_needed_beside_a_native_claim() {
    let widen = entry("widen", "'sum'", "'bf16'", "cast = 'f32'");
    let project =
        Project::new("sum bf16 f32").with_claims(&format!("op.sum.cpu.dtypes = ['f32']\n{widen}"));
    project.run("").fails(&["cpu::sum"]).says("should be added: bf16 (it works without");
    assert!(project.bless("claims").contains(&widen));
    assert_eq!(project.cell("sum", "bf16")["workaround"]["native"], "imprecise");
    // A run without the samples that need the workaround does not call it obsolete.
    project.run("OPINFO_FAMILIES=exact").passes();
    project.run("OPINFO_WITHOUT=widen").fails(&["cpu::sum"]).says("is imprecise in bf16");
}

#[test]
fn a_switch_reaches_the_adapter_and_can_go_obsolete_for_one_target() {
    let on_host = entry("on-host", "'cast'", "'f32'", "targets = ['f16', 'f64']\nswitch = true");
    let switched = "cast switched/f32,to=f16 switched/f32,to=f64";
    let project = Project::new(switched).with_claims(&on_host);
    project.run("").passes().says("needed in 2 cells");
    let project = project.with_ops(&format!("{switched} f32,to=f64"));
    project.run("").fails(&["cpu::cast"]).says("no longer needs it in f32,to=f64.");
    assert!(project.bless("claims").contains("targets = ['f16']\n"));
}

#[test]
fn a_workaround_can_cast_one_role() {
    let short = entry("short", "'embedding'", "'f32'", "cast = 'i32'\nroles = ['index']");
    let project = Project::new("embedding f32,index=i32").with_claims(&short);
    project.bless("claims");
    assert_eq!(project.cell("embedding", "f32")["workaround"]["need"], "needed");
}

#[test]
fn samples_are_fitted_to_the_constraints_of_the_dtype_that_is_cast_to() {
    let constraint = "{ operand = 'input', axis = 1, multiple_of = 4, dtypes = ['f32'] }";
    let project = with_widening("copy f32 f32:refuse@%4; twin f32");
    let constrained = format!("op.copy.cpu.constraints = [{constraint}]\nop.twin");
    project.write("claims.toml", &project.claims().replace("op.twin", &constrained));
    project.run("").passes();
    project.file_contains("out/mock.md", &["| copy | ✓* | ✓* |"]);
}

#[test]
fn each_workaround_can_be_turned_off_by_name_even_in_a_chain() {
    let entries = [
        entry("first", "'copy'", "'f16'", "cast = 'f32'"),
        entry("second", "'copy'", "'f32'", "cast = 'f64'"),
    ];
    let project = Project::new("copy f64");
    let project =
        project.with_claims(&format!("op.copy.cpu.dtypes = ['f64']\n{}", entries.concat()));
    project.run("").passes();
    assert_eq!(project.cell("copy", "f16")["workaround"]["through"], json!(["f32", "f64"]));

    let statuses = || ["f16", "f32"].map(|dtype| project.cell("copy", dtype)["status"].clone());
    project.run("OPINFO_WITHOUT=first").passes().says("only part of a run: OPINFO_WITHOUT=first");
    assert_eq!(statuses(), ["refused", "ok"]);
    let run = project.run("OPINFO_WITHOUT=second");
    assert!(run.fails(&["cpu::copy"]).line_after("rerun: ").contains("OPINFO_WITHOUT=second"));
    for both in ["first,second", "all"] {
        project.run(&format!("OPINFO_WITHOUT={both}")).passes();
        assert_eq!(statuses(), ["refused", "refused"]);
    }
    project.run("OPINFO_WITHOUT=frist").is_error(&[r#"did you mean "first"?"#]);
    project.run("OPINFO_WITHOUT=first OPINFO_BLESS=all").is_error(&["Unset OPINFO_WITHOUT"]);
}

#[test]
fn a_workaround_in_code_is_judged_alike_and_left_to_its_author() {
    Project::new("copy +code +widen f32 f64").run("").passes().says("needed in 1 cell");
    let run = Project::new("copy +code +widen f16 f32 f64").run("OPINFO_BLESS=all");
    run.fails(&["cpu::copy"]).says("is obsolete").says("--> tests/gate/src/ops.rs:");
    run.says("fix: take f16 out of the workaround").says(r#".dtypes("cpu", [F16, F32, F64])"#);
    let run = Project::new("copy +narrow f16").run("OPINFO_BLESS=all");
    run.fails(&["cpu::copy"]).says("is lossy").says("add `.accept_loss()`");
}

#[test]
fn a_refused_cell_names_the_cheapest_cast_that_gives_right_answers() {
    let project = Project::new("copy bf16 f32 f64; twin bf16 f32:wrong f64; narrow bf16; none");
    let project = project.with_claims("op.copy.cpu.dtypes = ['f16']");
    project.run("").says("should be removed: f16 (refused: this dtype is not implemented; casting to f32 would work)");
    let cast = |op, dtype| project.cell(op, dtype)["suggested_cast"].clone();
    assert_eq!(cast("copy", "u8"), json!({"to": "bf16"}));
    assert_eq!(cast("twin", "f16"), json!({"to": "f64"}));
    assert!(cast("narrow", "f32")["loss"].as_str().unwrap().starts_with("f32 through bf16 is off"));
    assert!(cast("none", "f32").is_null());
    project.file_contains("out/mock.md", &["| cpu | twin | ", "| casting to f64 | yes |"]);
}

#[test]
fn a_refused_mixed_cell_names_a_cast_too() {
    let project = Project::new("add f32; embedding f32");
    project.run("").exits(101);
    assert_eq!(project.cell("add", "bf16,other=f32")["suggested_cast"], json!({"to": "f32"}));
    let of_index = &project.cell("embedding", "f32,index=u8")["suggested_cast"];
    assert_eq!(*of_index, json!({"to": "i64", "role": "index"}));
}
