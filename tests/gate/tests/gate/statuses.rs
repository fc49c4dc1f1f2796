//! Every status, from the kernel's behaviour to the result file and the failure's text.

use crate::common::project::Project;

const CLAIMS: &str = "op.copy.cpu.dtypes = ['f32']";

#[test]
fn each_behaviour_gets_its_status() {
    let project = Project::new(
        "copy f32 f64:wrong f16:panic bf16:crash i32 i32:refuse@a; unjudged f32; sum bf16",
    );
    project.run("").exits(101);
    let expected = [
        ("copy", "f32", "ok"),
        ("copy", "f64", "wrong"),
        ("copy", "f16", "panicked"),
        ("copy", "bf16", "crashed"),
        ("copy", "i32", "partial"),
        ("copy", "u8", "refused"),
        ("unjudged", "f32", "unchecked"),
        ("sum", "bf16", "imprecise"),
    ];
    for (op, dtype, status) in expected {
        assert_eq!(project.cell(op, dtype)["status"], status, "{op} in {dtype}");
    }
}

#[test]
fn a_hang_costs_one_cell() {
    let project = Project::new("copy f32 f64:hang").with_claims(CLAIMS);
    let run = project.run("OPINFO_TIMEOUT=2");
    run.fails(&["cpu::copy"]).says("copy on cpu hung in f64, which it does not claim");
    assert!(run.line_after("rerun: ").contains("OPINFO_TIMEOUT=2"));
    assert_eq!(project.cell("copy", "f64")["samples"], 2, "only its basic samples are sent");
    assert_eq!(project.cell("copy", "f32")["status"], "ok");
}

#[test]
fn a_defect_shows_its_input_and_a_command_that_repeats_it() {
    for act in ["wrong", "panic", "crash", "refuse"] {
        let project = Project::new(&format!("copy f32 f32:{act}@c")).with_claims(CLAIMS);
        let run = project.run("");
        run.fails(&["cpu::copy"]).says("in f32, which it claims (on 1 of 9 samples).");
        run.says("smallest input: ").says("--> tests/gate/src/ops.rs:");
        assert!(run.line_after("rerun: ").starts_with("OPINFO_SAMPLE=f32/long/c "));
        if cfg!(unix) {
            project
                .run_in_shell(run.line_after("rerun: "))
                .fails(&["cpu::copy"])
                .says("(on 1 of 1 sample)");
        }
    }
}

#[test]
fn a_run_of_one_family_does_not_advise_recording_a_part_of_a_defect() {
    let project = Project::new("copy f32 f32:wrong@c").with_claims(CLAIMS);
    project.run("").fails(&["cpu::copy"]).says("OPINFO_BLESS=all");
    project.run("OPINFO_SAMPLE=f32/long").fails(&["cpu::copy"]).omits("OPINFO_BLESS=all");
}

#[test]
fn imprecision_names_its_evidence() {
    let project = Project::new("sum bf16").with_claims("op.sum.cpu.dtypes = ['bf16']");
    let run = project.run("OPINFO_FAMILIES=basic,long");
    run.fails(&["cpu::sum"]).says("sum on cpu is imprecise in bf16, which it claims");
    run.says("as if summed in bf16");
}

#[test]
fn failures_with_one_cause_are_reported_together() {
    let kernel = "f32 u8:panic i32:panic i64:panic";
    let project = Project::new(&format!("copy {kernel}; twin {kernel}"));
    let run = project.with_claims(&format!("{CLAIMS}\nop.twin.cpu.dtypes = ['f32']")).run("");
    run.fails(&["cpu::copy", "cpu::twin"]).says("copy on cpu panicked in u8, i32, i64,");
    run.says("new defect in 6 cells of copy, twin (panicked): ");
    assert_eq!(run.text.matches("rerun: ").count(), 2, "{}", run.text);
    assert_eq!(run.text.matches("OPINFO_BLESS=").count(), 1, "{}", run.text);
}

#[test]
fn text_from_a_kernel_is_escaped_everywhere() {
    let project = Project::new("copy f32 f64:print-escapes").with_claims(CLAIMS);
    project.run("").fails(&["cpu::copy"]).says("| ::error::injected").omits("\x1b");
    let report = project.read("out/mock.md");
    assert!(report.contains(r"\<b\>\|") && !report.contains('\x1b'), "{report}");
    assert!(!project.bless("all").contains('\x1b'));
    assert!(project.read("SUPPORT.md").contains(r"\<b\>\|"));
}
