//! A test binary can gate another program over the protocol, and can be that program too.

use crate::common::project::Project;

const LIBRARY: &str = "copy +code +multiple +backward +widen f32 f32:refuse@%4 u8:wrong i8:panic backward/f32; \
    twin.fast +skip f64; unjudged f32; add f32 f16,other=f32; cast +code-casts f32,to=f64; \
    cube f32 i32; peak f32; larger f32:wrong; centre f32";

#[test]
#[cfg(unix)]
fn a_backend_measures_the_same_when_it_is_described_over_the_protocol() {
    let [direct, described] = ["", "MOCK_WORKER=itself"].map(|relay| {
        let project = Project::new(LIBRARY)
            .with_devices("cpu+few gpu+absent")
            .with("MOCK_SUPPORTS", "f32 f64");
        project.run(&format!("OPINFO_BLESS=all {relay}")).fails(&["cpu::copy"]);
        let mut results = project.results();
        // The fix is worded for any language.
        for failure in results["failures"].as_array_mut().unwrap() {
            failure["message"].take();
        }
        (results, project.claims(), project.read("SUPPORT.md"))
    });
    let status = |op| {
        let mut cells = direct.0["cells"].as_array().unwrap().iter();
        cells.find(|cell| cell["op"] == op && cell["dtype"] == "f32").unwrap()["status"].clone()
    };
    assert_eq!(["cube", "peak", "larger", "centre"].map(status), ["ok", "ok", "wrong", "ok"]);
    assert_eq!(direct, described);
}

#[test]
fn a_worker_that_cannot_start_here_is_skipped_unless_required() {
    let project = Project::new("").with("MOCK_WORKER", "missing");
    project.run("").passes().says("no interpreter").says("0 passed; 0 failed; 2 ignored");
    assert_eq!(project.run("--list --ignored").stdout, "mock::cpu: test\nmock::gpu: test\n");
    project.run("OPINFO_REQUIRE=gpu").fails(&["gpu"]).says("no interpreter");
    project.run("OPINFO_REQUIRE=all").fails(&["cpu", "gpu"]);
}
