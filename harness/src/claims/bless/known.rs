//! Prunes stale known entries, and records defects as new ones.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::Family;
use toml_edit::{DocumentMut, Table, TableLike, value};

use super::edit::{self, Entries};
use crate::claims::file::{Known, When};
use crate::claims::gate::{Defect, Gate, Stale, Verdict};
use crate::suite::catalog::Catalog;
use crate::suite::scope::{Scope, cover, merge, merge_over};

/// The most names that are worth listing in an entry's `samples`.
const MOST_SAMPLES: usize = 12;

const KEY: &str = "known";

pub(super) fn prune(document: &mut DocumentMut, gate: Gate<'_>, verdict: &Verdict<'_>) -> bool {
    for stale in verdict.stale.iter().rev() {
        let (known, catalog) = (&gate.claims.known[stale.entry], &gate.conditions.catalog);
        if known.disclaimed {
            let units = catalog.within(&known.scope).map(|place| known.unit(place));
            let left = merge(units.filter(|unit| !stale.units.contains(unit)).collect());
            edit::replace_entry(document, KEY, stale.entry, &left, set_devices_and_dtypes);
        } else {
            let left = remainder(&known.scope, stale, catalog);
            edit::replace_entry(document, KEY, stale.entry, &left, edit::set_scope);
        }
    }
    !verdict.stale.is_empty()
}

fn set_devices_and_dtypes(entry: &mut dyn TableLike, scope: &Scope) {
    scope.devices.iter().for_each(|devices| edit::set_list(entry, "devices", devices));
    scope.dtypes.iter().for_each(|dtypes| edit::set_dtypes(entry, "dtypes", dtypes));
}

fn remainder(scope: &Scope, stale: &Stale, catalog: &Catalog) -> Vec<Scope> {
    let real: BTreeSet<Scope> = catalog.within(scope).map(|place| scope.unit(place)).collect();
    let left = scope.units().into_iter().filter(|unit| stale.units.binary_search(unit).is_err());
    let (units, holes) = left.partition(|unit| real.contains(unit));
    merge_over(units, holes, catalog)
}

pub(super) fn record(document: &mut DocumentMut, gate: Gate<'_>, verdict: &Verdict<'_>) -> bool {
    let mut known = gate.claims.known.clone();
    let defects = verdict.defects.iter().filter(|defect| !verdict.needs_code(defect, gate.claims));
    let (defects, disclaimed): (Vec<_>, Vec<_>) =
        defects.partition(|d| d.cell.disclaimed.is_empty());
    let drafts = [drafts(&defects, &gate.conditions.catalog), device_wide(&disclaimed)].concat();
    let changes = !drafts.is_empty();
    for new in drafts {
        let mut list = Entries::at(document, KEY);
        let mut extensions = known.iter().map(|old| extended(old, &new)).enumerate();
        if let Some((place, wider)) = extensions.find_map(|(place, wider)| Some((place, wider?))) {
            write(list.get(place), &wider);
            known[place] = wider;
        } else {
            // Sorted among the last entries, so that the order of the trials leaves no trace.
            let place = known.iter().rposition(|old| order(old) <= order(&new));
            let place = place.map_or(0, |place| place + 1);
            let mut entry = Table::new();
            entry.insert("reason", value(&new.reason));
            write(&mut entry, &new);
            list.insert(place, entry);
            known.insert(place, new);
        }
    }
    changes
}

/// One entry for each device and dtype that it disclaims.
fn device_wide(defects: &[&Defect<'_>]) -> Vec<Known> {
    let causes = defects.iter().map(|d| (&d.cell.device, d.cell.disclaimed[0], d.cause()));
    let entry = |(device, dtype, cause): (&String, _, _)| {
        Known::of_disclaimed(cause, Some([device.clone()].into()), [dtype].into())
    };
    BTreeSet::from_iter(causes).into_iter().map(entry).collect()
}

/// What keeps apart the entries of one cause. A cell that fails on `basic` samples is broken
/// whatever else fails, but for the others the families say how far they can be trusted.
fn reach(families: &BTreeSet<Family>) -> BTreeSet<Family> {
    if families.contains(&Family::Basic) { [Family::Basic].into() } else { families.clone() }
}

fn order(known: &Known) -> impl Ord {
    let Known { reason, statuses, families, scope, .. } = known;
    (
        reason,
        statuses,
        families.as_ref().map(reach),
        &scope.passes,
        &scope.with,
        &scope.dtypes,
        known.disclaimed.then_some(&scope.devices),
    )
}

/// Entries that excuse exactly the cells of these defects, each for one cause.
fn drafts(defects: &[&Defect<'_>], catalog: &Catalog) -> Vec<Known> {
    let mut causes = BTreeMap::<_, Vec<&Defect<'_>>>::new();
    for in_cell in defects.chunk_by(|a, b| std::ptr::eq(a.cell, b.cell)) {
        let mut alike = BTreeMap::<_, Vec<&Defect<'_>>>::new();
        for defect in in_cell {
            alike.entry((defect.cause(), defect.finding.status)).or_default().push(defect);
        }
        for (cause, defects) in alike {
            causes.entry((cause, reach(&families(&defects)))).or_default().extend(defects);
        }
    }
    let mut drafts = Vec::new();
    for (((reason, status), _), defects) in causes {
        let same_cell = defects.chunk_by(|a, b| std::ptr::eq(a.cell, b.cell));
        for scope in cover(same_cell.map(|defects| catalog.place(defects[0].cell)), catalog) {
            let mut inside = defects.clone();
            inside.retain(|defect| scope.contains(catalog.place(defect.cell)));
            drafts.push(Known {
                reason: reason.trim().to_owned(),
                scope,
                statuses: [status].into(),
                families: Some(families(&inside)),
                symptoms: inside.iter().map(|defect| defect.finding.symptom).collect(),
                samples: samples(&inside),
                sometimes: false,
                disclaimed: false,
                is_recorded: false,
                when: When::default(),
                source: String::new(),
            });
        }
    }
    drafts
}

fn families(defects: &[&Defect<'_>]) -> BTreeSet<Family> {
    defects.iter().map(|defect| defect.finding.family).collect()
}

fn samples(defects: &[&Defect<'_>]) -> Option<BTreeSet<String>> {
    let names: BTreeSet<&str> = defects.iter().flat_map(|d| &d.samples).copied().collect();
    let all_named = defects.iter().all(|defect| !defect.samples.is_empty());
    let is_short = all_named && names.len() <= MOST_SAMPLES;
    is_short.then(|| names.into_iter().map(str::to_owned).collect())
}

/// An entry with the same reason, widened to take in a new one, if it can be without a stale corner.
fn extended(old: &Known, new: &Known) -> Option<Known> {
    let is_alike = old.reason == new.reason && old.statuses.is_superset(&new.statuses);
    let is_alike = is_alike && old.names_damage() == new.names_damage();
    if !is_alike || old.sometimes || !old.when.is_always() {
        return None;
    }
    let [scope] = merge(vec![old.scope.clone(), new.scope.clone()]).try_into().ok()?;
    let (old_families, new_families) = (old.families.as_ref()?, new.families.as_ref()?);
    if reach(old_families) != reach(new_families) && old.scope != new.scope {
        return None;
    }
    let samples = match (&old.samples, &new.samples) {
        (Some(old), Some(new)) if (old | new).len() <= MOST_SAMPLES => Some(old | new),
        // A list that blessing would not have written is the author's, and stays as narrow as it is.
        (Some(old), _) if old.len() > MOST_SAMPLES || old.iter().any(|s| s.contains('*')) => {
            return None;
        }
        _ => None,
    };
    let symptoms = old.symptoms.as_ref().zip(new.symptoms.as_ref()).map(|(old, new)| old | new);
    let families = Some(old_families | new_families);
    Some(Known { scope, families, symptoms, samples, ..old.clone() })
}

fn write(entry: &mut dyn TableLike, known: &Known) {
    if known.disclaimed {
        set_devices_and_dtypes(entry, &known.scope);
        edit::member(entry, "disclaimed", true);
        return;
    }
    edit::set_scope(entry, &known.scope);
    if let Some(status) = known.statuses.first() {
        edit::member(entry, "status", status.name());
    }
    known.families.iter().for_each(|families| edit::set_list(entry, "families", families));
    match &known.symptoms {
        Some(symptoms) => edit::set_list(entry, "symptoms", symptoms),
        None => edit::remove(entry, "symptoms"),
    }
    match &known.samples {
        Some(samples) => {
            edit::set_names(entry, "samples", samples, |name| vec![name.trim().into()])
        }
        None => edit::remove(entry, "samples"),
    }
}
