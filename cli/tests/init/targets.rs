//! Which test target becomes the gate.

use crate::tree::{STARTER, TARGET, Tree};

const GATE: &str = "fn main() -> std::process::ExitCode { opinfo::main(mine::Mine) }\n";
const UNRELATED_TEST: &str = "use opinfo::Constraint;\n#[test]\nfn conforms() {}\n";

/// The name and the `harness` of each test target.
fn targets(tree: &Tree) -> Vec<(String, Option<bool>)> {
    let manifest = tree.toml("Cargo.toml");
    let tests = (0..).map_while(|index| manifest["test"].get(index));
    let harness = |test: &toml_edit::Item| test.get("harness")?.as_bool();
    tests.map(|test| (test["name"].as_str().unwrap().into(), harness(test))).collect()
}

#[test]
fn a_gate_that_is_there_is_kept_and_declared() {
    for (declared, file) in [
        ("", "tests/conformance.rs"),
        ("", "tests/conformance/main.rs"),
        (TARGET, "tests/conformance.rs"),
        ("[[test]]\nname = \"conformance\"\npath = \"gate.rs\"\n", "gate.rs"),
    ] {
        let tree = Tree::package(declared);
        tree.write(file, GATE);
        assert!(!tree.init("", &[]).contains("created"));
        assert_eq!(tree.read(file), GATE);
        assert_eq!(targets(&tree), [("conformance".into(), Some(false))]);
    }
}

#[test]
fn an_unrelated_test_keeps_its_name_and_its_harness() {
    let tree = Tree::package("");
    tree.write("tests/conformance.rs", UNRELATED_TEST);
    assert!(tree.init("", &[]).contains("cargo test --test opinfo_conformance\n"));
    assert_eq!(tree.read("tests/conformance.rs"), UNRELATED_TEST);
    assert_eq!(tree.read("tests/opinfo_conformance.rs"), STARTER);
    assert_eq!(targets(&tree), [("opinfo_conformance".into(), Some(false))]);
}

#[test]
fn it_is_an_error_if_other_tests_have_both_names() {
    let tree = Tree::package("");
    tree.write("tests/conformance.rs", UNRELATED_TEST);
    tree.write("tests/opinfo_conformance.rs", UNRELATED_TEST);
    tree.refuses("", &[], "neither is a gate");
}

#[test]
fn a_declared_target_without_its_file_gets_the_starter() {
    let tree = Tree::package(TARGET);
    tree.init("", &[]);
    assert_eq!(tree.read("tests/conformance.rs"), STARTER);
    assert_eq!(targets(&tree).len(), 1);
}

#[test]
fn other_targets_stay_whether_they_are_inline_or_sections() {
    for other in ["test = [{ name = \"other\" }]\n", "[[test]]\nname = \"other\"\n"] {
        let tree = Tree::package("");
        tree.write("Cargo.toml", &(other.to_owned() + &tree.read("Cargo.toml")));
        tree.write("tests/other.rs", UNRELATED_TEST);
        tree.init("", &[]);
        assert_eq!(targets(&tree), [("other".into(), None), ("conformance".into(), Some(false))]);
    }
}
