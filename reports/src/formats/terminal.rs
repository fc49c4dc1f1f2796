//! Grids and summaries as plain text. Nothing in them depends on colour.

use std::collections::BTreeSet;

use opinfo_core::{DType, Pass};

use crate::text::{cell_names, clip, count, group, list, neutral, short_list};
use crate::{Cause, Results, Safety, Square, about, gate};

/// The most ops that a summary shows one by one.
const MOST_ROWS: usize = 20;
const WIDTH: usize = 100;

/// The circumstances of a run, and a grid for each device that fits a screen.
pub fn summary(results: &Results) -> String {
    let mut lines =
        vec![format!("{}, run with {}", about::title(results), about::setting(results))];
    lines.extend(about::why_part(results).map(|why| format!("{} {why}", about::PART)));
    let mut shown = Vec::new();
    for (device, squares) in group(Square::all(results).into_iter().map(|s| (s.device, s))) {
        lines.push(about::device_line(results, device));
        let is_shown = |s: &Square<'_>| s.pass == Pass::Forward && s.signature.with.is_empty();
        let mut plain: Vec<_> = squares.into_iter().filter(is_shown).collect();
        // A device that is set to probe two dtypes should not get fifteen columns of `skip`.
        let probed = plain.iter().filter(|square| square.mark.safety() != Safety::Skipped);
        let probed: BTreeSet<DType> = probed.map(|square| square.signature.dtype).collect();
        plain.retain(|square| probed.contains(&square.signature.dtype));
        if plain.iter().map(|square| square.op).collect::<BTreeSet<_>>().len() > MOST_ROWS {
            lines.extend(counts(&plain));
        } else {
            lines.extend(by_op("forward", &plain));
            shown.extend(plain);
        }
    }
    // A tick and a dot explain themselves.
    shown.retain(|square| !matches!(&*square.symbol(), "✓" | "·"));
    lines.extend(legend(&shown));
    finish(&lines)
}

/// All of a run: its failures, every grid, and its defects grouped by cause.
pub fn report(results: &Results) -> String {
    let mut lines = heading(results);
    lines.push(about::tally(results) + ".");
    for failure in gate::failures(results).iter() {
        lines.extend([String::new(), format!("FAILED {}", gate::heading(failure))]);
        lines.extend(failure.message.lines().map(|line| format!("  | {}", clip(line, 400))));
    }
    let squares = Square::all(results);
    for (device, squares) in group(squares.iter().map(|square| (square.device, square.clone()))) {
        let (plain, mixed): (Vec<_>, Vec<_>) =
            squares.into_iter().partition(|square| square.signature.with.is_empty());
        for (pass, squares) in group(plain.into_iter().map(|square| (square.pass, square))) {
            lines.push(String::new());
            lines.extend(by_op(&format!("{device} {pass}"), &squares));
        }
        let casts = mixed.iter().filter(|s| s.op == "cast" && s.pass == Pass::Forward);
        let casts =
            casts.filter_map(|s| Some((s.signature.dtype, (*s.signature.with.get("to")?, s))));
        let mut rows = group(casts);
        rows.retain(|_, row| row.iter().any(|(_, square)| !square.mark.is_blank()));
        if !rows.is_empty() {
            lines.push(String::new());
            lines.extend(grid(&format!("{device} cast to"), rows));
        }
    }
    lines.push(String::new());
    lines.extend(legend(&squares));
    lines.extend(defects(results));
    for (device, text) in about::disagreements(results) {
        lines.extend([String::new(), format!("On {device}, {text}.")]);
    }
    finish(&lines)
}

/// The lines that state the circumstances of a run.
pub fn heading(results: &Results) -> Vec<String> {
    let mut lines =
        vec![format!("{}, run with {}", about::title(results), about::setting(results))];
    lines.extend(results.staleness());
    lines.extend(about::why_part(results).map(|why| format!("{} {why}", about::PART)));
    lines.extend(about::device_lines(results));
    lines
}

/// Breaks a text between words into lines that begin with `margin` spaces.
pub fn wrap(text: &str, margin: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < WIDTH => {
                line.extend([" ", word]);
            }
            _ => lines.push(format!("{:margin$}{word}", "")),
        }
    }
    lines
}

/// Joins lines, so that nothing in them steers a terminal or is a command to a CI runner.
pub fn finish(lines: &[String]) -> String {
    let safe = |line: &String| {
        let line = neutral(line).replace("##[", "## [");
        match line.trim_start().starts_with("::") {
            true => line.replacen("::", ": :", 1),
            false => line,
        }
    };
    lines.iter().map(|line| format!("{}\n", safe(line).trim_end())).collect()
}

fn by_op(corner: &str, squares: &[Square<'_>]) -> Vec<String> {
    grid(corner, group(squares.iter().map(|s| (s.op, (s.signature.dtype, s)))))
}

/// A dtype in which everything is refused gets no column.
fn grid<'a, K: ToString>(
    corner: &str,
    rows: impl IntoIterator<Item = (K, Vec<(DType, &'a Square<'a>)>)>,
) -> Vec<String> {
    let rows = Vec::from_iter(rows);
    let offered = rows.iter().flat_map(|(_, row)| row).filter(|(_, s)| !s.mark.is_blank());
    let columns: BTreeSet<DType> = offered.map(|(dtype, _)| *dtype).collect();
    if columns.is_empty() {
        return Vec::from_iter((!rows.is_empty()).then(|| format!("  {corner}: all refused")));
    }
    let rows = rows.iter().map(|(name, row)| {
        let find = |column: &DType| row.iter().find(|(dtype, _)| dtype == column);
        let symbols = columns.iter().map(|c| find(c).map(|s| s.1.symbol()).unwrap_or_default());
        [name.to_string()].into_iter().chain(symbols).collect()
    });
    align(corner, &columns, rows)
}

/// How many ops have each verdict in each dtype.
fn counts(squares: &[Square<'_>]) -> Vec<String> {
    let offered = squares.iter().filter(|square| !square.mark.is_blank());
    let columns: BTreeSet<DType> = offered.map(|square| square.signature.dtype).collect();
    let verdicts = group(squares.iter().map(|s| (s.mark.safety(), s.signature.dtype)));
    let rows = verdicts.iter().map(|(safety, dtypes)| {
        let numbers =
            columns.iter().map(|column| match dtypes.iter().filter(|d| *d == column).count() {
                0 => "·".to_owned(),
                number => number.to_string(),
            });
        [safety.name().to_owned()].into_iter().chain(numbers).collect()
    });
    let mut lines = align("forward ops", &columns, rows);
    let unclear = verdicts.keys().filter(|safety| **safety < Safety::Right);
    lines.extend(unclear.map(|safety| format!("  {}: {}", safety.name(), safety.meaning())));
    lines
}

fn align(
    corner: &str,
    columns: &BTreeSet<DType>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Vec<String> {
    let header = [corner].into_iter().chain(columns.iter().map(|dtype| dtype.name()));
    let rows = [header.map(String::from).collect()].into_iter().chain(rows);
    let rows: Vec<Vec<String>> =
        rows.map(|row| row.iter().map(|text| neutral(text)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..=columns.len()).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(text, &width)| format!("  {text:width$}")).collect()
    };
    rows.iter().map(line).collect()
}

fn legend(squares: &[Square<'_>]) -> Vec<String> {
    let (marks, letters) = Square::legend(squares);
    let marks = marks.into_iter().map(|mark| (mark.symbol(), mark.meaning()));
    let letters = letters.into_iter().map(|(letter, text)| (format!("…{letter}"), text.to_owned()));
    marks.chain(letters).map(|(symbol, meaning)| format!("  {symbol:5}  {meaning}")).collect()
}

fn defects(results: &Results) -> Vec<String> {
    let mut lines = Vec::new();
    for (safety, causes) in group(Cause::among(&results.cells).into_iter().map(|c| (c.safety, c))) {
        let number = count(causes.len(), "cause");
        lines
            .extend([String::new(), format!("{} ({number}): {}", safety.name(), safety.meaning())]);
        for Cause { text, is_known, found, .. } in causes {
            let cells = || found.iter().map(|(cell, _)| cell);
            let ops = short_list(cells().map(|cell| &cell.op).collect::<BTreeSet<_>>(), 12);
            let devices = list(cells().map(|cell| &cell.device).collect::<BTreeSet<_>>());
            let dtypes = cell_names(cells().map(|cell| (cell.pass, &cell.signature)));
            let new = if is_known { "" } else { "NEW: " };
            lines.extend(wrap(&format!("{new}{}", clip(text, 400)), 2));
            lines.extend(wrap(&format!("{ops} on {devices} in {dtypes}"), 6));
        }
    }
    lines
}
