//! When `opinfo init` fails, it names the cause, and leaves every file and directory as it was.

use std::fs;

use crate::tree::{PACKAGE, Tree};

#[test]
fn it_needs_a_package() {
    Tree::of(&[]).refuses("", &[], "could not find `Cargo.toml`");
    Tree::workspace("").refuses("", &[], "the member to gate (members = [\"crates/*\"])");
    Tree::package("[dependencies").refuses("", &[], "Cargo.toml");
}

#[test]
fn it_needs_an_edition_that_can_build_the_starter() {
    let tree = Tree::package("");
    tree.write("Cargo.toml", &PACKAGE.replace("2021", "2015"));
    tree.refuses("", &[], "needs 2018 or later");
}

#[test]
fn a_bad_source_is_refused() {
    let tree = Tree::workspace("");
    let refuses = |flags, cause| tree.refuses("crates/mine", flags, cause);
    refuses(&["--path", "."], "no Cargo.toml of the package `opinfo`");
    refuses(&["--git", "file:///x", "--version", "1"], "cannot be used with");
    // Only Cargo can find these mistakes, after all three files have been written.
    refuses(&["--version", "newest"], "version requirement `newest`");
    refuses(&["--git", "no url"], "invalid url");
}

#[test]
fn earlier_changes_are_undone_if_the_last_file_cannot_be_written() {
    let tree = Tree::workspace("");
    let manifest = tree.path("crates/mine/Cargo.toml");
    let mut permissions = fs::metadata(&manifest).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&manifest, permissions).unwrap();
    tree.refuses("crates/mine", &[], "read-only; nothing was changed");
}

#[test]
fn a_file_named_like_the_tests_directory_is_an_error() {
    let tree = Tree::package("");
    tree.write("tests", "mine");
    tree.refuses("", &[], "tests");
}
