//! Adds the dependency on opinfo, from a path, a git repository or the registry.

use std::env;
use std::path::{self, Path, PathBuf};

use toml_edit::{InlineTable, Item, Value};

use super::error::InitError;
use super::installation::{InstalledFrom, VERSION};
use super::manifest::Manifest;
use super::paths::{directory_of, display_path};

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct SourceFlags {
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

impl SourceFlags {
    /// The dependency that the flags ask for, if any, as the manifest in `package_dir` writes it.
    fn dependency(&self, package_dir: &Path) -> Result<Option<Value>, InitError> {
        let Some(dir) = &self.path else {
            let git = self.git.as_deref().map(|url| inline_table(&[("git", url)]));
            return Ok(git.or(self.version.as_deref().map(Value::from)));
        };
        if !is_opinfo_checkout(dir) {
            return Err(InitError::NotACheckout { dir: dir.clone() });
        }
        // The user's path starts from the current directory, but Cargo's from the manifest.
        let dir = match env::current_dir().is_ok_and(|here| here == package_dir) {
            true => dir.clone(),
            false => path::absolute(dir).map_err(InitError::NoAbsolutePath)?,
        };
        path_dependency(&dir).map(Some)
    }
}

/// Adds the dev-dependency unless the package has opinfo already, and returns a line for the user.
/// `root` is the workspace's root manifest, if that is another file.
pub fn add(
    flags: &SourceFlags,
    package: &mut Manifest,
    root: Option<&Manifest>,
) -> Result<String, InitError> {
    // Before edition 2024 the table had this second spelling. Cargo reads only one of the two.
    const OLD_SPELLING: &str = "dev_dependencies";
    let file = display_path(&package.path);
    let tables = ["dependencies", "dev-dependencies", OLD_SPELLING];
    if tables.iter().any(|table| package.get(&[table, "opinfo"]).is_some()) {
        return Ok(format!("kept     the dependency on opinfo that {file} has"));
    }
    let in_workspace = root.unwrap_or(package).get(&["workspace", "dependencies", "opinfo"]);
    let dependency = match flags.dependency(directory_of(&package.path))? {
        Some(dependency) => dependency,
        None if in_workspace.is_some() => InlineTable::from_iter([("workspace", true)]).into(),
        None => source_of_this_command()?,
    };
    let line = format!("added    the dev-dependency opinfo = {dependency} to {file}");
    let table = package.get(&[OLD_SPELLING]).map_or("dev-dependencies", |_| OLD_SPELLING);
    package.insert(&[table], "opinfo", dependency)?;
    Ok(line)
}

/// A dependency on the source that this command was built from.
fn source_of_this_command() -> Result<Value, InitError> {
    let build_dir = Path::new(env!("CARGO_MANIFEST_DIR"));
    match InstalledFrom::of_this_command() {
        Some(InstalledFrom::Git { url, commit }) => {
            Ok(inline_table(&[("git", &url), ("rev", &commit)]))
        }
        Some(InstalledFrom::Registry) => Ok(VERSION.into()),
        // Only `cargo package` writes this file, so the command was built from a published crate.
        None if build_dir.join("Cargo.toml.orig").exists() => Ok(VERSION.into()),
        None => {
            let checkout = build_dir.parent().filter(|dir| is_opinfo_checkout(dir));
            path_dependency(checkout.ok_or(InitError::UnknownSource)?)
        }
    }
}

fn is_opinfo_checkout(dir: &Path) -> bool {
    Manifest::read(dir.join("Cargo.toml")).is_ok_and(|manifest| {
        manifest.get(&["package", "name"]).and_then(Item::as_str) == Some("opinfo")
    })
}

fn path_dependency(dir: &Path) -> Result<Value, InitError> {
    let text = dir.to_str().ok_or_else(|| InitError::PathNotUtf8 { path: dir.to_owned() })?;
    Ok(inline_table(&[("path", text)]))
}

fn inline_table(entries: &[(&str, &str)]) -> Value {
    InlineTable::from_iter(entries.iter().copied()).into()
}
