//! Reads `[[known]]` and `[[skip]]` entries.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Family, Pass, Status, SymptomKind, UnknownName, parse_dtypes};

use super::node::{Fields, Node};
use super::{Known, Skip, When};
use crate::suite::catalog::{Catalog, resolve};
use crate::suite::scope::{Scope, With};

const SKIP_KEYS: &[&str] = &["reason", "ops", "devices", "pass", "dtypes", "with", "when"];
const KNOWN_KEYS: &[&str] =
    &["status", "families", "symptoms", "samples", "sometimes", "disclaimed"];
/// An entry for a disclaimed dtype is about a whole device.
const NARROWING_KEYS: [&str; 7] =
    ["ops", "pass", "with", "status", "families", "symptoms", "samples"];

pub(super) fn known(node: Node<'_>, catalog: &Catalog) -> Result<Known, String> {
    let fields = node.fields(&[SKIP_KEYS, KNOWN_KEYS].concat())?;
    if fields.flag("disclaimed")? {
        return disclaimed(node, &fields, catalog);
    }
    let known = Known {
        reason: reason(&fields)?,
        scope: scope(&fields, catalog, None)?,
        statuses: fields.required("status")?.some_names(defect)?,
        families: fields.list("families", family)?,
        symptoms: fields.list("symptoms", |name| name.parse::<SymptomKind>().map(|kind| [kind]))?,
        samples: fields.list("samples", sample)?,
        sometimes: fields.flag("sometimes")?,
        disclaimed: false,
        is_recorded: false,
        when: When::read(fields.get("when"))?,
        source: node.source(),
    };
    check_names_a_cell(node, &known.scope, catalog)?;
    Ok(known)
}

fn disclaimed(node: Node<'_>, fields: &Fields<'_>, catalog: &Catalog) -> Result<Known, String> {
    if let Some(key) = NARROWING_KEYS.iter().find_map(|key| fields.get(key)) {
        let name = key.key;
        return Err(key.error(format_args!("an entry with `disclaimed = true` takes no `{name}`")));
    }
    let dtypes = fields.required("dtypes")?.some_names(parse_dtypes)?;
    Ok(Known {
        sometimes: fields.flag("sometimes")?,
        when: When::read(fields.get("when"))?,
        source: node.source(),
        ..Known::of_disclaimed(reason(fields)?, scope(fields, catalog, None)?.devices, dtypes)
    })
}

pub(super) fn skip(node: Node<'_>, catalog: &Catalog) -> Result<Skip, String> {
    let fields = node.fields(SKIP_KEYS)?;
    let mut scope = scope(&fields, catalog, None)?;
    // An excuse should be narrow, but a skip must keep every call away from the kernel.
    if fields.get("pass").is_none() {
        scope.passes.extend(Pass::ALL);
    }
    if fields.get("with").is_none() {
        scope.with = With::Any;
    }
    check_names_a_cell(node, &scope, catalog)?;
    Ok(Skip { reason: reason(&fields)?, scope, when: When::read(fields.get("when"))? })
}

pub(super) fn family(name: &str) -> Result<[Family; 1], UnknownName> {
    name.parse().map(|family| [family])
}

/// Reads the keys that name cells. `op` is the op whose claims they stand in, if any.
pub(super) fn scope(
    fields: &Fields<'_>,
    catalog: &Catalog,
    op: Option<&str>,
) -> Result<Scope, String> {
    let owned = |name: &str| [name.to_owned()];
    let ops = fields.list("ops", |name| catalog.op_named(name).map(owned))?;
    let device = |name: &str| resolve("device", name, catalog.devices.keys()).map(owned);
    let passes = fields.list("pass", |name| name.parse::<Pass>().map(|pass| [pass]))?;
    let roles = || {
        let meant = match (op, &ops) {
            (Some(op), _) => vec![&catalog.ops[op]],
            (None, Some(ops)) => ops.iter().map(|op| &catalog.ops[op]).collect(),
            (None, None) => catalog.ops.values().collect(),
        };
        meant.into_iter().flat_map(|op| &op.roles).map(String::as_str)
    };
    Ok(Scope {
        passes: passes.unwrap_or_else(|| [Pass::Forward].into()),
        with: fields.get("with").map_or(Ok(With::Plain), |node| with(node, &roles().collect()))?,
        dtypes: fields.list("dtypes", parse_dtypes)?,
        devices: fields.list("devices", device)?,
        ops,
    })
}

fn with(node: Node<'_>, valid: &BTreeSet<&str>) -> Result<With, String> {
    match node.value.as_str() {
        Some(text) if text.trim().eq_ignore_ascii_case("any") => return Ok(With::Any),
        _ if !node.value.is_table() => return Err(node.mistyped("a table of roles, or \"any\",")),
        _ => {}
    }
    let mut roles = BTreeMap::new();
    for member in node.members()? {
        let role = resolve("role", member.key, valid).map_err(|error| match valid.len() {
            0 => member.error(format_args!("{error}: no role has a dtype of its own here")),
            _ => member.error(error),
        })?;
        if roles.insert(role.to_owned(), member.some_names(parse_dtypes)?).is_some() {
            return Err(member.error(format_args!("`{role}` is given twice")));
        }
    }
    Ok(if roles.is_empty() { With::Plain } else { With::Roles(roles) })
}

pub(super) fn reason(fields: &Fields<'_>) -> Result<String, String> {
    let node = fields.required("reason")?;
    match node.text()?.trim() {
        "" => Err(node.error("`reason` is empty")),
        reason => Ok(reason.to_owned()),
    }
}

fn defect(name: &str) -> Result<[Status; 1], String> {
    // A refusal is one where the device advertises the dtype.
    let can_be_one = |status: &Status| status.is_defect() || *status == Status::Refused;
    let defects = || Status::ALL.iter().filter(|s| can_be_one(s)).map(|status| status.name());
    match name.parse::<Status>() {
        Ok(status) if can_be_one(&status) => Ok([status]),
        Ok(status) => Err(format!(
            "{status} is not a defect, so it needs no entry (defects: {})",
            opinfo_reports::text::list(defects())
        )),
        Err(_) => Err(UnknownName::new("status", name, defects()).to_string()),
    }
}

fn sample(name: &str) -> Result<[String; 1], String> {
    match name.trim() {
        name if name.is_empty() || name.contains('/') => Err(format!(
            "{name:?} is not the name of a sample: give the part after the last `/` of OPINFO_SAMPLE"
        )),
        name => Ok([name.to_owned()]),
    }
}

fn check_names_a_cell(node: Node<'_>, scope: &Scope, catalog: &Catalog) -> Result<(), String> {
    match catalog.within(scope).next() {
        Some(_) => Ok(()),
        None => Err(node.error(format_args!(
            "this `{}` entry names no cell: none of its ops is probed in that pass with those dtypes",
            node.key
        ))),
    }
}
