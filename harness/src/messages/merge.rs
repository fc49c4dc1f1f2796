//! What merging says.

use std::path::PathBuf;

use opinfo_reports::text::{count, short_list};
use opinfo_reports::{Results, gate, terminal};

use super::summary::{partial, paths};
use super::{LONGEST_LIST, safe};
use crate::config::shard::Shard;

pub fn merged(results: &Results, written: &[PathBuf]) -> String {
    let failures = gate::failures(results);
    let mut lines: Vec<String> = failures
        .iter()
        .map(|f| format!("---- {} ----\n{}\n", gate::heading(f), f.message))
        .collect();
    lines.push(terminal::summary(results));
    lines.extend(partial(results));
    lines.push(format!("wrote {}", paths(written)));
    lines.push(match failures.len() {
        0 => format!("{}: the gate passes", results.backend),
        number => format!("{}: the gate fails, with {}", results.backend, count(number, "failure")),
    });
    safe(&lines.join("\n"))
}

/// `shards` are those that were given.
pub fn missing_parts(results: &Results, shards: &[Shard]) -> String {
    let Results { backend, missing, .. } = results;
    let trials =
        short_list(missing.iter().map(|trial| format!("{backend}::{trial}")), 4 * LONGEST_LIST);
    let mut text =
        format!("the parts of {backend} lack {}: {trials}", count(missing.len(), "trial"));
    let others = short_list(Shard::others(shards), LONGEST_LIST);
    if !others.is_empty() {
        text += &format!("\n  no part is shard {others}");
    }
    text + "\n  add the other parts, or pass --partial to join only these"
}
