//! No two folders of a crate import each other, so a newcomer can read the folders in order.

mod modules;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use self::modules::{Crate, Words};

/// For each pair of entries of one folder, one import that leads from the first to the second. An
/// entry is a file or a subfolder, and the folder's own `mod.rs` has the name of the folder.
type Graph = BTreeMap<(Words, Words), String>;

fn graphs(source: &Crate) -> BTreeMap<Words, Graph> {
    let mut graphs = BTreeMap::<Words, Graph>::new();
    for (from, to) in source.imports() {
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let entry = |file: &Words| file[..file.len().min(shared + 1)].to_vec();
        let show = |file: &Words| [&["crate".into()], &file[..]].concat().join("::");
        let graph = graphs.entry(from[..shared].to_vec()).or_default();
        graph.insert((entry(&from), entry(&to)), format!("{} uses {}", show(&from), show(&to)));
    }
    graphs
}

fn reachable<'a>(graph: &'a Graph, start: &'a Words) -> BTreeSet<&'a Words> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(entry) = pending.pop() {
        let next = graph.keys().filter(|(from, _)| from == entry).map(|(_, to)| to);
        pending.extend(next.filter(|to| seen.insert(*to)));
    }
    seen
}

/// The imports that lie on a cycle through a folder, in the crate whose root file is `root`.
fn imports_on_cycles(root: &Path) -> Vec<String> {
    let source = Crate::read(root);
    let mut found = Vec::new();
    for (folder, graph) in graphs(&source) {
        for ((from, to), import) in &graph {
            let is_subfolder = |entry: &Words| *entry != folder && source.is_folder(entry);
            let leads_back = |entry| reachable(&graph, entry).contains(from);
            if reachable(&graph, to).into_iter().any(|e| is_subfolder(e) && leads_back(e)) {
                found.push(import.clone());
            }
        }
    }
    found
}

#[test]
fn the_folders_of_every_crate_import_one_way() {
    let is_root = |file: &Path| file.ends_with("src/lib.rs") || file.ends_with("src/main.rs");
    let roots = Vec::from_iter(crate::files().filter(|file| is_root(file)));
    assert!(roots.contains(&crate::root().join("harness/src/lib.rs")));
    let mut cycles = BTreeMap::from_iter(roots.iter().map(|root| (root, imports_on_cycles(root))));
    cycles.retain(|_, imports| !imports.is_empty());
    assert!(cycles.is_empty(), "these imports form cycles: {cycles:#?}");
}

/// The cycles of a crate in which `high` uses `low`, and `low/a.rs` holds `text`.
fn cycles_with(text: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib.rs", "mod high; mod loose; mod low; pub use high::High; pub use low::Low;"),
        ("loose.rs", "use crate::high::High; pub struct Loose;"),
        ("high/mod.rs", "mod b; pub use b::High;"),
        ("high/b.rs", "use crate::Low; pub struct High;"),
        ("low/mod.rs", "mod a; pub use self::a::Low;"),
        ("low/a.rs", text),
    ] {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    imports_on_cycles(&folder.path().join("lib.rs"))
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    assert_eq!(cycles_with("use std::fmt; mod tests { use super::*; }"), [""; 0]);
    assert_eq!(
        cycles_with("use crate::high::High;"),
        ["crate::high::b uses crate::low::a", "crate::low::a uses crate::high::b"]
    );
    for text in [
        "use crate::{High as Other, low};",
        "use super::super::high::*;",
        "use crate::loose::Loose;",
        "fn f(_: Vec<crate::High>) {}",
        "fn f() { assert!(crate::high::High::is_high()); }",
        "mod tests { use super::super::super::High; }",
    ] {
        assert_ne!(cycles_with(text), [""; 0], "{text}");
    }
}
