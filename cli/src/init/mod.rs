//! `opinfo init`: sets up the gate in a Rust package.
//!
//! `dependency`, `target` and `profile` each edit the manifests in memory, and return the lines
//! that tell the user what they did. `changes` then writes all files, or none.

mod cargo;
mod changes;
mod dependency;
mod error;
mod installation;
mod manifest;
mod paths;
mod profile;
mod target;

use opinfo_reports::files::DirectoryLock;
use opinfo_reports::text::escape_controls_in_lines;
use toml_edit::Item;

use self::changes::FileChange;
use self::dependency::SourceFlags;
pub use self::error::InitError;
use self::manifest::Manifest;
use self::paths::{directory_of, display_path};
use self::target::TestTarget;

const STARTER: &str = include_str!("starter.rs");

/// Sets up the gate in the Rust package of the current directory.
///
/// It adds opinfo as a dev-dependency, a test with two example kernels, and the profile settings
/// that make opinfo fast, which go into the workspace's root manifest. It overwrites nothing.
///
/// Without an option, the dependency points to the source that this command was installed from.
#[derive(clap::Args)]
pub struct Init {
    #[command(flatten)]
    source: SourceFlags,
}

impl Init {
    /// Returns the text that tells the user what was done, and what to do next.
    pub fn run(self) -> Result<String, InitError> {
        let (package, root) = cargo::locate_manifests()?;
        let lock = DirectoryLock::take(directory_of(&root))?;
        let mut package = Manifest::read(package)?;
        require_package(&package)?;
        let mut root = (root != package.path).then(|| Manifest::read(root)).transpose()?;

        let mut lines = vec![dependency::add(&self.source, &mut package, root.as_ref())?];
        let target = TestTarget::choose(&package)?;
        lines.push(target.declare(&mut package)?);
        lines.extend(profile::add(root.as_mut().unwrap_or(&mut package))?);
        let test_file = display_path(&target.file);
        lines.push(match target.file_exists {
            true => format!("kept     {test_file}"),
            false => format!("created  {test_file}, a starter adapter"),
        });

        // The test file comes before the manifest that names it, so that Cargo can still read the
        // package if this command is killed between two writes.
        let starter = (!target.file_exists).then(|| FileChange::new_file(&target.file, STARTER));
        let edits = root.iter().chain([&package]).filter_map(Manifest::change);
        let changes: Vec<FileChange> = starter.into_iter().chain(edits).collect();
        changes::apply(&lock, &changes, || cargo::validate(&package.path))?;

        lines.push(format!("\nRun the gate with:\n  cargo test --test {}", target.name));
        lines.push(format!("Then bind your own kernels in {test_file}."));
        Ok(escape_controls_in_lines(&lines.join("\n")) + "\n")
    }
}

/// Checks that a manifest has a package, in an edition that can use opinfo.
fn require_package(manifest: &Manifest) -> Result<(), InitError> {
    let path = manifest.path.clone();
    if manifest.get(&["package"]).is_none() {
        let members = manifest.get(&["workspace", "members"]).and_then(Item::as_array);
        let members = members.into_iter().flatten().filter_map(|member| member.as_str());
        return Err(InitError::VirtualManifest {
            path,
            members: members.map(str::to_owned).collect(),
        });
    }
    match manifest.get(&["package", "edition"]).map(Item::as_str) {
        // Cargo's default edition is 2015.
        None | Some(Some("2015")) => Err(InitError::OldEdition { path }),
        _ => Ok(()),
    }
}
