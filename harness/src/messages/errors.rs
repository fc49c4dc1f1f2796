//! How an error that ends the run is shown, and the texts of the errors that take several lines.

use std::collections::BTreeSet;
use std::fmt::Display;

use opinfo_core::Cell;
use opinfo_reports::text::{clip, count, short_list};

use super::cells::{finding_details, name_of};
use super::text::{MAX_LISTED, brief_list, sanitize};
use crate::config::Shard;

const MAX_HEADLINE_CHARS: usize = 400;

/// The last thing that a run prints if it could not be made.
pub fn for_console(error: &impl Display) -> String {
    format!("error: {}", sanitize(&error.to_string()))
}

/// The first line of an error, for a result file. Later lines may hold whatever a worker printed.
pub fn headline(error: &impl Display) -> String {
    let text = error.to_string();
    clip(&sanitize(text.lines().next().unwrap_or_default()), MAX_HEADLINE_CHARS)
}

/// `example` is one of the refused cells.
pub fn refuses_everything(example: &Cell, is_partial_run: bool) -> String {
    let Cell { device, op, .. } = example;
    let mut lines = vec![format!(
        "the worker refuses every call on device {device}, in every op and dtype, so it is taken \
         to be broken. {op} in {}:",
        name_of(example)
    )];
    lines.extend(example.findings.iter().take(1).flat_map(finding_details));
    let mut text = lines.join("\n  ");
    if is_partial_run {
        text += "\nThis was only part of a run. If these ops are really gone, bless a whole one.";
    }
    text
}

/// `trials` and `shards` are the ones that no part of a merge has.
pub fn missing_parts(backend: &str, trials: &BTreeSet<String>, shards: &[Shard]) -> String {
    let names = trials.iter().map(|trial| format!("{backend}::{trial}"));
    let (number, names) = (count(trials.len(), "trial"), short_list(names, 4 * MAX_LISTED));
    let mut text = format!("the parts of {backend} lack {number}: {names}");
    if !shards.is_empty() {
        text += &format!("\n  no part is shard {}", brief_list(shards));
    }
    text + "\n  add the other parts, or pass --partial to join only these"
}
