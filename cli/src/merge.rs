//! `opinfo merge`: joins the result files of a run that was split into parts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use opinfo_reports::store::result_files;

use crate::error::Error;
use crate::results;

/// Joins the parts of a run, such as its shards, into one result file with its reports.
///
/// The exit status is 0 if the whole run passes the gate and 101 if it fails. It is 2 if a part is
/// missing, or if the parts come from different runs.
#[derive(clap::Args)]
pub struct Merge {
    /// Result files, or directories. A directory's subdirectories are searched too, one level deep.
    #[arg(required = true, value_name = "PART")]
    parts: Vec<PathBuf>,
    /// The directory to write to [default: OPINFO_OUT, or target/opinfo].
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Joins the parts even if trials are missing. The result file then says that it is incomplete.
    #[arg(long)]
    partial: bool,
}

impl Merge {
    pub fn run(self) -> Result<ExitCode, Error> {
        let out = self.out.or_else(results::directory_from_env);
        let out = out.unwrap_or_else(|| Path::new("target").join("opinfo"));
        let mut files = Vec::new();
        for part in &self.parts {
            files.extend(files_of(part)?);
        }
        Ok(opinfo_harness::merge(&files, &out, self.partial))
    }
}

/// The result files that one argument names. Subdirectories count, because CI systems unpack the
/// artifact of each job into a directory of its own.
fn files_of(part: &Path) -> Result<Vec<PathBuf>, Error> {
    let Ok(entries) = fs::read_dir(part) else { return Ok(vec![part.to_owned()]) };
    let mut dirs: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    dirs.push(part.to_owned());
    dirs.sort();
    let mut files = Vec::new();
    for dir in &dirs {
        files.extend(result_files(dir)?);
    }
    if files.is_empty() {
        return Err(Error::NoResultFile { dir: part.to_owned() });
    }
    Ok(files)
}
