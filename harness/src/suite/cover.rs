//! Describes a set of cells with few scopes, so that blessing writes few entries.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::catalog::Catalog;
use super::cell::CellId;
use super::scope::Scope;

/// A short list of scopes that contain these cells and no others.
pub fn cover<'a>(cells: impl IntoIterator<Item = CellId<'a>>, catalog: &Catalog) -> Vec<Scope> {
    // The cells of one trial and pass that have the same roles form a table of dtypes. A table of
    // mixed signatures usually lacks its diagonal, where every role has the dtype of the data.
    let mut tables = BTreeMap::<_, (Vec<Scope>, BTreeSet<Scope>)>::new();
    for id in cells {
        let roles: Vec<&String> = id.signature.with.keys().collect();
        let (units, holes) = tables.entry((id.device, id.op, id.pass, roles)).or_default();
        units.push(Scope::of_cell(id));
        let mut diagonal = id.key();
        diagonal.1.with.values_mut().for_each(|dtype| *dtype = id.signature.dtype);
        if !catalog.ops[id.op].cells.contains(&diagonal) {
            holes.insert(Scope::of_cell(CellId { signature: &diagonal.1, ..id }));
        }
    }
    let cover_table = |(units, holes)| merge_with_holes(units, Vec::from_iter(holes), catalog);
    merge_scopes(tables.into_values().flat_map(cover_table).collect())
}

/// Merges units, and includes the `holes` if that gives fewer scopes.
///
/// A hole is a unit that has no cell, such as the cast from f32 to f32. Including it selects
/// nothing more, but lets "every float to every float" be one scope.
pub fn merge_with_holes(units: Vec<Scope>, holes: Vec<Scope>, catalog: &Catalog) -> Vec<Scope> {
    if holes.is_empty() {
        return merge_scopes(units);
    }
    let mut filled = merge_scopes([units.clone(), holes].concat());
    filled.retain(|scope| catalog.cells_in(scope).next().is_some());
    let exact = merge_scopes(units);
    if filled.len() < exact.len() { filled } else { exact }
}

/// A short list of scopes with the same cells as `scopes`. Their order does not affect the result.
pub fn merge_scopes(mut scopes: Vec<Scope>) -> Vec<Scope> {
    let roles: BTreeSet<String> = scopes.iter().flat_map(Scope::roles).cloned().collect();
    for role in &roles {
        scopes = join_by(scopes, |scope| scope.role_dtypes_mut(role));
    }
    scopes = join_by(scopes, |scope| scope.dtypes.as_mut());
    scopes = join_by(scopes, |scope| Some(&mut scope.passes));
    scopes = join_by(scopes, |scope| scope.devices.as_mut());
    scopes = join_by(scopes, |scope| scope.ops.as_mut());
    scopes.sort();
    scopes
}

/// Joins the scopes that differ only in the list that `list` picks.
fn join_by<T: Ord>(
    scopes: Vec<Scope>,
    list: impl Fn(&mut Scope) -> Option<&mut BTreeSet<T>>,
) -> Vec<Scope> {
    let mut groups = BTreeMap::<Scope, BTreeSet<T>>::new();
    for mut scope in scopes {
        let items = list(&mut scope).map(mem::take);
        groups.entry(scope).or_default().extend(items.into_iter().flatten());
    }
    let refill = |(mut scope, items): (Scope, BTreeSet<T>)| {
        if let Some(list) = list(&mut scope) {
            *list = items;
        }
        scope
    };
    groups.into_iter().map(refill).collect()
}
