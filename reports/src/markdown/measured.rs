//! The report of what a run measured.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Pass, Signature, Status};

use super::matrix::{Square, matrices};
use super::{Caveats, Mark, Page, detours, escape, group, promotion};
use crate::text::{count, list, short_list};
use crate::{Results, Skipped};

const LONGEST_LIST: usize = 16;

/// Renders the support matrix of a run, with its defects grouped by cause.
pub fn measured(results: &Results) -> String {
    let mut page = Page::default();
    let title = format!("{} {}", results.backend, results.version);
    page.block(format!("# {}: measured dtype support", escape(title.trim())));
    circumstances(&mut page, results);
    matrices(&mut page, &squares(results));
    promotion::tables(&mut page, results);
    mismatches(&mut page, &results.cells);
    defects(&mut page, &results.cells);
    detours::constraints(&mut page, &results.cells);
    detours::workarounds(&mut page, &results.cells);
    detours::suggested_casts(&mut page, &results.cells);
    skips(&mut page, &results.skipped);
    page.not_covered(&results.not_covered);
    page.finish()
}

fn circumstances(page: &mut Page, results: &Results) {
    let Results { os, arch, profile, seed, effort, narrowed, missing, .. } = results;
    if !results.is_whole() {
        let mut text = "**This is only part of a run.**".to_owned();
        if !narrowed.is_empty() {
            text += &format!(" It was narrowed by {}.", escape(&list(narrowed)));
        }
        if !missing.is_empty() {
            text += &format!(" Not run: {}.", escape(&short_list(missing, LONGEST_LIST)));
        }
        page.block(text);
    }
    let facts = [("os", os), ("arch", arch), ("profile", profile), ("tags", &list(&results.tags))];
    let stated = facts.iter().filter(|fact| !fact.1.is_empty());
    let stated = stated.map(|(name, value)| format!("{name} {value}"));
    let search = [format!("seed {seed}"), format!("effort {effort}")];
    page.block(format!("Run with {}.", escape(&list(stated.chain(search)))));

    let statuses = group(results.cells.iter().map(|cell| (cell.status, ())));
    let tally = statuses.iter().rev().map(|(status, cells)| format!("{} {status}", cells.len()));
    page.block(match results.cells.len() {
        0 => "No cell was probed.".to_owned(),
        cells => format!("{}: {}.", count(cells, "cell"), list(tally)),
    });
    for (device, reason) in &results.absent {
        page.block(format!("Device {} is absent: {}", escape(device), escape(reason)));
    }
    for (device, limit) in &results.limited {
        page.block(format!("Device {} runs {}.", escape(device), escape(limit)));
    }
}

fn squares(results: &Results) -> Vec<Square<'_>> {
    let probed = results.cells.iter();
    let probed = probed
        .map(|c| (&c.device, &c.op, c.pass, &c.signature, Mark::of_cell(c), Caveats::of_cell(c)));
    let skipped = results.skipped.iter();
    let skipped = skipped
        .map(|s| (&s.device, &s.op, s.pass, &s.signature, Mark::Skipped, Caveats::default()));
    let all = probed.chain(skipped).map(|(device, op, pass, signature, mark, caveats)| {
        let group = results.groups.get(op).map_or("ops", String::as_str);
        Square { device, op, group, pass, signature, mark, caveats }
    });
    all.collect()
}

fn mismatches(page: &mut Page, cells: &[Cell]) {
    let mismatched = cells.iter().filter_map(|cell| {
        let change = match cell.workaround.as_ref().map_or(cell.claimed, |w| w.claimed_natively) {
            false if cell.works_natively() == Some(true) => "works, but is not claimed",
            true if cell.works.is_some() && cell.native_status() == Status::Refused => {
                "is claimed, but refused"
            }
            _ => return None,
        };
        Some(((&cell.device, &cell.op, change), (cell.pass, &cell.signature)))
    });
    let rows = group(mismatched).into_iter().map(|((device, op, change), cells)| {
        vec![escape(device), escape(op), signatures(cells), change.into()]
    });
    let header = ["device", "op", "dtypes", "difference"];
    page.table("## Differences from the claims", &header, rows.collect());
}

fn defects(page: &mut Page, cells: &[Cell]) {
    let found = cells.iter().flat_map(|cell| cell.findings.iter().map(move |f| (cell, f)));
    let causes = group(found.filter(|(_, f)| f.status.is_defect()).map(|(cell, finding)| {
        let texts = [finding.known.as_ref(), Some(&finding.cause)];
        let cause = texts.into_iter().flatten().find(|text| !text.is_empty());
        let key = (finding.known.is_some(), finding.status, cause.unwrap_or(&finding.message));
        (key, (cell, finding))
    }));
    let rows = causes.into_iter().map(|((known, status, cause), found)| {
        let cells = || found.iter().map(|(cell, _)| cell);
        vec![
            if known { status.to_string() } else { format!("{status} **(new)**") },
            escape(cause),
            distinct(cells().map(|cell| &cell.device)),
            distinct(cells().map(|cell| &cell.op)),
            signatures(cells().map(|cell| (cell.pass, &cell.signature))),
            distinct(found.iter().map(|(_, finding)| finding.family)),
        ]
    });
    let header = ["status", "cause", "devices", "ops", "dtypes", "families"];
    page.table("## Defects", &header, rows.collect());
}

fn skips(page: &mut Page, skipped: &[Skipped]) {
    let reasons = group(skipped.iter().map(|skip| ((&skip.reason, &skip.device), skip)));
    let rows = reasons.into_iter().map(|((reason, device), skips)| {
        let ops = distinct(skips.iter().map(|skip| &skip.op));
        let dtypes = signatures(skips.iter().map(|skip| (skip.pass, &skip.signature)));
        vec![escape(reason), escape(device), ops, dtypes]
    });
    page.table("## Skipped", &["reason", "device", "ops", "dtypes"], rows.collect());
}

pub(super) fn distinct<T: Ord + std::fmt::Display>(items: impl Iterator<Item = T>) -> String {
    escape(&list(items.collect::<BTreeSet<_>>()))
}

/// Plain signatures first, since they are the ones that most readers look for.
pub(super) fn signatures<'a>(cells: impl IntoIterator<Item = (Pass, &'a Signature)>) -> String {
    let sorted: BTreeSet<_> = cells.into_iter().map(|(p, s)| (!s.with.is_empty(), p, s)).collect();
    let names = sorted.into_iter().map(|(_, pass, signature)| match pass {
        Pass::Forward => signature.to_string(),
        Pass::Backward => format!("backward/{signature}"),
    });
    escape(&short_list(names, LONGEST_LIST))
}
