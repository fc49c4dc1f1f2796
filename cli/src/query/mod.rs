//! `opinfo query` answers questions such as "where does conv2d work in bf16?" from result files.

mod answer;
mod cells;
mod question;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use opinfo_core::Pass;
use opinfo_reports::formats::terminal;

use self::question::{Question, Subjects};
use crate::error::Error;
use crate::{results, stdout};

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
    /// Shows only what does not work on ordinary input, and what is not covered or not judged.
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
    pub fn run(mut self) -> Result<ExitCode, Error> {
        let is_path =
            |word: &String| word.ends_with(".json") || word.contains(std::path::is_separator);
        let (paths, words): (Vec<_>, Vec<_>) = self.words.into_iter().partition(is_path);
        self.from.extend(paths.into_iter().map(PathBuf::from));
        let runs = results::read_all(&self.from)?;
        let question = Question {
            about: Subjects::parse(&words, &runs)?,
            pass: if self.backward { Pass::Backward } else { Pass::Forward },
            only_lacking: self.lacking,
            with_mixed: self.mixed,
        };
        let answers = runs.iter().flat_map(|results| answer::by_device(results, &question));
        let answers: Vec<String> = answers.map(|lines| terminal::finish(&lines)).collect();
        if answers.is_empty() {
            return Err(Error::NoSuchDevice);
        }
        stdout::print(&answers.join("\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}
