//! The profile settings that make opinfo fast in `cargo test`.

use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::manifest::Manifest;
use super::shown;

const LINES: &str = include_str!("profile.toml");
const PACKAGES: [&str; 3] = ["profile", "dev", "package"];

/// Adds the settings that a workspace's root manifest lacks, and says what it did.
pub fn add(root: &mut Manifest) -> Result<Vec<String>, String> {
    let file = shown(&root.path);
    let added =
        format!("added    [{}] settings that optimize opinfo to {file}", PACKAGES.join("."));
    if root.get(&PACKAGES).is_none() && !root.is_inline(&PACKAGES) {
        return root.append(LINES).map(|()| vec![added]);
    }

    let advised: DocumentMut = LINES.parse().expect("profile.toml is TOML");
    let (mut said, mut lacks_some) = (Vec::new(), false);
    for (package, settings) in entries(&advised["profile"]["dev"]["package"]) {
        let table = [&PACKAGES[..], &[package]].concat();
        for (key, value) in entries(settings).filter_map(|(key, v)| Some((key, v.as_value()?))) {
            match root.get(&table).and_then(|table| table.get(key)) {
                None => {
                    root.insert(&table, key, value.clone())?;
                    lacks_some = true;
                }
                Some(own) => {
                    let (own, value) = (own.as_value().map(bare), bare(value));
                    if let Some(own) = own.filter(|own| *own != value) {
                        said.push(format!(
                            "kept     {package}.{key} = {own}; opinfo advises {value}"
                        ));
                    }
                }
            }
        }
    }
    said.insert(0, if lacks_some { added } else { format!("kept     the profile in {file}") });
    Ok(said)
}

/// Without the spaces and comments around it.
fn bare(value: &Value) -> String {
    value.clone().decorated("", "").to_string()
}

fn entries(table: &Item) -> impl Iterator<Item = (&str, &Item)> {
    table.as_table_like().into_iter().flat_map(TableLike::iter)
}
