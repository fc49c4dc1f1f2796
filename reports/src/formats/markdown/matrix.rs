//! The op by dtype tables of one device.

use std::collections::BTreeMap;

use opinfo_core::{DType, Pass, Signature};

use super::{Caveats, Mark, Page, Square, escape, group, symbol};
use crate::text::list;

impl Square<'_> {
    fn markdown(&self) -> String {
        symbol(self.mark, self.caveats)
    }
}

/// Adds the meaning of each mark that is used.
pub(super) fn legend(page: &mut Page, squares: &[Square<'_>]) {
    let (marks, letters) = Square::legend(squares);
    let marks = marks.into_iter().map(|m| vec![symbol(m, Caveats::default()), m.meaning()]);
    let letters = letters.into_iter().map(|(letter, text)| vec![format!("…{letter}"), text.into()]);
    page.table("## Legend", &["mark", "meaning"], marks.chain(letters).collect());
    if squares.iter().any(|square| square.symbol().contains('e')) {
        page.block(
            "Edge cases are empty and odd shapes, long axes, and extreme or special values. A cell \
             that fails on those may fail on strided operands too.",
        );
    }
}

/// Adds a legend, and the tables of each device. `label` gives the Markdown for an op's name.
pub(super) fn matrices(page: &mut Page, squares: &[Square<'_>], label: &dyn Fn(&str) -> String) {
    legend(page, squares);
    for (device, squares) in group(squares.iter().map(|square| (square.device, square))) {
        page.block(format!("## {}", escape(device)));
        let kinds = group(squares.into_iter().map(|square| (Kind::of(square), square)));
        for (kind, squares) in kinds {
            let title = format!("### {}", kind.title());
            match squares.iter().find(|square| !square.mark.is_blank()) {
                None => page.block(format!("{title}\n\nAll {}.", squares[0].mark.meaning())),
                Some(_) if kind == Kind::Casts => casts(page, &title, &squares),
                Some(_) if kind == Kind::Mixed => mixed(page, &title, &squares),
                Some(_) => plain(page, &title, &squares, label),
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Forward,
    Backward,
    Casts,
    Mixed,
}

impl Kind {
    fn of(square: &Square<'_>) -> Self {
        let roles = &square.signature.with;
        match square.pass {
            Pass::Forward if roles.is_empty() => Self::Forward,
            Pass::Backward if roles.is_empty() => Self::Backward,
            Pass::Forward if square.op == "cast" && roles.keys().eq(["to"]) => Self::Casts,
            _ => Self::Mixed,
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Forward => "Forward",
            Self::Backward => "Backward",
            Self::Casts => "Casts",
            Self::Mixed => "Mixed dtypes",
        }
    }
}

/// The dtypes that get a column, and a sentence about those in which everything is blank.
fn columns(marks: impl Iterator<Item = (DType, Mark)>) -> (Vec<DType>, Option<String>) {
    let (blank, shown): (Vec<_>, Vec<_>) =
        group(marks).into_iter().partition(|(_, marks)| marks.iter().all(|mark| mark.is_blank()));
    let sentence = blank.first().map(|(_, marks)| {
        let dtypes = list(blank.iter().map(|(dtype, _)| dtype));
        format!("Columns left out, since every cell is {}: {dtypes}.", marks[0].meaning())
    });
    (shown.into_iter().map(|(dtype, _)| dtype).collect(), sentence)
}

fn row(name: String, columns: &[DType], squares: &[(DType, &Square<'_>)]) -> Vec<String> {
    let symbol = |column| squares.iter().find(|(dtype, _)| dtype == column).map(|s| s.1.markdown());
    let symbols = columns.iter().map(|column| symbol(column).unwrap_or_default());
    [name].into_iter().chain(symbols).collect()
}

fn header<'a>(corner: &'a str, columns: &[DType]) -> Vec<&'a str> {
    [corner].into_iter().chain(columns.iter().map(|dtype| dtype.name())).collect()
}

/// A table for each group of ops, so that a header is never far away.
fn plain(page: &mut Page, title: &str, squares: &[&Square<'_>], label: &dyn Fn(&str) -> String) {
    let (columns, left_out) = columns(squares.iter().map(|s| (s.signature.dtype, s.mark)));
    page.block(title);
    for (heading, squares) in group(squares.iter().map(|square| (square.group, square))) {
        let ops = group(squares.iter().map(|s| (s.op, (s.signature.dtype, **s))));
        let rows = ops.iter().map(|(op, marks)| row(label(op), &columns, marks)).collect();
        page.table(&format!("#### {}", escape(heading)), &header("op", &columns), rows);
    }
    page.blocks.extend(left_out);
}

pub(super) fn casts(page: &mut Page, title: &str, squares: &[&Square<'_>]) {
    let target = |square: &Square<'_>| square.signature.with["to"];
    let (columns, left_out) = columns(squares.iter().map(|square| (target(square), square.mark)));
    let sources = group(squares.iter().map(|s| (s.signature.dtype, (target(s), *s))));
    let shown = sources.iter().filter(|(from, squares)| {
        columns.contains(from) || squares.iter().any(|(_, square)| !square.mark.is_blank())
    });
    let rows = shown.map(|(from, marks)| row(from.to_string(), &columns, marks)).collect();
    page.table(title, &header("from ↓ to →", &columns), rows);
    page.blocks.extend(left_out);
}

/// One row for all the ops and dtypes that have the same marks for the same roles.
pub(super) fn mixed(page: &mut Page, title: &str, squares: &[&Square<'_>]) {
    let shown = squares.iter().filter(|square| !square.mark.is_blank());
    let by_dtype = group(shown.map(|square| {
        (
            (square.op, square.pass, (square.mark, square.markdown()), square.signature.dtype),
            square.signature,
        )
    }));
    let by_op = group(by_dtype.into_iter().map(|((op, pass, mark, dtype), signatures)| {
        ((op, pass, mark, roles(&signatures)), dtype)
    }));
    let mut alike: Vec<_> = group(
        by_op.into_iter().map(|((op, pass, mark, with), dtypes)| ((pass, dtypes, with, mark), op)),
    )
    .into_iter()
    .collect();
    alike.sort_by(|a, b| a.1.cmp(&b.1));
    let rows = alike.into_iter().map(|((pass, dtypes, with, (_, symbol)), ops)| {
        let pass = if pass == Pass::Backward { " (backward)" } else { "" };
        vec![escape(&list(ops)) + pass, list(dtypes), escape(&with), symbol]
    });
    page.table(title, &["ops", "dtypes", "with", "mark"], rows.collect());
    if let Some(blank) = squares.iter().find(|square| square.mark.is_blank()) {
        page.block(format!("The other combinations are {}.", blank.mark.meaning()));
    }
}

/// `index: u8, u32; params: f32`
fn roles(signatures: &[&Signature]) -> String {
    let mut lists = BTreeMap::<String, Vec<String>>::new();
    for signature in signatures {
        let names = signature.with.keys().map(String::as_str).collect::<Vec<_>>().join("+");
        let dtypes = signature.with.values().map(|dtype| dtype.name()).collect::<Vec<_>>();
        lists.entry(names).or_default().push(dtypes.join("+"));
    }
    let parts = lists.iter().map(|(names, dtypes)| format!("{names}: {}", list(dtypes)));
    parts.collect::<Vec<_>>().join("; ")
}
