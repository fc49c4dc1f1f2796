//! `opinfo merge`

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use opinfo_reports::result_files;

/// Joins the parts of a run into the result file and the reports of a whole one.
///
/// The exit status is 0 if the whole run passes the gate, 101 if it fails, and 2 if the parts are
/// not all of one run, or some are missing.
#[derive(clap::Args)]
pub struct Merge {
    /// Result files, or directories that hold them, themselves or one level down.
    #[arg(required = true, value_name = "PART")]
    parts: Vec<PathBuf>,
    /// Where to write [default: OPINFO_OUT, or target/opinfo].
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Joins the parts even if trials are missing. The result then says that it is only a part.
    #[arg(long)]
    partial: bool,
}

impl Merge {
    pub fn run(&self) -> Result<ExitCode, String> {
        let variable =
            |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let in_target = || variable("CARGO_TARGET_DIR").unwrap_or("target".into()).join("opinfo");
        let out = self.out.clone().or_else(|| variable("OPINFO_OUT")).unwrap_or_else(in_target);
        let files = self.parts.iter().map(|part| files(part)).collect::<Result<Vec<_>, _>>()?;
        Ok(opinfo_harness::merge(&files.concat(), &out, self.partial))
    }
}

/// CI systems unpack each job's artifact into a directory of its own.
fn files(part: &Path) -> Result<Vec<PathBuf>, String> {
    let Ok(entries) = fs::read_dir(part) else { return Ok(vec![part.to_owned()]) };
    let mut dirs: Vec<PathBuf> =
        entries.flatten().map(|e| e.path()).filter(|p| p.is_dir()).collect();
    dirs.push(part.to_owned());
    dirs.sort();
    let found = dirs.iter().map(|dir| result_files(dir)).collect::<Result<Vec<_>, _>>()?.concat();
    if found.is_empty() {
        Err(format!("{}: holds no result file", part.display()))
    } else {
        Ok(found)
    }
}
