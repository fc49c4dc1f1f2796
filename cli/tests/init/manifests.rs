//! What `opinfo init` adds to a manifest, and what it leaves as it is.

use crate::tree::{PACKAGE, PROFILE, STARTER, TARGET, Tree, profile_settings};

const FLAGS: &[&str] = &["--version", "1"];
const DEPENDENCY: &str = "[dev-dependencies]\nopinfo = \"1\"\n";

#[test]
fn a_new_package_gets_all_four_parts() {
    let tree = Tree::package("");
    let printed = tree.init("", FLAGS).replace('\\', "/");
    assert_eq!(tree.read("Cargo.toml"), format!("{PACKAGE}\n{DEPENDENCY}\n{TARGET}\n{PROFILE}"));
    assert_eq!(tree.read("tests/conformance.rs"), STARTER);
    assert_eq!(
        printed,
        "added    the dev-dependency opinfo = \"1\" to Cargo.toml\n\
         added    the test target conformance to Cargo.toml\n\
         added    [profile.dev.package] settings that optimize opinfo to Cargo.toml\n\
         created  tests/conformance.rs, a starter adapter\n\
         \nRun the gate with:\n  cargo test --test conformance\n\
         Then bind your own kernels in tests/conformance.rs.\n"
    );
}

#[test]
fn the_profile_of_a_member_goes_to_the_root() {
    let tree = Tree::workspace("");
    let root = tree.read("Cargo.toml");
    tree.init("crates/mine/src", FLAGS);
    assert_eq!(tree.read("Cargo.toml"), format!("{root}\n{PROFILE}"));
    assert_eq!(tree.read("crates/mine/Cargo.toml"), format!("{PACKAGE}\n{DEPENDENCY}\n{TARGET}"));
    assert_eq!(tree.read("crates/mine/tests/conformance.rs"), STARTER);
}

#[test]
fn comments_line_ends_and_a_byte_order_mark_stay() {
    let before = "\u{feff}# mine\n[dev-dependencies] # few\nz   = '1' # last\n\n";
    let after = format!("{PACKAGE}\n[dependencies]\n# half = \"2\"");
    let crlf = |text: String| text.replace('\n', "\r\n");
    let tree = Tree::package("");
    tree.write("Cargo.toml", &crlf(format!("{before}{after}")));
    tree.init("", FLAGS);
    let before = before.replace("last\n", "last\nopinfo = \"1\"\n");
    assert_eq!(tree.read("Cargo.toml"), crlf(format!("{before}{after}\n\n{TARGET}\n{PROFILE}")));
}

#[test]
fn profile_settings_are_kept_however_they_are_written() {
    let mut expected = profile_settings(PROFILE);
    let ours = expected.iter_mut().find(|line| line.starts_with("opinfo-core.opt-level="));
    *ours.unwrap() = "opinfo-core.opt-level=\"s\"".into();
    for profile in [
        "[profile.dev.package.opinfo-core]\nopt-level = \"s\" # small\n",
        "[profile.dev.package]\nopinfo-core = { opt-level = \"s\" }\n",
        "[profile.dev.package]\nopinfo-core.opt-level = \"s\"\n",
        "[profile.dev]\npackage.opinfo-core.opt-level = \"s\"\n",
        "[profile]\ndev = { package = { opinfo-core.opt-level = \"s\" } }\n",
    ] {
        let tree = Tree::package(profile);
        let printed = tree.init("", FLAGS);
        assert_eq!(printed.matches("opinfo advises").count(), 1, "{printed}");
        assert!(printed.contains("kept     opinfo-core.opt-level = \"s\";"), "{printed}");
        assert_eq!(profile_settings(&tree.read("Cargo.toml")), expected, "{profile}");
    }
}

#[test]
fn a_profile_that_is_the_advised_one_gets_no_advice() {
    let printed = Tree::package(PROFILE).init("", FLAGS);
    assert!(printed.contains("kept     the profile") && !printed.contains("advises"), "{printed}");
}

#[test]
fn a_profile_without_packages_gains_them() {
    for profile in [
        "[profile.dev]\ndebug = 1\n",
        "[profile]\ndev.debug = 1\n",
        "[profile]\ndev = { debug = 1 }\n",
    ] {
        let tree = Tree::package(profile);
        tree.init("", FLAGS);
        assert_eq!(profile_settings(&tree.read("Cargo.toml")), profile_settings(PROFILE));
        assert_eq!(tree.toml("Cargo.toml")["profile"]["dev"]["debug"].as_integer(), Some(1));
    }
}

#[test]
fn a_dependency_that_is_there_is_kept() {
    for table in ["dependencies", "dev-dependencies", "dev_dependencies"] {
        let own = format!("[{table}.opinfo]\nversion = \"7\"\n");
        let tree = Tree::package(&own);
        assert!(tree.init("", FLAGS).starts_with("kept     the dependency"));
        assert_eq!(tree.read("Cargo.toml"), format!("{PACKAGE}{own}\n{TARGET}\n{PROFILE}"));
    }
}

#[test]
fn the_old_spelling_of_the_table_is_not_shadowed() {
    let tree = Tree::package("[dev_dependencies]\nz = \"1\"\n");
    tree.init("", FLAGS);
    assert!(tree.read("Cargo.toml").contains("z = \"1\"\nopinfo = \"1\"\n"));
}
