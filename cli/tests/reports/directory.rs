//! The files of an output directory, from the command and from a test run.

use opinfo_reports::files::DirLock;
use opinfo_reports::{Results, publish};
use serde_json::{Value, json};

use crate::desk::{Desk, Shows};
use crate::runs::{run, toy};

#[test]
fn out_writes_every_report() {
    let desk = Desk::with(&[&toy(), &run("other", "2", &["sum f32"])]);
    desk.prints("report --out out toy.json other.json").shows(&["index.html"]);
    let reports = ["toy.csv", "toy.junit.xml", "toy.md", "toy.ops"];
    assert_eq!(desk.files("out")[5..], reports);
    for (file, format) in [("toy.csv", "csv"), ("toy.junit.xml", "junit"), ("toy.md", "markdown")] {
        assert_eq!(
            desk.read(&format!("out/{file}")),
            desk.prints(&format!("report -f {format} toy.json"))
        );
    }
    assert_eq!(desk.read("out/index.html"), desk.prints("report -f html toy.json other.json"));
    desk.read("out/toy.ops/README.md").shows(&["| [sum](sum.md) | **FAILS** |"]);
    desk.read("out/toy.ops/sum.md").shows(&["# sum in toy 1.0"]);
    desk.refuses("report --out toy.json toy.json", "cannot create the directory toy.json");
}

#[test]
fn the_page_of_an_op_that_is_gone_is_removed_and_a_users_file_is_not() {
    let desk = Desk::with(&[&toy()]);
    desk.prints("report --out out toy.json");
    desk.write("out/toy.ops/notes.md", "mine");
    desk.write("toy.json", &run("toy", "2", &["sum f32"]).to_string());
    desk.prints("report --out out toy.json");
    assert_eq!(desk.files("out/toy.ops"), ["README.md", "notes.md", "sum.md"]);
}

/// What a test run does once it has measured.
fn finish(desk: &Desk, run: &Value) {
    let file = format!("{}.json", run["backend"].as_str().unwrap());
    desk.write(&file, &run.to_string());
    publish(&DirLock::take(&desk.path("")).unwrap(), &Results::read(&desk.path(&file)).unwrap())
        .unwrap();
}

#[test]
fn a_run_adds_itself_to_the_page_of_the_other_backends() {
    let desk = Desk::with(&[&run("early", "1", &["sum f32"])]);
    desk.write("package.json", "{}");
    finish(&desk, &toy());
    finish(&desk, &run("late", "3", &["sum f32"]));
    let titles = ["early 1", "toy 1.0", "late 3", "package.json: is not an opinfo result file"];
    desk.read("index.html").shows(&titles);
    desk.write("early.json", &run("early", "1.5", &["sum f32"]).to_string());
    std::fs::remove_file(desk.path("toy.json")).unwrap();
    finish(&desk, &run("late", "4", &["sum f32"]));
    desk.read("index.html").shows(&["early 1.5", "late 4"]).omits(&["toy 1.0", "late 3"]);
}

#[test]
fn reports_that_a_killed_run_left_behind_are_not_kept_as_its_own() {
    let desk = Desk::new();
    finish(&desk, &toy());
    desk.write("toy.whole.json", &run("toy", "2.0", &["sum f32"]).to_string());
    // The clock of a file system may not have ticked yet.
    let whole = std::fs::File::options().write(true).open(desk.path("toy.whole.json")).unwrap();
    whole.set_modified(std::time::UNIX_EPOCH).unwrap();
    finish(&desk, &run("toy", "2.1", &["sum f32"]));
    desk.read("toy.whole.md").shows(&["toy 2.0"]);
}

#[test]
fn a_part_keeps_the_reports_of_the_whole_run() {
    let desk = Desk::new();
    finish(&desk, &toy());
    let whole = desk.read("toy.md");
    std::fs::rename(desk.path("toy.json"), desk.path("toy.whole.json")).unwrap();
    let mut part = run("toy", "1.1", &["sum f32"]);
    part["missing"] = json!(["cpu::exp"]);
    for _ in 0..2 {
        finish(&desk, &part);
        assert_eq!(desk.read("toy.whole.md"), whole);
        assert_eq!([desk.files("toy.ops").len(), desk.files("toy.whole.ops").len()], [2, 6]);
        desk.read("index.html").shows(&["toy 1.0", "toy 1.1"]);
    }
    std::fs::remove_file(desk.path("toy.whole.json")).unwrap();
    finish(&desk, &toy());
    assert!(!desk.files("").iter().any(|file| file.contains("whole")));
}
