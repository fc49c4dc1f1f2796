//! `opinfo run`: measures a worker program and holds it to its claims.

use std::process::ExitCode;

use crate::error::Error;

/// Measures the ops of a worker program, in any language, and compares them with its claims.
///
/// A worker is a program that speaks the protocol of docs/reference/protocol.md. This command takes
/// the same filters, flags and OPINFO_* variables as a Rust test that uses opinfo.
///
/// The exit status is 0 if the gate passes, 101 if it fails, and 2 if the run cannot be made.
/// After Ctrl-C or SIGTERM, it writes what it has measured as a part of a run.
#[derive(clap::Args)]
#[command(
    override_usage = "opinfo run [--claims FILE] [--shard K/N] [FILTER | FLAG]... -- WORKER...",
    after_help = "\
Options of the run:
      --claims FILE  The claims file [default: claims.toml]
      --shard K/N    Runs the Kth of N equal parts of the trials, for `opinfo merge`
      --results FILE Blesses what another machine measured, and runs no kernel
      --list         Lists the trials, one for each op on each device
      --exact        Takes filters as whole names, such as torch::cpu::sum
      --skip FILTER  Leaves out the trials that match"
)]
pub struct Run {
    /// Filters and flags, then `--` and the command that starts the worker.
    #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true, hide = true)]
    words: Vec<String>,
}

impl Run {
    pub fn run(&self) -> Result<ExitCode, Error> {
        // clap drops a leading `--`, so only the raw arguments show where the worker's command
        // starts.
        let args: Vec<String> = std::env::args().skip(2).collect();
        match args.iter().position(|word| word == "--") {
            Some(end) => Ok(opinfo_harness::run_command(&args[..end], &args[end + 1..])),
            None => Err(Error::NoWorkerCommand {
                worker: self.words.last().map_or("./worker", String::as_str).to_owned(),
            }),
        }
    }
}
