//! Lists what blessing changed, by comparing the claims before it with those after it.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Severity};
use opinfo_reports::text::{count, escape_controls, group, list};

use super::cells::{describe_scope, name_of, names_of, refusal};
use super::failure::results_in_words;
use crate::claims::gate::Gate;
use crate::claims::model::{Claims, ConstraintEntry, KnownEntry, WorkaroundEntry};
use crate::claims::record::{Record, RecordSection, SectionKey};
use crate::suite::{CellKey, cell_key, same_trial};

/// One line for each change. Removals come first, since those are what a broken library causes.
pub fn blessing_changes(before: Gate<'_>, after: Gate<'_>, cells: &[Cell]) -> Vec<String> {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for trial in cells.chunk_by(same_trial) {
        let Cell { device, op, .. } = &trial[0];
        let (old, new) = (before.claimed(device, op), after.claimed(device, op));

        let lost = only_in(trial, &old, &new).map(|cell| (refusal(cell), name_of(cell)));
        for (why, names) in group(lost) {
            let names = list(names);
            removed.push(format!("removed the claim of {op} on {device} in {names} ({why})"));
        }
        let gained = only_in(trial, &new, &old).map(|cell| (cell.is_unjudged(), name_of(cell)));
        for (is_unjudged, names) in group(gained) {
            let note = if is_unjudged { " (unchecked)" } else { "" };
            added.push(format!("claimed {op} on {device} in {}{note}", list(names)));
        }
    }
    added
        .extend(cells.chunk_by(same_trial).flat_map(|trial| returns_changes(before, after, trial)));
    let (old, new) = (describe_entries(before.claims), describe_entries(after.claims));
    removed.extend(old.difference(&new).map(|entry| format!("took out {entry}")));
    added.extend(new.difference(&old).map(|entry| format!("put in {entry}")));
    [removed, added, record_changes(&before.claims.record, &after.claims.record)].concat()
}

fn returns_changes(before: Gate<'_>, after: Gate<'_>, trial: &[Cell]) -> Vec<String> {
    let Cell { device, op, .. } = &trial[0];
    let changes = trial.iter().filter_map(|cell| {
        let [old, new] =
            [before, after].map(|gate| gate.claims.table(device, op)?.returns.get(&cell_key(cell)));
        (old != new).then(|| (new.map_or("the usual dtype".into(), results_in_words), cell))
    });
    let line = |(results, cells): (String, Vec<&Cell>)| {
        format!("claimed that {op} on {device} returns {results} in {}", names_of(&cells))
    };
    group(changes).into_iter().map(line).collect()
}

/// The cells of a trial that are among `these` and not among `those`.
fn only_in<'c>(
    trial: &'c [Cell],
    these: &BTreeSet<&CellKey>,
    those: &BTreeSet<&CellKey>,
) -> impl Iterator<Item = &'c Cell> {
    trial.iter().filter(|cell| these.contains(&cell_key(cell)) && !those.contains(&cell_key(cell)))
}

fn describe_entries(claims: &Claims) -> BTreeSet<String> {
    let known = claims.known.iter().map(describe_known);
    let constraints = claims.constraints.iter().map(describe_constraint);
    known.chain(constraints).chain(claims.workarounds.iter().map(describe_workaround)).collect()
}

fn describe_known(known: &KnownEntry) -> String {
    let families = known.families.as_ref().map_or("any family".into(), list);
    let symptoms = match known.disclaimed {
        true => "disclaimed".into(),
        false => format!("{} in {families}", list(&known.statuses)),
    };
    let (scope, reason) = (describe_scope(&known.scope), escape_controls(&known.reason));
    format!("the known defect of {scope} ({symptoms}): {reason}")
}

fn describe_constraint(ConstraintEntry { op, declared, .. }: &ConstraintEntry) -> String {
    let dtypes = declared.dtypes.as_ref().map_or("every dtype".into(), list);
    format!("the constraint of {op} on {} in {dtypes}: {}", declared.device, declared.constraint)
}

fn describe_workaround(entry: &WorkaroundEntry) -> String {
    let (ops, devices, workaround) = (list(&entry.ops), list(&entry.devices), &entry.workaround);
    let mut dtypes = list(&workaround.dtypes);
    dtypes.extend(workaround.targets.iter().map(|targets| format!(" to {}", list(targets))));
    let loss = if workaround.accepts_loss { ", with a loss" } else { "" };
    format!("the workaround {:?} of {ops} on {devices} in {dtypes}{loss}", workaround.name)
}

/// One line for each section of the record that changed.
fn record_changes(before: &Record, after: &Record) -> Vec<String> {
    let keys: BTreeSet<&SectionKey> = before.sections.keys().chain(after.sections.keys()).collect();
    let empty = RecordSection::default();
    let line = |key: &SectionKey| {
        let [old, new] = [before, after].map(|record| record.sections.get(key).unwrap_or(&empty));
        let changes = section_changes(old, new);
        (!changes.is_empty())
            .then(|| format!("recorded for {} on {}: {changes}", key.op, key.device))
    };
    keys.into_iter().filter_map(line).collect()
}

/// Counts the differences between two sections: `1 new failing sample, 2 samples that got better`.
fn section_changes(old: &RecordSection, new: &RecordSection) -> String {
    let (mut newly_failing, mut worse, mut better) = (0, 0, 0);
    for (now, before) in severities_in_both(new, old) {
        match before {
            None => newly_failing += 1,
            Some(before) if before == now => {}
            Some(before) if before.is_clearly_worse_than(now) => better += 1,
            Some(_) => worse += 1,
        }
    }
    let fixed = severities_in_both(old, new).filter(|(_, now)| now.is_none()).count();
    let counts = [
        (newly_failing, "new failing sample", ""),
        (worse, "sample", " that got worse"),
        (better, "sample", " that got better"),
        (fixed, "sample", " no longer failing"),
        (new.unjudged.difference(&old.unjudged).count(), "cell", " unchecked"),
        (old.unjudged.difference(&new.unjudged).count(), "cell", " no longer unchecked"),
    ];
    if counts.iter().all(|(number, ..)| *number == 0) && old.shrink_paths != new.shrink_paths {
        return "the smallest inputs of its known defects".into();
    }
    let counts = counts.into_iter().filter(|(number, ..)| *number > 0);
    list(counts.map(|(number, noun, rest)| count(number, noun) + rest))
}

/// For each failing sample of `section`, its severity there and, if it fails there too, in `other`.
fn severities_in_both(
    section: &RecordSection,
    other: &RecordSection,
) -> impl Iterator<Item = (Severity, Option<Severity>)> {
    section.failing.iter().flat_map(|(key, samples)| {
        let others = other.failing.get(key);
        let in_other = move |name| others?.get(name).copied();
        samples.iter().map(move |(name, &severity)| (severity, in_other(name)))
    })
}
