//! The result file and its report.

use opinfo_reports::formats::FORMATS;
use serde_json::json;

use crate::common::project::Project;

const LIBRARY: &str =
    "copy +backward f32 f64 f64:wrong@a u8:wrong i8:crash backward/f32; twin f32; cast f32,to=f64";

#[test]
fn the_result_file_has_the_documented_fields() {
    let project = Project::new(LIBRARY);
    project.run("").exits(101);
    let results = project.results();
    assert_eq!(results["format"], 1);
    assert_eq!([&results["backend"], &results["version"]], ["mock", "1.2.3"]);
    assert_eq!([&results["os"], &results["arch"]], [std::env::consts::OS, std::env::consts::ARCH]);
    assert_eq!(results["whole"], true);
    assert_eq!(results["not_covered"]["dtypes"], json!(["f4"]));
    let unbound = results["not_covered"]["ops"].as_array().unwrap();
    assert!(unbound.contains(&json!("sum")) && !unbound.contains(&json!("cast")));

    let cell = project.cell("copy", "f64");
    let expected = json!({"device": "cpu", "pass": "forward", "with": {}, "claimed": false,
        "status": "wrong", "samples": 9, "passed": 8});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(cell[key], *value, "{key}");
    }
    assert_eq!([&cell["findings"][0]["status"], &cell["findings"][0]["family"]], ["wrong", "long"]);
    assert_eq!(project.cell("cast", "f32,to=f64")["status"], "ok");
}

#[test]
fn one_worker_and_several_give_the_same_file() {
    let files =
        ["OPINFO_WORKERS=1 --test-threads=1", "OPINFO_WORKERS=4 --test-threads=3"].map(|line| {
            let project = Project::new(LIBRARY);
            project.run(line).exits(101);
            (project.read("out/mock.json"), project.read("out/mock.md"))
        });
    assert_eq!(files[0], files[1]);
}

#[test]
fn a_part_neither_passes_for_a_whole_run_nor_destroys_one() {
    let project = Project::new("copy +code f32 f64; twin +code f32 f64");
    project.run("").passes();
    let whole = project.read("out/mock.json");
    for line in ["copy", "OPINFO_DTYPES=f32"] {
        project.run(line).passes().says("this is only part of a run");
        assert_eq!(project.results()["whole"], false);
        assert!(project.read("out/mock.md").contains("**This is only part of a run.**"));
        assert_eq!(project.read("out/mock.whole.json"), whole);
        assert!(!project.read("out/mock.whole.md").contains("only part of a run"));
    }
    project.run("").passes();
    let reports = FORMATS.iter().flat_map(|format| &format.file).map(|file| file.extension);
    let mut files = Vec::from_iter(reports.chain(["json", "ops"]).map(|end| format!("mock.{end}")));
    files.push("index.html".into());
    files.sort();
    assert_eq!(project.files("out"), files);
}

#[test]
fn a_run_that_finds_no_device_destroys_no_whole_one() {
    let project = Project::new("copy +code f32 f64");
    project.run("").passes();
    let whole = project.read("out/mock.json");
    let project = project.with_devices("cpu+absent");
    project.run("").exits(101).says("this is only part of a run: no device is present");
    assert_eq!(project.results()["whole"], false);
    assert_eq!(project.read("out/mock.whole.json"), whole);
}

#[test]
fn the_report_has_a_table_for_each_kind_of_cell() {
    let project = Project::new(LIBRARY);
    project.run("").exits(101);
    let parts = [
        "| op | u8 | i8 | f32 | f64 |",
        "| copy | **WRONG** | **FAILS** | ✓ | ✓! |",
        "| twin | · | · | ✓ | · |",
        "| WRONG | wrong: gives a wrong answer without an error |",
        "### Backward",
        "| from ↓ to → | f64 |",
        "| cpu | twin | f32 | works, but is not claimed |",
        "| wrong on ordinary input | wrong **(new)** | gives wrong values | cpu | copy | u8 |",
        "| wrong on edge cases | wrong **(new)** | gives wrong values | cpu | copy | f64 |",
    ];
    project.file_contains("out/mock.md", &parts);
}
