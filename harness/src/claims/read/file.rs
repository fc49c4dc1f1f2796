//! Reads the top level of the claims file.

use std::path::Path;

use opinfo_core::Family;
use opinfo_reports::files::with_plain_lines;

use super::code::claims_in_code;
use super::conventions::read_conventions;
use super::entries::{read_known, read_skip, read_workaround};
use super::error::{ClaimsError, ClaimsProblem};
use super::node::{Node, TomlFile, parse_one};
use super::table::read_op;
use crate::claims::model::Claims;
use crate::suite::Catalog;

/// The version of the claims file that this release reads and writes.
pub const FORMAT: i64 = 1;
const KEYS: &[&str] = &["format", "gate", "conventions", "op", "workaround", "known", "skip"];

/// Gathers the claims in the code and those in `text`, which is the content of the claims file at
/// `path`. The text is empty if there is no such file. The result has an empty record.
pub fn read_claims(text: &str, path: &Path, catalog: &Catalog) -> Result<Claims, ClaimsError> {
    let mut claims = claims_in_code(catalog)?;
    let text = with_plain_lines(text);
    let file = TomlFile::parse(&text, path)?;
    if file.root().members()?.is_empty() {
        return Ok(claims);
    }
    // The format comes first, because a newer file may have keys that this release does not know.
    check_format(file.root())?;
    let fields = file.root().fields(KEYS)?;
    if let Some(gate) = fields.get("gate") {
        claims.gated_families = gate.names(parse_one::<Family>)?;
    }
    for node in fields.tables("conventions")? {
        claims.rules.push(read_conventions(node, catalog)?);
    }
    for ops in fields.get_all("op") {
        for op in ops.members()? {
            read_op(&mut claims, op, op.key.trim(), &[ops.key, op.key], catalog)?;
        }
    }
    for (index, node) in fields.tables("workaround")?.into_iter().enumerate() {
        claims.workarounds.push(read_workaround(node, index, catalog)?);
    }
    for node in fields.tables("known")? {
        claims.known.push(read_known(node, catalog)?);
    }
    for node in fields.tables("skip")? {
        claims.skips.push(read_skip(node, catalog)?);
    }
    Ok(claims)
}

fn check_format(root: Node<'_>) -> Result<(), ClaimsError> {
    let is_format = |node: &Node<'_>| node.key.trim().eq_ignore_ascii_case("format");
    let Some(node) = root.members()?.into_iter().find(is_format) else {
        // If `format` is misspelled, the error about the unknown key is the more helpful one.
        root.fields(KEYS)?;
        return Err(root.error(ClaimsProblem::MissingFormat { supported: FORMAT }));
    };
    let supported = FORMAT;
    match node.integer()? {
        FORMAT => Ok(()),
        found @ ..FORMAT => Err(node.error(ClaimsProblem::InvalidFormat { found, supported })),
        found => Err(node.error(ClaimsProblem::NewerFormat { found, supported })),
    }
}
