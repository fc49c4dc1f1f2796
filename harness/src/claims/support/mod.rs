//! Derives `SUPPORT.md` from the claims, skips, known entries and the record, whatever the machine.

mod file;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use opinfo_core::{DType, Detour, Family, Pass};
use opinfo_reports::markdown::{Caveats, Mark, Note, Square, Support};
use opinfo_reports::text::list;

pub use self::file::{FILE_NAME, first_difference, path};
use crate::claims::model::{
    ClaimTable, Claims, ConstraintEntry, KnownEntry, UNPROBED_DTYPE, When, WorkaroundEntry,
};
use crate::claims::record::Record;
use crate::suite::{Catalog, CellId, Scope, Signatures, cover};

pub fn render(claims: &Claims, catalog: &Catalog, claims_path: &Path) -> String {
    // Naming the record makes the file out of date in a checkout that lacks it.
    let record = file::name(&Record::path(claims_path));
    let (devices, unclaimed_devices): (Vec<&str>, _) =
        catalog.devices.keys().map(String::as_str).partition(|device| claims.names_device(device));
    let trials = catalog.trials().filter(|(device, _)| devices.contains(device));
    let support = Support {
        backend: &catalog.backend,
        squares: trials.flat_map(|(device, op)| squares(device, op, claims, catalog)).collect(),
        record: (!claims.record.sections.is_empty()).then_some(&record),
        unclaimed_devices,
        conditional: conditional(claims, catalog),
        constraints: constraints(claims),
        workarounds: workarounds(claims, catalog),
        known: claims.known.iter().map(|k| note(&k.reason, &k.scope, symptoms(k))).collect(),
        skipped: skipped(claims, catalog),
        not_covered: catalog.not_covered.clone(),
    };
    support.render() + &file::origin(claims_path)
}

fn squares<'a>(
    device: &'a str,
    op: &'a str,
    claims: &Claims,
    catalog: &'a Catalog,
) -> Vec<Square<'a>> {
    // An entry for a disclaimed dtype, or for a refusal, does not say that any one cell is broken.
    let marks =
        |known: &&KnownEntry| !known.disclaimed && known.statuses.iter().any(|s| s.is_defect());
    let known = claims.known.iter().filter(marks).filter(|k| k.scope.has_trial(device, op));
    let known: Vec<_> = known.collect();
    let skips = claims.skips.iter().filter(|s| s.when.is_always() && s.scope.has_trial(device, op));
    let skips: Vec<_> = skips.collect();
    let constraints: Vec<_> = claims.constraints.iter().filter(|c| c.is_of(device, op)).collect();
    let table = claims.table(device, op);
    let square = |place: CellId<'a>| {
        let is_skipped = !catalog.devices[device].dtypes.contains(&place.signature.dtype)
            || skips.iter().any(|skip| skip.scope.contains(place));
        let workaround = claims.workarounds.iter().find(|workaround| workaround.covers(place));
        let mark = if is_skipped {
            Mark::Skipped
        } else {
            mark(place, table, &known, workaround.is_some())
        };
        let mark = if claims.record.is_unjudged(place) { mark.unjudged() } else { mark };
        let caveats = Caveats {
            constrained: constraints.iter().any(|c| c.declared.covers(place.signature.dtype)),
            by_workaround: workaround.is_some(),
            lossy: workaround.is_some_and(|workaround| workaround.workaround.accepts_loss),
        };
        let (group, pass, signature) = (catalog.ops[op].group, place.pass, place.signature);
        Square { device, op, group, pass, signature, mark, caveats }
    };
    catalog.cells_of(device, op).map(square).collect()
}

fn mark(
    place: CellId<'_>,
    table: Option<&ClaimTable>,
    known: &[&KnownEntry],
    by_workaround: bool,
) -> Mark {
    let key = place.key();
    let claim = table.into_iter().flat_map(ClaimTable::sets).find(|part| part.cells.contains(&key));
    // A cell that is not claimed may simply be refused, unless an entry names it.
    let names_it = |scope: &Scope| {
        let names_roles =
            place.signature.with.is_empty() || matches!(scope.with, Signatures::Roles(_));
        scope.ops.is_some() && scope.dtypes.is_some() && names_roles
    };
    let applies = |scope: &Scope| {
        scope.contains(place) && (claim.is_some() || by_workaround || names_it(scope))
    };
    let mut defects = Vec::new();
    for known in known.iter().filter(|known| applies(&known.scope)) {
        let is_named = |f: &&Family| known.families.as_ref().is_none_or(|named| named.contains(f));
        for &family in Family::ALL.iter().filter(is_named) {
            defects.extend(known.statuses.iter().map(|&status| (status, family)));
        }
    }
    match (claim, Mark::of_defects(defects)) {
        (_, Some(broken @ Mark::Broken(_))) => broken,
        (_, defect) if by_workaround => defect.unwrap_or(Mark::Claimed),
        (None, _) => Mark::Unclaimed,
        (Some(part), _) if !part.when.is_always() => Mark::ClaimedSomewhere,
        (Some(_), defect) => defect.unwrap_or(Mark::Claimed),
    }
}

fn conditional(claims: &Claims, catalog: &Catalog) -> Vec<Note> {
    let mut notes = Vec::new();
    for ((device, op), table) in &claims.tables {
        for part in table.sets().filter(|part| !part.when.is_always()) {
            let places = catalog.cells_of(device, op).filter(|p| part.cells.contains(&p.key()));
            let (scopes, when) = (cover(places, catalog), part.when.to_string());
            notes.extend(scopes.iter().map(|scope| note(&when, scope, String::new())));
        }
    }
    notes
}

fn constraints(claims: &Claims) -> Vec<Note> {
    let note = |ConstraintEntry { op, declared, .. }: &ConstraintEntry| Note {
        text: declared.rule.to_string(),
        devices: declared.device.clone(),
        ops: op.clone(),
        dtypes: declared.dtypes.as_ref().map_or("all".into(), list),
        detail: String::new(),
    };
    claims.constraints.iter().map(note).collect()
}

/// The code declares a workaround once for each op, and those that are alike share a note.
fn workarounds(claims: &Claims, catalog: &Catalog) -> Vec<Note> {
    let mut alike = BTreeMap::<_, Vec<CellId<'_>>>::new();
    for workaround @ WorkaroundEntry { workaround: detour, .. } in &claims.workarounds {
        let texts = (format!("{}: {}", detour.name, detour.reason), method(detour));
        alike.entry(texts).or_default().extend(workaround.cells(catalog));
    }
    let notes = alike.into_iter().flat_map(|((text, method), places)| {
        cover(places, catalog).into_iter().map(move |scope| note(&text, &scope, method.clone()))
    });
    notes.collect()
}

fn method(detour: &Detour) -> String {
    let Some(to) = detour.cast else { return "a switch in the adapter".into() };
    let roles = detour.roles.as_ref().map_or("the data".into(), list);
    let loss = if detour.accepts_loss { ", and accepts a loss" } else { "" };
    format!("casts {roles} to {to}{loss}")
}

fn skipped(claims: &Claims, catalog: &Catalog) -> Vec<Note> {
    let when = |when: &When| if when.is_always() { "always".into() } else { when.to_string() };
    let stated = claims.skips.iter().map(|skip| note(&skip.reason, &skip.scope, when(&skip.when)));
    let unprobed = catalog.devices.values().filter_map(|device| {
        let dtypes: Vec<_> = DType::ALL.iter().filter(|d| !device.dtypes.contains(d)).collect();
        (!dtypes.is_empty()).then(|| Note {
            text: UNPROBED_DTYPE.into(),
            devices: device.name.clone(),
            ops: "all".into(),
            dtypes: list(dtypes),
            detail: when(&When::default()),
        })
    });
    stated.chain(unprobed).collect()
}

fn symptoms(known: &KnownEntry) -> String {
    let mut text = match known.disclaimed {
        true => "the device disclaims the dtype, and any op may give garbage in it".into(),
        false => list(&known.statuses).replace(", ", " or "),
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

fn note(text: &str, scope: &Scope, detail: String) -> Note {
    fn named(names: &Option<BTreeSet<impl Display>>) -> String {
        names.as_ref().map_or("all".into(), list)
    }
    let mut dtypes = named(&scope.dtypes);
    match &scope.with {
        Signatures::Plain => {}
        Signatures::Any => dtypes += ", mixed too",
        Signatures::Roles(roles) => {
            dtypes.extend(roles.iter().map(|(role, others)| format!("; {role}: {}", list(others))));
        }
    }
    if scope.passes.contains(&Pass::Backward) {
        dtypes += &format!(" ({})", list(&scope.passes));
    }
    let (devices, ops) = (named(&scope.devices), named(&scope.ops));
    Note { text: text.to_owned(), devices, ops, dtypes, detail }
}
