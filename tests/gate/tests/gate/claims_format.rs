//! Files of format 1, which every later release must still read. Only add to the fixture.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::common::project::Project;
use crate::common::random::Random;
use crate::common::respell::{Respelled, to_json, to_toml};

const CLAIMS: &str = include_str!("../../fixtures/claims-format-1.toml");

fn project(claims: &str) -> Project {
    let project = Project::new(
        "copy +backward f16 bf16 f32 f64 bf16:wrong@a backward/f32 backward/f64:panic i8:hang \
         f64:wrong@unit; copy.fused +backward f32 backward/f32; cast +backward i32,to=f32 i32,to=f64 f32,to=f64 \
         u8,to=f64:crash switched/i16,to=f32 u32,to=f32:wrong; rows f32 f32:refuse-with-reason@%4; sum f32:widen",
    );
    project.write("claims.toml", claims);
    project.with("OPINFO_TAGS", "wide").with("MOCK_SUPPORTS", "-u32")
}

/// The JSON pointers of the tables that have a fixed set of keys, grouped by kind of table.
fn tables(file: &Value) -> BTreeMap<&str, Vec<String>> {
    let (mut tables, mut open) = (BTreeMap::<_, Vec<_>>::new(), vec![("", String::new(), file)]);
    while let Some((key, at, value)) = open.pop() {
        let elements = value.as_array().into_iter().flatten().enumerate();
        open.extend(elements.map(|(place, element)| (key, format!("{at}/{place}"), element)));
        // A limit belongs to the worker protocol, and its keys depend on its kind.
        let Some(members) = value.as_object().filter(|_| key != "limits") else { continue };
        open.extend(members.iter().map(|(key, value)| (&**key, format!("{at}/{key}"), value)));
        let names_things = key == "with" || at.starts_with("/op") && at.matches('/').count() < 3;
        if !names_things {
            tables.entry(key).or_default().push(at);
        }
    }
    tables
}

fn keys<'a>(file: &'a Value, at: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    file.pointer(at).unwrap().as_object().unwrap().keys().map(String::as_str)
}

fn edited(
    file: &Value,
    at: &str,
    edit: impl FnOnce(&mut serde_json::Map<String, Value>),
) -> String {
    let mut file = file.clone();
    edit(file.pointer_mut(at).unwrap().as_object_mut().unwrap());
    to_toml(&file)
}

#[test]
fn a_claims_file_of_format_1_is_read_and_left_alone() {
    assert_eq!(project(CLAIMS).bless("all"), CLAIMS);
}

#[test]
fn the_fixture_means_the_same_however_it_is_spelled() {
    let project = project(CLAIMS);
    project.run("OPINFO_BLESS=all").passes();
    let clean = project.outcome();
    for seed in 0..4 {
        let text = Respelled::of(&to_json(CLAIMS), &mut Random::new(seed)).text;
        println!("seed {seed}:\n{text}");
        project.write("claims.toml", &text);
        project.run("").passes();
        assert_eq!(project.outcome(), clean);
    }
}

/// The error for a mistyped key lists every valid key, and the fixture must use them all.
#[test]
fn a_mistyped_key_of_any_table_gets_a_suggestion_and_the_fixture_has_every_key() {
    let (file, project) = (to_json(CLAIMS), project(""));
    let tables = tables(&file);
    assert_eq!(tables.len(), 11, "{tables:?}");
    for (kind, tables) in tables {
        let used: BTreeMap<&str, &String> =
            tables.iter().flat_map(|at| keys(&file, at).map(move |key| (key, at))).collect();
        // A limit is no convention, so it is not suggested for one.
        for (key, at) in used.iter().filter(|(key, _)| **key != "limits") {
            let mistyped = edited(&file, at, |table| {
                let value = table.remove(*key).unwrap();
                table.insert(format!("{key}x"), value);
            });
            project.write("claims.toml", &mistyped);
            let run = project.run("--list");
            let noun = if kind == "conventions" { "convention" } else { "key" };
            run.is_error(&[
                "claims.toml:",
                &format!("unknown {noun} \"{key}x\"; did you mean {key:?}?"),
            ]);
            if kind == "conventions" {
                // They are too many for the error to list.
                continue;
            }
            let valid = run.text.split_once("(valid: ").unwrap().1.trim_end().trim_end_matches(')');
            let valid = BTreeSet::from_iter(valid.split(", "));
            assert_eq!(valid, used.keys().copied().collect(), "{kind}");
        }
    }
}

/// Without this, the tests above would miss a key that opinfo reads and then ignores.
#[test]
fn every_key_of_the_fixture_has_an_effect() {
    let (file, project) = (to_json(CLAIMS), project(CLAIMS));
    project.run("OPINFO_BLESS=all").passes();
    let cells = project.results()["cells"].clone();
    let has_effect = |claims: &str| {
        project.write("claims.toml", claims);
        // The trial of SUPPORT.md comes first, since it is much cheaper than a whole run.
        project.run("SUPPORT.md").status != Some(0)
            || project.run("").status != Some(0)
            || project.results()["cells"] != cells
    };
    assert!(!has_effect(&to_toml(&file)));
    let mut without_effect = Vec::new();
    // Conventions need kernels that follow them, which the Python package's tests have.
    for (kind, tables) in tables(&file).into_iter().filter(|(kind, _)| *kind != "conventions") {
        for key in BTreeSet::from_iter(tables.iter().flat_map(|at| keys(&file, at))) {
            let mut having = tables.iter().filter(|at| keys(&file, at).any(|own| own == key));
            if !having.any(|at| has_effect(&edited(&file, at, |table| drop(table.remove(key))))) {
                without_effect.push((kind, key));
            }
        }
    }
    assert_eq!(without_effect, []);
}
