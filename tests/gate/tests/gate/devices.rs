//! Several devices, absent ones, and their settings.

use std::thread;

use crate::common::project::Project;

const CLAIMS: &str = "op.copy.cpu.dtypes = ['f32']\nop.copy.gpu.dtypes = ['f16']\n";

fn without_gpu() -> Project {
    Project::new("copy f32; twin").with_devices("cpu gpu+absent").with_claims(CLAIMS)
}

#[test]
fn each_device_has_claims_and_defects_of_its_own() {
    let project = Project::new("copy cpu>f32 gpu>f16 gpu>u8:panic").with_devices("cpu gpu");
    let project = project.with_claims(CLAIMS);
    project.run("").fails(&["gpu::copy"]);
    assert!(project.bless("all").contains(r#"devices = ["gpu"]"#));
    project.with_ops("copy cpu>f32 gpu>f16 u8:panic").run("").fails(&["cpu::copy"]);
}

#[test]
fn an_absent_device_is_ignored_with_its_reason() {
    let project = without_gpu();
    let run = project.run("");
    run.passes().says("2 passed; 0 failed; 2 ignored").omits("only part");
    assert_eq!(run.text.matches("no driver is installed").count(), 1);
    assert_eq!(project.results()["absent"]["gpu"], "no driver is installed");
    project.run("--include-ignored").passes().says("2 ignored");
    let ignored = project.run("--list --ignored").stdout;
    assert_eq!(ignored, "mock::gpu::copy: test\nmock::gpu::twin: test\n");
}

#[test]
fn blessing_leaves_the_entries_of_an_absent_device_alone() {
    let known = "[[known]]\nreason = 'r'\nstatus = 'wrong'\nops = ['copy']\n";
    let project = without_gpu().with_claims(&format!("{CLAIMS}{known}"));
    let before = project.claims();
    assert_eq!(project.bless("all"), before);
}

#[test]
fn a_required_device_must_be_present() {
    for required in ["all", "gpu", "cpu,gpu"] {
        let run = without_gpu().run(&format!("OPINFO_REQUIRE={required}"));
        run.fails(&["gpu::copy", "gpu::twin"]).says("no driver is installed");
    }
    without_gpu().run("OPINFO_REQUIRE=cpu").passes();
}

#[test]
fn only_the_selected_devices_are_opened() {
    let project = without_gpu().with("MOCK_OPENED", ".");
    project.run("::cpu::").passes();
    assert_eq!(project.files(""), ["claims.toml", "opened-cpu", "out"]);
}

#[test]
fn a_device_probes_only_its_dtypes() {
    let project = Project::new("copy f32 f64").with_devices("cpu+f32");
    let project = project.with_claims("op.copy.cpu.dtypes = ['u8', 'f32']");
    project.run("").passes().says("1 cell (1 ok), 16 skipped");
}

#[test]
fn runs_that_list_exclusive_devices_in_opposite_orders_both_finish() {
    let [a, b] = ["a", "b"].map(|name| format!("mock-{name}-{}+exclusive", std::process::id()));
    thread::scope(|scope| {
        for devices in [format!("{a} {b}"), format!("{b} {a}")] {
            scope.spawn(move || {
                Project::new("copy").with_devices(&devices).run("").passes().says("2 passed");
            });
        }
    });
}

#[test]
fn a_device_that_an_assertion_has_spoiled_gets_a_new_worker() {
    let project = Project::new("copy u8:spoil i8 f32 f32:spoil@b f64; twin u8");
    project.run("OPINFO_WORKERS=1");
    for (op, dtype) in [("copy", "i8"), ("copy", "f64"), ("twin", "u8")] {
        assert_eq!(project.cell(op, dtype)["status"], "ok", "{op} {dtype}");
    }
    assert!(!project.read("out/mock.json").contains("on upload"));
}
