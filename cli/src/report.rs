//! `opinfo report`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use opinfo_core::UnknownName;
use opinfo_reports::{Results, csv, html, junit, markdown, terminal, write_reports};

use crate::{input, output};

#[derive(Args)]
pub struct Report {
    /// Result files, or directories of them [default: target/opinfo]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to print.
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Prints the Markdown page of one op.
    #[arg(long, conflicts_with = "format")]
    op: Option<String>,
    /// Writes index.html and every other report into this directory, as a test run does.
    #[arg(long, short, value_name = "DIR", conflicts_with_all = ["format", "op"])]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Failures, grids and defects, for a terminal.
    Text,
    /// What a test run prints: one screen for each device.
    Summary,
    /// Failures, defects and the support matrix.
    #[value(alias = "md")]
    Markdown,
    /// One self-contained page of all the results.
    Html,
    /// A row for each cell.
    Csv,
    /// A test case for each trial.
    Junit,
}

impl Report {
    pub fn run(self) -> Result<ExitCode, String> {
        let runs = input::read(&self.paths)?;
        let each =
            |render: fn(&Results) -> String| Vec::from_iter(runs.iter().map(render)).join("\n");
        let text = match (&self.out, &self.op, self.format) {
            (Some(dir), ..) => {
                let written = write_reports(dir, &runs)?;
                terminal::finish(&Vec::from_iter(
                    written.iter().map(|p| format!("wrote {}", p.display())),
                ))
            }
            (_, Some(op), _) => op_pages(&runs, op)?,
            (.., Format::Text) => each(terminal::report),
            (.., Format::Summary) => each(terminal::summary),
            (.., Format::Markdown) => each(markdown::measured),
            (.., Format::Html) => html::render(&runs),
            (.., Format::Csv) => csv::render(&runs),
            (.., Format::Junit) => junit::render(&runs),
        };
        output::print(&text).map(|()| ExitCode::SUCCESS)
    }
}

fn op_pages(runs: &[Results], op: &str) -> Result<String, String> {
    let is_it = |name: &&String| name.eq_ignore_ascii_case(op);
    let page = |results| Some(markdown::op_page(results, ops(results).find(is_it)?));
    let pages: Vec<_> = runs.iter().filter_map(page).collect();
    if pages.is_empty() {
        for results in runs {
            if let Some(op) = results.groups.keys().find(is_it) {
                return Err(format!("{} binds {op}, but it did not run", results.backend));
            }
        }
        if let Some(op) = runs.iter().flat_map(|results| &results.not_covered.ops).find(is_it) {
            return Err(format!("{op} is a standard op, but no backend in these results binds it"));
        }
        let valid: BTreeSet<_> = runs.iter().flat_map(ops).collect();
        return Err(format!("in these results, {}", UnknownName::new("op", op, valid)));
    }
    Ok(pages.join("\n"))
}

fn ops(results: &Results) -> impl Iterator<Item = &String> {
    results.cells.iter().map(|cell| &cell.op).chain(results.skipped.iter().map(|skip| &skip.op))
}
