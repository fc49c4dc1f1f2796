//! `opinfo audit`: its options, its output files and its exit status.

mod program;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use opinfo_check_model::audit::{Against, AuditReport};
use opinfo_reports::files::DirectoryLock;

use self::program::Settings;
use crate::error::Error;
use crate::{results, stdout};

/// Runs a PyTorch program, and names the ops that break it in bf16 or f16.
#[derive(Args)]
#[command(
    after_help = "The report goes to standard error. The exit status is 0 without findings, 1 with \
                  some, and 2 if the program fails for another reason or cannot be audited."
)]
pub struct Audit {
    /// Also looks up each call in this result file of another backend or device.
    #[arg(long, value_name = "RESULT")]
    against: Option<PathBuf>,
    /// The device of those results. It is needed only if they have several.
    #[arg(long, requires = "against")]
    device: Option<String>,
    /// Writes the report as JSON.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Writes the report as a page, with each module's largest value.
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// Python's `opinfo.audit` has left its recording here. The JSON goes to standard output.
    #[arg(long, hide = true)]
    recorded: Option<PathBuf>,
    /// The program and its arguments, such as `python script.py`.
    #[arg(last = true, required_unless_present = "recorded")]
    command: Vec<OsString>,
}

impl Audit {
    pub fn run(self) -> Result<ExitCode, Error> {
        // Whatever can be refused is refused before the program runs.
        let results = self.against.as_deref().map(results::read_current).transpose()?;
        let against = results.as_ref().map(|results| Against::new(results, self.device.as_deref()));
        let against = against.transpose()?;
        self.json.iter().chain(&self.html).try_for_each(|path| check_replaceable(path))?;

        let run = match &self.recorded {
            Some(dir) => program::read("opinfo.audit".into(), dir)?,
            None => program::run(&self.command, &self.settings, against.is_some())?,
        };
        let report = AuditReport::new(run.name, run.recordings, against.as_ref(), run.errors);
        write!(io::stderr(), "{report}").map_err(Error::Print)?;
        if self.recorded.is_some() {
            stdout::print(&report.to_json())?;
        }
        let formats = [AuditReport::to_json, AuditReport::to_html];
        for (path, render) in [&self.json, &self.html].into_iter().zip(formats) {
            if let Some(path) = path {
                // The program may have written a file of that name.
                check_replaceable(path)?;
                DirectoryLock::around(path)?.replace(path, &render(&report))?;
            }
        }
        Ok(report.exit_status().into())
    }
}

/// Fails unless the file is absent, empty, or an earlier report.
fn check_replaceable(path: &Path) -> Result<(), Error> {
    let mut start = Vec::new();
    let is_read = path.is_file()
        && File::open(path).and_then(|file| file.take(200).read_to_end(&mut start)).is_ok();
    let start = String::from_utf8_lossy(&start);
    let marks =
        ["\"written_by\": ", "content="].map(|key| format!("{key}\"{}\"", AuditReport::MARK));
    match !path.exists()
        || is_read && (start.is_empty() || marks.iter().any(|mark| start.contains(mark)))
    {
        true => Ok(()),
        false => Err(Error::NotAnAudit { path: path.to_owned() }),
    }
}
