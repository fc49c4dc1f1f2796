//! Chooses and declares the test target that runs the gate.

use std::path::PathBuf;

use opinfo_reports::files;
use toml_edit::{InlineTable, Item, Value};

use super::error::InitError;
use super::manifest::Manifest;
use super::paths::{directory_of, display_path};

/// The second name is for a package that already has an unrelated test named `conformance`.
const NAMES: [&str; 2] = ["conformance", "opinfo_conformance"];

pub struct TestTarget {
    pub name: &'static str,
    pub file: PathBuf,
    pub file_exists: bool,
    /// Its index among the manifest's `[[test]]` tables, if it is declared there.
    declared: Option<usize>,
}

impl TestTarget {
    pub fn choose(package: &Manifest) -> Result<Self, InitError> {
        for name in NAMES {
            if let Some(target) = Self::unless_taken(name, package)? {
                return Ok(target);
            }
        }
        Err(InitError::TestNamesTaken { names: NAMES })
    }

    /// The target of this name, or `None` if an unrelated test has the name.
    fn unless_taken(name: &'static str, package: &Manifest) -> Result<Option<Self>, InitError> {
        let tests = (0..).map_while(|index| package.get(&["test"])?.get(index));
        let declared = tests.enumerate().find(|(_, test)| string_at(test, "name") == Some(name));
        let setting = |key| declared.and_then(|(_, test)| test.get(key));

        let dir = directory_of(&package.path);
        let main_file = dir.join("tests").join(name).join("main.rs");
        let file = match setting("path").and_then(Item::as_str) {
            Some(path) => dir.join(path),
            None if main_file.exists() => main_file,
            None => dir.join("tests").join(name).with_extension("rs"),
        };
        let source = files::read(&file)?;
        // With `harness = false`, the `#[test]` functions of an unrelated file would stop running.
        let is_gate = |source: &String| source.contains("opinfo") && source.contains("fn main");
        let is_free = source.as_ref().map_or(!file.is_symlink(), is_gate)
            && setting("harness").and_then(Item::as_bool) != Some(true);
        let declared = declared.map(|(index, _)| index);
        Ok(is_free.then(|| Self { name, file, file_exists: source.is_some(), declared }))
    }

    /// Declares the target with `harness = false`, and returns a line for the user.
    pub fn declare(&self, package: &mut Manifest) -> Result<String, InitError> {
        let (name, file) = (self.name, display_path(&package.path));
        let Some(index) = self.declared else {
            match package.edit().get_mut("test").and_then(Item::as_array_mut) {
                Some(tests) => {
                    let keys = [("name", Value::from(name)), ("harness", Value::from(false))];
                    tests.push(InlineTable::from_iter(keys));
                }
                None => package.append(&format!("[[test]]\nname = {name:?}\nharness = false\n"))?,
            }
            return Ok(format!("added    the test target {name} to {file}"));
        };
        if package.get(&["test"]).and_then(|tests| tests.get(index)?.get("harness")).is_some() {
            return Ok(format!("kept     the test target {name} that {file} has"));
        }
        package.edit()["test"][index]["harness"] = toml_edit::value(false);
        Ok(format!("added    harness = false to the test target {name} in {file}"))
    }
}

fn string_at<'a>(table: &'a Item, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}
