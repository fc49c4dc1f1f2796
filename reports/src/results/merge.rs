//! Merges the parts of a run, such as its shards, into the results of the whole run.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::PathBuf;

use opinfo_core::{Cell, Hardware};

use super::contents::{GateFailure, PossiblyStale, Results, cell_key};
use super::trial::{split_trial_name, trial_name};
use crate::text::{cell_name, group, list};

/// Why some result files cannot be merged.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum MergeError {
    #[error("there is no part to merge")]
    NoParts,
    #[error("{}: {staleness}", path.display())]
    Stale { path: PathBuf, staleness: String },
    #[error("{} and {} are not parts of one run: {mismatch}", first.display(), second.display())]
    DifferentRuns { first: PathBuf, second: PathBuf, mismatch: Box<Mismatch> },
}

/// What shows that two result files are not parts of one run.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum Mismatch {
    #[error("they differ in {name}, {first:?} against {second:?}")]
    Setting { name: &'static str, first: String, second: String },
    #[error("only one of them binds the op {0}")]
    Op(String),
    #[error("their devices are set to run different samples")]
    DeviceSamples,
    #[error("they were gated by different claims")]
    Claims,
    #[error("both ran {trial}, and they disagree on {cell}")]
    Cell { trial: String, cell: String },
}

impl Results {
    /// Merges the parts of one backend's run into what a single process would have written. Each
    /// part comes with its path, for errors. Trials that no part ran stay in `missing`.
    pub fn merge(parts: Vec<(PathBuf, Self)>) -> Result<Self, MergeError> {
        check_same_run(&parts)?;
        let parts: Vec<Self> = parts.into_iter().map(|(_, part)| part).collect();
        let hardware = merge_hardware(&parts);
        let claims = parts.iter().find_map(|part| part.claims.clone());
        let outdated_support = parts.iter().find_map(|part| part.outdated_support.clone());
        let merged = parts.into_iter().reduce(|earlier, mut part| {
            part.add_earlier_part(earlier);
            part
        });
        let mut merged = merged.ok_or(MergeError::NoParts)?;
        if let (Some(failures), Some(failure)) = (&mut merged.failures, outdated_support) {
            failures.push(failure);
            merged.normalize();
        }
        Ok(Self { run: None, shard: None, hardware, claims, outdated_support: None, ..merged })
    }

    /// Adds an earlier part of the same run. Where both parts ran a trial, this part's result wins.
    pub fn add_earlier_part(&mut self, mut earlier: Self) {
        let mut missing: BTreeSet<String> = &self.missing | &earlier.missing;
        missing.retain(|trial| self.did_not_run(trial) && earlier.did_not_run(trial));
        self.drop_cells_of_trials_finished_elsewhere(&missing);
        earlier.drop_cells_of_trials_finished_elsewhere(&missing);
        self.interrupted.append(&mut earlier.interrupted);
        self.missing = missing;

        let own_trials: BTreeSet<String> = self.cells.iter().map(trial_of).collect();
        self.failures = self.failures.take().zip(earlier.failures).map(|(mut all, earlier)| {
            all.extend(earlier.into_iter().filter(|failure| !own_trials.contains(&failure.trial)));
            all
        });
        self.stale = self.stale.take().or(earlier.stale);
        self.absent.append(&mut earlier.absent);
        self.hardware.append(&mut earlier.hardware);
        self.library_supports.append(&mut earlier.library_supports);
        self.skipped.append(&mut earlier.skipped);
        self.cells.append(&mut earlier.cells);
        self.possibly_stale.append(&mut earlier.possibly_stale);
        // The parts may come from different machines, and one may have a device that another lacks.
        self.absent.retain(|device, _| self.cells.iter().all(|cell| cell.device != *device));
        self.normalize();
    }

    /// Brings the results into the form that is written. It drops what concerns absent devices,
    /// turns the known entries that have proved stale into failures, and sorts everything.
    pub fn normalize(&mut self) {
        // A run is whole without the devices that the machine does not have.
        self.missing.retain(|trial| !self.absent.contains_key(device_of(trial)));
        self.interrupted.retain(|trial| self.missing.contains(trial));
        self.skipped.retain(|skip| !self.absent.contains_key(&skip.device));

        let (stale, undecided): (Vec<_>, Vec<_>) =
            merge_by_entry(mem::take(&mut self.possibly_stale))
                .partition(|entry| entry.trials.len() >= entry.of);
        if !self.is_whole() {
            self.possibly_stale = undecided;
        }
        if let Some(failures) = &mut self.failures {
            failures.extend(stale.into_iter().map(|entry| entry.failure));
            sort_failures(failures);
        }
        self.sort();
    }

    /// `missing` are the trials that no part has finished.
    fn drop_cells_of_trials_finished_elsewhere(&mut self, missing: &BTreeSet<String>) {
        let finished = &self.interrupted - missing;
        if !finished.is_empty() {
            self.cells.retain(|cell| !finished.contains(&trial_of(cell)));
        }
    }

    /// Whether this part left a trial out, or did not have its device.
    fn did_not_run(&self, trial: &str) -> bool {
        self.missing.contains(trial) || self.absent.contains_key(device_of(trial))
    }
}

fn trial_of(cell: &Cell) -> String {
    trial_name(&cell.device, &cell.op)
}

fn device_of(trial: &str) -> &str {
    split_trial_name(trial).map_or(trial, |(device, _)| device)
}

/// Joins what several parts say about the same known entry. An entry has no id, so it is recognized
/// by its line in the claims file and the first line of its failure.
fn merge_by_entry(entries: Vec<PossiblyStale>) -> impl Iterator<Item = PossiblyStale> {
    let mut merged = BTreeMap::<_, PossiblyStale>::new();
    for mut entry in entries {
        let key = (entry.failure.line, entry.failure.message.lines().next().map(str::to_owned));
        let trials = mem::take(&mut entry.trials);
        merged.entry(key).or_insert(entry).trials.extend(trials);
    }
    merged.into_values()
}

/// Sorts by trial, and puts the failures that span trials last. The failures of one trial stay in
/// the order in which they were printed.
fn sort_failures(failures: &mut Vec<GateFailure>) {
    failures.sort_by_cached_key(|failure| {
        let spanning = failure.trial.is_empty().then(|| (failure.line, failure.message.clone()));
        (spanning, failure.trial.clone())
    });
    failures.dedup();
}

fn check_same_run(parts: &[(PathBuf, Results)]) -> Result<(), MergeError> {
    for (index, (path, part)) in parts.iter().enumerate() {
        if let Some(staleness) = part.staleness() {
            return Err(MergeError::Stale { path: path.clone(), staleness });
        }
        for (earlier_path, earlier) in &parts[..index] {
            if let Some(mismatch) = find_mismatch(earlier, part) {
                let (first, second) = (earlier_path.clone(), path.clone());
                return Err(MergeError::DifferentRuns { first, second, mismatch: mismatch.into() });
            }
        }
    }
    Ok(())
}

fn find_mismatch(a: &Results, b: &Results) -> Option<Mismatch> {
    let mut settings = shared_settings(a).into_iter().zip(shared_settings(b));
    if let Some(((name, first), (_, second))) = settings.find(|(a, b)| a != b) {
        return Some(Mismatch::Setting { name, first, second });
    }
    let mut ops = a.groups.keys().chain(b.groups.keys());
    if let Some(op) = ops.find(|op| a.groups.get(*op) != b.groups.get(*op)) {
        return Some(Mismatch::Op(op.clone()));
    }
    if a.limited != b.limited {
        return Some(Mismatch::DeviceSamples);
    }
    if a.claims.as_ref().zip(b.claims.as_ref()).is_some_and(|(a, b)| a != b) {
        return Some(Mismatch::Claims);
    }
    let cells_of_a: BTreeMap<_, _> = a.cells.iter().map(|cell| (cell_key(cell), cell)).collect();
    let differs = |cell: &&Cell| cells_of_a.get(&cell_key(cell)).is_some_and(|other| other != cell);
    // A cell can still change until its trial ends.
    let is_final =
        |cell: &&Cell| !a.is_of_unfinished_trial(cell) && !b.is_of_unfinished_trial(cell);
    let cell = b.cells.iter().filter(differs).find(is_final)?;
    Some(Mismatch::Cell { trial: trial_of(cell), cell: cell_name(cell.pass, &cell.signature) })
}

/// The names and the values of what must be equal in all parts of a run.
fn shared_settings(part: &Results) -> [(&'static str, String); 10] {
    [
        ("backend", part.backend.clone()),
        ("version", part.version.clone()),
        ("version of opinfo", part.opinfo.clone()),
        ("seed", part.seed.to_string()),
        ("effort", part.effort.to_string()),
        ("os", part.os.clone()),
        ("arch", part.arch.clone()),
        ("profile", part.profile.clone()),
        ("tags", list(&part.tags)),
        ("narrowing", list(&part.narrowed)),
    ]
}

/// Names every adapter and driver that some part saw, since CI machines are seldom all alike.
fn merge_hardware(parts: &[Results]) -> BTreeMap<String, Hardware> {
    let by_device = group(parts.iter().flat_map(|part| &part.hardware));
    let merged = by_device.into_iter().map(|(device, seen)| {
        let any_of = |field: fn(&Hardware) -> &str| {
            let distinct: BTreeSet<&str> = seen.iter().map(|hardware| field(hardware)).collect();
            Vec::from_iter(distinct).join(" or ")
        };
        let mut hardware = Hardware::new(&any_of(|h| &h.adapter), &any_of(|h| &h.driver));
        hardware.software = seen.iter().any(|hardware| hardware.software);
        (device.clone(), hardware)
    });
    merged.collect()
}
