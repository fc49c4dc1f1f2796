//! Adds the profile settings that make opinfo fast in `cargo test`.

use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::error::InitError;
use super::manifest::Manifest;
use super::paths::display_path;

const SETTINGS: &str = include_str!("profile.toml");
const PACKAGE_TABLE_PATH: [&str; 3] = ["profile", "dev", "package"];

/// Adds the settings that a workspace's root manifest lacks, and returns lines for the user.
/// A setting that the user has chosen differently stays, and gets a line of its own.
pub fn add(root: &mut Manifest) -> Result<Vec<String>, InitError> {
    let file = display_path(&root.path);
    let added = format!(
        "added    [{}] settings that optimize opinfo to {file}",
        PACKAGE_TABLE_PATH.join(".")
    );
    if root.get(&PACKAGE_TABLE_PATH).is_none() && !root.is_inline(&PACKAGE_TABLE_PATH) {
        return root.append(SETTINGS).map(|()| vec![added]);
    }

    let advised: DocumentMut = SETTINGS.parse().expect("profile.toml is TOML");
    let (mut lines, mut has_added) = (Vec::new(), false);
    for (package, settings) in entries(&advised["profile"]["dev"]["package"]) {
        let table = [&PACKAGE_TABLE_PATH[..], &[package]].concat();
        for (key, value) in entries(settings).filter_map(|(key, v)| Some((key, v.as_value()?))) {
            match root.get(&table).and_then(|table| table.get(key)) {
                None => {
                    root.insert(&table, key, value.clone())?;
                    has_added = true;
                }
                Some(present) => {
                    let (present, value) = (present.as_value().map(value_text), value_text(value));
                    if let Some(present) = present.filter(|present| *present != value) {
                        lines.push(format!(
                            "kept     {package}.{key} = {present}; opinfo advises {value}"
                        ));
                    }
                }
            }
        }
    }
    lines.insert(0, if has_added { added } else { format!("kept     the profile in {file}") });
    Ok(lines)
}

/// The text of a value, without the spaces and comments around it.
fn value_text(value: &Value) -> String {
    value.clone().decorated("", "").to_string()
}

fn entries(table: &Item) -> impl Iterator<Item = (&str, &Item)> {
    table.as_table_like().into_iter().flat_map(TableLike::iter)
}
