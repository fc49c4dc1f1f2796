//! `opinfo report` prints result files in one of the report formats, or writes all the reports.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use opinfo_core::UnknownName;
use opinfo_reports::formats::{FORMATS, Format, markdown, terminal};
use opinfo_reports::results::Results;
use opinfo_reports::store;

use crate::error::Error;
use crate::{results, stdout};

#[derive(Args)]
pub struct Report {
    /// Result files, or directories of them [default: target/opinfo]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to print.
    #[arg(long, short, value_parser = format_parser(), default_value = FORMATS[0].name)]
    format: &'static Format,
    /// Prints the Markdown page of one op.
    #[arg(long, conflicts_with = "format")]
    op: Option<String>,
    /// Writes index.html and every other report into this directory, as a test run does.
    #[arg(long, short, value_name = "DIR", conflicts_with_all = ["format", "op"])]
    out: Option<PathBuf>,
}

impl Report {
    pub fn run(self) -> Result<ExitCode, Error> {
        let runs = results::read_all(&self.paths)?;
        stdout::print(&match (&self.out, &self.op) {
            (Some(dir), _) => write_all(&runs, dir)?,
            (None, Some(op)) => op_pages(&runs, op)?,
            (None, None) => (self.format.render)(&runs),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Accepts the name or an alias of any of the [`FORMATS`], and lists them in `--help`.
fn format_parser() -> impl TypedValueParser<Value = &'static Format> {
    let values = FORMATS
        .iter()
        .map(|format| PossibleValue::new(format.name).aliases(format.aliases).help(format.help));
    PossibleValuesParser::new(values).map(|given| {
        let is_given = |format: &&Format| format.name == given || format.aliases.contains(&&*given);
        FORMATS.iter().find(is_given).expect("clap accepts only the possible values")
    })
}

/// Writes every report, and returns the lines that name the main files.
fn write_all(runs: &[Results], dir: &Path) -> Result<String, Error> {
    let written = store::write_reports(dir, runs)?;
    let lines: Vec<_> = written.iter().map(|path| format!("wrote {}", path.display())).collect();
    Ok(terminal::finish(&lines))
}

/// The page of an op in each run that has it. The name may be in any case.
fn op_pages(runs: &[Results], op: &str) -> Result<String, Error> {
    let page = |results: &Results| {
        let name = results.ops().into_iter().find(|name| name.eq_ignore_ascii_case(op))?;
        Some(markdown::op_page(results, name))
    };
    let pages: Vec<_> = runs.iter().filter_map(page).collect();
    if pages.is_empty() { Err(why_no_page(runs, op)) } else { Ok(pages.join("\n")) }
}

fn why_no_page(runs: &[Results], op: &str) -> Error {
    let is_asked = |name: &&String| name.eq_ignore_ascii_case(op);
    for results in runs {
        if let Some(op) = results.groups.keys().find(is_asked) {
            return Error::OpDidNotRun { backend: results.backend.clone(), op: op.clone() };
        }
    }
    if let Some(op) = runs.iter().flat_map(|results| &results.not_covered.ops).find(is_asked) {
        return Error::OpNotBound { op: op.clone() };
    }
    let valid: BTreeSet<_> = runs.iter().flat_map(Results::ops).collect();
    Error::OpNotInResults(UnknownName::new("op", op, valid))
}
