//! `opinfo diff` shows which cells were broken, lost, fixed or gained between two result files.

mod change;
mod compare;
mod growth;
mod render;
mod side;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use opinfo_core::UnknownName;
use opinfo_reports::results::Results;

use self::compare::DeviceDiff;
use self::side::Side;
use crate::error::Error;
use crate::{results, stdout};

#[derive(Args)]
pub struct Diff {
    /// The result file to compare with.
    old: PathBuf,
    /// The result file whose changes are shown.
    new: PathBuf,
    /// What to print.
    #[arg(long, short, value_enum, default_value_t = DiffFormat::Text)]
    format: DiffFormat,
    /// Exits with 1 if there are changes of this kind.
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
enum DiffFormat {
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
    /// Cells that are broken, lost, fixed or gained.
    Changes,
}

impl Diff {
    pub fn run(self) -> Result<ExitCode, Error> {
        // Stale results still describe the older version, so only the new ones must be current.
        let (old, new) = (Results::read(&self.old)?, results::read_current(&self.new)?);
        let compare = |(a, b)| DeviceDiff::new(Side::new(&old, a), Side::new(&new, b));
        let diffs: Vec<_> = self.device_pairs(&old, &new)?.into_iter().map(compare).collect();
        if diffs.iter().all(|diff| diff.compared == 0) {
            return Err(Error::NoCommonCell { old: self.old, new: self.new });
        }
        stdout::print(&match self.format {
            DiffFormat::Text => render::text(&old, &new, &diffs),
            DiffFormat::Markdown => render::markdown(&old, &new, &diffs),
        })?;
        let mut cells = diffs.iter().flat_map(|diff| &diff.changed);
        let fails = match self.fail_on {
            None => false,
            Some(FailOn::Regressions) => cells.any(|cell| cell.change.kind.is_regression()),
            Some(FailOn::Changes) => cells.next().is_some(),
        };
        Ok(ExitCode::from(u8::from(fails)))
    }

    /// Pairs the devices that have the same name in both files. If there are none, one file must
    /// have a single device, which is paired with each device of the other.
    fn device_pairs<'a>(
        &self,
        old: &'a Results,
        new: &'a Results,
    ) -> Result<Vec<(&'a str, &'a str)>, Error> {
        let old = chosen_devices(old, self.old_device.as_deref(), &self.old)?;
        let new = chosen_devices(new, self.new_device.as_deref(), &self.new)?;
        let mut pairs: Vec<_> =
            old.iter().flat_map(|a| new.iter().map(move |b| (*a, *b))).collect();
        if pairs.iter().any(|(a, b)| a == b) {
            pairs.retain(|(a, b)| a == b);
        } else if old.len() > 1 && new.len() > 1 {
            let [old, new] = [old, new].map(|names| names.into_iter().map(String::from).collect());
            return Err(Error::NoCommonDevice { old, new });
        }
        Ok(pairs)
    }
}

/// The device that a flag names, or else all devices of a file.
fn chosen_devices<'a>(
    results: &'a Results,
    flag: Option<&str>,
    path: &Path,
) -> Result<Vec<&'a str>, Error> {
    let devices = results.devices();
    let Some(name) = flag else { return Ok(Vec::from_iter(devices)) };
    match devices.get(name) {
        Some(device) => Ok(vec![device]),
        None => Err(Error::UnknownDevice {
            path: path.to_owned(),
            error: UnknownName::new("device", name, &devices),
        }),
    }
}
