//! Where this command was installed from, by the notes of Cargo or pip.

use std::env;
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::manifest::Manifest;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub enum Origin {
    Git { url: String, commit: String },
    Registry,
}

impl Origin {
    /// `None` for a command from a directory or a file, and for one that no installer put there.
    pub fn of_this_command() -> Option<Self> {
        let command = env::current_exe().ok()?;
        let prefix = command.parent()?.parent()?;
        match cargo_source(prefix) {
            Some(source) => Self::of_cargo_source(&source),
            None => Self::by_pip(prefix),
        }
    }

    fn of_cargo_source(source: &str) -> Option<Self> {
        match source.split_once('+')? {
            ("git", place) => {
                let (url, commit) = place.rsplit_once('#')?;
                // A query names the branch or tag, which may have moved on since.
                let url = url.split_once('?').map_or(url, |(url, _)| url);
                Some(Self::Git { url: url.into(), commit: commit.into() })
            }
            ("registry" | "sparse", _) => Some(Self::Registry),
            _ => None,
        }
    }

    /// pip writes `direct_url.json` (PEP 610) for all but a package from an index.
    fn by_pip(prefix: &Path) -> Option<Self> {
        let pythons = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
        let libraries = pythons.map(|python| python.path()).chain([prefix.join("Lib")]);
        let notes = format!("site-packages/opinfo-{VERSION}.dist-info");
        let notes = libraries.map(|dir| dir.join(&notes)).find(|notes| notes.is_dir())?;
        let Ok(direct) = fs::read(notes.join("direct_url.json")) else {
            return Some(Self::Registry);
        };
        let direct: Value = serde_json::from_slice(&direct).ok()?;
        let (url, commit) = (direct["url"].as_str()?, direct["vcs_info"]["commit_id"].as_str()?);
        Some(Self::Git { url: url.into(), commit: commit.into() })
    }
}

/// What `cargo install` noted of this package, such as `git+URL#COMMIT`.
fn cargo_source(prefix: &Path) -> Option<String> {
    let notes = Manifest::read(prefix.join(".crates.toml")).ok()?;
    let start = format!("{} {VERSION} (", env!("CARGO_PKG_NAME"));
    let mut packages = notes.get(&["v1"])?.as_table()?.iter();
    packages.find_map(|(id, _)| Some(id.strip_prefix(&start)?.strip_suffix(')')?.to_owned()))
}
