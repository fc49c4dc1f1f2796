//! Finds where this command was installed from, in the records that Cargo and pip keep.

use std::env;
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::manifest::Manifest;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub enum InstalledFrom {
    Git { url: String, commit: String },
    Registry,
}

impl InstalledFrom {
    /// Returns `None` if the command was installed from a local path, or by neither Cargo nor pip.
    pub fn of_this_command() -> Option<Self> {
        let command = env::current_exe().ok()?;
        let prefix = command.parent()?.parent()?;
        match cargo_source(prefix) {
            Some(source) => Self::of_cargo_source(&source),
            None => Self::of_pip_record(prefix),
        }
    }

    fn of_cargo_source(source: &str) -> Option<Self> {
        match source.split_once('+')? {
            ("git", location) => {
                let (url, commit) = location.rsplit_once('#')?;
                // The URL's query names a branch or tag, which may have moved since. The commit has
                // not.
                let url = url.split_once('?').map_or(url, |(url, _)| url);
                Some(Self::Git { url: url.into(), commit: commit.into() })
            }
            ("registry" | "sparse", _) => Some(Self::Registry),
            _ => None,
        }
    }

    /// pip writes `direct_url.json` (PEP 610) for every package that did not come from an index.
    fn of_pip_record(prefix: &Path) -> Option<Self> {
        let pythons = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
        let libraries = pythons.map(|python| python.path()).chain([prefix.join("Lib")]);
        let dist_info = format!("site-packages/opinfo-{VERSION}.dist-info");
        let dist_info = libraries.map(|dir| dir.join(&dist_info)).find(|dir| dir.is_dir())?;
        let Ok(direct) = fs::read(dist_info.join("direct_url.json")) else {
            return Some(Self::Registry);
        };
        let direct: Value = serde_json::from_slice(&direct).ok()?;
        let (url, commit) = (direct["url"].as_str()?, direct["vcs_info"]["commit_id"].as_str()?);
        Some(Self::Git { url: url.into(), commit: commit.into() })
    }
}

/// The source that `cargo install` recorded for this package, such as `git+URL#COMMIT`.
fn cargo_source(prefix: &Path) -> Option<String> {
    let installed = Manifest::read(prefix.join(".crates.toml")).ok()?;
    let start = format!("{} {VERSION} (", env!("CARGO_PKG_NAME"));
    let mut packages = installed.get(&["v1"])?.as_table()?.iter();
    packages.find_map(|(id, _)| Some(id.strip_prefix(&start)?.strip_suffix(')')?.to_owned()))
}
