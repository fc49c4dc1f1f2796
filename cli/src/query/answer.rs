//! Picks the cells that a question asks about on each device, and says what is unknown.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Pass, Signature};
use opinfo_reports::formats::terminal::wrap;
use opinfo_reports::matrix::{Mark, about, codes_of};
use opinfo_reports::results::{Results, Skipped, split_trial_name};
use opinfo_reports::text::{cell_names, count, group, list};

use super::cells;
use super::question::{Question, without_variant};

/// The lines of the answer for each device of a run that the question asks about.
pub fn by_device(results: &Results, question: &Question<'_>) -> Vec<Vec<String>> {
    let is_asked = |device: &&str| question.about.has_device(&results.backend, device);
    let title = about::title(results);
    let mut devices = results.devices();
    if let Some(staleness) = results.staleness() {
        let lines = [vec![title], wrap(&format!("unknown: {staleness}"), 2)].concat();
        return Vec::from_iter(devices.iter().any(is_asked).then_some(lines));
    }
    // A device none of whose trials ran has no cell, but still gets an answer.
    devices.extend(results.missing.iter().filter_map(|trial| Some(split_trial_name(trial)?.0)));
    let present = devices.into_iter().filter(is_asked).map(|device| {
        let mut lines = vec![format!("{title} on {device}")];
        lines.extend(on_device(results, device, question));
        lines.extend(about::why_part(results).map(|why| format!("  {} {why}", about::PART)));
        let (device, setting) = (about::device_line(results, device), about::setting(results));
        lines.extend(wrap(&format!("({device} Run with {setting}.)"), 2));
        lines
    });
    let absent = results.absent.iter().filter(|(device, _)| is_asked(&device.as_str()));
    let absent = absent.map(|(device, why)| {
        vec![format!("{title} on {device}"), format!("  unknown: the device is absent: {why}")]
    });
    present.chain(absent).collect()
}

fn on_device(results: &Results, device: &str, question: &Question<'_>) -> Vec<String> {
    let (probed, skipped) = select(results, device, question);
    let answered: BTreeSet<&str> =
        probed.iter().map(|cell| &*cell.op).chain(skipped.iter().map(|skip| &*skip.op)).collect();
    let mut shown = probed.clone();
    shown.retain(|cell| !question.only_lacking || may_be_lacking(cell));

    let asks_about_all_ops = question.about.ops.is_empty();
    let mut lines = match asks_about_all_ops {
        _ if shown.is_empty() && !probed.is_empty() => {
            vec!["  nothing that was probed is lacking".into()]
        }
        true => cells::by_dtype(&shown),
        false => cells::by_op(&shown),
    };
    lines.extend(skip_lines(&skipped));
    let unlisted = question.about.named_among(&results.not_covered.extra_dtypes);
    if !unlisted.is_empty() {
        lines.push(format!(
            "  {}: not covered, since no device of the backend lists it",
            list(unlisted)
        ));
    }
    lines.extend(match asks_about_all_ops {
        true => uncovered_lines(results, &answered),
        false => unanswered_lines(results, &question.about.ops, &answered),
    });
    lines
}

/// The probed and the skipped cells of a device that a question asks about.
fn select<'a>(
    results: &'a Results,
    device: &str,
    question: &Question<'_>,
) -> (Vec<&'a Cell>, Vec<&'a Skipped>) {
    // An op such as `cast` has only mixed signatures, so they are shown even without `--mixed`.
    let plain = results.cells.iter().filter(|cell| cell.signature.with.is_empty());
    let ops_with_plain_cells: BTreeSet<&str> = plain.map(|cell| &*cell.op).collect();
    let is_asked = |cell_device: &str, op: &str, pass: Pass, signature: &Signature| {
        let is_hidden = !signature.with.is_empty() && ops_with_plain_cells.contains(op);
        (cell_device, pass) == (device, question.pass)
            && question.about.has_op(op)
            && question.about.has_dtypes(signature.dtype, codes_of(results.group_of(op), signature))
            && (question.with_mixed || !is_hidden)
    };
    let Results { cells, skipped, .. } = results;
    (
        cells.iter().filter(|c| is_asked(&c.device, &c.op, c.pass, &c.signature)).collect(),
        skipped.iter().filter(|s| is_asked(&s.device, &s.op, s.pass, &s.signature)).collect(),
    )
}

/// A cell that was not judged may be lacking too.
fn may_be_lacking(cell: &Cell) -> bool {
    !Mark::of_cell(cell).grade.takes_ordinary_input() || cell.is_unjudged()
}

fn skip_lines(skipped: &[&Skipped]) -> Vec<String> {
    let by_reason = group(skipped.iter().map(|&skip| (&skip.reason, skip)));
    let lines = by_reason.into_iter().flat_map(|(reason, skips)| {
        let ops = list(skips.iter().map(|skip| &skip.op).collect::<BTreeSet<_>>());
        let names = cell_names(skips.iter().map(|skip| (skip.pass, &skip.signature)));
        wrap(&format!("{ops} in {names}: unknown, since it is skipped: {reason}"), 2)
    });
    lines.collect()
}

/// For a question that names no op: the ops that the backend does not bind.
fn uncovered_lines(results: &Results, answered: &BTreeSet<&str>) -> Vec<String> {
    let mut lines = Vec::new();
    if answered.is_empty() {
        lines.push("  unknown: no such cell was probed".to_owned());
    }
    let unbound = &results.not_covered.ops;
    if !unbound.is_empty() {
        let number = count(unbound.len(), "op");
        lines.push(format!("  not covered ({number}): the backend does not bind them"));
        lines.extend(wrap(&list(unbound), 4));
    }
    lines
}

/// A line for each op that was asked about and has no cell.
fn unanswered_lines(
    results: &Results,
    asked: &BTreeSet<&str>,
    answered: &BTreeSet<&str>,
) -> Vec<String> {
    let is_answered = |op| answered.iter().any(|&name| name == op || without_variant(name) == op);
    let line = |&op: &&str| match results.not_covered.ops.iter().any(|unbound| unbound == op) {
        true => format!("  {op}: unknown, since the backend does not bind it"),
        false => format!("  {op}: unknown, since no such cell was probed"),
    };
    asked.iter().filter(|&&op| !is_answered(op)).map(line).collect()
}
