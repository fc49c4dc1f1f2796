//! Each refusal names its cause, and leaves every file and directory as it was.

use std::fs;

use crate::package::{PACKAGE, Tree};

#[test]
fn without_a_package() {
    Tree::of(&[]).refuses("", &[], "could not find `Cargo.toml`");
    Tree::workspace("").refuses("", &[], "the member to gate (members = [\"crates/*\"])");
    Tree::package("[dependencies").refuses("", &[], "Cargo.toml");
}

#[test]
fn in_an_edition_that_cannot_build_the_starter() {
    let tree = Tree::package("");
    tree.write("Cargo.toml", &PACKAGE.replace("2021", "2015"));
    tree.refuses("", &[], "needs 2018 or later");
}

#[test]
fn with_a_bad_source() {
    let tree = Tree::workspace("");
    let refuses = |flags, cause| tree.refuses("crates/mine", flags, cause);
    refuses(&["--path", "."], "no Cargo.toml of the package `opinfo`");
    refuses(&["--git", "file:///x", "--version", "1"], "cannot be used with");
    // Only Cargo sees these, once all three files are written.
    refuses(&["--version", "newest"], "version requirement `newest`");
    refuses(&["--git", "no url"], "invalid url");
}

#[test]
fn when_the_last_file_cannot_be_written() {
    let tree = Tree::workspace("");
    let manifest = tree.path("crates/mine/Cargo.toml");
    let mut permissions = fs::metadata(&manifest).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&manifest, permissions).unwrap();
    tree.refuses("crates/mine", &[], "read-only; nothing was changed");
}

#[test]
fn when_a_file_is_in_the_way_of_the_directory() {
    let tree = Tree::package("");
    tree.write("tests", "mine");
    tree.refuses("", &[], "tests");
}
