//! Finds the parts of known entries that no longer occur.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Family};

use super::{Gate, same_trial};
use crate::catalog::Place;
use crate::claims::Known;
use crate::scope::Scope;

/// The units of one known entry in which it matches nothing.
pub struct Stale {
    /// The entry's place in `Claims::known`.
    pub entry: usize,
    pub units: Vec<Scope>,
}

impl Gate<'_> {
    /// Judges only the units whose every cell is among `cells`, and had all its samples.
    pub fn stale(self, cells: &[Cell]) -> Vec<Stale> {
        if !self.conditions.is_default() {
            return Vec::new();
        }
        let trials: Vec<&[Cell]> = cells.chunk_by(same_trial).collect();
        let entries = self.claims.known.iter().enumerate();
        let judged =
            entries.filter(|(_, k)| !k.sometimes && k.when.holds(&self.conditions.machine));
        let stale = judged.map(|(entry, known)| {
            let mut units = self.silent_units(known, &trials);
            units.retain(|unit| {
                let mut places = self.conditions.catalog.within(unit);
                places.all(|place| self.ran_in_full(known, place, cells))
            });
            Stale { entry, units }
        });
        stale.filter(|stale| !stale.units.is_empty()).collect()
    }

    /// What is stale in `cells`, could not be seen in any one trial, and concerns one of `own`.
    pub fn stale_across_trials(self, cells: &[Cell], own: &[Cell]) -> Vec<Stale> {
        let catalog = &self.conditions.catalog;
        let mut stale = self.stale(cells);
        for Stale { units, .. } in &mut stale {
            units.retain(|unit| {
                let mut trials = catalog.within(unit).map(|place| (place.device, place.op));
                let first = trials.next();
                trials.any(|trial| Some(trial) != first)
                    && own.iter().any(|cell| unit.contains(catalog.place(cell)))
            });
        }
        stale.retain(|stale| !stale.units.is_empty());
        stale
    }

    fn silent_units(self, known: &Known, trials: &[&[Cell]]) -> Vec<Scope> {
        let trials = trials.iter().filter(|t| known.scope.has_trial(&t[0].device, &t[0].op));
        let mut occurs = BTreeMap::<Scope, bool>::new();
        for cell in trials.copied().flatten() {
            let place = self.conditions.catalog.place(cell);
            if known.scope.contains(place) {
                *occurs.entry(known.scope.unit(place)).or_default() |=
                    cell.findings.iter().any(|finding| self.matches(known, finding));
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
        !device.quick
            && Family::ALL
                .iter()
                .all(|family| !is_named(family) || device.families.contains(family))
            && found.is_ok_and(|found| !cells[found].cut_short)
    }
}
