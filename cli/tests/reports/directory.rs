//! Tests the files that `opinfo report --out` and a test run leave in an output directory.

use opinfo_reports::files::DirectoryLock;
use opinfo_reports::formats::FORMATS;
use opinfo_reports::results::Results;
use opinfo_reports::store::publish;
use serde_json::{Value, json};

use crate::runs::{run, toy};
use crate::sandbox::{Sandbox, Shows};

/// The name of each report's file for a backend, with the name of its format.
fn report_files(backend: &str) -> impl Iterator<Item = (String, &'static str)> {
    FORMATS.iter().filter_map(move |format| {
        Some((format!("{backend}.{}", format.file.as_ref()?.extension), format.name))
    })
}

#[test]
fn out_writes_every_report() {
    let sandbox = Sandbox::with_runs(&[&toy(), &run("other", "2", &["sum f32"])]);
    sandbox.prints("report --out out toy.json other.json").shows(&["index.html"]);
    let mut expected = ["index.html", "other.ops", "toy.ops"].map(String::from).to_vec();
    expected.extend(report_files("other").chain(report_files("toy")).map(|(file, _)| file));
    expected.sort();
    assert_eq!(sandbox.files("out"), expected);
    for documented in ["toy.csv", "toy.junit.xml", "toy.md"] {
        assert!(sandbox.path("out").join(documented).is_file(), "{documented}");
    }
    for (file, format) in report_files("toy") {
        assert_eq!(
            sandbox.read(&format!("out/{file}")),
            sandbox.prints(&format!("report -f {format} toy.json"))
        );
    }
    assert_eq!(
        sandbox.read("out/index.html"),
        sandbox.prints("report -f html toy.json other.json")
    );
    sandbox.read("out/toy.ops/README.md").shows(&["| [sum](sum.md) | **FAILS** |"]);
    sandbox.read("out/toy.ops/sum.md").shows(&["# sum in toy 1.0"]);
    sandbox.fails_with("report --out toy.json toy.json", "cannot create the directory toy.json");
}

#[test]
fn every_report_is_replaced_if_opinfo_wrote_it_and_kept_if_not() {
    for (file, _) in report_files("toy").chain([("index.html".into(), "html")]) {
        let (sandbox, file) = (Sandbox::with_runs(&[&toy()]), format!("out/{file}"));
        sandbox.prints("report --out out toy.json");
        sandbox.prints("report --out out toy.json");
        sandbox.write(&file, "mine");
        sandbox.fails_with("report --out out toy.json", "opinfo did not write");
        assert_eq!(sandbox.read(&file), "mine");
    }
}

#[test]
fn reports_of_the_first_release_are_replaced() {
    let csv_header = "backend,version,device,group,op,pass,dtype,with,verdict,meaning,status,claimed,\
        mismatch,samples,passed,worst_ulps,families,causes,notes,hardware,profile,seed,run\r\n";
    let old_reports = [
        ("toy.md", "# toy 0.9: measured dtype support\n\nRun with seed 0, effort 1.\n"),
        ("toy.csv", csv_header),
        ("toy.junit.xml", "<?xml version=\"1.0\"?>\n<testsuites name=\"opinfo\">\n</testsuites>\n"),
        ("toy.ops/sum.md", "# sum in toy 0.9\n\n<!-- opinfo writes this file -->\n"),
        ("index.html", "<html><script class=\"words\" type=\"application/json\">{}</script>\n"),
    ];
    let sandbox = Sandbox::with_runs(&[&toy()]);
    old_reports.iter().for_each(|(file, text)| sandbox.write(file, text));
    sandbox.prints("report --out . toy.json");
    old_reports.iter().for_each(|(file, text)| assert_ne!(sandbox.read(file), *text));
}

#[test]
fn the_page_of_an_op_that_is_gone_is_removed_and_a_users_file_is_not() {
    let sandbox = Sandbox::with_runs(&[&toy()]);
    sandbox.prints("report --out out toy.json");
    sandbox.write("out/toy.ops/notes.md", "mine");
    sandbox.write("toy.json", &run("toy", "2", &["sum f32"]).to_string());
    sandbox.prints("report --out out toy.json");
    assert_eq!(sandbox.files("out/toy.ops"), ["README.md", "notes.md", "sum.md"]);
}

/// Writes a result file and publishes its reports, as a test run does at its end.
fn finish_run(sandbox: &Sandbox, run: &Value) {
    let file = format!("{}.json", run["backend"].as_str().unwrap());
    sandbox.write(&file, &run.to_string());
    publish(
        &DirectoryLock::take(&sandbox.path("")).unwrap(),
        &Results::read(&sandbox.path(&file)).unwrap(),
    )
    .unwrap();
}

#[test]
fn a_run_adds_itself_to_the_page_of_the_other_backends() {
    let sandbox = Sandbox::with_runs(&[&run("early", "1", &["sum f32"])]);
    sandbox.write("package.json", "{}");
    finish_run(&sandbox, &toy());
    finish_run(&sandbox, &run("late", "3", &["sum f32"]));
    let titles = ["early 1", "toy 1.0", "late 3", "package.json: is not an opinfo result file"];
    sandbox.read("index.html").shows(&titles);
    sandbox.write("early.json", &run("early", "1.5", &["sum f32"]).to_string());
    std::fs::remove_file(sandbox.path("toy.json")).unwrap();
    finish_run(&sandbox, &run("late", "4", &["sum f32"]));
    sandbox.read("index.html").shows(&["early 1.5", "late 4"]).omits(&["toy 1.0", "late 3"]);
}

#[test]
fn reports_that_a_killed_run_left_behind_are_not_kept_as_its_own() {
    let sandbox = Sandbox::new();
    finish_run(&sandbox, &toy());
    sandbox.write("toy.whole.json", &run("toy", "2.0", &["sum f32"]).to_string());
    // The clock of a file system may not have ticked yet.
    let whole = std::fs::File::options().write(true).open(sandbox.path("toy.whole.json")).unwrap();
    whole.set_modified(std::time::UNIX_EPOCH).unwrap();
    finish_run(&sandbox, &run("toy", "2.1", &["sum f32"]));
    sandbox.read("toy.whole.md").shows(&["toy 2.0"]);
}

#[test]
fn a_part_keeps_the_reports_of_the_whole_run() {
    let sandbox = Sandbox::new();
    finish_run(&sandbox, &toy());
    let whole = sandbox.read("toy.md");
    std::fs::rename(sandbox.path("toy.json"), sandbox.path("toy.whole.json")).unwrap();
    let mut part = run("toy", "1.1", &["sum f32"]);
    part["missing"] = json!(["cpu::exp"]);
    for _ in 0..2 {
        finish_run(&sandbox, &part);
        assert_eq!(sandbox.read("toy.whole.md"), whole);
        assert_eq!([sandbox.files("toy.ops").len(), sandbox.files("toy.whole.ops").len()], [2, 6]);
        sandbox.read("index.html").shows(&["toy 1.0", "toy 1.1"]);
    }
    std::fs::remove_file(sandbox.path("toy.whole.json")).unwrap();
    finish_run(&sandbox, &toy());
    assert!(!sandbox.files("").iter().any(|file| file.contains("whole")));
}
