//! Keeps what the manual says about setting up a gate in step with the code.

use std::fs;

use crate::tree::{PROFILE, checkout, profile_settings};

fn read(path: &str) -> String {
    fs::read_to_string(checkout().join(path)).unwrap()
}

#[test]
fn the_manual_shows_the_profile_lines() {
    assert!(read("docs/guide/install.md").contains(&format!("\n{PROFILE}```")));
}

#[test]
fn this_workspace_is_built_with_the_profile_lines() {
    let own = profile_settings(&read("Cargo.toml"));
    for setting in profile_settings(PROFILE) {
        assert!(own.contains(&setting), "the root Cargo.toml lacks {setting}");
    }
}

#[test]
fn the_examples_are_as_short_as_the_readme_says() {
    for (example, limit) in [("slices", 30), ("ndarray", 100)] {
        let path = format!("examples/{example}/tests/conformance.rs");
        assert!(read("README.md").contains(&format!("[under {limit} lines]({path})")));
        assert!(read(&path).lines().count() < limit, "{path}");
    }
}
