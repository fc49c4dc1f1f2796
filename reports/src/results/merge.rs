//! Joins the parts of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use opinfo_core::{Cell, Hardware};

use crate::text::{cell_name, list};
use crate::{Results, Silence};

impl Results {
    /// Joins parts of one backend's run, each with its file, into what one process would have
    /// written. What none of them ran stays in `missing`. An error names two parts that cannot be
    /// of one run, and how they differ.
    pub fn merge(parts: Vec<(PathBuf, Self)>) -> Result<Self, String> {
        for (place, (path, part)) in parts.iter().enumerate() {
            if let Some(staleness) = part.staleness() {
                return Err(format!("{}: {staleness}", path.display()));
            }
            for (earlier_path, earlier) in &parts[..place] {
                if let Some(difference) = difference(earlier, part) {
                    let (first, second) = (earlier_path.display(), path.display());
                    return Err(format!(
                        "{first} and {second} are not parts of one run: {difference}"
                    ));
                }
            }
        }
        let hardware = hardware(parts.iter().map(|(_, part)| part));
        let claims = parts.iter().map(|(_, part)| part.claims.clone()).max().flatten();
        let unchecked = parts.iter().find_map(|(_, part)| part.outdated_support.clone());
        let joined = parts.into_iter().map(|(_, part)| part).reduce(|earlier, mut part| {
            part.absorb(earlier);
            part
        });
        let mut joined = joined.ok_or("there is no part to merge")?;
        if let (Some(failures), Some(unchecked)) = (&mut joined.failures, unchecked) {
            failures.push(unchecked);
            joined.settle();
        }
        Ok(Self { run: None, shard: None, hardware, claims, outdated_support: None, ..joined })
    }

    /// Adds an earlier part of the same run. Where both have a trial, this one's stands.
    pub fn absorb(&mut self, mut earlier: Self) {
        let own: BTreeSet<String> = self.cells.iter().map(trial).collect();
        let (is_left_here, is_left_there) = (self.leaves_out(), earlier.leaves_out());
        self.stale = self.stale.take().or(earlier.stale);
        self.missing.append(&mut earlier.missing);
        self.missing.retain(|trial| is_left_here(trial) && is_left_there(trial));

        self.absent.append(&mut earlier.absent);
        self.hardware.append(&mut earlier.hardware);
        self.library_supports.append(&mut earlier.library_supports);
        self.skipped.append(&mut earlier.skipped);
        self.cells.append(&mut earlier.cells);
        self.silences.append(&mut earlier.silences);
        self.failures =
            self.failures.take().zip(earlier.failures).map(|(mut failures, earlier)| {
                failures
                    .extend(earlier.into_iter().filter(|failure| !own.contains(&failure.trial)));
                failures
            });
        // In a matrix of unlike machines, one may have the device that another lacks.
        self.absent.retain(|device, _| self.cells.iter().all(|cell| cell.device != *device));
        self.settle();
    }

    /// Whether a trial did not run here, be it for want of its device.
    fn leaves_out(&self) -> impl Fn(&String) -> bool + use<> {
        let (missing, absent) = (self.missing.clone(), self.absent.clone());
        move |trial| missing.contains(trial) || absent.contains_key(device(trial))
    }

    /// Draws what follows from the trials that have run, and puts everything in the file's order.
    pub fn settle(&mut self) {
        // A run is whole without the devices that the machine does not have.
        self.missing.retain(|trial| !self.absent.contains_key(device(trial)));
        self.skipped.retain(|skip| !self.absent.contains_key(&skip.device));

        let mut silences = BTreeMap::<_, Silence>::new();
        for mut silence in std::mem::take(&mut self.silences) {
            let failure = &silence.failure;
            let key = (failure.line, failure.message.lines().next().map(str::to_owned));
            let trials = std::mem::take(&mut silence.trials);
            silences.entry(key).or_insert(silence).trials.extend(trials);
        }
        let (stale, open): (Vec<_>, _) =
            silences.into_values().partition(|s| s.trials.len() >= s.of);
        self.silences = if self.is_whole() { Vec::new() } else { open };
        if let Some(failures) = &mut self.failures {
            failures.extend(stale.into_iter().map(|silence| silence.failure));
            // Those of one trial stay in the order in which they were printed.
            failures.sort_by_cached_key(|failure| {
                let across =
                    failure.trial.is_empty().then(|| (failure.line, failure.message.clone()));
                (across, failure.trial.clone())
            });
            failures.dedup();
        }
        self.sort();
    }
}

fn trial(cell: &Cell) -> String {
    format!("{}::{}", cell.device, cell.op)
}

fn device(trial: &str) -> &str {
    trial.split_once("::").map_or(trial, |(device, _)| device)
}

fn difference(a: &Results, b: &Results) -> Option<String> {
    let facts = |part: &Results| {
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
    };
    if let Some(((what, one), (_, other))) =
        facts(a).into_iter().zip(facts(b)).find(|(a, b)| a != b)
    {
        return Some(format!("they differ in {what}, {one:?} against {other:?}"));
    }
    let mut ops = a.groups.keys().chain(b.groups.keys());
    if let Some(op) = ops.find(|op| a.groups.get(*op) != b.groups.get(*op)) {
        return Some(format!("only one of them binds the op {op}"));
    }
    if a.limited != b.limited {
        return Some("their devices are set to run different samples".into());
    }
    if a.claims.as_ref().zip(b.claims.as_ref()).is_some_and(|(one, other)| one != other) {
        return Some("they were gated by different claims".into());
    }
    let ours: BTreeMap<_, _> =
        a.cells.iter().map(|c| ((&c.device, &c.op, c.pass, &c.signature), c)).collect();
    let is_at_odds =
        |c: &&Cell| ours.get(&(&c.device, &c.op, c.pass, &c.signature)).is_some_and(|our| our != c);
    let cell = b.cells.iter().find(is_at_odds)?;
    Some(format!(
        "both ran {}, and they disagree on {}",
        trial(cell),
        cell_name(cell.pass, &cell.signature)
    ))
}

/// The machines of a CI matrix are seldom all alike, so every adapter and driver is named.
fn hardware<'a>(parts: impl Iterator<Item = &'a Results>) -> BTreeMap<String, Hardware> {
    let seen = crate::text::group(parts.flat_map(|part| &part.hardware));
    let joined = seen.into_iter().map(|(device, all)| {
        let each = |name: fn(&Hardware) -> &str| {
            Vec::from_iter(BTreeSet::from_iter(all.iter().map(|one| name(one)))).join(" or ")
        };
        let mut hardware = Hardware::new(&each(|one| &one.adapter), &each(|one| &one.driver));
        hardware.software = all.iter().any(|one| one.software);
        (device.clone(), hardware)
    });
    joined.collect()
}
