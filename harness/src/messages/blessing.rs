//! What blessing has changed, by comparing the claims before it with those after.

use std::collections::BTreeSet;

use opinfo_core::Cell;
use opinfo_reports::text::{count, group, list, neutral};

use super::claims::refusal;
use super::{defects, name_of};
use crate::claims::file::record::{Heading, Section};
use crate::claims::file::{Claims, OpConstraint, Record};
use crate::claims::gate::{Conditions, same_trial};

/// A line for each change. Removed claims come first, since a broken library causes those.
pub fn changes(
    conditions: &Conditions,
    before: &Claims,
    after: &Claims,
    cells: &[Cell],
) -> Vec<String> {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for trial in cells.chunk_by(same_trial) {
        let Cell { device, op, .. } = &trial[0];
        let [old, new] =
            [before, after].map(|claims| claims.claimed(device, op, &conditions.machine));
        let only_in = |one: &BTreeSet<_>, other: &BTreeSet<_>| -> Vec<&Cell> {
            let is_in = |claimed: &BTreeSet<&_>, cell: &Cell| {
                claimed.contains(&(cell.pass, cell.signature.clone()))
            };
            trial.iter().filter(|cell| is_in(one, cell) && !is_in(other, cell)).collect()
        };
        for (why, names) in group(only_in(&old, &new).into_iter().map(|c| (refusal(c), name_of(c))))
        {
            removed
                .push(format!("removed the claim of {op} on {device} in {} ({why})", list(names)));
        }
        let gained =
            only_in(&new, &old).into_iter().map(|cell| (cell.is_unjudged(), name_of(cell)));
        for (is_unjudged, names) in group(gained) {
            let how = if is_unjudged { " (runs, not judged)" } else { "" };
            added.push(format!("claimed {op} on {device} in {}{how}", list(names)));
        }
    }
    let [old, new] = [before, after].map(declarations);
    removed.extend(old.difference(&new).map(|text| format!("took out {text}")));
    added.extend(new.difference(&old).map(|text| format!("put in {text}")));
    [removed, added, recorded(&before.record, &after.record)].concat()
}

/// The known entries, constraints and workarounds, each in words.
fn declarations(claims: &Claims) -> BTreeSet<String> {
    let known = claims.known.iter().map(|known| {
        let families = known.families.as_ref().map_or("any family".into(), list);
        let how = match known.disclaimed {
            true => "disclaimed".into(),
            false => format!("{} in {families}", list(&known.statuses)),
        };
        format!(
            "the known defect of {} ({how}): {}",
            defects::place(&known.scope),
            neutral(&known.reason)
        )
    });
    let constraints = claims.constraints.iter().map(|OpConstraint { op, declared, .. }| {
        let dtypes = declared.dtypes.as_ref().map_or("every dtype".into(), list);
        format!("the constraint of {op} on {} in {dtypes}: {}", declared.device, declared.rule)
    });
    let workarounds = claims.workarounds.iter().map(|workaround| {
        let (ops, devices, detour) =
            (list(&workaround.ops), list(&workaround.devices), &workaround.detour);
        let targets = detour.targets.as_ref().map(|targets| format!(" to {}", list(targets)));
        let loss = if detour.accepts_loss { ", with a loss" } else { "" };
        let dtypes = list(&detour.dtypes) + &targets.unwrap_or_default();
        format!("the workaround {:?} of {ops} on {devices} in {dtypes}{loss}", detour.name)
    });
    known.chain(constraints).chain(workarounds).collect()
}

fn recorded(before: &Record, after: &Record) -> Vec<String> {
    let headings: BTreeSet<&Heading> =
        before.sections.keys().chain(after.sections.keys()).collect();
    let line = |heading: &Heading| {
        let empty = Section::default();
        let [old, new] =
            [before, after].map(|record| record.sections.get(heading).unwrap_or(&empty));
        let pairs = |one: &Section, other: &Section| -> Vec<_> {
            let all =
                one.failing.iter().flat_map(|(key, samples)| samples.iter().map(move |s| (key, s)));
            let twin =
                |key, name| other.failing.get(key).and_then(|samples| samples.get(name)).copied();
            all.map(|(key, (name, &severity))| (severity, twin(key, name))).collect()
        };
        let (now, was) = (pairs(new, old), pairs(old, new));
        let changed =
            now.iter().filter_map(|&(now, was)| Some((now, was.filter(|was| *was != now)?)));
        let (worse, milder): (Vec<_>, Vec<_>) =
            changed.partition(|(now, was)| !was.is_clearly_worse_than(*now));
        let counts = [
            (now.iter().filter(|pair| pair.1.is_none()).count(), "new failing sample", ""),
            (worse.len(), "sample", " that got worse"),
            (milder.len(), "sample", " that got better"),
            (was.iter().filter(|pair| pair.1.is_none()).count(), "sample", " no longer failing"),
            (new.unjudged.difference(&old.unjudged).count(), "cell", " not judged"),
            (old.unjudged.difference(&new.unjudged).count(), "cell", " no longer unjudged"),
        ];
        let counts = counts.iter().filter(|entry| entry.0 > 0);
        let counts = list(counts.map(|&(number, noun, rest)| count(number, noun) + rest));
        (!counts.is_empty())
            .then(|| format!("recorded for {} on {}: {counts}", heading.op, heading.device))
    };
    headings.into_iter().filter_map(line).collect()
}
