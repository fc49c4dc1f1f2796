//! The tables of marks, and their legend.

use std::collections::BTreeMap;

use opinfo_core::{DType, Pass, Signature};

use super::document::{Document, escape};
use crate::matrix::{Grade, Legend, MatrixEntry};
use crate::text::{group, list};

/// What the marks of a document are based on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Basis {
    /// A run's measurements.
    Measured,
    /// The claims and the known entries, as in `SUPPORT.md`.
    Claimed,
}

impl Basis {
    /// What `·` stands for. A cell that is not claimed need not be refused: it may be broken.
    fn refused(self) -> &'static str {
        match self {
            Self::Measured => "refused",
            Self::Claimed => "not claimed",
        }
    }

    fn explain(self, grade: Grade) -> String {
        match (self, grade) {
            (Self::Claimed, Grade::Ok) => format!("{grade}: claimed, with no known defect"),
            (Self::Claimed, Grade::Refused) => self.refused().to_owned(),
            _ => format!("{grade}: {}", grade.meaning()),
        }
    }
}

/// An entry's symbol, in bold if the cell is broken.
pub(super) fn symbol(entry: &MatrixEntry<'_>) -> String {
    match entry.mark.is_some_and(|mark| mark.grade.is_broken()) {
        true => format!("**{}**", entry.symbol()),
        false => entry.symbol(),
    }
}

/// Adds a table that explains the marks of some entries.
pub(super) fn legend(doc: &mut Document, entries: &[MatrixEntry<'_>], basis: Basis) {
    let legend = Legend::of(entries.iter().map(|entry| entry.mark));
    let rows = legend.rows_with(|grade| basis.explain(grade));
    let rows = rows.into_iter().map(|(symbol, meaning)| vec![symbol.to_owned(), meaning]);
    doc.table("## Legend", &["mark", "meaning"], rows.collect());
}

/// Adds the tables of each device. `op_label` gives the Markdown for an op's name.
pub(super) fn devices(
    doc: &mut Document,
    entries: &[MatrixEntry<'_>],
    basis: Basis,
    op_label: &dyn Fn(&str) -> String,
) {
    for (device, entries) in group(entries.iter().map(|&entry| (entry.device, entry))) {
        doc.block(format!("## {}", escape(device)));
        for (kind, entries) in group(entries.into_iter().map(|e| (TableKind::of(&e), e))) {
            match kind {
                _ if entries.iter().all(MatrixEntry::is_refused) => all_refused(doc, kind, basis),
                TableKind::Casts => casts(doc, &entries, basis),
                TableKind::Mixed => mixed_dtypes(doc, &entries, basis),
                TableKind::Quantized => quantized(doc, &entries, basis),
                TableKind::Forward | TableKind::ForwardInExtra | TableKind::Backward => {
                    doc.block(kind.heading());
                    ops_by_group(doc, &entries, basis, op_label);
                }
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TableKind {
    Forward,
    /// These have a table of their own, so that no table is too wide to read.
    ForwardInExtra,
    Backward,
    Casts,
    Quantized,
    Mixed,
}

impl TableKind {
    fn of(entry: &MatrixEntry<'_>) -> Self {
        let roles = &entry.signature.with;
        match entry.pass {
            _ if entry.codes().is_some() => Self::Quantized,
            Pass::Forward if roles.is_empty() && entry.signature.dtype.is_extra() => {
                Self::ForwardInExtra
            }
            Pass::Forward if roles.is_empty() => Self::Forward,
            Pass::Backward if roles.is_empty() => Self::Backward,
            Pass::Forward if entry.op == "cast" && roles.keys().eq(["to"]) => Self::Casts,
            _ => Self::Mixed,
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Forward => "### Forward",
            Self::ForwardInExtra => "### Forward, in the extra dtypes",
            Self::Quantized => "### Quantized",
            Self::Backward => "### Backward",
            Self::Casts => "### Casts",
            Self::Mixed => "### Mixed dtypes",
        }
    }
}

fn all_refused(doc: &mut Document, kind: TableKind, basis: Basis) {
    doc.block(kind.heading());
    doc.block(format!("All {}.", basis.refused()));
}

/// An entry, with the dtype of the column that it stands in.
type InColumn<'a> = (DType, MatrixEntry<'a>);

/// The dtypes that head a table's columns. One in which everything is refused is left out.
struct Columns {
    shown: Vec<DType>,
    left_out: Vec<DType>,
}

impl Columns {
    fn of(entries: &[InColumn<'_>]) -> Self {
        let by_dtype = group(entries.iter().copied());
        let is_left_out = |dtype: &DType| by_dtype[dtype].iter().all(MatrixEntry::is_refused);
        let (left_out, shown) = by_dtype.keys().copied().partition(is_left_out);
        Self { shown, left_out }
    }

    fn header<'a>(&self, corner: &'a str) -> Vec<&'a str> {
        [corner].into_iter().chain(self.shown.iter().map(|dtype| dtype.name())).collect()
    }

    fn row(&self, label: String, entries: &[InColumn<'_>]) -> Vec<String> {
        let symbols = self.shown.iter().map(|column| {
            let entry = entries.iter().find(|(dtype, _)| dtype == column);
            entry.map(|(_, entry)| symbol(entry)).unwrap_or_default()
        });
        [label].into_iter().chain(symbols).collect()
    }

    fn note_left_out(&self, doc: &mut Document, basis: Basis) {
        if !self.left_out.is_empty() {
            let (refused, dtypes) = (basis.refused(), list(&self.left_out));
            doc.block(format!("Columns left out, since every cell is {refused}: {dtypes}."));
        }
    }
}

/// Adds a table for each group of ops, so that the header is never far above a row.
fn ops_by_group(
    doc: &mut Document,
    entries: &[MatrixEntry<'_>],
    basis: Basis,
    op_label: &dyn Fn(&str) -> String,
) {
    let entries: Vec<InColumn<'_>> = entries.iter().map(|&e| (e.signature.dtype, e)).collect();
    let columns = Columns::of(&entries);
    for (name, entries) in group(entries.into_iter().map(|(dtype, e)| (e.group, (dtype, e)))) {
        let by_op = group(entries.into_iter().map(|(dtype, entry)| (entry.op, (dtype, entry))));
        let rows = by_op.iter().map(|(op, entries)| columns.row(op_label(op), entries));
        doc.table(&format!("#### {}", escape(name)), &columns.header("op"), rows.collect());
    }
    columns.note_left_out(doc, basis);
}

/// Adds the table of `cast`, with a row for each source dtype and a column for each target.
fn casts(doc: &mut Document, entries: &[MatrixEntry<'_>], basis: Basis) {
    let entries: Vec<InColumn<'_>> = entries.iter().map(|&e| (e.signature.with["to"], e)).collect();
    let columns = Columns::of(&entries);
    let mut by_source = group(entries.into_iter().map(|(to, e)| (e.signature.dtype, (to, e))));
    by_source.retain(|source, entries| {
        columns.shown.contains(source) || entries.iter().any(|(_, entry)| !entry.is_refused())
    });
    let rows = by_source.iter().map(|(source, entries)| columns.row(source.to_string(), entries));
    doc.table(TableKind::Casts.heading(), &columns.header("from ↓ to →"), rows.collect());
    columns.note_left_out(doc, basis);
}

/// Adds the table of the quantized ops, with a row for each dtype or format of their codes.
fn quantized(doc: &mut Document, entries: &[MatrixEntry<'_>], basis: Basis) {
    let ops = Vec::from_iter(group(entries.iter().map(|entry| (entry.op, ()))).into_keys());
    let taken = entries.iter().filter(|entry| !entry.is_refused());
    let by_codes = group(taken.filter_map(|entry| Some((entry.codes()?, entry))));
    let rows = by_codes.into_iter().map(|(codes, entries)| {
        let marks = ops.iter().map(|op| {
            let of_op = entries.iter().filter(|entry| entry.op == *op);
            let by_symbol = group(of_op.map(|entry| (symbol(entry), entry.signature.dtype)));
            let marks =
                by_symbol.into_iter().map(|(symbol, data)| format!("{symbol} {}", list(data)));
            Vec::from_iter(marks).join("; ")
        });
        [codes.to_string()].into_iter().chain(marks).collect()
    });
    let names = Vec::from_iter(ops.iter().map(|op| escape(op)));
    let header = Vec::from_iter(["codes"].into_iter().chain(names.iter().map(String::as_str)));
    doc.table(TableKind::Quantized.heading(), &header, rows.collect());
    doc.block(format!(
        "Each mark is for the float dtypes after it. The other combinations are {}.",
        basis.refused()
    ));
}

/// Adds the table of signatures with mixed dtypes. There are too many for a grid, so ops and dtypes
/// that have the same mark for the same roles share a row.
pub(super) fn mixed_dtypes(doc: &mut Document, entries: &[MatrixEntry<'_>], basis: Basis) {
    if entries.iter().all(MatrixEntry::is_refused) {
        return all_refused(doc, TableKind::Mixed, basis);
    }
    // Each step folds one more column into a list: first the roles, then the dtypes, then the ops.
    let taken = entries.iter().filter(|entry| !entry.is_refused());
    let signatures =
        group(taken.map(|e| ((e.op, e.pass, symbol(e), e.signature.dtype), e.signature)));
    let dtypes = group(signatures.into_iter().map(|((op, pass, symbol, dtype), signatures)| {
        ((op, pass, symbol, describe_roles(&signatures)), dtype)
    }));
    let ops = group(
        dtypes
            .into_iter()
            .map(|((op, pass, symbol, roles), dtypes)| ((pass, dtypes, roles, symbol), op)),
    );

    let mut rows = Vec::from_iter(ops);
    rows.sort_by(|(_, ops), (_, other_ops)| ops.cmp(other_ops));
    let rows = rows.into_iter().map(|((pass, dtypes, roles, symbol), ops)| {
        let pass = if pass == Pass::Backward { " (backward)" } else { "" };
        vec![escape(&list(ops)) + pass, list(dtypes), escape(&roles), symbol]
    });
    doc.table(TableKind::Mixed.heading(), &["ops", "dtypes", "with", "mark"], rows.collect());
    if entries.iter().any(MatrixEntry::is_refused) {
        doc.block(format!("The other combinations are {}.", basis.refused()));
    }
}

/// Lists the dtypes that each role has in some signatures: `index: u8, u32; params: f32`.
fn describe_roles(signatures: &[&Signature]) -> String {
    let mut by_roles = BTreeMap::<String, Vec<String>>::new();
    for signature in signatures {
        let roles: Vec<&str> = signature.with.keys().map(String::as_str).collect();
        let dtypes: Vec<&str> = signature.with.values().map(|dtype| dtype.name()).collect();
        by_roles.entry(roles.join("+")).or_default().push(dtypes.join("+"));
    }
    let parts = by_roles.iter().map(|(roles, dtypes)| format!("{roles}: {}", list(dtypes)));
    parts.collect::<Vec<_>>().join("; ")
}
