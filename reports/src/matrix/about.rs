//! The circumstances that every report of a run states, in plain text.

use std::collections::BTreeSet;

use opinfo_core::{Hardware, Pass};

use crate::Results;
use crate::notes::{self, Contradiction};
use crate::text::{count, group, list, short_list};

/// What a report of a filtered or narrowed run begins with.
pub const PART: &str = "This is only part of a run.";

/// `candle 0.11.1`
pub fn title(results: &Results) -> String {
    format!("{} {}", results.backend, results.version).trim().to_owned()
}

/// `os linux, arch x86_64, profile dev, seed 0, effort 1`
pub fn setting(results: &Results) -> String {
    let Results { os, arch, profile, seed, effort, .. } = results;
    let facts = [("os", os), ("arch", arch), ("profile", profile), ("tags", &list(&results.tags))];
    let stated = facts.iter().filter(|fact| !fact.1.is_empty());
    let stated = stated.map(|(name, value)| format!("{name} {value}"));
    list(stated.chain([format!("seed {seed}"), format!("effort {effort}")]))
}

/// What a run that is not whole left out.
pub fn why_part(results: &Results) -> Option<String> {
    let Results { narrowed, missing, shard, .. } = results;
    let sentences = [
        shard.as_ref().map(|shard| format!("It is shard {shard}.")),
        (!narrowed.is_empty()).then(|| format!("It was narrowed by {}.", list(narrowed))),
        (!missing.is_empty()).then(|| format!("Not run: {}.", short_list(missing, 6))),
        results.found_no_device().then(|| "No device was present.".to_owned()),
    ];
    (!results.is_whole()).then(|| sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

/// `3 cells: 2 ok, 1 wrong`
pub fn tally(results: &Results) -> String {
    let statuses = group(results.cells.iter().map(|cell| (cell.status, ())));
    let tally = statuses.iter().rev().map(|(status, cells)| format!("{} {status}", cells.len()));
    match results.cells.len() {
        0 => "No cell was probed".to_owned(),
        cells => format!("{}: {}", count(cells, "cell"), list(tally)),
    }
}

/// The devices that have a cell, probed or skipped.
pub fn devices(results: &Results) -> BTreeSet<&str> {
    let probed = results.cells.iter().map(|cell| &*cell.device);
    probed.chain(results.skipped.iter().map(|skip| &*skip.device)).collect()
}

/// What a device is, with its driver.
pub fn hardware(results: &Results, device: &str) -> String {
    let Some(Hardware { adapter, driver, software, .. }) = results.hardware.get(device) else {
        return "hardware and driver not stated".into();
    };
    let facts = [
        (!adapter.is_empty()).then(|| adapter.clone()),
        (!driver.is_empty()).then(|| format!("driver {driver}")),
        software.then(|| "a software device, which says nothing of real hardware".to_owned()),
    ];
    list(facts.into_iter().flatten())
}

/// A sentence on what a device is, and on which samples it runs.
pub fn device_line(results: &Results, device: &str) -> String {
    let limit = results.limited.get(device).map(|limit| format!(" It runs {limit}."));
    let stated = results.hardware.get(device).map(|_| format!(": {}", hardware(results, device)));
    format!("Device {device}{}.{}", stated.unwrap_or_default(), limit.unwrap_or_default())
}

/// A sentence for each absent device.
pub fn absent_lines(results: &Results) -> impl Iterator<Item = String> {
    results.absent.iter().map(|(device, reason)| format!("Device {device} is absent: {reason}"))
}

/// A line for each device, present or absent.
pub fn device_lines(results: &Results) -> Vec<String> {
    let present = devices(results).into_iter().map(|device| device_line(results, device));
    present.chain(absent_lines(results)).collect()
}

/// Where the library's own answer to "is this dtype supported?" differs from what was measured,
/// by device.
pub fn disagreements(results: &Results) -> Vec<(&str, String)> {
    let forward = results.cells.iter().filter(|cell| cell.pass == Pass::Forward);
    let differences = forward.flat_map(|cell| {
        notes::contradictions(cell).map(move |(dtype, how)| ((&*cell.device, dtype, how), &cell.op))
    });
    let sentence = |((device, dtype, how), ops): ((_, _, Contradiction), Vec<_>)| {
        let ops = BTreeSet::from_iter(ops);
        let (number, names) = (count(ops.len(), "op"), short_list(ops, 6));
        (device, format!("{}, in {number}: {names}", how.sentence(dtype)))
    };
    group(differences).into_iter().map(sentence).collect()
}
