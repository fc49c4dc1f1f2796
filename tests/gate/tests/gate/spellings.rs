//! A claims file means the same however it is spelled, and blessing keeps the spelling.

use serde_json::Value;

use crate::common::project::Project;
use crate::common::random::{FEW_CASTS, Random};
use crate::common::respell::{Fragment, Respelled, to_json};

/// If a JSON pointer leads into a list, returns the pointer of that list and the entry in it.
fn entry_around<'a>(file: &'a Value, pointer: &'a str) -> Option<(&'a str, &'a Value)> {
    let ends = pointer.match_indices('/').map(|(end, _)| end).chain([pointer.len()]);
    ends.map(|end| &pointer[..end]).find_map(|start| {
        let (list, entry) = (start.rsplit_once('/')?.0, file.pointer(start)?);
        file.pointer(list)?.is_array().then_some((list, entry))
    })
}

/// Blessing may remove a comment only with its entry, and respell a value only if it changes.
fn must_stay(Fragment { text, owner }: &Fragment, before: &Value, after: &Value) -> bool {
    match entry_around(before, owner) {
        Some(("/known", _)) if !text.starts_with('#') => false,
        Some((list, entry)) => {
            after.pointer(list).and_then(Value::as_array).is_some_and(|list| list.contains(entry))
        }
        None => text.starts_with('#') || before.pointer(owner) == after.pointer(owner),
    }
}

#[test]
fn any_spelling_has_the_outcome_of_the_clean_file_and_survives_blessing() {
    for seed in 0..6 {
        let mut random = Random::new(seed);
        let (old, new) = (random.library(), random.library());
        let clean = Project::new(&old).with_devices("cpu+few").with_claims(FEW_CASTS);
        clean.run("OPINFO_BLESS=all").passes();
        let (before, support) = (to_json(&clean.claims()), clean.read("SUPPORT.md"));
        let (record, clean) =
            (std::fs::read_to_string(clean.path("claims.record")), clean.with_ops(&new));
        clean.run("").exits(101);
        let failing = clean.outcome();
        clean.run("OPINFO_BLESS=all").passes();
        let after = to_json(&clean.claims());

        for _ in 0..2 {
            let Respelled { text, fragments } = Respelled::of(&before, &mut random);
            println!("seed {seed}:\n{text}");
            let project = Project::new(&new).with_devices("cpu+few");
            project.write("claims.toml", &text);
            record.iter().for_each(|record| project.write("claims.record", record));
            project.write("SUPPORT.md", &support.replace('\n', random.pick(&["\n", "\r\n"])));
            project.run("").exits(101);
            assert_eq!(project.outcome(), failing);

            let blessed = project.bless("all");
            println!("blessed:\n{blessed}");
            assert_eq!(project.outcome(), clean.outcome());
            assert_eq!(blessed.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
            let ends = if text.contains('\r') { blessed.matches('\n').count() } else { 0 };
            assert_eq!([blessed.matches("\r\n").count(), blessed.matches('\r').count()], [ends; 2]);
            let blessed = blessed.replace('\r', "");
            for fragment in fragments.iter().filter(|fragment| must_stay(fragment, &before, &after))
            {
                let Fragment { text, owner } = fragment;
                assert!(blessed.contains(text), "{text:?} of {owner} is lost");
            }
        }
    }
}

#[test]
fn a_reason_of_several_lines_is_the_same_with_any_line_ends() {
    let project = Project::new("copy u8:panic")
        .with_claims("[[known]]\nreason = '''\nfirst line\nsecond line'''\nstatus = 'panicked'\n");
    let claims = project.bless("claims");
    let results = project.results()["cells"].clone();
    project.write("claims.toml", &claims.replace('\n', "\r\n"));
    project.run("").passes();
    assert_eq!(project.results()["cells"], results);
}

#[test]
fn tables_may_spell_one_key_in_several_ways() {
    let known = |key: &str, status: &str| format!("[[{key}]]\nreason = 'r'\nstatus = '{status}'\n");
    let ops = "[op.copy.cpu]\ndtypes = ['f32']\n[OP.twin.cpu]\ndtypes = ['f32']\n";
    let (wrong, panicked) = (known("known", "wrong"), known("known", "panicked"));
    let claims = [ops, &wrong, &known("Known", "hung"), &panicked].concat();
    let project = Project::new("copy f32 u8:wrong; twin f32 u8:panic").with_claims(&claims);
    project.run("").exits(101).says("claims.toml:9");
    assert_eq!(project.bless("claims"), ["format = 1\n", ops, &wrong, &panicked].concat());
}
