//! Tests that a result file of format 1 is read in full. Never remove anything from the fixture.

use std::collections::BTreeMap;

use opinfo_core::{DType, Family, Need, Pass, Status, SymptomKind};
use opinfo_reports::results::Results;
use serde_json::{Value, json};

pub const FORMAT_1: &str = include_str!("../fixtures/results-format-1.json");
const MANUAL: &str = include_str!("../../../docs/reference/results.md");

fn results() -> Results {
    Results::parse(FORMAT_1.as_bytes()).unwrap()
}

/// The fixture, plus the keys that it leaves out because they would change what other tests see.
fn with_optional_keys() -> Results {
    let mut file: Value = serde_json::from_str(FORMAT_1).unwrap();
    file["stale"] = json!("the worker died");
    file["not_covered"]["extra_dtypes"] = json!(["q4_0"]);
    file["interrupted"] = json!(["cpu::twin"]);
    file["limits"] = json!({"sort": [{"kind": "same_shapes"}]});
    file["outdated_support"] = json!({"trial": "SUPPORT.md", "message": "it differs"});
    let mut cells = file["cells"].as_array_mut().unwrap().iter_mut();
    let cell = cells.find(|cell| cell["findings"][0].is_object()).unwrap();
    cell["nothing_judged"] = json!(true);
    cell["returns"] = json!([["f16"]]);
    cell["inferred"] = json!([{
        "name": "input", "measure": {"axis": 0}, "multiple_of": 1, "min": 0, "max": null,
        "power_of_two": true, "named_in_refusal": false,
    }]);
    cell["findings"][0]["intended"] = json!("the manual says so");
    cell["findings"][0]["sizes"] = json!({"ones": {"error": 0.5, "elements": 3, "marginal": true}});
    let results = Results::parse(file.to_string().as_bytes()).unwrap();
    assert_contained(&file, &serde_json::from_str(&results.to_json()).unwrap(), "");
    results
}

/// Asserts that `written` has all that `given` has. It may have more keys, as a later release may.
fn assert_contained(given: &Value, written: &Value, at: &str) {
    match given {
        Value::Object(members) => {
            members.iter().for_each(|(key, value)| {
                assert_contained(value, &written[key], &format!("{at}/{key}"))
            });
        }
        Value::Array(list) => {
            assert_eq!(Some(list.len()), written.as_array().map(Vec::len), "{at}");
            list.iter().enumerate().for_each(|(index, value)| {
                assert_contained(value, &written[index], &format!("{at}/{index}"))
            });
        }
        _ => assert_eq!(given, written, "{at}"),
    }
}

#[test]
fn all_that_is_read_is_written_again() {
    let [given, written] =
        [FORMAT_1, &results().to_json()].map(|text| serde_json::from_str(text).unwrap());
    assert_contained(&given, &written, "");
}

/// This reads the `Debug` output, which has every field of every struct, even those that a file omits.
#[test]
fn the_fixture_sets_every_field_and_the_manual_names_it() {
    let (dump, mut open) = (format!("{:#?}", with_optional_keys()), Vec::new());
    let mut is_set = BTreeMap::<(&str, &str), bool>::new();
    for line in dump.lines().map(str::trim) {
        if line.starts_with(['}', ']', ')']) {
            open.pop();
            continue;
        }
        let (field, value) = line.split_once(": ").unwrap_or(("", line));
        let owner = open.last().and_then(|opening: &&str| opening.strip_suffix(" {"));
        if let Some(owner) = owner {
            let is_blank = ["None,", "[],", "{},", "\"\",", "false,", "0,"].contains(&value);
            *is_set.entry((owner, field)).or_default() |= !is_blank;
        }
        open.extend(line.ends_with(['{', '[', '(']).then_some(value));
    }
    // These fields exist only in memory.
    for field in [
        "has_wrong_output_count",
        "is_for_empty_input",
        "shrink_path",
        "unconfirmed_path",
        "smallest_call",
        "proposal",
    ] {
        is_set.remove(&("Finding", field));
    }
    assert!(is_set.contains_key(&("Finding", "printed")), "{is_set:?}");
    assert_eq!(Vec::from_iter(is_set.iter().filter(|(_, is_set)| !**is_set)), []);

    let mut fields = Vec::from_iter(is_set.into_keys().map(|(_, field)| field));
    // These fields are flattened or renamed, so their names are not keys of the file.
    fields.retain(|field| {
        !["signature", "constraint", "possibly_stale"].contains(field)
            && !MANUAL.contains(&format!("`{field}`"))
    });
    assert_eq!(fields, [""; 0]);
}

#[test]
fn the_fixture_has_every_variant_of_every_enum() {
    let names = [
        Vec::from_iter(DType::ALL.iter().map(|name| name.name())),
        Vec::from_iter(Status::ALL.iter().map(|name| name.name())),
        Vec::from_iter(Family::ALL.iter().map(|name| name.name())),
        Vec::from_iter(SymptomKind::ALL.iter().map(|name| name.name())),
        Vec::from_iter(Need::ALL.iter().map(|name| name.name())),
        Vec::from_iter(Pass::ALL.iter().map(|name| name.name())),
    ];
    let mut names = names.concat();
    names.retain(|name| !FORMAT_1.contains(&format!("\"{name}\"")));
    assert_eq!(names, [""; 0]);
}
