//! Selects cells by lists of ops, devices, passes and dtypes, as an entry of a claims file does.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use opinfo_core::{DType, Pass, Signature};

use super::cell::{CellId, CellKey};

/// The cells that match one item of every list. A list that is `None` matches anything.
///
/// A scope splits into *units*, which have one item in each list that is not `None`. The scope
/// with the ops `sum` and `mean`, the dtypes f16 and bf16 and any device has four units, and each
/// unit spans all devices. A known entry becomes stale unit by unit.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    pub passes: BTreeSet<Pass>,
    pub with: Signatures,
    pub dtypes: Option<BTreeSet<DType>>,
    pub devices: Option<BTreeSet<String>>,
    pub ops: Option<BTreeSet<String>>,
}

/// Which signatures of each dtype a scope selects. It is the key `with` in a claims file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signatures {
    /// The plain signature. For an op that has none, such as `cast`, every signature.
    Plain,
    /// The signatures in which exactly these roles have a dtype of their own, from these lists.
    Roles(BTreeMap<String, BTreeSet<DType>>),
    Any,
}

impl Scope {
    pub fn of_cell(id: CellId<'_>) -> Self {
        let roles = id.signature.with.iter().map(|(role, &dtype)| (role.clone(), [dtype].into()));
        let is_plain = id.signature.with.is_empty();
        Self {
            passes: [id.pass].into(),
            with: if is_plain { Signatures::Plain } else { Signatures::Roles(roles.collect()) },
            dtypes: Some([id.signature.dtype].into()),
            devices: Some([id.device.to_owned()].into()),
            ops: Some([id.op.to_owned()].into()),
        }
    }

    /// Every pass and signature of some dtypes, in any op on any device.
    pub fn of_dtypes(dtypes: BTreeSet<DType>) -> Self {
        let passes = Pass::ALL.iter().copied().collect();
        Self { passes, with: Signatures::Any, dtypes: Some(dtypes), devices: None, ops: None }
    }

    pub fn has_trial(&self, device: &str, op: &str) -> bool {
        self.ops.as_ref().is_none_or(|ops| ops.contains(op))
            && self.devices.as_ref().is_none_or(|devices| devices.contains(device))
    }

    pub fn contains(&self, id: CellId<'_>) -> bool {
        let Signature { dtype, with } = id.signature;
        self.dtypes.as_ref().is_none_or(|dtypes| dtypes.contains(dtype))
            && self.passes.contains(&id.pass)
            && match &self.with {
                Signatures::Plain => with.is_empty() || !id.op_has_unmixed_signature,
                Signatures::Roles(roles) => {
                    roles.keys().eq(with.keys())
                        && with.iter().all(|(role, dtype)| roles[role].contains(dtype))
                }
                Signatures::Any => true,
            }
            && self.has_trial(id.device, id.op)
    }

    /// The unit that contains one of this scope's cells.
    pub fn unit_of(&self, id: CellId<'_>) -> Self {
        let cell = Self::of_cell(id);
        Self {
            passes: cell.passes,
            with: if self.lists_roles() { cell.with } else { self.with.clone() },
            dtypes: self.dtypes.as_ref().and(cell.dtypes),
            devices: self.devices.as_ref().and(cell.devices),
            ops: self.ops.as_ref().and(cell.ops),
        }
    }

    /// Every unit, including those in which no op has a cell.
    pub fn units(&self) -> Vec<Self> {
        let mut units = vec![self.clone()];
        units = split_by(units, |scope| scope.ops.as_mut());
        units = split_by(units, |scope| scope.devices.as_mut());
        units = split_by(units, |scope| Some(&mut scope.passes));
        units = split_by(units, |scope| scope.dtypes.as_mut());
        for role in self.roles() {
            units = split_by(units, |scope| scope.role_dtypes_mut(role));
        }
        units
    }

    /// The pass and signature of a unit, or `None` if the unit lists no dtype.
    pub fn cell_key(&self) -> Option<CellKey> {
        let mut signature = Signature::plain(*self.dtypes.as_ref()?.first()?);
        if let Signatures::Roles(roles) = &self.with {
            for (role, dtypes) in roles {
                signature = signature.with(role, *dtypes.first()?);
            }
        }
        Some((*self.passes.first()?, signature))
    }

    pub fn lists_roles(&self) -> bool {
        matches!(self.with, Signatures::Roles(_))
    }

    pub fn roles(&self) -> Vec<&String> {
        match &self.with {
            Signatures::Roles(roles) => roles.keys().collect(),
            Signatures::Plain | Signatures::Any => Vec::new(),
        }
    }

    pub(super) fn role_dtypes_mut(&mut self, role: &str) -> Option<&mut BTreeSet<DType>> {
        match &mut self.with {
            Signatures::Roles(roles) => roles.get_mut(role),
            Signatures::Plain | Signatures::Any => None,
        }
    }
}

/// Replaces each scope by one copy for each item of the list that `list` picks.
fn split_by<T: Ord + Clone>(
    scopes: Vec<Scope>,
    list: impl Fn(&mut Scope) -> Option<&mut BTreeSet<T>>,
) -> Vec<Scope> {
    let mut parts = Vec::new();
    for mut scope in scopes {
        match list(&mut scope).map(mem::take) {
            None => parts.push(scope),
            Some(items) => parts.extend(items.into_iter().map(|item| {
                let mut part = scope.clone();
                list(&mut part).map(|list| list.insert(item));
                part
            })),
        }
    }
    parts
}
