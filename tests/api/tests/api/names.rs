//! Holds `names.txt` against what rustdoc shows, and against the program.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// The anchors of a page that are members. Links depend on them, so rustdoc keeps their form.
const MEMBERS: [&str; 7] = [
    "method.",
    "tymethod.",
    "associatedconstant.",
    "associatedtype.",
    "variant.",
    "structfield.",
    "reexport.",
];
/// The anchors after which a page shows the members of other items.
const BORROWED: [&str; 5] = [
    "deref-methods",
    "trait-implementations",
    "synthetic-implementations",
    "foreign-impls",
    "implementors",
];

fn listed() -> BTreeSet<String> {
    let lines = include_str!("../../names.txt").lines().filter(|line| !line.starts_with('#'));
    let groups = lines.filter_map(|line| line.split_once(": "));
    groups.flat_map(|(path, names)| names.split(' ').map(move |n| format!("{path}::{n}"))).collect()
}

fn document() -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(PACKAGE).args(["doc", "--no-deps", "-p", "opinfo", "--target-dir"]);
    let output = cargo.arg(target).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    target.join("doc/opinfo")
}

fn attributes<'a>(page: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    page.split(name).skip(1).map(|rest| rest.split_once('"').unwrap().0)
}

/// Adds the names on the page of `path`, and below it if it is a module.
fn collect(page: &Path, path: &str, names: &mut BTreeSet<String>) {
    let text = fs::read_to_string(page).unwrap();
    let own =
        attributes(&text, " id=\"").take_while(|id| !BORROWED.iter().any(|b| id.starts_with(b)));
    let members = own.filter_map(|id| MEMBERS.iter().find_map(|kind| id.strip_prefix(kind)));
    // That is the heading above a variant's fields.
    let members = members.filter(|member| !member.ends_with(".fields"));
    names.extend(members.map(|member| format!("{path}::{}", member.replace(".field.", "::"))));
    if !page.ends_with("index.html") {
        return;
    }
    for row in text.split("<dt><a").skip(1) {
        // `struct.Device.html`, or `ops/index.html`
        let link = attributes(row, " href=\"").next().unwrap();
        let name = link.strip_suffix("/index.html").or(link.split('.').nth(1)).unwrap();
        let item = format!("{path}::{name}");
        collect(&page.with_file_name(link), &item, names);
        names.insert(item);
    }
}

#[test]
fn the_list_has_exactly_the_public_names() {
    let (listed, mut public) = (listed(), BTreeSet::new());
    collect(&document().join("index.html"), "opinfo", &mut public);
    let gone: Vec<_> = listed.difference(&public).collect();
    assert!(gone.is_empty(), "these must stay public: {gone:#?}");
    let new: Vec<_> = public.difference(&listed).collect();
    assert!(new.is_empty(), "hide these, or add them to tests/api/names.txt for good: {new:#?}");
}

#[test]
fn the_program_uses_every_name() {
    let files = fs::read_dir(Path::new(PACKAGE).join("src")).unwrap();
    let source: String =
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let words: BTreeSet<&str> =
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    let mut unused = listed();
    unused.retain(|name| !words.contains(name.rsplit(':').next().unwrap()));
    assert!(unused.is_empty(), "use these in tests/api/src: {unused:#?}");
}
