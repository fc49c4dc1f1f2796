//! A page for each op.

use opinfo_core::{Cell, Finding};

use super::measured::{self, signatures};
use super::{Caveats, Mark, Page, Square, detours, escape, group, matrix, symbol};
use crate::files::names::FileNames;
use crate::text::{cell_name, clip, count, list, ulps};
use crate::{Cause, Results, about, notes};

/// The most characters that are shown of one text from a kernel.
const LONGEST_TEXT: usize = 2000;

/// The page of one op, which may have no cell.
pub fn op_page(results: &Results, op: &str) -> String {
    let cells: Vec<_> = results.cells.iter().filter(|cell| cell.op == op).collect();
    let mut squares = Square::all(results);
    squares.retain(|square| square.op == op);
    render(results, &preamble(results), op, &cells, &squares)
}

/// The name and the text of each op's page, and of a matrix that links to them.
pub(crate) fn op_pages(results: &Results) -> Vec<(String, String)> {
    let cells = group(results.cells.iter().map(|cell| (&*cell.op, cell)));
    let squares = group(Square::all(results).into_iter().map(|square| (square.op, square)));
    let mut names = FileNames::default();
    let index = names.take("README") + ".md";
    let files: Vec<_> = squares.keys().map(|op| (*op, names.take(op) + ".md")).collect();
    let preamble = preamble(results);
    let page = |(op, file): &(&str, String)| {
        let cells = cells.get(op).map_or(&[][..], Vec::as_slice);
        (file.clone(), render(results, &preamble, op, cells, &squares[op]))
    };
    let link = |op: &str| match files.binary_search_by_key(&op, |(op, _)| op) {
        Ok(place) => format!("[{}]({})", escape(op), files[place].1),
        Err(_) => escape(op),
    };
    files.iter().map(page).chain([(index, measured::with_labels(results, &link))]).collect()
}

fn preamble(results: &Results) -> Vec<String> {
    let mut page = Page::default();
    measured::circumstances(&mut page, results);
    page.blocks
}

fn render(
    results: &Results,
    preamble: &[String],
    op: &str,
    cells: &[&Cell],
    squares: &[Square<'_>],
) -> String {
    let mut page = Page::default();
    page.block(format!("# {} in {}", escape(op), escape(&about::title(results))));
    page.blocks.extend_from_slice(preamble);
    measured::mismatches(&mut page, cells);
    for (device, squares) in group(squares.iter().map(|square| (square.device, square))) {
        page.block(format!("## {}", escape(device)));
        let plain = cells.iter().filter(|c| c.device == device && c.signature.with.is_empty());
        for (pass, cells) in group(plain.map(|&cell| (cell.pass, cell))) {
            claims_against_detection(&mut page, &format!("### The {pass} pass"), &cells);
        }
        let mixed: Vec<_> = squares.into_iter().filter(|s| !s.signature.with.is_empty()).collect();
        if mixed.iter().any(|square| !square.mark.is_blank()) {
            matrix::mixed(&mut page, "### Mixed dtypes", &mixed);
        } else if !mixed.is_empty() {
            page.block("### Mixed dtypes\n\nAll refused.");
        }
    }
    matrix::legend(&mut page, squares);
    detours::constraints(&mut page, cells);
    detours::workarounds(&mut page, cells);
    detours::suggested_casts(&mut page, cells);
    measured::skips(&mut page, results.skipped.iter().filter(|skip| skip.op == op));
    findings(&mut page, results, cells);
    page.finish()
}

fn claims_against_detection(page: &mut Page, title: &str, cells: &[&Cell]) {
    let (plainly_refused, shown): (Vec<&Cell>, Vec<&Cell>) =
        cells.iter().partition(|cell| !cell.claimed && Mark::of_cell(cell).is_blank());
    let row = |cell: &&Cell| {
        vec![
            cell.signature.to_string(),
            if cell.claimed { "yes" } else { "no" }.into(),
            symbol(Mark::of_cell(cell), Caveats::of_cell(cell)),
            format!("{} of {}", cell.passed, cell.samples),
            cell.accuracy.map(|accuracy| ulps(accuracy.ulps)).unwrap_or_default(),
            list(&cell.outputs),
        ]
    };
    if shown.is_empty() {
        page.block(title);
    }
    let header = ["dtype", "claimed", "measured", "samples right", "worst error, ULPs", "returns"];
    page.table(title, &header, shown.iter().map(row).collect());
    if !plainly_refused.is_empty() {
        let dtypes = list(plainly_refused.iter().map(|cell| cell.signature.dtype));
        page.block(format!("Refused, and not claimed: {dtypes}."));
    }
}

fn findings(page: &mut Page, results: &Results, cells: &[&Cell]) {
    let causes = Cause::among(cells.iter().copied());
    if !causes.is_empty() {
        page.block("## Findings");
    }
    for Cause { safety, text, is_known, found } in causes {
        let new = if is_known { "" } else { " (new)" };
        page.block(format!("### {}{new}: {}", safety.name(), escape(&clip(text, 400))));
        let dtypes = signatures(found.iter().map(|(cell, _)| (cell.pass, &cell.signature)));
        page.block(format!("In {dtypes}: {}.", safety.meaning()));
        let entries: Vec<_> = found.iter().map(|(cell, f)| entry(results, cell, f)).collect();
        page.code(&entries.join("\n"));
    }
}

fn entry(results: &Results, cell: &Cell, finding: &Finding) -> String {
    let Finding { status, family, .. } = finding;
    let (device, name) = (&cell.device, cell_name(cell.pass, &cell.signature));
    let samples = count(finding.samples.len().max(1), &format!("{family} sample"));
    let facts = [
        ("smallest input", finding.smallest.clone().unwrap_or_default()),
        ("seen", finding.message.clone()),
        ("evidence", finding.evidence.join("; ")),
        ("printed", finding.printed.clone()),
        ("rerun", notes::rerun(results, cell, finding).unwrap_or_default()),
    ];
    let stated = facts.iter().filter(|(_, text)| !text.trim().is_empty()).map(|(label, text)| {
        format!("  {label}: {}\n", clip(text.trim(), LONGEST_TEXT).replace('\n', "\n    | "))
    });
    format!("{name} on {device}: {status} in {samples}\n{}", String::from_iter(stated))
}
