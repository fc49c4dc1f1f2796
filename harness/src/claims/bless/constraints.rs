//! Prunes stale constraints in the file, and adds inferred ones.

use std::collections::BTreeSet;

use opinfo_core::{Cell, DType, Measure, Rule};
use toml_edit::{Array, DocumentMut, Table, TableLike, value};

use super::claims::Layout;
use super::edit::{self, Entries};
use crate::claims::file::{OpConstraint, Section};
use crate::claims::gate::{Gate, MissingConstraint, StaleConstraint, Verdict};

fn entries(table: &mut dyn TableLike) -> Entries<'_> {
    Entries(edit::member(table, "constraints", Array::new()))
}

pub(super) fn prune(document: &mut DocumentMut, gate: Gate<'_>, verdict: &Verdict<'_>) -> bool {
    let (mut layout, mut changed) = (Layout::of(document, gate), false);
    for StaleConstraint { constraint, left, .. } in verdict.stale_constraints.iter().rev() {
        let OpConstraint { op, declared, entry } = &gate.claims.constraints[*constraint];
        let Some(place) = *entry else { continue };
        let mut list = entries(layout.table(document, gate, op, &declared.device));
        if left.is_empty() {
            let comments = list.remove(place);
            edit::keep_comments(document, comments);
        } else {
            edit::set_dtypes(list.get(place), "dtypes", left);
        }
        changed = true;
    }
    changed
}

pub(super) fn add(document: &mut DocumentMut, gate: Gate<'_>, verdict: &Verdict<'_>) -> bool {
    let (mut layout, mut changed) = (Layout::of(document, gate), false);
    for missing in &verdict.missing_constraints {
        let MissingConstraint { rule, dtypes, cells } = missing;
        let Cell { device, op, .. } = cells[0];
        if gate.claims.is_in_code(device, op) {
            continue;
        }
        let table = layout.table(document, gate, op, device);
        // The claims of a new table are yet to come, and should stand first.
        if table.is_empty() && gate.conditions.catalog.ops[op].has_plain {
            edit::member(table, Section::Plain.key(), Array::new());
        }
        let mut list = entries(table);
        list.insert(list.len(), entry(rule, dtypes.as_ref()));
        changed = true;
    }
    changed
}

/// The element of `constraints` that declares an inferred rule.
pub fn entry(rule: &Rule, dtypes: Option<&BTreeSet<DType>>) -> Table {
    let (subject, axis) = match rule.measure {
        Measure::Axis(axis) => ("operand", Some(axis)),
        Measure::Rank => ("rank", None),
        Measure::Attr => ("attr", None),
        Measure::Contiguous => ("contiguous", None),
        Measure::NonEmpty => ("non_empty", None),
    };
    let numbers = [
        ("axis", axis),
        ("multiple_of", Some(rule.multiple_of).filter(|&factor| factor != 1)),
        ("min", Some(rule.min).filter(|&min| min != 0)),
        ("max", rule.max),
    ];
    let mut entry = Table::new();
    entry.insert(subject, value(&*rule.name));
    entry.extend(numbers.into_iter().filter_map(|(key, number)| Some((key, number?))));
    if let Some(dtypes) = dtypes {
        edit::set_dtypes(&mut entry, "dtypes", dtypes);
    }
    entry
}
