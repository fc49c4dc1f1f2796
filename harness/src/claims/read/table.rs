//! Reads the `[op.OP.DEVICE]` tables.

use opinfo_core::{DType, Pass, Signature, UnknownName, parse_dtypes};

use super::cells::checked_cells;
use super::constraint::{add_constraint, read_constraint};
use super::error::{ClaimsError, ClaimsProblem};
use super::node::{Fields, Node};
use super::scope::read_scope;
use super::when::read_when;
use crate::claims::model::{ClaimList, ClaimSet, ClaimTable, Claims, ConstraintEntry};
use crate::suite::{Catalog, Location, Scope, find_name};

/// The limit for one op on one device. Each constraint is compared with every other, and gets
/// samples of its own.
const MAX_CONSTRAINTS: usize = 100;

/// Reads the members of `[op.NAME]`, which `keys` lead to. A member is a device or, as in
/// `[op.softmax.fused.cpu]`, a variant.
pub fn read_op(
    claims: &mut Claims,
    node: Node<'_>,
    name: &str,
    keys: &[&str],
    catalog: &Catalog,
) -> Result<(), ClaimsError> {
    let variants: Vec<&str> = catalog.variants_of(name).collect();
    // An op may be registered only through its variants.
    if variants.is_empty() {
        catalog.find_op(name).map_err(|error| node.error(error))?;
    }
    for member in node.members()? {
        let keys = [keys, &[member.key]].concat();
        if let Ok(device) = find_name("device", member.key, catalog.devices.keys()) {
            let op = catalog.find_op(name).map_err(|error| member.error(error))?;
            read_table(claims, member, device, op, &keys, catalog)?;
        } else if let Ok(variant) = find_name("variant", member.key, &variants) {
            read_op(claims, member, &format!("{name}.{variant}"), &keys, catalog)?;
        } else {
            let kind = if variants.is_empty() { "device" } else { "device or variant" };
            let valid = catalog.devices.keys().map(String::as_str).chain(variants);
            return Err(member.error(UnknownName::new(kind, member.key, valid)));
        }
    }
    Ok(())
}

fn read_table(
    claims: &mut Claims,
    node: Node<'_>,
    device: &str,
    op: &str,
    keys: &[&str],
    catalog: &Catalog,
) -> Result<(), ClaimsError> {
    if let Some(earlier) = claims.table(device, op) {
        let (op, device, first) = (op.into(), device.into(), Location::of_source(&earlier.source));
        return Err(node.error(match earlier.is_in_code() {
            true => ClaimsProblem::ClaimedInCodeToo { op, device, first },
            false => ClaimsProblem::ClaimedTwice { op, device, first },
        }));
    }
    let fields = node.fields(&["dtypes", "backward", "mixed", "also", "returns", "constraints"])?;
    let source_of = |list: ClaimList| Some((list, fields.get(list.key())?.source()));
    let mut table = ClaimTable {
        keys: Some(keys.iter().map(|&key| key.to_owned()).collect()),
        source: node.source(),
        sources: ClaimList::ALL.into_iter().filter_map(source_of).collect(),
        always: read_claim_set(&fields, op, catalog)?,
        ..ClaimTable::default()
    };
    for node in fields.tables("returns")? {
        let fields = node.fields(&["dtypes", "with", "result"])?;
        fields.required("dtypes")?;
        let (units, result) = (
            read_scope(&fields, catalog, Some(op))?.units(),
            read_result(fields.required("result")?)?,
        );
        let named = units.iter().filter_map(Scope::cell_key);
        for cell in checked_cells(named, op, catalog).map_err(|error| node.error(error))? {
            table.returns.entry(cell).or_default().insert(result.clone());
        }
    }
    for also in fields.tables("also")? {
        let fields = also.fields(&["when", "dtypes", "backward", "mixed"])?;
        fields.required("when")?;
        let when = read_when(&fields)?;
        table.also.push(ClaimSet { when, ..read_claim_set(&fields, op, catalog)? });
    }
    for (index, node) in fields.tables("constraints")?.into_iter().enumerate() {
        let op = op.to_owned();
        if index == MAX_CONSTRAINTS {
            let (device, limit) = (device.to_owned(), MAX_CONSTRAINTS);
            return Err(node.error(ClaimsProblem::TooManyConstraints { op, device, limit }));
        }
        let declared = read_constraint(node, device)?;
        let constraint = ConstraintEntry { op, declared, entry: Some(index) };
        add_constraint(&mut claims.constraints, constraint)?;
    }
    claims.tables.insert((device.to_owned(), op.to_owned()), table);
    Ok(())
}

/// The dtype of each output, in order.
fn read_result(node: Node<'_>) -> Result<Vec<DType>, ClaimsError> {
    let names = if node.value.is_array() { node.elements()? } else { vec![node] };
    names.into_iter().map(|name| name.text()?.parse().map_err(|error| name.error(error))).collect()
}

/// Reads the keys `dtypes`, `backward` and `mixed`.
fn read_claim_set(
    fields: &Fields<'_>,
    op: &str,
    catalog: &Catalog,
) -> Result<ClaimSet, ClaimsError> {
    let mut set = ClaimSet::default();
    for pass in [Pass::Forward, Pass::Backward] {
        let Some(node) = fields.get(ClaimList::of_plain(pass).key()) else { continue };
        let named = node.names(parse_dtypes)?.into_iter().map(|d| (pass, Signature::plain(d)));
        set.cells.extend(checked_cells(named, op, catalog).map_err(|error| node.error(error))?);
    }
    for node in fields.tables(ClaimList::Mixed.key())? {
        let fields = node.fields(&["dtypes", "with", "pass"])?;
        fields.required("dtypes")?;
        let with = fields.required("with")?;
        let scope = read_scope(&fields, catalog, Some(op))?;
        if !scope.lists_roles() {
            return Err(with.error(ClaimsProblem::MixedWithoutRoles));
        }
        let units = scope.units();
        let named = units.iter().filter_map(Scope::cell_key);
        set.cells.extend(checked_cells(named, op, catalog).map_err(|error| node.error(error))?);
        set.mixed.push(scope);
    }
    Ok(set)
}
