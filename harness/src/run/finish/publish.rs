//! Writes the result file and the reports, joining the processes of a nextest run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use opinfo_reports::results::{Results, split_trial_name};

use crate::run::error::RunError;
use crate::run::output::{ResultFile, RunPeers, write_job_summary};
use crate::run::setup::{Selection, open_pool};
use crate::worker::{Launcher, Opened, StartError};

/// What was written to the output directory.
pub struct Published {
    /// What the result file now holds.
    pub results: Results,
    /// The files to tell the user about.
    pub paths: Vec<PathBuf>,
}

/// Writes the results of this process, together with those of earlier processes of its nextest run.
pub fn publish(
    mut results: Results,
    selection: Selection<'_>,
    launcher: &Launcher,
    peers: Option<&RunPeers>,
) -> Result<Published, RunError> {
    let file = ResultFile::lock(&selection.config.invocation.out_dir, &results.backend)?;
    results.normalize();
    if let Some(earlier) = results.run.as_ref().and_then(|run| file.read_if_from(run)) {
        results.add_earlier_part(earlier);
    }
    let is_last_process = peers.is_none_or(RunPeers::leave);
    // An interrupted run must not wait for a device to open.
    if results.run.is_some() && is_last_process && results.interrupted.is_empty() {
        add_absent_devices(&mut results, selection, launcher)?;
    }
    file.write(&results)?;
    let mut paths = vec![file.path.clone()];
    // The reports take longer than most trials, so under nextest only the last process writes them.
    if is_last_process || results.is_whole() {
        paths.extend(file.write_reports(&results)?);
        write_job_summary(&results);
    }
    Ok(Published { results, paths })
}

/// nextest starts no process for an absent device, so its trials look as if they had not run yet.
/// This tries to open each device that has no cell, since a run is whole without the absent ones.
fn add_absent_devices(
    results: &mut Results,
    selection: Selection<'_>,
    launcher: &Launcher,
) -> Result<(), StartError> {
    let missing = results.missing.iter().filter_map(|trial| split_trial_name(trial));
    let mut unseen: BTreeSet<&str> = missing.map(|(device, _)| device).collect();
    unseen.retain(|device| results.cells.iter().all(|cell| cell.device != *device));
    for device in unseen {
        let settings = &selection.gate.catalog().devices[device];
        if let Opened::Absent(reason) = open_pool(launcher, settings, selection.config)? {
            results.absent.insert(device.to_owned(), reason);
        }
    }
    results.normalize();
    Ok(())
}
