//! Claims files as people save them: seeded respellings of clean ones.

use serde_json::Value;

use crate::dice::{Dice, FEW_CASTS};
use crate::project::Project;
use crate::untidy::{Kept, Untidy, data};

/// The entry of a list that a pointer leads into, with the pointer of that list.
fn entry_around<'a>(file: &'a Value, pointer: &'a str) -> Option<(&'a str, &'a Value)> {
    let ends = pointer.match_indices('/').map(|(end, _)| end).chain([pointer.len()]);
    ends.map(|end| &pointer[..end]).find_map(|start| {
        let (list, entry) = (start.rsplit_once('/')?.0, file.pointer(start)?);
        file.pointer(list)?.is_array().then_some((list, entry))
    })
}

/// A comment goes only with an entry that goes, and a value is spelled anew only if it changes.
fn must_stay(Kept { text, by }: &Kept, before: &Value, after: &Value) -> bool {
    match entry_around(before, by) {
        Some(("/known", _)) if !text.starts_with('#') => false,
        Some((list, entry)) => {
            after.pointer(list).and_then(Value::as_array).is_some_and(|list| list.contains(entry))
        }
        None => text.starts_with('#') || before.pointer(by) == after.pointer(by),
    }
}

#[test]
fn any_spelling_has_the_verdict_of_the_clean_file_and_survives_blessing() {
    for seed in 0..6 {
        let mut dice = Dice::new(seed);
        let (old, new) = (dice.library(), dice.library());
        let clean = Project::new(&old).devices("cpu+few").claiming(FEW_CASTS);
        clean.run("OPINFO_BLESS=all").passes();
        let (before, support) = (data(&clean.claims()), clean.read("SUPPORT.md"));
        let (record, clean) =
            (std::fs::read_to_string(clean.path("claims.record")), clean.ops(&new));
        clean.run("").exits(101);
        let failing = clean.verdict();
        clean.run("OPINFO_BLESS=all").passes();
        let after = data(&clean.claims());

        for _ in 0..2 {
            let Untidy { text, kept } = Untidy::of(&before, &mut dice);
            println!("seed {seed}:\n{text}");
            let project = Project::new(&new).devices("cpu+few");
            project.write("claims.toml", &text);
            record.iter().for_each(|record| project.write("claims.record", record));
            project.write("SUPPORT.md", &support.replace('\n', dice.pick(&["\n", "\r\n"])));
            project.run("").exits(101);
            assert_eq!(project.verdict(), failing);

            let blessed = project.bless("all");
            println!("blessed:\n{blessed}");
            assert_eq!(project.verdict(), clean.verdict());
            assert_eq!(blessed.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
            let ends = if text.contains('\r') { blessed.matches('\n').count() } else { 0 };
            assert_eq!([blessed.matches("\r\n").count(), blessed.matches('\r').count()], [ends; 2]);
            let blessed = blessed.replace('\r', "");
            for kept in kept.iter().filter(|kept| must_stay(kept, &before, &after)) {
                assert!(blessed.contains(&kept.text), "{:?} by {} is lost", kept.text, kept.by);
            }
        }
    }
}

#[test]
fn a_reason_of_several_lines_is_the_same_with_any_line_ends() {
    let project = Project::new("copy u8:panic")
        .claiming("[[known]]\nreason = '''\nfirst line\nsecond line'''\nstatus = 'panicked'\n");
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
    let project = Project::new("copy f32 u8:wrong; twin f32 u8:panic").claiming(&claims);
    project.run("").exits(101).says("claims.toml:9");
    assert_eq!(project.bless("claims"), ["format = 1\n", ops, &wrong, &panicked].concat());
}
