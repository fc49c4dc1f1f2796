//! The `opinfo` command.

mod check_model;
mod diff;
mod init;
mod input;
mod merge;
mod ops;
mod output;
mod query;
mod report;
mod run;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use opinfo_reports::text::neutral;

/// Checks which ops of a tensor library give right answers in which dtypes.
#[derive(Parser)]
#[command(name = "opinfo", version)]
enum Command {
    Init(init::Init),
    Run(run::Run),
    Merge(merge::Merge),
    Ops(ops::Ops),
    /// Renders results for the terminal, or as HTML, Markdown, CSV or JUnit XML.
    Report(report::Report),
    /// Shows what was gained, lost, broken and fixed between two versions or two backends.
    Diff(diff::Diff),
    /// Answers "does conv2d work in bf16, and where?" and "what does candle lack in f16?".
    Query(query::Query),
    /// Says whether an ONNX model would run in a dtype on a backend, and names all that blocks it.
    CheckModel(check_model::CheckModel),
}

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::Init(init) => init.run(),
        Command::Run(run) => run.run(),
        Command::Merge(merge) => merge.run(),
        Command::Ops(ops) => ops.run(),
        Command::Report(report) => report.run(),
        Command::Diff(diff) => diff.run(),
        Command::Query(query) => query.run(),
        Command::CheckModel(check) => check.run(),
    };
    done.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {}", neutral(&error));
        ExitCode::from(2)
    })
}
