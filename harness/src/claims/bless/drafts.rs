//! Decides which known entries describe a set of unknown defects.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use opinfo_core::Family;

use crate::claims::gate::UnknownDefect;
use crate::claims::model::KnownEntry;
use crate::suite::{Catalog, cover, merge_scopes};

/// An entry with more failing samples than this does not list them.
const MAX_SAMPLES: usize = 12;

/// New entries that excuse exactly the cells of these defects.
pub fn draft_entries(defects: &[&UnknownDefect<'_>], catalog: &Catalog) -> Vec<KnownEntry> {
    let (ordinary, disclaimed): (Vec<_>, Vec<_>) =
        defects.iter().partition(|defect| defect.cell.disclaimed.is_empty());
    [ordinary_entries(&ordinary, catalog), disclaimed_entries(&disclaimed)].concat()
}

/// Groups the defects by cause, status and families, and covers the cells of each group.
fn ordinary_entries(defects: &[&UnknownDefect<'_>], catalog: &Catalog) -> Vec<KnownEntry> {
    let same_cell = |a: &&UnknownDefect<'_>, b: &&UnknownDefect<'_>| ptr::eq(a.cell, b.cell);
    let mut groups = BTreeMap::<_, Vec<&UnknownDefect<'_>>>::new();
    for in_cell in defects.chunk_by(same_cell) {
        let mut by_cause = BTreeMap::<_, Vec<&UnknownDefect<'_>>>::new();
        for defect in in_cell {
            by_cause.entry((defect.cause(), defect.finding.status)).or_default().push(defect);
        }
        for (cause, defects) in by_cause {
            groups.entry((cause, family_group(&families(&defects)))).or_default().extend(defects);
        }
    }
    let mut entries = Vec::new();
    for (((cause, status), _), defects) in groups {
        let cells = defects.chunk_by(same_cell).map(|in_cell| catalog.id_of(in_cell[0].cell));
        for scope in cover(cells, catalog) {
            let mut inside = defects.clone();
            inside.retain(|defect| scope.contains(catalog.id_of(defect.cell)));
            entries.push(KnownEntry {
                families: Some(families(&inside)),
                // This is `None`, which matches any symptom, if some finding has no symptom.
                symptoms: inside.iter().map(|defect| defect.finding.symptom).collect(),
                samples: samples_to_list(&inside),
                ..KnownEntry::new(cause.trim().to_owned(), scope, [status].into())
            });
        }
    }
    entries
}

/// One entry with `disclaimed = true` for each device and dtype.
fn disclaimed_entries(defects: &[&UnknownDefect<'_>]) -> Vec<KnownEntry> {
    let causes = defects.iter().map(|d| (&d.cell.device, d.cell.disclaimed[0], d.cause()));
    let entry = |(device, dtype, cause): (&String, _, _)| {
        KnownEntry::for_disclaimed(cause, Some([device.clone()].into()), [dtype].into())
    };
    BTreeSet::from_iter(causes).into_iter().map(entry).collect()
}

fn families(defects: &[&UnknownDefect<'_>]) -> BTreeSet<Family> {
    defects.iter().map(|defect| defect.finding.family).collect()
}

/// Cells share an entry only if this is the same for their failing families.
///
/// All cells that fail on `basic` samples go together, because they are unusable whatever else
/// fails. For any other cell, the failing families tell a reader which input to avoid.
fn family_group(families: &BTreeSet<Family>) -> BTreeSet<Family> {
    if families.contains(&Family::Basic) { [Family::Basic].into() } else { families.clone() }
}

fn samples_to_list(defects: &[&UnknownDefect<'_>]) -> Option<BTreeSet<String>> {
    let names: BTreeSet<&str> = defects.iter().flat_map(|d| &d.samples).copied().collect();
    let all_have_samples = defects.iter().all(|defect| !defect.samples.is_empty());
    (all_have_samples && names.len() <= MAX_SAMPLES)
        .then(|| names.into_iter().map(str::to_owned).collect())
}

/// The order in which new entries are written.
pub fn sort_key(known: &KnownEntry) -> impl Ord {
    let KnownEntry { reason, statuses, families, scope, .. } = known;
    (
        reason,
        statuses,
        families.as_ref().map(family_group),
        &scope.passes,
        &scope.with,
        &scope.dtypes,
        known.disclaimed.then_some(&scope.devices),
    )
}

/// An old entry, widened so that it also excuses what a new entry with the same reason would.
///
/// The result is `None` if the two do not fit in one entry. Widening `sum` in f16 by `mean` in
/// bf16, for example, would also list `sum` in bf16, where the entry would be stale.
pub fn widen(old: &KnownEntry, new: &KnownEntry) -> Option<KnownEntry> {
    let is_same_defect = old.reason == new.reason
        && old.statuses.is_superset(&new.statuses)
        && old.names_damage() == new.names_damage();
    if !is_same_defect || old.sometimes || !old.when.is_always() {
        return None;
    }
    let [scope] = merge_scopes(vec![old.scope.clone(), new.scope.clone()]).try_into().ok()?;
    let (old_families, new_families) = (old.families.as_ref()?, new.families.as_ref()?);
    if family_group(old_families) != family_group(new_families) && old.scope != new.scope {
        return None;
    }
    let samples = match (&old.samples, &new.samples) {
        (Some(old), Some(new)) if (old | new).len() <= MAX_SAMPLES => Some(old | new),
        // Blessing writes neither long lists nor patterns. A person chose this list, so it stays.
        (Some(old), _) if old.len() > MAX_SAMPLES || old.iter().any(|s| s.contains('*')) => {
            return None;
        }
        _ => None,
    };
    let symptoms = old.symptoms.as_ref().zip(new.symptoms.as_ref()).map(|(old, new)| old | new);
    let families = Some(old_families | new_families);
    Some(KnownEntry { scope, families, symptoms, samples, ..old.clone() })
}
