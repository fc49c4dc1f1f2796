//! The `opinfo` command.

mod run;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use opinfo_reports::text::neutral;
use opinfo_reports::{Results, markdown};

/// Works with the results of opinfo's dtype conformance runs.
#[derive(Parser)]
#[command(name = "opinfo", version)]
enum Command {
    Run(run::Run),
    /// Prints the support matrix of each result file, as Markdown.
    Report {
        /// Result files, such as target/opinfo/candle.json.
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
}

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::Report { files } => report(&files).map(|()| ExitCode::SUCCESS),
        Command::Run(run) => run.run(),
    };
    match done {
        Ok(status) => status,
        Err(error) => {
            eprintln!("error: {}", neutral(&error));
            ExitCode::from(2)
        }
    }
}

fn report(files: &[PathBuf]) -> Result<(), String> {
    let pages = files.iter().map(|file| Results::read(file).map(|r| markdown::measured(&r)));
    let pages: Vec<String> = pages.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    match io::stdout().write_all(pages.join("\n").as_bytes()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(|error| format!("cannot print the report: {error}")),
    }
}
