//! Words the rows of the tables that follow the matrix in `SUPPORT.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use opinfo_core::{Pass, Workaround};
use opinfo_reports::formats::markdown::ClaimNote;
use opinfo_reports::text::{group, list};

use crate::claims::model::{Claims, ConstraintEntry, KnownEntry, SkipEntry, UNPROBED_DTYPE};
use crate::suite::{Catalog, CellId, Scope, Signatures, cover};

const ALL: &str = "all";
const ALWAYS: &str = "always";

pub fn conditional_claims(claims: &Claims, catalog: &Catalog) -> Vec<ClaimNote> {
    let mut notes = Vec::new();
    for ((device, op), table) in &claims.tables {
        for set in table.also.iter().filter(|set| !set.when.is_always()) {
            let cells = catalog.cells_of(device, op).filter(|id| set.cells.contains(&id.key()));
            let (scopes, when) = (cover(cells, catalog), set.when.to_string());
            notes.extend(scopes.iter().map(|scope| note(&when, scope, String::new())));
        }
    }
    notes
}

pub fn constraints(claims: &Claims) -> Vec<ClaimNote> {
    let note = |ConstraintEntry { op, declared, .. }: &ConstraintEntry| ClaimNote {
        text: declared.constraint.to_string(),
        devices: declared.device.clone(),
        ops: op.clone(),
        dtypes: declared.dtypes.as_ref().map_or(ALL.into(), list),
        detail: String::new(),
    };
    claims.constraints.iter().map(note).collect()
}

/// The code declares a workaround once for each op, so declarations that read the same share a row.
pub fn workarounds(claims: &Claims, catalog: &Catalog) -> Vec<ClaimNote> {
    let mut groups = BTreeMap::<_, Vec<CellId<'_>>>::new();
    for entry in &claims.workarounds {
        let Workaround { name, reason, .. } = &entry.workaround;
        let texts = (format!("{name}: {reason}"), what_it_does(&entry.workaround));
        groups.entry(texts).or_default().extend(entry.cells(catalog));
    }
    let notes = groups.into_iter().flat_map(|((text, detail), cells)| {
        cover(cells, catalog).into_iter().map(move |scope| note(&text, &scope, detail.clone()))
    });
    notes.collect()
}

fn what_it_does(workaround: &Workaround) -> String {
    let Some(to) = workaround.cast else { return "a switch in the adapter".into() };
    let roles = workaround.roles.as_ref().map_or("the data".into(), list);
    let loss = if workaround.accepts_loss { ", and accepts a loss" } else { "" };
    format!("casts {roles} to {to}{loss}")
}

pub fn known_defects(claims: &Claims) -> Vec<ClaimNote> {
    let defects = claims.known.iter().filter(|known| known.intended.is_none());
    defects.map(|known| note(&known.reason, &known.scope, how_it_shows(known))).collect()
}

pub fn differences(claims: &Claims) -> Vec<ClaimNote> {
    let note =
        |known: &KnownEntry| Some(note(&known.reason, &known.scope, known.intended.clone()?));
    claims.known.iter().filter_map(note).collect()
}

/// One row for each group of cells that claim the same dtypes for their results.
pub fn returns(claims: &Claims, catalog: &Catalog) -> Vec<ClaimNote> {
    let cells = claims.tables.iter().flat_map(|((device, op), table)| {
        table.returns.iter().flat_map(move |((pass, signature), results)| {
            results.iter().map(move |result| (result, catalog.id(device, op, *pass, signature)))
        })
    });
    let notes = group(cells).into_iter().flat_map(|(result, cells)| {
        cover(cells, catalog)
            .into_iter()
            .map(move |scope| note(&list(result), &scope, String::new()))
    });
    notes.collect()
}

fn how_it_shows(known: &KnownEntry) -> String {
    let mut text = match known.disclaimed {
        true => "the device disclaims the dtype, and any op may give garbage in it".into(),
        false => Vec::from_iter(known.statuses.iter().map(|status| status.name())).join(" or "),
    };
    if let Some(families) = &known.families {
        text += &format!(" in {}", list(families));
    }
    if known.sometimes {
        text += ", sometimes";
    }
    if !known.when.is_always() {
        text += &format!(", when {}", known.when);
    }
    text
}

/// The skips, followed by the dtypes that each device is set not to probe.
pub fn skips(claims: &Claims, catalog: &Catalog) -> Vec<ClaimNote> {
    let stated = claims.skips.iter().map(|SkipEntry { reason, scope, when }| {
        note(reason, scope, if when.is_always() { ALWAYS.into() } else { when.to_string() })
    });
    let unprobed = catalog.devices.values().filter_map(|device| {
        let dtypes = catalog.unprobed_dtypes(&device.name);
        (!dtypes.is_empty()).then(|| ClaimNote {
            text: UNPROBED_DTYPE.into(),
            devices: device.name.clone(),
            ops: ALL.into(),
            dtypes: list(dtypes),
            detail: ALWAYS.into(),
        })
    });
    stated.chain(unprobed).collect()
}

fn note(text: &str, scope: &Scope, detail: String) -> ClaimNote {
    let mut dtypes = list_or_all(&scope.dtypes);
    match &scope.with {
        Signatures::Plain => {}
        Signatures::Any => dtypes += ", mixed too",
        Signatures::Roles(roles) => {
            dtypes.extend(roles.iter().map(|(role, own)| format!("; {role}: {}", list(own))));
        }
    }
    if scope.passes.contains(&Pass::Backward) {
        dtypes += &format!(" ({})", list(&scope.passes));
    }
    let (devices, ops) = (list_or_all(&scope.devices), list_or_all(&scope.ops));
    ClaimNote { text: text.to_owned(), devices, ops, dtypes, detail }
}

fn list_or_all(names: &Option<BTreeSet<impl Display>>) -> String {
    names.as_ref().map_or(ALL.into(), list)
}
