//! Checks that an op has the cells that a claim names.

use std::collections::BTreeSet;

use opinfo_core::{Pass, Signature, UnknownName};

use super::error::ClaimsProblem;
use crate::suite::{Catalog, CellKey};

/// The `named` cells, if the op has them all.
///
/// A claim such as "cast from floats to floats" also names the cast from f32 to f32, which is not a
/// cell. Such pairs of one dtype with itself are dropped, unless the claim names nothing else.
pub fn checked_cells(
    named: impl Iterator<Item = CellKey>,
    op: &str,
    catalog: &Catalog,
) -> Result<BTreeSet<CellKey>, Box<ClaimsProblem>> {
    let (cells, absent): (BTreeSet<_>, BTreeSet<_>) =
        named.partition(|key| catalog.ops[op].cells.contains(key));
    let is_diagonal = |s: &Signature| !s.with.is_empty() && s.with.values().all(|&d| d == s.dtype);
    match absent.into_iter().find(|(_, signature)| cells.is_empty() || !is_diagonal(signature)) {
        Some((pass, signature)) => Err(Box::new(why_absent(pass, signature, op, catalog))),
        None => Ok(cells),
    }
}

fn why_absent(pass: Pass, signature: Signature, op: &str, catalog: &Catalog) -> ClaimsProblem {
    let (registered, op) = (&catalog.ops[op], op.to_owned());
    if let Some(dtype) = signature.dtypes().find(|&dtype| !catalog.covers(dtype)) {
        return ClaimsProblem::UnlistedDType { dtype };
    }
    if let Some(role) = signature.with.keys().find(|role| !registered.roles.contains(*role)) {
        let role = UnknownName::new("role", role, &registered.roles);
        return ClaimsProblem::UnknownRole { op, role };
    }
    let in_pass = || registered.cells.iter().filter(|key| key.0 == pass).map(|key| &key.1);
    let Some(example) = in_pass().next().cloned() else {
        return ClaimsProblem::NoBackwardCells { op };
    };
    let same_roles = in_pass().filter(|other| other.with.keys().eq(signature.with.keys()));
    let mut valid: Vec<Signature> = same_roles.cloned().collect();
    if valid.is_empty() {
        return ClaimsProblem::NoSuchRoles { op, pass, signature, example };
    }
    // The message shows only the first few, so those with the same data dtype come first.
    valid.sort_by_key(|other| other.dtype != signature.dtype);
    ClaimsProblem::NoSuchSignature { op, pass, signature, valid }
}
