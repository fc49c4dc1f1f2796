//! The dtypes that a library says it supports (advertises) or lacks (disclaims) are compared with
//! what is measured.

use serde_json::{Value, json};

use crate::common::project::Project;

const DISCLAIMED: &str = "[[known]]\nreason = \"the device disclaims bf16, yet does not refuse it\"\n\
    devices = [\"cpu\"]\ndtypes = [\"bf16\"]\ndisclaimed = true\n";

fn symptoms(project: &Project, op: &str, cell: &str) -> Vec<Value> {
    let findings = project.cell(op, cell)["findings"].as_array().unwrap().clone();
    findings.iter().filter_map(|finding| finding.get("symptom").cloned()).collect()
}

#[test]
fn a_refusal_in_an_advertised_dtype_fails_until_the_library_is_fixed() {
    let project = Project::new("copy i32; twin f32").with("MOCK_SUPPORTS", "i8 i32 f32 bool");
    let run = project.run("OPINFO_BLESS=claims");
    run.fails(&["cpu::copy"]).says("copy on cpu is refused in i8, which the device advertises.");
    run.says("the device advertises i8, and copy works in i32: this dtype is not implemented");
    assert_eq!(project.cell("copy", "i8")["status"], "refused");
    assert_eq!(symptoms(&project, "copy", "i8"), ["advertised"]);
    let results = project.results();
    assert_eq!(results["library_supports"]["cpu"]["i8"], true);
    let hardware =
        json!({"adapter": "mock adapter", "driver": "mock driver 2.0", "software": true});
    assert_eq!(results["hardware"]["cpu"], hardware);
    // Nothing is said of i16, `copy` has no floats, and `twin` has no integers.
    for (op, dtype) in [("copy", "i16"), ("copy", "f32"), ("copy", "bool"), ("twin", "i8")] {
        assert_eq!(symptoms(&project, op, dtype), [""; 0], "{op} {dtype}");
    }
    project
        .run_in_shell(run.line_after("rerun: "))
        .fails(&["cpu::copy"])
        .says("which the device advertises");

    assert!(project.bless("all").contains("dtypes = [\"i8\"]\nstatus = \"refused\"\n"));
    let mended = project.with("MOCK_SUPPORTS", "i32 f32 -i8");
    mended.run("").fails(&["cpu::copy"]).says("no longer occurs in copy on cpu in i8");
    assert!(!mended.bless("claims").contains("[[known]]"));
}

#[test]
fn an_op_on_signs_may_refuse_every_unsigned_dtype() {
    let project = Project::new("abs i32; copy i32").with("MOCK_SUPPORTS", "u8 i32");
    project.run("OPINFO_FAMILIES=basic OPINFO_BLESS=claims").fails(&["cpu::copy"]);
}

#[test]
fn a_disclaimed_dtype_is_one_entry_for_every_op_pass_and_role() {
    let ops =
        "copy +backward f32 bf16:wrong backward/bf16:panic; twin bf16; cast f32,to=bf16:crash";
    let project = Project::new(ops).with("MOCK_SUPPORTS", "-bf16");
    let run = project.run("OPINFO_BLESS=claims");
    run.fails(&["cpu::cast", "cpu::copy", "cpu::twin"]).says("`disclaimed = true`");
    run.says("twin on cpu works in bf16, which the device disclaims.");
    assert_eq!(project.cell("twin", "bf16")["status"], "ok");
    assert_eq!(symptoms(&project, "twin", "bf16"), ["disclaimed"]);
    assert_eq!(project.cell("cast", "f32,to=bf16")["disclaimed"], json!(["bf16"]));

    let claims = project.bless("all");
    assert!(claims.ends_with(DISCLAIMED) && claims.matches("[[known]]").count() == 1, "{claims}");
    assert_eq!(project.cell("copy", "bf16")["status"], "wrong");

    // The entry excuses no other dtype, and holds while any op still takes the dtype.
    let project = project.with_ops("copy +backward f32 f32:wrong@a; twin bf16; cast");
    project.run("").fails(&["cpu::copy"]).omits("stale");
}

#[test]
fn a_disclaimed_entry_is_stale_once_the_dtype_is_refused_or_advertised() {
    let entry = DISCLAIMED.replace("[\"bf16\"]\n", "[\"f16\", \"bf16\"]\n");
    let project =
        Project::new("copy +skip f16 bf16:wrong; twin f16:wrong; third").with_claims(&entry);
    let project = project.with("MOCK_SUPPORTS", "-f16 -bf16");
    project.run("").passes();

    let refused = project.with_ops("copy +skip bf16:wrong; twin; third");
    refused.run("twin").passes();
    refused.run("").exits(101).says("no longer occurs in any op on cpu in f16");
    assert!(refused.bless("claims").ends_with(DISCLAIMED));

    let advertised = refused.with("MOCK_SUPPORTS", "bf16");
    advertised.run("").fails(&["cpu::copy"]).says("is wrong in bf16").says("is stale");
}

#[test]
fn moving_data_in_a_disclaimed_dtype_is_no_finding() {
    let project = Project::new("embedding bf16").with("MOCK_SUPPORTS", "-bf16");
    project.run("OPINFO_FAMILIES=basic OPINFO_BLESS=claims").passes();
    assert_eq!(project.cell("embedding", "bf16")["status"], "ok");
}

#[test]
fn a_disclaimed_entry_names_its_dtypes_and_no_op() {
    let entry = |keys: &str| format!("[[known]]\nreason = 'r'\ndisclaimed = true\n{keys}");
    Project::new("copy").with_claims(&entry("")).is_rejected(&["claims.toml:2", "dtypes"]);
    let with_ops = entry("dtypes = 'bf16'\nops = 'copy'");
    Project::new("copy").with_claims(&with_ops).is_rejected(&["claims.toml:6", "takes no `ops`"]);
}
