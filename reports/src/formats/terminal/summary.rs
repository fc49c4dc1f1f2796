//! The short report that a test run prints: about one screen for each device.

use std::collections::BTreeSet;

use opinfo_core::{DType, Pass};

use super::grid::{align, by_op};
use super::lines::{finish, legend, title_line, wrap};
use crate::matrix::{Grade, Legend, Mark, MatrixEntry, SKIP_SYMBOL, about, notes};
use crate::results::Results;
use crate::text::{group, list, short_list};

/// With more ops than this, the summary counts them instead of giving each a row.
const MAX_OP_ROWS: usize = 20;

/// Renders the forward pass of each device, without mixed dtypes.
pub fn summary(results: &Results) -> String {
    let mut lines = vec![title_line(results)];
    lines.extend(about::warnings(results));
    let mut marks = Vec::new();
    let entries = MatrixEntry::all(results).into_iter().map(|entry| (entry.device, entry));
    for (device, mut entries) in group(entries) {
        lines.push(about::device_line(results, device));
        entries.retain(|entry| entry.pass == Pass::Forward && !entry.has_mixed_dtypes());
        // A device that is set to probe two dtypes should not get fifteen columns of `skip`.
        let probed = entries.iter().filter(|entry| entry.mark.is_some());
        let probed: BTreeSet<DType> = probed.map(|entry| entry.signature.dtype).collect();
        entries.retain(|entry| probed.contains(&entry.signature.dtype));

        if entries.iter().map(|entry| entry.op).collect::<BTreeSet<_>>().len() > MAX_OP_ROWS {
            lines.extend(count_ops(&entries));
        } else {
            lines.extend(by_op("forward", &entries));
            lines.extend(explain_marks(results, device));
            marks.extend(entries.iter().map(|entry| entry.mark));
        }
    }
    // A plain tick needs no legend.
    marks.retain(|mark| !mark.is_some_and(|mark| mark.sign.is_none() && mark.grade == Grade::Ok));
    lines.extend(legend(&Legend::of(marks)));
    finish(&lines)
}

/// In a table of counts, the names `ok` and `refused` need no explanation.
fn explains_itself(mark: Mark) -> bool {
    mark.sign.is_none() && matches!(mark.grade, Grade::Ok | Grade::Refused)
}

/// The notes under a device's grid: `wrong on strided operands: matmul (f16, bf16)`.
fn explain_marks(results: &Results, device: &str) -> Vec<String> {
    let shown = results.cells.iter().filter(|cell| {
        cell.device == device && cell.pass == Pass::Forward && cell.signature.with.is_empty()
    });
    let reasons = shown.flat_map(|cell| {
        let place = (&cell.op, cell.signature.dtype);
        notes::reasons_for_mark(cell).into_iter().map(move |reason| (reason, place))
    });
    let notes = group(reasons).into_iter().flat_map(|(reason, places)| {
        let ops = group(places).into_iter().map(|(op, dtypes)| format!("{op} ({})", list(dtypes)));
        wrap(&format!("{reason}: {}", short_list(ops, 6)), 2)
    });
    notes.collect()
}

/// A table of how many ops have each mark in each dtype, and what those marks mean.
fn count_ops(entries: &[MatrixEntry<'_>]) -> Vec<String> {
    let taken = entries.iter().filter(|entry| !entry.is_refused());
    let columns: BTreeSet<DType> = taken.map(|entry| entry.signature.dtype).collect();
    // Skipped cells come last.
    let by_mark = group(entries.iter().map(|e| ((e.mark.is_none(), e.mark), e.signature.dtype)));
    let rows = by_mark.iter().map(|((_, mark), dtypes)| {
        let number = |column| match dtypes.iter().filter(|dtype| *dtype == column).count() {
            0 => "·".to_owned(),
            number => number.to_string(),
        };
        let name = mark.map_or(SKIP_SYMBOL.to_owned(), Mark::name);
        [name].into_iter().chain(columns.iter().map(number)).collect()
    });
    let mut lines = align("forward ops", &columns, rows);
    let marks = by_mark.keys().filter_map(|(_, mark)| *mark).filter(|mark| !explains_itself(*mark));
    lines.extend(marks.map(|mark| format!("  {}: {}", mark.name(), mark.meaning())));
    lines
}
