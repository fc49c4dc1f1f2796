//! Applies the steps of blessing to the text of a claims file, one after the other.

use std::mem;
use std::path::Path;

use opinfo_core::Cell;
use opinfo_reports::files::{saved_like, with_plain_lines};
use toml_edit::DocumentMut;

use super::error::BlessError;
use super::{claims, constraints, editor, known, returns, workarounds};
use crate::claims::gate::{Gate, GateContext, GateOutcome};
use crate::claims::model::Claims;
use crate::claims::read::{FORMAT, read_claims};
use crate::config::BlessLevel;

/// Which part of the claims file is updated.
#[derive(Debug, Clone, Copy)]
pub enum BlessStage {
    /// Constraints and workarounds. They decide which samples a cell gets, so the cells must be
    /// measured again after a change.
    Declarations,
    /// Claims and known entries.
    Claims,
}

/// One kind of edit. It returns whether it changed the document.
type Step = fn(&mut DocumentMut, Gate<'_>, &GateOutcome<'_>) -> bool;

fn steps(level: BlessLevel, stage: BlessStage) -> &'static [Step] {
    match (stage, level) {
        (BlessStage::Declarations, BlessLevel::Claims) => {
            &[constraints::remove_stale, workarounds::remove_obsolete]
        }
        (BlessStage::Declarations, BlessLevel::All) => &[
            constraints::remove_stale,
            workarounds::remove_obsolete,
            constraints::add_missing,
            workarounds::remove_insufficient,
            workarounds::accept_losses,
        ],
        (BlessStage::Claims, BlessLevel::Claims) => {
            &[claims::update, returns::update, known::remove_stale]
        }
        (BlessStage::Claims, BlessLevel::All) => {
            &[claims::update, returns::update, known::remove_stale, known::add_unknown_defects]
        }
    }
}

/// The new text of the claims file at `path`, or `None` if its `original` text needs no change.
pub fn update_claims(
    level: BlessLevel,
    stage: BlessStage,
    original: &str,
    path: &Path,
    context: &GateContext,
    cells: &[Cell],
) -> Result<Option<String>, BlessError> {
    let mut claims = read_claims(original, path, &context.catalog)?;
    let mut text = with_plain_lines(original);
    let mut changed = false;
    // The text is read again after each edit. The next step then has the right index for every
    // entry, and an edit that breaks the file is caught before anything is written.
    for step in steps(level, stage) {
        let mut document = editor::parse(&with_format_line(&text)).map_err(|error| {
            BlessError::NotEditable { path: path.to_owned(), error: Box::new(error) }
        })?;
        let gate = Gate::new(context, &claims);
        if step(&mut document, gate, &gate.check(cells)) {
            (text, changed) = (document.to_string(), true);
            claims = read_claims(&text, path, &context.catalog).map_err(BlessError::WouldDamage)?;
        }
    }
    Ok(changed.then(|| saved_like(original, &text)))
}

/// Adds the line `format = 1` to a text that is blank or has only comments.
fn with_format_line(text: &str) -> String {
    let mut lines = text.lines().map(str::trim);
    match lines.any(|line| !line.is_empty() && !line.starts_with('#')) {
        true => text.to_owned(),
        false => format!("{}\nformat = {FORMAT}\n", text.trim_end()).trim_start().to_owned(),
    }
}

/// Removes from a trial's outcome what blessing will correct after the last trial, so that the
/// trial fails only for the rest.
pub fn retain_unblessable(level: BlessLevel, outcome: &mut GateOutcome<'_>, claims: &Claims) {
    let is_in_code = |cell: &&Cell| claims.is_in_code(&cell.device, &cell.op);
    outcome.missing_claims.retain(is_in_code);
    outcome.false_claims.retain(is_in_code);
    outcome.other_returns.retain(|other| is_in_code(&other.cell));
    outcome.stale.clear();
    outcome.unjudged.clear();
    if level == BlessLevel::All {
        outcome.grown.clear();
        let mut defects = mem::take(&mut outcome.defects);
        defects.retain(|defect| outcome.needs_constraint_in_code(defect, claims));
        outcome.defects = defects;
    }
}
