//! Derives `SUPPORT.md` from the claims, skips and known entries, whatever the machine.

use std::collections::BTreeSet;
use std::fmt::Display;

use opinfo_core::{DType, Family, Pass};
use opinfo_reports::markdown::{Mark, Note, Square, Support};
use opinfo_reports::text::list;

use crate::catalog::{Catalog, Place};
use crate::claims::{Claims, Known, Part, When};
use crate::scope::{Scope, With, cover};

pub const FILE_NAME: &str = "SUPPORT.md";

pub fn render(claims: &Claims, catalog: &Catalog) -> String {
    let has_claims = |device: &&str| claims.tables.keys().any(|(claimed, _)| claimed == device);
    let (devices, unclaimed_devices): (Vec<&str>, _) =
        catalog.devices.keys().map(String::as_str).partition(has_claims);
    let trials = catalog.trials().filter(|(device, _)| devices.contains(device));
    let support = Support {
        backend: &catalog.backend,
        squares: trials.flat_map(|(device, op)| squares(device, op, claims, catalog)).collect(),
        unclaimed_devices,
        conditional: conditional(claims, catalog),
        known: claims.known.iter().map(|k| note(&k.reason, &k.scope, symptoms(k))).collect(),
        skipped: skipped(claims, catalog),
        not_covered: catalog.not_covered.clone(),
    };
    support.render()
}

fn squares<'a>(
    device: &'a str,
    op: &'a str,
    claims: &Claims,
    catalog: &'a Catalog,
) -> Vec<Square<'a>> {
    let known: Vec<_> = claims.known.iter().filter(|k| k.scope.has_trial(device, op)).collect();
    let skips = claims.skips.iter().filter(|s| s.when.is_always() && s.scope.has_trial(device, op));
    let skips: Vec<_> = skips.collect();
    let parts = claims.table(device, op).map_or(&[][..], |table| &table.parts);
    let square = |place: Place<'a>| {
        let is_skipped = !catalog.devices[device].dtypes.contains(&place.signature.dtype)
            || skips.iter().any(|skip| skip.scope.contains(place));
        let mark = if is_skipped { Mark::Skipped } else { mark(place, parts, &known) };
        let (group, pass, signature) = (catalog.ops[op].group, place.pass, place.signature);
        Square { device, op, group, pass, signature, mark }
    };
    catalog.places(device, op).map(square).collect()
}

fn mark(place: Place<'_>, parts: &[Part], known: &[&Known]) -> Mark {
    let mut defects = Vec::new();
    for known in known.iter().filter(|known| known.scope.contains(place)) {
        let is_named = |f: &&Family| known.families.as_ref().is_none_or(|named| named.contains(f));
        for &family in Family::ALL.iter().filter(is_named) {
            defects.extend(known.statuses.iter().map(|&status| (status, family)));
        }
    }
    let key = place.key();
    let claim = parts.iter().find(|part| part.cells.contains(&key));
    match (claim, Mark::of_defects(defects)) {
        (_, Some(broken @ Mark::Broken(_))) => broken,
        (None, _) => Mark::Unclaimed,
        (Some(part), _) if !part.when.is_always() => Mark::ClaimedSomewhere,
        (Some(_), defect) => defect.unwrap_or(Mark::Claimed),
    }
}

fn conditional(claims: &Claims, catalog: &Catalog) -> Vec<Note> {
    let mut notes = Vec::new();
    for ((device, op), table) in &claims.tables {
        for part in table.parts.iter().filter(|part| !part.when.is_always()) {
            let places = catalog.places(device, op).filter(|p| part.cells.contains(&p.key()));
            let (scopes, when) = (cover(places, catalog), part.when.to_string());
            notes.extend(scopes.iter().map(|scope| note(&when, scope, String::new())));
        }
    }
    notes
}

fn skipped(claims: &Claims, catalog: &Catalog) -> Vec<Note> {
    let when = |when: &When| if when.is_always() { "always".into() } else { when.to_string() };
    let stated = claims.skips.iter().map(|skip| note(&skip.reason, &skip.scope, when(&skip.when)));
    let unprobed = catalog.devices.values().filter_map(|device| {
        let dtypes: Vec<_> = DType::ALL.iter().filter(|d| !device.dtypes.contains(d)).collect();
        (!dtypes.is_empty()).then(|| Note {
            text: crate::wording::UNPROBED_DTYPE.into(),
            devices: device.name.clone(),
            ops: "all".into(),
            dtypes: list(dtypes),
            detail: when(&When::default()),
        })
    });
    stated.chain(unprobed).collect()
}

fn symptoms(known: &Known) -> String {
    let mut text = list(&known.statuses).replace(", ", " or ");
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
        With::Plain => {}
        With::Any => dtypes += ", mixed too",
        With::Roles(roles) => {
            dtypes.extend(roles.iter().map(|(role, others)| format!("; {role}: {}", list(others))));
        }
    }
    if scope.passes.contains(&Pass::Backward) {
        dtypes += &format!(" ({})", list(&scope.passes));
    }
    let (devices, ops) = (named(&scope.devices), named(&scope.ops));
    Note { text: text.to_owned(), devices, ops, dtypes, detail }
}

/// The number of the first line that differs, as it is and as it should be. Line ends do not count.
pub fn first_difference<'a>(text: &'a str, wanted: &'a str) -> Option<(usize, &'a str, &'a str)> {
    let lines = |text: &'a str| text.trim_start_matches('\u{feff}').trim_end().lines();
    let padded = |text| lines(text).map(Some).chain([None]);
    let (place, (is, should)) =
        padded(text).zip(padded(wanted)).enumerate().find(|(_, (a, b))| a != b)?;
    Some((place + 1, is.unwrap_or_default(), should.unwrap_or_default()))
}
