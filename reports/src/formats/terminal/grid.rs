//! Grids of marks, with a column for each dtype.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::DType;

use crate::matrix::MatrixEntry;
use crate::text::{escape_controls, group};

/// A grid with a row for each op. `title` stands in the top left corner.
pub(super) fn by_op(title: &str, entries: &[MatrixEntry<'_>]) -> Vec<String> {
    grid(title, group(entries.iter().map(|&entry| (entry.op, (entry.signature.dtype, entry)))))
}

/// A grid of named rows, whose entries each come with their column. A column in which everything is
/// refused is left out.
pub(super) fn grid<Name: ToString>(
    title: &str,
    rows: BTreeMap<Name, Vec<(DType, MatrixEntry<'_>)>>,
) -> Vec<String> {
    let taken = rows.values().flatten().filter(|(_, entry)| !entry.is_refused());
    let columns: BTreeSet<DType> = taken.map(|(dtype, _)| *dtype).collect();
    if columns.is_empty() {
        return Vec::from_iter((!rows.is_empty()).then(|| format!("  {title}: all refused")));
    }
    let rows = rows.iter().map(|(name, row)| {
        let symbol = |column: &DType| {
            let entry = row.iter().find(|(dtype, _)| dtype == column);
            entry.map(|(_, entry)| entry.symbol()).unwrap_or_default()
        };
        [name.to_string()].into_iter().chain(columns.iter().map(symbol)).collect()
    });
    align(title, &columns, rows)
}

/// Puts a header above some rows, and pads each column to its widest text.
pub(super) fn align(
    title: &str,
    columns: &BTreeSet<DType>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Vec<String> {
    let header = [title].into_iter().chain(columns.iter().map(|dtype| dtype.name()));
    let rows = [header.map(String::from).collect()].into_iter().chain(rows);
    let rows: Vec<Vec<String>> =
        rows.map(|row| row.iter().map(|text| escape_controls(text)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..=columns.len()).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(text, &width)| format!("  {text:width$}")).collect()
    };
    rows.iter().map(line).collect()
}
