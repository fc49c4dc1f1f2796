//! `opinfo init`

mod cargo;
mod changes;
mod manifest;
mod origin;
mod profile;
mod source;
mod target;

use std::env;
use std::path::Path;
use std::process::ExitCode;

use opinfo_reports::files::DirLock;
use opinfo_reports::text::neutral_lines;
use toml_edit::Item;

use self::changes::Change;
use self::manifest::Manifest;
use self::source::Source;
use self::target::Target;
use crate::output;

const STARTER: &str = include_str!("starter.rs");

/// Sets up the gate in the Rust package of the current directory.
///
/// It adds the dev-dependency, a test target with a starter adapter, and profile settings in the
/// workspace's root manifest. What is there already stays as it is. By default the dependency comes
/// from where this command came from.
#[derive(clap::Args)]
pub struct Init {
    #[command(flatten)]
    source: Source,
}

impl Init {
    pub fn run(self) -> Result<ExitCode, String> {
        let (package, root) = cargo::manifests()?;
        let lock = DirLock::take(directory_of(&root))?;
        let mut package = Manifest::read(package)?;
        require_package(&package)?;
        let mut root = (root != package.path).then(|| Manifest::read(root)).transpose()?;

        let mut said = vec![self.add_dependency(&mut package, root.as_ref())?];
        let target = Target::choose(&package)?;
        said.push(target.declare(&mut package)?);
        said.extend(profile::add(root.as_mut().unwrap_or(&mut package))?);
        said.push(match target.exists {
            true => format!("kept     {}", shown(&target.file)),
            false => format!("created  {}, a starter adapter", shown(&target.file)),
        });

        // In this order Cargo can read the manifests after each step, should the command be killed.
        let starter = (!target.exists).then(|| Change::new_file(&target.file, STARTER));
        let edits = root.iter().chain([&package]).filter_map(Manifest::change);
        let changes: Vec<Change> = starter.into_iter().chain(edits).collect();
        changes::apply(&lock, &changes, || cargo::check(&package.path))?;

        said.push(format!("\nRun the gate with:\n  cargo test --test {}", target.name));
        said.push(format!("Then bind your own kernels in {}.", shown(&target.file)));
        output::print(&(neutral_lines(&said.join("\n")) + "\n")).map(|()| ExitCode::SUCCESS)
    }

    fn add_dependency(
        &self,
        package: &mut Manifest,
        root: Option<&Manifest>,
    ) -> Result<String, String> {
        let file = shown(&package.path);
        let tables = ["dependencies", "dev-dependencies", "dev_dependencies"];
        if tables.iter().any(|table| package.get(&[table, "opinfo"]).is_some()) {
            return Ok(format!("kept     the dependency on opinfo that {file} has"));
        }
        let shared = root.unwrap_or(package).get(&["workspace", "dependencies", "opinfo"]);
        let dependency = match self.source.chosen(directory_of(&package.path))? {
            Some(chosen) => chosen,
            None if shared.is_some() => source::of_workspace(),
            None => source::of_this_command()?,
        };
        let said = format!("added    the dev-dependency opinfo = {dependency} to {file}");
        // Before edition 2024 the table had a second spelling, and Cargo reads only one.
        let table = if package.get(&[tables[2]]).is_some() { tables[2] } else { tables[1] };
        package.insert(&[table], "opinfo", dependency)?;
        Ok(said)
    }
}

fn require_package(manifest: &Manifest) -> Result<(), String> {
    let file = shown(&manifest.path);
    if manifest.get(&["package"]).is_none() {
        let members = manifest.get(&["workspace", "members"]).and_then(Item::as_array);
        let members: Vec<_> = members.into_iter().flatten().filter_map(|m| m.as_str()).collect();
        return Err(format!(
            "{file} has a workspace but no package: run `opinfo init` in the directory of the \
             member to gate (members = {members:?})"
        ));
    }
    match manifest.get(&["package", "edition"]).map(Item::as_str) {
        None | Some(Some("2015")) => {
            Err(format!("the package in {file} is of edition 2015, and opinfo needs 2018 or later"))
        }
        _ => Ok(()),
    }
}

fn directory_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// A path from the current directory if it lies within, and else in full.
fn shown(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}
