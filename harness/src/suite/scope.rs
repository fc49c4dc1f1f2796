//! A block of cells, named by lists of ops, devices, passes and dtypes; and how to cover a set of
//! cells with few such blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use opinfo_core::{DType, Pass, Signature};

use crate::suite::catalog::{Catalog, CellKey, Place};

/// Every combination of some lists. A list that is `None` means any.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    pub passes: BTreeSet<Pass>,
    pub with: With,
    pub dtypes: Option<BTreeSet<DType>>,
    pub devices: Option<BTreeSet<String>>,
    pub ops: Option<BTreeSet<String>>,
}

/// Which of a dtype's signatures a scope holds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum With {
    /// The plain one or, of an op that has none, all.
    Plain,
    /// Those in which exactly these roles vary.
    Roles(BTreeMap<String, BTreeSet<DType>>),
    Any,
}

impl Scope {
    /// The scope of one cell.
    pub fn of(place: Place<'_>) -> Self {
        let roles = place.signature.with.iter().map(|(role, &dtype)| (role.clone(), one(dtype)));
        Self {
            passes: one(place.pass),
            with: if roles.len() == 0 { With::Plain } else { With::Roles(roles.collect()) },
            dtypes: Some(one(place.signature.dtype)),
            devices: Some(one(place.device.to_owned())),
            ops: Some(one(place.op.to_owned())),
        }
    }

    pub fn has_trial(&self, device: &str, op: &str) -> bool {
        self.ops.as_ref().is_none_or(|ops| ops.contains(op))
            && self.devices.as_ref().is_none_or(|devices| devices.contains(device))
    }

    pub fn contains(&self, place: Place<'_>) -> bool {
        let Signature { dtype, with } = place.signature;
        self.dtypes.as_ref().is_none_or(|dtypes| dtypes.contains(dtype))
            && self.passes.contains(&place.pass)
            && match &self.with {
                With::Plain => with.is_empty() || !place.op_has_plain,
                With::Roles(roles) => {
                    roles.keys().eq(with.keys())
                        && with.iter().all(|(role, dtype)| roles[role].contains(dtype))
                }
                With::Any => true,
            }
            && self.has_trial(place.device, place.op)
    }

    /// The unit that holds a cell. A unit has one item of each list that its scope has.
    pub fn unit(&self, place: Place<'_>) -> Self {
        let cell = Self::of(place);
        Self {
            passes: cell.passes,
            with: if matches!(self.with, With::Roles(_)) { cell.with } else { self.with.clone() },
            dtypes: self.dtypes.as_ref().and(cell.dtypes),
            devices: self.devices.as_ref().and(cell.devices),
            ops: self.ops.as_ref().and(cell.ops),
        }
    }

    /// Every unit, whether an op has cells in it or not.
    pub fn units(&self) -> Vec<Self> {
        let mut units = vec![self.clone()];
        units = split(units, |scope| scope.ops.as_mut());
        units = split(units, |scope| scope.devices.as_mut());
        units = split(units, |scope| Some(&mut scope.passes));
        units = split(units, |scope| scope.dtypes.as_mut());
        for role in self.roles() {
            units = split(units, |scope| scope.role_mut(role));
        }
        units
    }

    /// The cell of a unit that names all its dtypes.
    pub fn cell(&self) -> Option<CellKey> {
        let mut signature = Signature::plain(*self.dtypes.as_ref()?.first()?);
        if let With::Roles(roles) = &self.with {
            for (role, dtypes) in roles {
                signature = signature.with(role, *dtypes.first()?);
            }
        }
        Some((*self.passes.first()?, signature))
    }

    pub fn roles(&self) -> Vec<&String> {
        match &self.with {
            With::Roles(roles) => roles.keys().collect(),
            With::Plain | With::Any => Vec::new(),
        }
    }

    fn role_mut(&mut self, role: &str) -> Option<&mut BTreeSet<DType>> {
        match &mut self.with {
            With::Roles(roles) => roles.get_mut(role),
            With::Plain | With::Any => None,
        }
    }
}

fn one<T: Ord>(item: T) -> BTreeSet<T> {
    BTreeSet::from([item])
}

fn split<T: Ord + Clone>(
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

/// Joins the scopes that differ in nothing but one list.
fn join<T: Ord>(
    scopes: Vec<Scope>,
    list: impl Fn(&mut Scope) -> Option<&mut BTreeSet<T>>,
) -> Vec<Scope> {
    let mut alike = BTreeMap::<Scope, BTreeSet<T>>::new();
    for mut scope in scopes {
        let items = list(&mut scope).map(mem::take);
        alike.entry(scope).or_default().extend(items.into_iter().flatten());
    }
    let refill = |(mut scope, items): (Scope, BTreeSet<T>)| {
        if let Some(list) = list(&mut scope) {
            *list = items;
        }
        scope
    };
    alike.into_iter().map(refill).collect()
}

/// Few scopes that hold exactly what these do, whatever their order.
pub fn merge(mut scopes: Vec<Scope>) -> Vec<Scope> {
    let roles: BTreeSet<String> = scopes.iter().flat_map(Scope::roles).cloned().collect();
    for role in &roles {
        scopes = join(scopes, |scope| scope.role_mut(role));
    }
    scopes = join(scopes, |scope| scope.dtypes.as_mut());
    scopes = join(scopes, |scope| Some(&mut scope.passes));
    scopes = join(scopes, |scope| scope.devices.as_mut());
    scopes = join(scopes, |scope| scope.ops.as_mut());
    scopes.sort();
    scopes
}

/// Merges units, and takes in the `holes` too if that makes for fewer scopes. A hole is a unit
/// without a cell, such as f32 with f32 among pairs of different dtypes.
pub fn merge_over(units: Vec<Scope>, holes: Vec<Scope>, catalog: &Catalog) -> Vec<Scope> {
    if holes.is_empty() {
        return merge(units);
    }
    let mut filled = merge([units.clone(), holes].concat());
    filled.retain(|scope| catalog.within(scope).next().is_some());
    let exact = merge(units);
    if filled.len() < exact.len() { filled } else { exact }
}

/// Few scopes that hold these cells and no others.
pub fn cover<'a>(places: impl IntoIterator<Item = Place<'a>>, catalog: &Catalog) -> Vec<Scope> {
    let mut tables = BTreeMap::<_, (Vec<Scope>, BTreeSet<Scope>)>::new();
    for place in places {
        let roles: Vec<&String> = place.signature.with.keys().collect();
        let (units, holes) = tables.entry((place.device, place.op, place.pass, roles)).or_default();
        units.push(Scope::of(place));
        let mut diagonal = place.key();
        diagonal.1.with.values_mut().for_each(|dtype| *dtype = place.signature.dtype);
        if !catalog.ops[place.op].cells.contains(&diagonal) {
            holes.insert(Scope::of(Place { signature: &diagonal.1, ..place }));
        }
    }
    let covers = tables.into_values();
    merge(
        covers
            .flat_map(|(units, holes)| merge_over(units, Vec::from_iter(holes), catalog))
            .collect(),
    )
}
