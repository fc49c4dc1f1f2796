//! `opinfo run`

use std::process::ExitCode;

/// Gates a worker: any program that speaks the protocol of docs/reference/protocol.md.
///
/// It reads the OPINFO_* variables and libtest's filters and flags, as a test binary does. The exit
/// status is 0 if the gate passed, 101 if it failed, and 2 if the run could not be made.
#[derive(clap::Args)]
#[command(
    override_usage = "opinfo run [--claims FILE] [--shard K/N] [FILTER | FLAG]... -- WORKER...",
    after_help = "\
Options of the run:
      --claims FILE  The claims file [default: claims.toml]
      --shard K/N    Runs the Kth of N equal parts of the trials, for `opinfo merge`
      --list         Lists the trials
      --exact        Takes filters as whole names, such as torch::cpu::sum
      --skip FILTER  Leaves out the trials that match"
)]
pub struct Run {
    /// Filters and flags, then `--` and the command that starts the worker.
    #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true, hide = true)]
    words: Vec<String>,
}

impl Run {
    pub fn run(&self) -> Result<ExitCode, String> {
        // clap drops a leading `--`, and with it where the worker's command starts.
        let all: Vec<String> = std::env::args().skip(2).collect();
        match all.iter().position(|word| word == "--") {
            Some(end) => Ok(opinfo_harness::run_command(&all[..end], &all[end + 1..])),
            None => Err(format!(
                "put `--` before the worker's command, as in `opinfo run -- {}`",
                self.words.last().map_or("./worker", String::as_str)
            )),
        }
    }
}
