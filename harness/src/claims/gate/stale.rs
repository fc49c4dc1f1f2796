//! Finds the parts of known entries that no longer occur.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, Family};

use super::{Conditions, Gate, same_trial};
use crate::claims::file::Known;
use crate::suite::catalog::Place;
use crate::suite::scope::Scope;

/// The units of one known entry in which it matches nothing.
pub struct Stale {
    /// The entry's place in `Claims::known`.
    pub entry: usize,
    pub units: Vec<Scope>,
}

/// A unit that spans trials, and matches nothing in some of them.
pub struct Silent {
    /// It has one unit.
    pub stale: Stale,
    /// Those that ran in full, as `device::op`.
    pub trials: BTreeSet<String>,
    /// How many it spans.
    pub of: usize,
}

impl Gate<'_> {
    /// Judges only the units whose every cell is among `cells`, and had all its samples.
    pub fn stale(self, cells: &[Cell]) -> Vec<Stale> {
        let mut stale = self.silent(cells);
        for Stale { entry, units } in &mut stale {
            let known = &self.claims.known[*entry];
            units
                .retain(|unit| self.places(known, unit).all(|p| self.ran_in_full(known, p, cells)));
        }
        stale.retain(|stale| !stale.units.is_empty());
        stale
    }

    /// What is stale in `cells`, could not be seen in any one trial, and concerns one of `own`.
    pub fn stale_across_trials(self, cells: &[Cell], own: &[Cell]) -> Vec<Stale> {
        let catalog = &self.conditions.catalog;
        let mut stale = self.stale(cells);
        for Stale { entry, units } in &mut stale {
            units.retain(|unit| {
                let places = self.places(&self.claims.known[*entry], unit);
                let mut trials = places.map(|place| (place.device, place.op));
                let first = trials.next();
                trials.any(|trial| Some(trial) != first)
                    && own.iter().any(|cell| unit.contains(catalog.place(cell)))
            });
        }
        stale.retain(|stale| !stale.units.is_empty());
        stale
    }

    /// What these cells add to the case that a unit which spans trials is stale.
    pub fn silent_across_trials(self, cells: &[Cell]) -> Vec<Silent> {
        let mut found = Vec::new();
        for Stale { entry, units } in self.silent(cells) {
            let known = &self.claims.known[entry];
            for unit in units {
                let mut spanned = BTreeMap::<_, bool>::new();
                for place in self.places(known, &unit) {
                    let is_full = spanned.entry((place.device, place.op)).or_insert(true);
                    *is_full = *is_full && self.ran_in_full(known, place, cells);
                }
                let full = spanned.iter().filter(|(_, is_full)| **is_full);
                let trials: BTreeSet<_> =
                    full.map(|((device, op), _)| format!("{device}::{op}")).collect();
                let of = spanned.len();
                if of > 1 && !trials.is_empty() {
                    found.push(Silent { stale: Stale { entry, units: vec![unit] }, trials, of });
                }
            }
        }
        found
    }

    /// The units that have some of `cells`, and match nothing in them.
    fn silent(self, cells: &[Cell]) -> Vec<Stale> {
        if !self.conditions.is_default() {
            return Vec::new();
        }
        let trials: Vec<&[Cell]> = cells.chunk_by(same_trial).collect();
        let entries = self.claims.known.iter().enumerate();
        let judged =
            entries.filter(|(_, k)| k.is_certain() && k.when.holds(&self.conditions.machine));
        judged
            .map(|(entry, known)| Stale { entry, units: self.silent_units(known, &trials) })
            .collect()
    }

    /// The cells in which a defect could show. Nearly every device has a skipped cell, which must
    /// not keep an entry about the whole device from ever being stale.
    fn places<'p>(&'p self, known: &'p Known, unit: &'p Scope) -> impl Iterator<Item = Place<'p>> {
        let Conditions { catalog, machine, .. } = self.conditions;
        let is_skipped = |place: &Place<'_>| self.claims.skip_reason(*place, machine).is_some();
        let is_probed = |place: &Place<'_>| {
            catalog.devices[place.device].dtypes.contains(&place.signature.dtype)
        };
        catalog
            .within(unit)
            .filter(is_probed)
            .filter(move |place| !(known.disclaimed && is_skipped(place)))
    }

    fn silent_units(self, known: &Known, trials: &[&[Cell]]) -> Vec<Scope> {
        let trials = trials.iter().filter(|t| known.scope.has_trial(&t[0].device, &t[0].op));
        let mut occurs = BTreeMap::<Scope, bool>::new();
        for cell in trials.copied().flatten() {
            let place = self.conditions.catalog.place(cell);
            let is_seen = || cell.findings.iter().any(|finding| self.matches(known, cell, finding));
            if known.scope.contains(place) {
                *occurs.entry(known.unit(place)).or_default() |= !known.disclaimed && is_seen();
            }
            if known.disclaimed && is_seen() {
                occurs.extend(known.disclaimed_units(cell).map(|unit| (unit, true)));
            }
        }
        occurs.into_iter().filter(|(_, occurs)| !occurs).map(|(unit, _)| unit).collect()
    }

    fn ran_in_full(self, known: &Known, place: Place<'_>, cells: &[Cell]) -> bool {
        let device = &self.conditions.catalog.devices[place.device];
        let is_named = |family| known.families.as_ref().is_none_or(|named| named.contains(family));
        let wanted = (place.device, place.op, place.pass, place.signature);
        let found =
            cells.binary_search_by(|c| (&*c.device, &*c.op, c.pass, &c.signature).cmp(&wanted));
        // A cell of a trial that ran is missing only if it has no sample.
        let is_empty =
            || cells.iter().any(|cell| (&*cell.device, &*cell.op) == (place.device, place.op));
        !device.quick
            && Family::ALL
                .iter()
                .all(|family| !is_named(family) || device.families.contains(family))
            && found
                .map_or_else(|_| known.disclaimed && is_empty(), |found| !cells[found].cut_short)
    }
}
