//! Reads the keys that select cells: `ops`, `devices`, `pass`, `dtypes` and `with`.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Pass, parse_dtypes};

use super::error::{ClaimsError, ClaimsProblem};
use super::node::{Fields, Node, parse_one};
use crate::suite::{Catalog, Scope, Signatures, find_name};

/// `claiming_op` is the op whose table contains the keys, if they are those of a mixed claim.
pub fn read_scope(
    fields: &Fields<'_>,
    catalog: &Catalog,
    claiming_op: Option<&str>,
) -> Result<Scope, ClaimsError> {
    let owned = |name: &str| [name.to_owned()];
    let ops = fields.names("ops", |name| catalog.find_op(name).map(owned))?;
    let passes = fields.names("pass", parse_one::<Pass>)?;
    let valid_roles = || {
        let selected = match (claiming_op, &ops) {
            (Some(op), _) => vec![&catalog.ops[op]],
            (None, Some(ops)) => ops.iter().map(|op| &catalog.ops[op]).collect(),
            (None, None) => catalog.ops.values().collect(),
        };
        selected.into_iter().flat_map(|op| &op.roles).map(String::as_str).collect()
    };
    let with = fields.get("with").map(|node| read_with(node, &valid_roles())).transpose()?;
    let device = |name: &str| find_name("device", name, catalog.devices.keys()).map(owned);
    Ok(Scope {
        passes: passes.unwrap_or_else(|| [Pass::Forward].into()),
        with: with.unwrap_or(Signatures::Plain),
        dtypes: fields.names("dtypes", parse_dtypes)?,
        devices: fields.names("devices", device)?,
        ops,
    })
}

fn read_with(node: Node<'_>, valid_roles: &BTreeSet<&str>) -> Result<Signatures, ClaimsError> {
    if node.value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case("any")) {
        return Ok(Signatures::Any);
    }
    if !node.value.is_table() {
        return Err(node.wrong_type("a table of roles, or \"any\","));
    }
    let mut roles = BTreeMap::new();
    for member in node.members()? {
        let role = match find_name("role", member.key, valid_roles) {
            Ok(role) => role.to_owned(),
            Err(error) if valid_roles.is_empty() => {
                return Err(member.error(ClaimsProblem::NoRoles(error)));
            }
            Err(error) => return Err(member.error(error)),
        };
        if roles.insert(role.clone(), member.nonempty_names(parse_dtypes)?).is_some() {
            return Err(member.error(ClaimsProblem::DuplicateRole { role }));
        }
    }
    Ok(if roles.is_empty() { Signatures::Plain } else { Signatures::Roles(roles) })
}
