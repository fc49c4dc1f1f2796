//! Known entries, constraints and a `SUPPORT.md` that no longer match what is measured or claimed.

use std::path::Path;

use opinfo_reports::text::{escape_controls, list};

use super::message::FailureMessage;
use super::syntax::{rust_list, toml_list};
use crate::claims::gate::{StaleConstraint, StaleEntry};
use crate::claims::model::{Claims, ConstraintEntry};
use crate::messages::cells::describe_scope;
use crate::suite::merge_scopes;

pub fn stale_entry(claims: &Claims, stale: &StaleEntry) -> FailureMessage {
    let known = &claims.known[stale.entry];
    let scopes = Vec::from_iter(merge_scopes(stale.units.clone()).iter().map(describe_scope));
    let lines = [
        format!("a known defect is stale: it no longer occurs in {}.", scopes.join("; ")),
        format!("known as: {}", escape_controls(&known.reason)),
        format!("--> {}", known.source),
        "fix: take those cells out of the entry, as OPINFO_BLESS=claims does".into(),
    ];
    FailureMessage::new(&lines, &known.source)
}

pub fn stale_constraint(claims: &Claims, stale: &StaleConstraint) -> FailureMessage {
    let ConstraintEntry { op, declared, entry } = &claims.constraints[stale.constraint];
    let (device, constraint) = (&declared.device, &declared.constraint);
    let fix = match entry {
        _ if stale.left.is_empty() => "remove the constraint".to_owned(),
        None => format!("narrow it to {}", rust_list(&stale.left)),
        Some(_) => format!("narrow it to dtypes = {}", toml_list(&stale.left)),
    };
    let lines = [
        format!("a constraint is stale: {op} on {device} no longer needs that {constraint}."),
        format!("in {}, every sample that breaks it comes back right", list(&stale.dtypes)),
        format!("--> {}", declared.source),
        format!("fix: {fix}"),
    ];
    FailureMessage::new(&lines, &declared.source)
}

/// `line` is the number of the first line of the file that differs.
pub fn outdated_support(path: &Path, line: usize, found: &str, wanted: &str) -> FailureMessage {
    let source = format!("{}:{line}", path.display());
    let lines = [
        "SUPPORT.md does not show the present claims and known defects.".into(),
        format!("--> {source}"),
        format!("it has: {found}"),
        format!("wanted: {wanted}"),
        "fix: run with OPINFO_BLESS=claims".into(),
    ];
    FailureMessage::new(&lines, &source)
}
