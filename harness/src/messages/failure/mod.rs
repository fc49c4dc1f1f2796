//! Why a trial fails. Each message says what happened, where to look, and what to change.

mod claims;
mod constraints;
mod context;
mod defects;
mod growth;
mod message;
mod outdated;
mod returns;
mod syntax;
mod workarounds;

use opinfo_core::Cell;

pub use self::context::{Detail, FailureContext};
pub use self::message::FailureMessage;
pub use self::outdated::{outdated_support, stale_entry};
pub(super) use self::returns::results_in_words;
use crate::claims::gate::GateOutcome;
use crate::claims::model::Claims;

/// One message for each reason why the `cells` of a trial fail the gate.
///
/// `outcome` refers to the entries of `checked_claims` by index. Those are not the claims in
/// `context` if blessing has changed a constraint or a workaround of the trial.
pub fn of_trial(
    context: FailureContext<'_>,
    checked_claims: &Claims,
    cells: &[Cell],
    outcome: &GateOutcome<'_>,
) -> Vec<FailureMessage> {
    let mut messages = Vec::new();
    if context.detail != Detail::Full {
        messages.push(claims::no_claims_yet(context, &cells[0], outcome));
        if context.detail == Detail::FirstRun {
            messages.extend(defects::unknown_defects(context, outcome));
        }
        return messages;
    }
    for fault in &outcome.workarounds {
        messages.push(workarounds::fault(context.commands, checked_claims, fault));
    }
    messages.extend(claims::mismatches(context, cells, outcome));
    messages.extend(returns::other_returns(context, &outcome.other_returns));
    messages.extend(defects::unknown_defects(context, outcome));
    messages.extend(growth::grown_defects(context, &outcome.grown));
    messages.extend(claims::unchecked(context, &outcome.unjudged));
    messages.extend(outcome.stale.iter().map(|stale| stale_entry(checked_claims, stale)));
    for stale in &outcome.stale_constraints {
        messages.push(outdated::stale_constraint(checked_claims, stale));
    }
    messages
}
