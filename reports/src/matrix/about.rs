//! The facts about a whole run that every report states, in plain text.

use std::collections::BTreeSet;

use opinfo_core::{Hardware, Pass};

use super::mark::Mark;
use super::notes::{self, Contradiction};
use crate::results::Results;
use crate::text::{count, group, list, short_list};

/// The notice that begins the report of a run that is not whole.
pub const PART: &str = "This is only part of a run.";

/// The backend and its version: `candle 0.11.1`.
pub fn title(results: &Results) -> String {
    format!("{} {}", results.backend, results.version).trim().to_owned()
}

/// Where and how the run was made: `os linux, arch x86_64, profile dev, seed 0, effort 1`.
pub fn setting(results: &Results) -> String {
    let Results { os, arch, profile, seed, effort, .. } = results;
    let facts = [("os", os), ("arch", arch), ("profile", profile), ("tags", &list(&results.tags))];
    let stated = facts.iter().filter(|(_, value)| !value.is_empty());
    let stated = stated.map(|(name, value)| format!("{name} {value}"));
    list(stated.chain([format!("seed {seed}"), format!("effort {effort}")]))
}

/// The sentences that must stand at the top of a report if the results are stale, or if the run is
/// not whole.
pub fn warnings(results: &Results) -> impl Iterator<Item = String> {
    results.staleness().into_iter().chain(why_part(results).map(|why| format!("{PART} {why}")))
}

/// If a run is not whole, sentences that say what it left out.
pub fn why_part(results: &Results) -> Option<String> {
    let Results { narrowed, missing, interrupted, shard, .. } = results;
    let not_run =
        if interrupted.is_empty() { "Not run" } else { "It was interrupted. Not finished" };
    let sentences = [
        shard.as_ref().map(|shard| format!("It is shard {shard}.")),
        (!narrowed.is_empty()).then(|| format!("It was narrowed by {}.", list(narrowed))),
        (!missing.is_empty()).then(|| format!("{not_run}: {}.", short_list(missing, 6))),
        results.found_no_device().then(|| "No device was present.".to_owned()),
    ];
    (!results.is_whole()).then(|| sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

/// How many cells have each grade and sign, best first: `4 cells: 2 ok, 1 ok!, 1 wrong`.
pub fn tally(results: &Results) -> String {
    let by_mark = group(results.cells.iter().map(|cell| (Mark::of_cell(cell), cell)));
    let counts =
        by_mark.iter().rev().map(|(mark, cells)| format!("{} {}", cells.len(), mark.name()));
    match results.cells.len() {
        0 => "No cell was probed".to_owned(),
        cells => format!("{}: {}", count(cells, "cell"), list(counts)),
    }
}

/// A device's adapter and driver.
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

/// A line that says what a device is, and which samples it runs if it does not run them all.
pub fn device_line(results: &Results, device: &str) -> String {
    let limit = results.limited.get(device).map(|limit| format!(" It runs {limit}."));
    let stated = results.hardware.get(device).map(|_| format!(": {}", hardware(results, device)));
    format!("Device {device}{}.{}", stated.unwrap_or_default(), limit.unwrap_or_default())
}

/// A line for each absent device.
pub fn absent_lines(results: &Results) -> impl Iterator<Item = String> {
    results.absent.iter().map(|(device, reason)| format!("Device {device} is absent: {reason}"))
}

/// A line for each device, present or absent.
pub fn device_lines(results: &Results) -> Vec<String> {
    let present = results.devices().into_iter().map(|device| device_line(results, device));
    present.chain(absent_lines(results)).collect()
}

/// Where the library's own answer to "is this dtype supported?" differs from what was measured, as
/// pairs of a device and a sentence.
pub fn disagreements(results: &Results) -> Vec<(&str, String)> {
    let forward = results.cells.iter().filter(|cell| cell.pass == Pass::Forward);
    let contradictions = forward.flat_map(|cell| {
        notes::contradictions(cell).map(move |(dtype, how)| ((&*cell.device, dtype, how), &cell.op))
    });
    let sentence = |((device, dtype, how), ops): ((_, _, Contradiction), Vec<_>)| {
        let ops = BTreeSet::from_iter(ops);
        let (number, names) = (count(ops.len(), "op"), short_list(ops, 6));
        (device, format!("{}, in {number}: {names}", how.sentence(dtype)))
    };
    group(contradictions).into_iter().map(sentence).collect()
}
