//! The test target that is to be the gate.

use std::path::PathBuf;

use opinfo_reports::files;
use toml_edit::{InlineTable, Item, Value};

use super::manifest::Manifest;
use super::{directory_of, shown};

/// The second serves a package whose `conformance` is a test of something else.
const NAMES: [&str; 2] = ["conformance", "opinfo_conformance"];

pub struct Target {
    pub name: &'static str,
    pub file: PathBuf,
    pub exists: bool,
    /// Its place among the manifest's `[[test]]` tables.
    declared: Option<usize>,
}

impl Target {
    pub fn choose(package: &Manifest) -> Result<Self, String> {
        for name in NAMES {
            if let Some(target) = Self::unless_taken(name, package)? {
                return Ok(target);
            }
        }
        let [first, second] = NAMES;
        Err(format!("the tests `{first}` and `{second}` exist, and neither is a gate: rename one"))
    }

    fn unless_taken(name: &'static str, package: &Manifest) -> Result<Option<Self>, String> {
        let tests = (0..).map_while(|index| package.get(&["test"])?.get(index));
        let declared = tests.enumerate().find(|(_, test)| text(test, "name") == Some(name));
        let setting = |key| declared.and_then(|(_, test)| test.get(key));

        let dir = directory_of(&package.path);
        let found = dir.join("tests").join(name).join("main.rs");
        let file = match setting("path").and_then(Item::as_str) {
            Some(path) => dir.join(path),
            None if found.exists() => found,
            None => dir.join("tests").join(name).with_extension("rs"),
        };
        let source = files::read(&file)?;
        // Turning libtest off would silence a file of `#[test]` functions.
        let is_gate = |source: &String| source.contains("opinfo") && source.contains("fn main");
        let is_free = source.as_ref().map_or(!file.is_symlink(), is_gate)
            && setting("harness").and_then(Item::as_bool) != Some(true);
        let declared = declared.map(|(index, _)| index);
        Ok(is_free.then(|| Self { name, file, exists: source.is_some(), declared }))
    }

    /// Gives the manifest the target with `harness = false`, and says what it did.
    pub fn declare(&self, package: &mut Manifest) -> Result<String, String> {
        let (name, file) = (self.name, shown(&package.path));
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

fn text<'a>(table: &'a Item, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}
