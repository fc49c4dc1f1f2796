//! Which source of opinfo the new dependency points to.

use std::fs;
use std::path::Path;

use tempfile::tempdir_in;

use crate::tree::{PACKAGE, Tree, checkout};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const COMMIT: &str = r#"{ git = "file:///x/y", rev = "0a1b" }"#;

fn dependency(tree: &Tree, manifest: &str) -> toml_edit::Item {
    tree.toml(manifest)["dev-dependencies"]["opinfo"].clone()
}

#[test]
fn a_command_built_in_a_checkout_points_to_that_checkout() {
    let tree = Tree::package("");
    tree.init("", &[]);
    assert_eq!(dependency(&tree, "Cargo.toml")["path"].as_str(), checkout().to_str());
}

/// The dependency that the command writes when it is installed in `bin/`, with these records of an
/// installer beside that directory.
fn when_installed_with(records: &[(&str, &str)]) -> String {
    let mut tree = Tree::package("");
    let root = tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let installed = root.path().join("bin").join(tree.command.file_name().unwrap());
    fs::create_dir(root.path().join("bin")).unwrap();
    // A copy might not start: a process that another test forks can hold it open for writing.
    fs::hard_link(&tree.command, &installed).unwrap();
    for (name, text) in records {
        let file = root.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    tree.command = installed;
    tree.init("", &[]);
    dependency(&tree, "Cargo.toml").to_string().trim().to_owned()
}

#[test]
fn a_command_that_cargo_installed_names_its_source() {
    let from = |source| {
        let records = format!(
            "[v1]\n\"other 1.0.0 (git+file:///z#ff)\" = [\"other\"]\n\
             \"opinfo-cli {VERSION} ({source})\" = [\"opinfo\"]\n"
        );
        when_installed_with(&[(".crates.toml", &records)])
    };
    assert_eq!(from("git+file:///x/y?branch=next#0a1b"), COMMIT);
    assert_eq!(from("registry+file:///index"), format!("{VERSION:?}"));
    assert!(from("path+file:///x/cli").starts_with("{ path = "));
}

#[test]
fn a_command_that_pip_installed_names_its_source() {
    for site in ["lib/python3.12/site-packages", "Lib/site-packages"] {
        let from = |file, text| {
            when_installed_with(&[(&format!("{site}/opinfo-{VERSION}.dist-info/{file}"), text)])
        };
        let git = r#"{"url": "file:///x/y", "vcs_info": {"commit_id": "0a1b", "vcs": "git"}}"#;
        assert_eq!(from("direct_url.json", git), COMMIT);
        assert_eq!(from("RECORD", ""), format!("{VERSION:?}"));
        let directory = r#"{"url": "file:///x/python", "dir_info": {}}"#;
        assert!(from("direct_url.json", directory).starts_with("{ path = "));
    }
}

#[test]
fn the_source_in_the_workspace_is_used_unless_a_flag_names_one() {
    for (flags, expected) in
        [(&[][..], "{ workspace = true }"), (&["--git", "file:///x"], "{ git = \"file:///x\" }")]
    {
        let tree = Tree::workspace("[workspace.dependencies]\nopinfo = \"7\"\n");
        tree.init("crates/mine", flags);
        assert_eq!(dependency(&tree, "crates/mine/Cargo.toml").to_string().trim(), expected);
    }
}

#[test]
fn a_relative_path_leads_to_the_same_place_from_the_manifest() {
    let theirs = PACKAGE.replace("mine", "opinfo");
    for (dir, given) in [("mine", "../it's here"), ("mine/src", "../../it's here")] {
        let tree = Tree::of(&[
            ("mine/Cargo.toml", PACKAGE),
            ("mine/src/lib.rs", ""),
            ("it's here/Cargo.toml", &theirs),
        ]);
        tree.init(dir, &["--path", given]);
        let written = dependency(&tree, "mine/Cargo.toml");
        let written = Path::new(written["path"].as_str().unwrap());
        assert_eq!(written.is_relative(), dir == "mine");
        let manifest = tree.path("mine").join(written).join("Cargo.toml");
        assert_eq!(fs::read_to_string(manifest).unwrap(), theirs);
    }
}
