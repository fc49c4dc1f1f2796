//! The `opinfo` command. Each subcommand has a module of its name.

mod audit;
mod check_model;
mod diff;
mod error;
mod init;
mod judge;
mod merge;
mod ops;
mod query;
mod report;
mod results;
mod run;
mod stdout;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use opinfo_reports::text::escape_controls;

use crate::error::Error;

/// Checks which ops of a tensor library give right answers in which dtypes.
#[derive(Parser)]
#[command(name = "opinfo", version)]
enum Command {
    Init(init::Init),
    Run(run::Run),
    Merge(merge::Merge),
    Ops(ops::Ops),
    /// Prints results for the terminal, or in another format such as HTML or CSV.
    Report(report::Report),
    /// Shows what was gained, lost, broken and fixed between two versions or two backends.
    Diff(diff::Diff),
    /// Answers questions such as "where does conv2d work in bf16?" and "what does candle lack?".
    Query(query::Query),
    CheckModel(check_model::CheckModel),
    Audit(audit::Audit),
    #[command(hide = true)]
    Judge,
}

impl Command {
    fn run(self) -> Result<ExitCode, Error> {
        Ok(match self {
            Self::Init(init) => stdout::print(&init.run()?).map(|()| ExitCode::SUCCESS)?,
            Self::Run(run) => run.run()?,
            Self::Merge(merge) => merge.run()?,
            Self::Ops(ops) => ops.run()?,
            Self::Report(report) => report.run()?,
            Self::Diff(diff) => diff.run()?,
            Self::Query(query) => query.run()?,
            Self::CheckModel(check) => check.run()?,
            Self::Audit(audit) => audit.run()?,
            Self::Judge => judge::run()?,
        })
    }
}

fn main() -> ExitCode {
    Command::parse().run().unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {}", escape_controls(&error.to_string()));
        ExitCode::from(2)
    })
}
