//! Removes stale constraints from the file, and adds inferred ones.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Constraint, DType, Measure};
use toml_edit::{Array, DocumentMut, Table, value};

use super::editor::{self, TableList};
use super::op_tables::OpTables;
use crate::claims::gate::{Gate, GateOutcome, MissingConstraint, StaleConstraint};
use crate::claims::model::{ClaimList, ConstraintEntry};

const KEY: &str = "constraints";

pub fn remove_stale(document: &mut DocumentMut, gate: Gate<'_>, outcome: &GateOutcome<'_>) -> bool {
    let (mut tables, mut changed) = (OpTables::new(document, gate.claims), false);
    // Going backwards keeps the indices of the remaining constraints valid.
    for StaleConstraint { constraint, left, .. } in outcome.stale_constraints.iter().rev() {
        let ConstraintEntry { op, declared, entry } = &gate.claims.constraints[*constraint];
        let Some(index) = *entry else { continue };
        let mut list = TableList::inside(tables.get_or_insert(document, &declared.device, op), KEY);
        if left.is_empty() {
            let comments = list.remove(index);
            editor::append_comments(document, comments);
        } else {
            editor::set_dtypes(list.get(index), "dtypes", left);
        }
        changed = true;
    }
    changed
}

pub fn add_missing(document: &mut DocumentMut, gate: Gate<'_>, outcome: &GateOutcome<'_>) -> bool {
    let (mut tables, mut changed) = (OpTables::new(document, gate.claims), false);
    for MissingConstraint { constraint, dtypes, cells } in &outcome.missing_constraints {
        let Cell { device, op, .. } = cells[0];
        if gate.claims.is_in_code(device, op) {
            continue;
        }
        let table = tables.get_or_insert(document, device, op);
        // A later step adds the claims of a new table. An empty `dtypes` reserves the first line.
        if table.is_empty() && gate.catalog().has_unmixed_signature(op) {
            editor::get_or_insert(table, ClaimList::Plain.key(), Array::new());
        }
        let mut list = TableList::inside(table, KEY);
        list.insert(list.len(), constraint_table(constraint, dtypes.as_ref()));
        changed = true;
    }
    changed
}

/// The element of `constraints` that declares an inferred constraint. Default values are left out.
pub fn constraint_table(constraint: &Constraint, dtypes: Option<&BTreeSet<DType>>) -> Table {
    let (subject, axis) = match constraint.measure {
        Measure::Axis(axis) => ("operand", Some(axis)),
        Measure::Rank => ("rank", None),
        Measure::Attr => ("attr", None),
        Measure::Contiguous => ("contiguous", None),
        Measure::NonEmpty => ("non_empty", None),
    };
    let numbers = [
        ("axis", axis),
        ("multiple_of", Some(constraint.multiple_of).filter(|&factor| factor != 1)),
        ("min", Some(constraint.min).filter(|&min| min != 0)),
        ("max", constraint.max),
    ];
    let mut table = Table::new();
    table.insert(subject, value(&*constraint.name));
    table.extend(numbers.into_iter().filter_map(|(key, number)| Some((key, number?))));
    if constraint.power_of_two {
        table.insert("power_of_two", value(true));
    }
    if let Some(dtypes) = dtypes {
        editor::set_dtypes(&mut table, "dtypes", dtypes);
    }
    table
}
