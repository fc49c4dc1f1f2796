//! Workarounds that are obsolete, insufficient or lossy.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Need};
use opinfo_reports::text::{count, list, neutral, short_list};

use super::{LONGEST_LIST, Paragraph, name_of};
use crate::claims::file::{Claims, Workaround};
use crate::claims::gate::WorkaroundFault;
use crate::run::Session;

/// The paragraph of a fault whose cells are of one trial.
pub(super) fn fault(session: &Session, claims: &Claims, fault: &WorkaroundFault<'_>) -> Paragraph {
    let Workaround { detour, source, entry, .. } = &claims.workarounds[fault.workaround];
    let (cells, Cell { device, op, .. }) = (&fault.cells, fault.cells[0]);
    let names = short_list(cells.iter().map(|cell| name_of(cell)), LONGEST_LIST);
    let take_out = format!("take {names} out of the workaround for {op} on {device}");
    let (state, fix) = match fault.need {
        Need::Obsolete => (format!("no longer needs it in {names}"), take_out),
        Need::Insufficient => {
            (format!("fails even with it in {names}"), format!("mend the kernel, or {take_out}"))
        }
        _ => {
            let accept = if entry.is_some() { "accept_loss = true" } else { ".accept_loss()" };
            let fix = format!("cast to a dtype that holds every value, or add `{accept}`");
            (format!("loses by it in {names}"), fix)
        }
    };
    let mut lines = vec![
        format!("the workaround {:?} is {}: {op} on {device} {state}.", detour.name, fault.need),
        format!("reason: {}", neutral(&detour.reason)),
    ];
    lines.extend(cells.iter().take(LONGEST_LIST).filter_map(|cell| {
        let detail = cell.workaround.as_ref()?.detail.as_ref()?;
        Some(format!("{}: {}", name_of(cell), neutral(detail)))
    }));
    lines.extend([format!("--> {source}"), format!("fix: {fix}")]);
    if fault.need != Need::Obsolete {
        lines.push(format!("rerun: {}", session.rerun_command(device, op, &name_of(cells[0]))));
    }
    Paragraph::new(&lines.join("\n  "), source)
}

/// A line for each workaround that a run probed: `workaround "x": needed in 2 cells (a, b)`.
pub(super) fn summary(cells: &[Cell], ops: fn(&[&Cell]) -> String) -> Vec<String> {
    let uses = || cells.iter().filter_map(|cell| Some((cell, cell.workaround.as_ref()?)));
    let line = |name: &String| {
        let states = Need::ALL.iter().filter_map(|need| {
            let alike = uses().filter(|(_, used)| (&used.name, used.need) == (name, *need));
            let cells: Vec<&Cell> = alike.map(|(cell, _)| cell).collect();
            let text = || format!("{need} in {} ({})", count(cells.len(), "cell"), ops(&cells));
            (!cells.is_empty()).then(text)
        });
        format!("workaround {name:?}: {}", list(states))
    };
    uses().map(|(_, used)| &used.name).collect::<BTreeSet<_>>().into_iter().map(line).collect()
}
