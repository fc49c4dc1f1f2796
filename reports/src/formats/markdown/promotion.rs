//! The dtypes that binary ops return for each pair of operands.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, DType, Family, Pass, Status};

use super::{Mark, Page, escape, group};
use crate::Results;
use crate::text::list;

/// The text for each pair of `input` and `other` that the op takes.
type Table = BTreeMap<(DType, DType), String>;

/// Adds the tables of each device. Ops that promote alike share one.
pub(super) fn tables(page: &mut Page, results: &Results) {
    let forward = results.cells.iter().filter(|cell| cell.pass == Pass::Forward);
    let trials = group(forward.map(|cell| ((&cell.device, &cell.op), cell)));
    let tables = trials.into_iter().filter_map(|((device, op), cells)| {
        // In ops such as `matmul`, `other` only ever has another float dtype, and no rule applies.
        let pairs_integers =
            |cell: &&Cell| cell.signature.with.get("other").is_some_and(|other| !other.is_float());
        let table: Table = cells.iter().filter_map(|cell| entry(cell)).collect();
        let is_binary = cells.iter().any(pairs_integers)
            || results.groups.get(op).is_some_and(|group| group == "binary");
        (is_binary && table.keys().any(|(a, b)| a != b)).then_some(((device, table), op))
    });
    let mut tables = Vec::from_iter(group(tables));
    tables.sort_by(|a, b| (a.0.0, &a.1).cmp(&(b.0.0, &b.1)));
    if !tables.is_empty() {
        page.block(
            "## Promotion\n\nThe dtype that came back for each pair of operands. It is bold where \
             the result is wrong, or has another dtype than the backend's rule gives.",
        );
    }
    for ((device, table), ops) in tables {
        let dtypes: BTreeSet<DType> = table.keys().flat_map(|&(a, b)| [a, b]).collect();
        let row = |&input: &DType| {
            let text = |&other: &DType| {
                table.get(&(input, other)).map_or(Mark::Refused.symbol(), String::clone)
            };
            [input.to_string()].into_iter().chain(dtypes.iter().map(text)).collect()
        };
        let names = dtypes.iter().map(|dtype| dtype.name());
        let header: Vec<&str> = ["input ↓ other →"].into_iter().chain(names).collect();
        let title = format!("### {} on {}", escape(&list(ops)), escape(device));
        page.table(&title, &header, dtypes.iter().map(row).collect());
    }
}

fn entry(cell: &Cell) -> Option<((DType, DType), String)> {
    let (input, roles) = (cell.signature.dtype, &cell.signature.with);
    let other = if roles.is_empty() { input } else { *roles.get("other")? };
    let output = cell.outputs.first()?;
    let is_wrong =
        cell.findings.iter().any(|f| (f.status, f.family) == (Status::Wrong, Family::Basic));
    Some(((input, other), if is_wrong { format!("**{output}**") } else { output.to_string() }))
}
