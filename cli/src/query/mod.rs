//! `opinfo query`

mod answer;
mod question;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use opinfo_core::Pass;
use opinfo_reports::terminal;

use crate::{input, output};
use question::Question;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  opinfo query conv2d bf16\n  opinfo query candle f16 --lacking"
)]
pub struct Query {
    /// Ops, dtypes, backends and devices to ask about, and result files to ask, in any order.
    #[arg(required = true, value_name = "WORD")]
    words: Vec<String>,
    /// A result file, or a directory of them [default: target/opinfo]
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// Shows only what does not work on ordinary input, and what is not covered.
    #[arg(long)]
    lacking: bool,
    /// Asks about gradients.
    #[arg(long)]
    backward: bool,
    /// Also shows signatures with mixed dtypes.
    #[arg(long)]
    mixed: bool,
}

impl Query {
    pub fn run(mut self) -> Result<ExitCode, String> {
        let is_path =
            |word: &String| word.ends_with(".json") || word.contains(std::path::is_separator);
        let (paths, words): (Vec<_>, Vec<_>) = self.words.into_iter().partition(is_path);
        self.from.extend(paths.into_iter().map(PathBuf::from));
        let runs = input::read(&self.from)?;
        let question = Question {
            pass: if self.backward { Pass::Backward } else { Pass::Forward },
            lacking: self.lacking,
            mixed: self.mixed,
            ..Question::read(&words, &runs)?
        };
        let answers: Vec<_> =
            runs.iter().flat_map(|results| answer::of(results, &question)).collect();
        if answers.is_empty() {
            return Err("none of these backends has such a device".into());
        }
        let texts: Vec<_> = answers.iter().map(|lines| terminal::finish(lines)).collect();
        output::print(&texts.join("\n")).map(|()| ExitCode::SUCCESS)
    }
}
