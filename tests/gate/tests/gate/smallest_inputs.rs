//! The record leads a run to the smallest input of a known defect, without a search.

use std::fs;

use serde_json::Value;

use crate::common::project::Project;

/// `abs` is wrong on rows of more than 22 elements, which takes a search to find out.
const LONG_ROWS: &str = "abs f32 f32:last-plus-1@^22";

/// What a run that passes did.
#[derive(Debug, PartialEq)]
struct Measured {
    calls: u64,
    cells: Value,
}

#[track_caller]
fn measure(project: &Project, line: &str) -> Measured {
    project.write("calls", "");
    project.run(&format!("MOCK_CALLS=calls OPINFO_WORKERS=1 {line}")).passes();
    let calls = fs::metadata(project.path("calls")).unwrap().len();
    Measured { calls, cells: project.results()["cells"].take() }
}

/// Measures as if the record had no smallest inputs.
#[track_caller]
fn measure_by_search(project: &Project, line: &str) -> Measured {
    let record = project.read("claims.record");
    project.write("claims.record", &with_codes(&record, |_| String::new()));
    let measured = measure(project, line);
    project.write("claims.record", &record);
    measured
}

fn with_codes(record: &str, change: fn(&str) -> String) -> String {
    let line = |line: &str| match line.rsplit_once(" | ") {
        Some((start, codes)) if line.starts_with("smallest") => {
            format!("{start} | {}\n", Vec::from_iter(codes.split(' ').map(change)).join(" "))
        }
        _ => format!("{line}\n"),
    };
    record.lines().map(line).collect()
}

fn blessed(ops: &str) -> Project {
    let project = Project::new(ops);
    project.bless("all");
    project
}

fn smallest_inputs(project: &Project, op: &str, cell: &str) -> Vec<Value> {
    let cell = project.cell(op, cell);
    cell["findings"].as_array().unwrap().iter().map(|finding| finding["smallest"].clone()).collect()
}

#[test]
fn a_known_defect_costs_one_call_and_is_reported_as_by_a_search() {
    let calls_without_defects = measure(&blessed("abs f32"), "").calls;
    for defect in ["last-plus-1", "as-f64"] {
        let project = Project::new(&format!("abs f32 f32:{defect}@^22"));
        let blessing = measure(&project, "OPINFO_BLESS=all");
        let (searched, next) = (measure_by_search(&project, ""), measure(&project, ""));
        assert_eq!(next.cells, blessing.cells);

        let shrunk = smallest_inputs(&project, "abs", "f32");
        let shrunk = shrunk.iter().filter(|input| input.is_string()).count() as u64;
        assert!(shrunk > 0 && searched.calls > next.calls + 5 * shrunk, "{}", searched.calls);
        assert!(next.calls <= calls_without_defects + shrunk, "{}", next.calls);
        project.file_contains("out/mock.json", &["only above length 22"]);
    }
}

#[test]
fn evidence_and_causes_are_those_of_the_blessing_run() {
    let project =
        Project::new("sum bf16; copy f32 f32:crash@a; abs f16 f16:refuse@^22 f32 f32:panic@^22");
    project.write("claims.toml", "format = 1\n[[known]]\nreason = 'r'\nstatus = 'partial'\n");
    let (blessing, next) = (measure(&project, "OPINFO_BLESS=all"), measure(&project, ""));
    assert_eq!(next.cells, blessing.cells);
    assert!(next.calls < measure_by_search(&project, "").calls);
    project.file_contains("out/mock.json", &["as if summed in bf16"]);
}

#[test]
fn an_input_that_no_longer_fails_is_searched_for_again() {
    let project = blessed(LONG_ROWS).with_ops("abs f32 f32:last-plus-1@^23");
    assert_eq!(measure(&project, "").cells, measure_by_search(&project, "").cells);
    project.file_contains("out/mock.json", &["only above length 23"]);
    // The same samples fail as before, so this may be just another machine.
    project.run("OPINFO_BLESS=claims").passes().says("blessing changed nothing");
}

#[test]
fn blessing_an_improvement_records_the_new_smallest_input() {
    let project = blessed("abs f32 f32:last-plus-99@^10").with_ops(LONG_ROWS);
    let before = measure(&project, "");
    project.run("OPINFO_BLESS=claims").passes().says("got better");
    let after = measure(&project, "");
    assert!(after.calls < before.calls, "{} {}", after.calls, before.calls);
    assert_eq!(after.cells, before.cells);
}

#[test]
fn machines_on_which_other_samples_fail_first_keep_each_others_paths() {
    let entry = "[[known]]\nreason = 'r'\nstatus = 'wrong'\n";
    let claims = format!("{entry}{entry}samples = ['a']\nwhen.tag = 'big'\n");
    let project = Project::new("copy f32 f32:wrong@b").with_claims(&claims);
    project.bless("claims");
    let project = project.with_ops("copy f32 f32:wrong@a,b");
    project.run("OPINFO_TAGS=big OPINFO_BLESS=claims").passes();
    let project = project.with_ops("copy f32 f32:wrong@b");
    project.bless("claims");
    assert_eq!(project.read("claims.record").matches("\nsmallest | f32").count(), 2);

    let project = project.with_ops("copy f32 f32:wrong@a,b");
    project.run("OPINFO_TAGS=big OPINFO_BLESS=claims").passes().says("blessing changed nothing");
}

#[test]
fn garbage_that_is_sometimes_infinite_does_not_change_the_record() {
    let entry = "[[known]]\nreason = 'r'\nstatus = 'wrong'\n";
    let project = Project::new("copy f32 f32:garbage@a,b").with_claims(entry);
    project.bless("all");
    let project = project.with_ops("copy f32 f32:garbage@a f32:infinite@b");
    project.run("OPINFO_BLESS=all").passes().says("blessing changed nothing");
    assert_eq!(smallest_inputs(&project, "copy", "f32").len(), 2);
}

#[test]
fn a_grown_or_unknown_defect_is_searched_for() {
    let project = blessed(LONG_ROWS).with_ops("abs f32 f32:last-plus-99@^21");
    project.run("").fails(&["cpu::abs"]);
    project.file_contains("out/mock.json", &["only above length 21"]);

    let project = blessed(LONG_ROWS).with_ops("abs f32 f32:last-plus-1@^21");
    let project = project.with_claims("op.abs.cpu.dtypes = ['f32']\n");
    project.run("cpu::abs").fails(&["cpu::abs"]).says("only above length 21");
}

#[test]
fn edited_codes_and_another_seed_lead_to_a_search() {
    let project = blessed(LONG_ROWS);
    assert_eq!(measure(&project, "OPINFO_SEED=3"), measure_by_search(&project, "OPINFO_SEED=3"));

    let (record, searched) = (project.read("claims.record"), measure_by_search(&project, ""));
    let edits: [fn(&str) -> String; 3] =
        [|code| format!("{code}f"), |code| code[1..].to_owned(), |_| "é--".into()];
    for edit in edits {
        project.write("claims.record", &with_codes(&record, edit));
        assert_eq!(measure(&project, ""), searched);
    }
    let run = project.run("OPINFO_BLESS=claims");
    run.passes().says("recorded for abs on cpu: the smallest inputs of its known defects");
    assert_eq!(project.read("claims.record"), record);
}

#[test]
fn a_defect_that_only_the_search_meets_is_met_in_every_run() {
    // No sample has a row of 23 elements, but the search for the shortest row that panics does.
    let project = blessed("abs f32 f32:panic@^22 f32:wrong@=23");
    project.file_contains("out/mock.json", &["seen outside the cell's own samples"]);
    assert_eq!(measure(&project, ""), measure_by_search(&project, ""));
}

#[test]
fn an_intermittent_defect_has_no_recorded_input() {
    let entry = "[[known]]\nreason = 'r'\nstatus = ['wrong', 'imprecise']\nsometimes = true\n";
    let project = Project::new(&format!("{LONG_ROWS} f16 f16:panic@^22")).with_claims(entry);
    project.bless("all");
    let record = project.read("claims.record");
    assert!(record.contains("smallest | f16") && !record.contains("smallest | f32"), "{record}");
}
