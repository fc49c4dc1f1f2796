//! Where the dependency on opinfo comes from.

use std::env;
use std::path::{self, Path, PathBuf};

use toml_edit::{InlineTable, Item, Value};

use super::manifest::Manifest;
use super::origin::{Origin, VERSION};

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Source {
    /// Depends on the checkout of opinfo in this directory.
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Depends on this git repository of opinfo.
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Depends on this version of opinfo in the registry.
    #[arg(long, value_name = "VERSION")]
    version: Option<String>,
}

impl Source {
    /// What the flags ask for, as the package in this directory must write it.
    pub fn chosen(&self, package: &Path) -> Result<Option<Value>, String> {
        let Some(dir) = &self.path else {
            let git = self.git.as_deref().map(|url| table(&[("git", url)]));
            return Ok(git.or(self.version.as_deref().map(Value::from)));
        };
        if !holds_opinfo(dir) {
            return Err(format!("{} has no Cargo.toml of the package `opinfo`", dir.display()));
        }
        // Cargo reads a relative path from the manifest's directory.
        match env::current_dir().is_ok_and(|here| here == package) {
            true => by_path(dir),
            false => by_path(&path::absolute(dir).map_err(|error| error.to_string())?),
        }
        .map(Some)
    }
}

pub fn of_workspace() -> Value {
    InlineTable::from_iter([("workspace", true)]).into()
}

/// The source that this command was built from.
pub fn of_this_command() -> Result<Value, String> {
    let built_in = Path::new(env!("CARGO_MANIFEST_DIR"));
    match Origin::of_this_command() {
        Some(Origin::Git { url, commit }) => Ok(table(&[("git", &url), ("rev", &commit)])),
        Some(Origin::Registry) => Ok(VERSION.into()),
        // Only `cargo package` writes that file.
        None if built_in.join("Cargo.toml.orig").exists() => Ok(VERSION.into()),
        None => by_path(built_in.parent().filter(|checkout| holds_opinfo(checkout)).ok_or(
            "the source that this command was built from is not on this machine: say where opinfo \
             is with --path DIR, --git URL or --version VERSION",
        )?),
    }
}

fn holds_opinfo(dir: &Path) -> bool {
    let manifest = Manifest::read(dir.join("Cargo.toml"));
    manifest.is_ok_and(|it| it.get(&["package", "name"]).and_then(Item::as_str) == Some("opinfo"))
}

fn by_path(dir: &Path) -> Result<Value, String> {
    let text = dir.to_str().ok_or_else(|| format!("the path {} is not UTF-8", dir.display()))?;
    Ok(table(&[("path", text)]))
}

fn table(keys: &[(&str, &str)]) -> Value {
    InlineTable::from_iter(keys.iter().copied()).into()
}
