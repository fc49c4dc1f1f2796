//! `opinfo diff`

mod change;
mod growth;
mod render;
mod side;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use opinfo_core::UnknownName;
use opinfo_reports::text::list;
use opinfo_reports::{Results, about};

use crate::output;
use change::Comparison;
use side::Side;

#[derive(Args)]
pub struct Diff {
    /// The result file to compare with.
    old: PathBuf,
    /// The result file whose changes are shown.
    new: PathBuf,
    /// What to print.
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Exits with 1 if there are any.
    #[arg(long, value_enum, value_name = "WHAT")]
    fail_on: Option<FailOn>,
    /// Compares only this device of OLD.
    #[arg(long, value_name = "DEVICE")]
    old_device: Option<String>,
    /// Compares only this device of NEW.
    #[arg(long, value_name = "DEVICE")]
    new_device: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For a terminal.
    Text,
    /// For a pull request.
    #[value(alias = "md")]
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    /// Cells that are broken or lost.
    Regressions,
    /// Also cells that are fixed or gained.
    Changes,
}

impl Diff {
    pub fn run(self) -> Result<ExitCode, String> {
        let read = |path| Results::read(path).map_err(|error| error.to_string());
        let (old, new) = (read(&self.old)?, read(&self.new)?);
        if let Some(staleness) = new.staleness() {
            return Err(format!("{}: {staleness}", self.new.display()));
        }
        let compare = |(a, b)| Comparison::of(Side::new(&old, a), Side::new(&new, b));
        let comparisons: Vec<_> = self.pairs(&old, &new)?.into_iter().map(compare).collect();
        if comparisons.iter().all(|comparison| comparison.compared == 0) {
            let (old, new) = (self.old.display(), self.new.display());
            return Err(format!("{old} and {new} have no cell that can be compared"));
        }
        output::print(&match self.format {
            Format::Text => render::text(&old, &new, &comparisons),
            Format::Markdown => render::markdown(&old, &new, &comparisons),
        })?;
        let mut changes = comparisons.iter().flat_map(|comparison| &comparison.changes);
        let fails = match self.fail_on {
            None => false,
            Some(FailOn::Regressions) => changes.any(|change| change.kind.is_regression()),
            Some(FailOn::Changes) => changes.next().is_some(),
        };
        Ok(ExitCode::from(u8::from(fails)))
    }

    /// Devices of one name, or else the only one of a file with each of the other's.
    fn pairs<'a>(
        &self,
        old: &'a Results,
        new: &'a Results,
    ) -> Result<Vec<(&'a str, &'a str)>, String> {
        let olds = devices(old, self.old_device.as_deref(), &self.old)?;
        let news = devices(new, self.new_device.as_deref(), &self.new)?;
        let mut pairs: Vec<_> =
            olds.iter().flat_map(|a| news.iter().map(move |b| (*a, *b))).collect();
        if pairs.iter().any(|(a, b)| a == b) {
            pairs.retain(|(a, b)| a == b);
        } else if olds.len() > 1 && news.len() > 1 {
            return Err(format!(
                "no device is in both files; choose with --old-device ({}) and --new-device ({})",
                list(olds),
                list(news)
            ));
        }
        Ok(pairs)
    }
}

fn devices<'a>(
    results: &'a Results,
    chosen: Option<&str>,
    path: &Path,
) -> Result<Vec<&'a str>, String> {
    let present = about::devices(results);
    let Some(name) = chosen else { return Ok(Vec::from_iter(present)) };
    let unknown = || format!("{}: {}", path.display(), UnknownName::new("device", name, &present));
    Ok(vec![present.get(name).copied().ok_or_else(unknown)?])
}
