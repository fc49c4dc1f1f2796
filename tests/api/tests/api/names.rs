//! Checks that the program uses each public name that the manual shows, so that none can vanish.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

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

/// The text of every file under `folder` whose name ends in `ending`.
fn read_all(folder: &Path, ending: &str) -> String {
    let files = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|file| file.to_string_lossy().ends_with(ending));
    files.map(|file| fs::read_to_string(file).unwrap()).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

#[test]
fn the_program_uses_every_name_that_the_manual_shows() {
    let root = Path::new(PACKAGE).join("../..");
    let pages = ["README.md", "docs/guide", "docs/reference"];
    let manual: String = pages.iter().map(|page| read_all(&root.join(page), ".md")).collect();
    // Every second piece between backticks is code, since a fence has an odd number of them.
    let shown = BTreeSet::from_iter(manual.split('`').skip(1).step_by(2).flat_map(words));
    let program = read_all(&Path::new(PACKAGE).join("src"), ".rs");
    let code = program.lines().filter(|line| !line.trim_start().starts_with("//"));
    let used = BTreeSet::from_iter(code.flat_map(words));

    let mut public = BTreeSet::new();
    collect(&document().join("index.html"), "opinfo", &mut public);
    assert!(public.contains("opinfo::OpInfo::standard") && shown.contains("standard"));
    let is_unguarded = |path: &&String| {
        let name = path.rsplit(':').next().unwrap();
        shown.contains(name) && !used.contains(name)
    };
    let unguarded = Vec::from_iter(public.iter().filter(is_unguarded));
    assert!(
        unguarded.is_empty(),
        "the manual shows these; use them in tests/api/src: {unguarded:#?}"
    );
}
