//! Reads the `[[known]]`, `[[skip]]` and `[[workaround]]` entries.

use opinfo_core::{
    DType, Family, Pass, Status, SymptomKind, UnknownName, Workaround, parse_dtypes,
};

use super::error::{ClaimsError, ClaimsProblem};
use super::node::{Fields, Node, parse_one};
use super::scope::read_scope;
use super::when::read_when;
use crate::claims::model::{KnownEntry, SkipEntry, WorkaroundEntry};
use crate::suite::{Catalog, Scope, Signatures};

const SKIP_KEYS: &[&str] = &["reason", "ops", "devices", "pass", "dtypes", "with", "when"];
/// A known entry takes these keys in addition to those of a skip.
const KNOWN_KEYS: &[&str] =
    &["status", "families", "symptoms", "samples", "sometimes", "disclaimed", "intended"];
/// An entry with `disclaimed = true` is about a whole device, so it takes none of these keys.
const NARROWING_KEYS: &[&str] =
    &["ops", "pass", "with", "status", "families", "symptoms", "samples", "intended"];
const WORKAROUND_KEYS: &[&str] = &[
    "name",
    "reason",
    "ops",
    "devices",
    "dtypes",
    "targets",
    "cast",
    "roles",
    "switch",
    "accept_loss",
];

pub fn read_known(node: Node<'_>, catalog: &Catalog) -> Result<KnownEntry, ClaimsError> {
    let fields = node.fields(&[SKIP_KEYS, KNOWN_KEYS].concat())?;
    if fields.flag("disclaimed")? {
        return read_disclaimed(node, &fields, catalog);
    }
    let known = KnownEntry {
        reason: read_reason(&fields)?,
        intended: fields.get("intended").map(read_words).transpose()?,
        scope: read_scope(&fields, catalog, None)?,
        statuses: fields.required("status")?.nonempty_names(parse_status)?,
        families: fields.names("families", parse_one::<Family>)?,
        symptoms: fields.names("symptoms", parse_one::<SymptomKind>)?,
        samples: fields.names("samples", parse_sample)?,
        sometimes: fields.flag("sometimes")?,
        disclaimed: false,
        is_recorded: false,
        when: read_when(&fields)?,
        source: node.source(),
    };
    let has_result =
        |status| matches!(status, &Status::Wrong | Status::Imprecise | Status::Partial);
    if known.intended.is_some() && !known.statuses.iter().all(has_result) {
        return Err(node.error(ClaimsProblem::IntendedFailure));
    }
    check_has_cells(node, &known.scope, catalog)?;
    Ok(known)
}

fn read_disclaimed(
    node: Node<'_>,
    fields: &Fields<'_>,
    catalog: &Catalog,
) -> Result<KnownEntry, ClaimsError> {
    if let Some(extra) = NARROWING_KEYS.iter().find_map(|key| fields.get(key)) {
        return Err(extra.error(ClaimsProblem::KeyWithDisclaimed { key: extra.key.to_owned() }));
    }
    let dtypes = fields.required("dtypes")?.nonempty_names(parse_dtypes)?;
    let (sometimes, when) = (fields.flag("sometimes")?, read_when(fields)?);
    let (reason, scope) = (read_reason(fields)?, read_scope(fields, catalog, None)?);
    let known = KnownEntry::for_disclaimed(reason, scope.devices, dtypes);
    Ok(KnownEntry { sometimes, when, source: node.source(), ..known })
}

pub fn read_skip(node: Node<'_>, catalog: &Catalog) -> Result<SkipEntry, ClaimsError> {
    let fields = node.fields(SKIP_KEYS)?;
    let mut scope = read_scope(&fields, catalog, None)?;
    // A known entry should excuse as little as possible, so it defaults to the plain forward cell.
    // A skip must keep every call away from the kernel, so it defaults to all cells.
    if fields.get("pass").is_none() {
        scope.passes.extend(Pass::ALL);
    }
    if fields.get("with").is_none() {
        scope.with = Signatures::Any;
    }
    check_has_cells(node, &scope, catalog)?;
    Ok(SkipEntry { reason: read_reason(&fields)?, scope, when: read_when(&fields)? })
}

/// `index` counts the `[[workaround]]` entries of the file.
pub fn read_workaround(
    node: Node<'_>,
    index: usize,
    catalog: &Catalog,
) -> Result<WorkaroundEntry, ClaimsError> {
    let fields = node.fields(WORKAROUND_KEYS)?;
    for key in ["ops", "devices", "dtypes"] {
        fields.required(key)?;
    }
    let scope = read_scope(&fields, catalog, None)?;
    let dtype = |node: Node<'_>| node.text()?.parse::<DType>().map_err(|error| node.error(error));
    let cast = fields.get("cast").map(dtype).transpose()?;
    if cast.is_some() == fields.flag("switch")? {
        return Err(node.error(ClaimsProblem::CastOrSwitch));
    }
    // The roles are checked later, when the workaround is applied to each of its ops.
    let role = |name: &str| Ok::<_, UnknownName>([name.trim().to_lowercase()]);
    let workaround = Workaround {
        name: fields.required("name")?.text()?.trim().to_owned(),
        reason: read_reason(&fields)?,
        dtypes: scope.dtypes.into_iter().flatten().collect(),
        targets: fields.names("targets", parse_dtypes)?.map(Vec::from_iter),
        cast,
        roles: fields.names("roles", role)?.map(Vec::from_iter),
        accepts_loss: fields.flag("accept_loss")?,
    };
    Ok(WorkaroundEntry {
        workaround,
        ops: scope.ops.unwrap_or_default(),
        devices: scope.devices.unwrap_or_default(),
        source: node.source(),
        entry: Some(index),
    })
}

fn read_reason(fields: &Fields<'_>) -> Result<String, ClaimsError> {
    read_words(fields.required("reason")?)
}

fn read_words(node: Node<'_>) -> Result<String, ClaimsError> {
    match node.text()?.trim() {
        "" => Err(node.error(ClaimsProblem::EmptyText { key: node.key.to_owned() })),
        words => Ok(words.to_owned()),
    }
}

/// Parses a status that a known entry can excuse. That includes `refused`, which is a defect in a
/// dtype that the device advertises.
fn parse_status(name: &str) -> Result<[Status; 1], Box<ClaimsProblem>> {
    let can_be_defect = |status: &Status| status.is_defect() || *status == Status::Refused;
    let defects = Status::ALL.iter().copied().filter(can_be_defect);
    match name.parse::<Status>() {
        Ok(status) if can_be_defect(&status) => Ok([status]),
        Ok(status) => Err(ClaimsProblem::NotADefect { status, defects: defects.collect() }.into()),
        Err(_) => Err(UnknownName::new("status", name, defects.map(Status::name)).into()),
    }
}

fn parse_sample(name: &str) -> Result<[String; 1], Box<ClaimsProblem>> {
    let name = name.trim().to_owned();
    if name.is_empty() || name.contains('/') {
        return Err(ClaimsProblem::InvalidSample { name }.into());
    }
    Ok([name])
}

fn check_has_cells(entry: Node<'_>, scope: &Scope, catalog: &Catalog) -> Result<(), ClaimsError> {
    match catalog.cells_in(scope).next() {
        Some(_) => Ok(()),
        None => Err(entry.error(ClaimsProblem::NoCells { table: entry.key.to_owned() })),
    }
}
