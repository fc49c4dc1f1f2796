//! Tables of type promotion: the dtype that a binary op returns for each pair of operand dtypes.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, DType, Family, Pass, Status};

use super::document::{Document, escape};
use crate::matrix::Grade;
use crate::results::Results;
use crate::text::{group, list};

/// The Markdown of the result's dtype, by the dtypes of the operands `input` and `other`.
type Promotions = BTreeMap<(DType, DType), String>;

/// Adds the tables of each device. Ops that promote in the same way share a table.
pub(super) fn tables(doc: &mut Document, results: &Results) {
    let forward = results.cells.iter().filter(|cell| cell.pass == Pass::Forward);
    let trials = group(forward.map(|cell| ((&cell.device, &cell.op), cell)));
    let tables = trials.into_iter().filter_map(|((device, op), cells)| {
        let promotions: Promotions = cells.iter().filter_map(|cell| promotion(cell)).collect();
        let mixes_dtypes = promotions.keys().any(|(input, other)| input != other);
        (mixes_dtypes && promotes(results, op, &cells)).then_some(((device, promotions), op))
    });
    let mut tables = Vec::from_iter(group(tables));
    tables.sort_by_cached_key(|((device, _), ops)| (*device, ops.clone()));
    if !tables.is_empty() {
        doc.block("## Promotion");
        doc.block(
            "The dtype that came back for each pair of operands. It is bold where the result is \
             wrong, or has another dtype than the backend's rule gives.",
        );
    }
    for ((device, promotions), ops) in tables {
        let heading = format!("### {} on {}", escape(&list(ops)), escape(device));
        table(doc, &heading, &promotions);
    }
}

/// Whether an op follows a rule of promotion. `matmul` has an operand named `other` too, but that is
/// only ever given another float dtype, and no rule applies to it.
fn promotes(results: &Results, op: &str, cells: &[&Cell]) -> bool {
    let other_is_no_float =
        |cell: &&Cell| cell.signature.with.get("other").is_some_and(|other| !other.is_float());
    results.group_of(op) == "binary" || cells.iter().any(other_is_no_float)
}

fn promotion(cell: &Cell) -> Option<((DType, DType), String)> {
    let (input, roles) = (cell.signature.dtype, &cell.signature.with);
    let other = if roles.is_empty() { input } else { *roles.get("other")? };
    let output = cell.outputs.first()?;
    let is_wrong =
        cell.findings.iter().any(|f| (f.status, f.family) == (Status::Wrong, Family::Basic));
    Some(((input, other), if is_wrong { format!("**{output}**") } else { output.to_string() }))
}

fn table(doc: &mut Document, heading: &str, promotions: &Promotions) {
    let dtypes: BTreeSet<DType> = promotions.keys().flat_map(|&(a, b)| [a, b]).collect();
    let row = |&input: &DType| {
        let result = |&other: &DType| {
            promotions.get(&(input, other)).map_or(Grade::Refused.symbol(), String::as_str)
        };
        [input.name()].into_iter().chain(dtypes.iter().map(result)).map(String::from).collect()
    };
    let names = dtypes.iter().map(|dtype| dtype.name());
    let header: Vec<&str> = ["input ↓ other →"].into_iter().chain(names).collect();
    doc.table(heading, &header, dtypes.iter().map(row).collect());
}
