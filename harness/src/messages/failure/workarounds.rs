//! Workarounds that are obsolete, insufficient or lossy.

use opinfo_core::{Cell, Need};
use opinfo_reports::text::escape_controls;

use super::message::FailureMessage;
use crate::claims::gate::WorkaroundFault;
use crate::claims::model::{Claims, WorkaroundEntry};
use crate::messages::cells::{name_of, names_of};
use crate::messages::commands::Commands;
use crate::messages::text::MAX_LISTED;

/// The cells of `fault` must belong to one trial.
pub fn fault(
    commands: Commands<'_>,
    claims: &Claims,
    fault: &WorkaroundFault<'_>,
) -> FailureMessage {
    let WorkaroundFault { need, cells, .. } = fault;
    let WorkaroundEntry { workaround, source, entry, .. } = &claims.workarounds[fault.workaround];
    let (Cell { device, op, .. }, names) = (cells[0], names_of(cells));
    let take_out = format!("take {names} out of the workaround for {op} on {device}");
    let (problem, fix) = match need {
        Need::Obsolete => ("no longer needs it", take_out),
        Need::Insufficient => ("fails even with it", format!("mend the kernel, or {take_out}")),
        _ => {
            let accept = if entry.is_some() { "accept_loss = true" } else { ".accept_loss()" };
            ("loses by it", format!("cast to a dtype that holds every value, or add `{accept}`"))
        }
    };
    let name = &workaround.name;
    let mut lines = vec![
        format!("the workaround {name:?} is {need}: {op} on {device} {problem} in {names}."),
        format!("reason: {}", escape_controls(&workaround.reason)),
    ];
    lines.extend(cells.iter().take(MAX_LISTED).filter_map(|cell| {
        let detail = cell.workaround.as_ref()?.detail.as_ref()?;
        Some(format!("{}: {}", name_of(cell), escape_controls(detail)))
    }));
    lines.extend([format!("--> {source}"), format!("fix: {fix}")]);
    if *need != Need::Obsolete {
        lines.push(format!("rerun: {}", commands.sample(device, op, &name_of(cells[0]))));
    }
    FailureMessage::new(&lines, source)
}
