//! The answer of each device, as lines of text.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Pass, Signature, Status};
use opinfo_reports::terminal::wrap;
use opinfo_reports::text::{cell_names, clip, count, group, list};
use opinfo_reports::{Cause, Mark, Results, Safety, about, notes};

use super::question::{Question, plain_name};

/// The lines for each device that is asked about.
pub fn of(results: &Results, question: &Question) -> Vec<Vec<String>> {
    let is_asked = |device: &&str| question.has_target(&results.backend, device);
    let title = about::title(results);
    if let Some(staleness) = results.staleness() {
        let is_meant = about::devices(results).iter().any(is_asked);
        let lines = [vec![title], wrap(&format!("unknown: {staleness}"), 2)].concat();
        return Vec::from_iter(is_meant.then_some(lines));
    }
    let mut devices = about::devices(results);
    devices.extend(results.missing.iter().filter_map(|trial| Some(trial.split_once("::")?.0)));
    let present = devices.into_iter().filter(is_asked).map(|device| {
        let mut lines = vec![format!("{title} on {device}")];
        lines.extend(Target { results, device, question }.answer());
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

struct Target<'a> {
    results: &'a Results,
    device: &'a str,
    question: &'a Question,
}

impl<'a> Target<'a> {
    fn answer(&self) -> Vec<String> {
        let Self { results, question, .. } = self;
        let plain = results.cells.iter().filter(|cell| cell.signature.with.is_empty());
        let has_plain: BTreeSet<&str> = plain.map(|cell| &*cell.op).collect();
        let is_asked = |device: &str, op: &str, pass: Pass, signature: &Signature| {
            (device, pass) == (self.device, question.pass)
                && question.has_op(op)
                && question.has_dtype(signature.dtype)
                && (question.mixed || signature.with.is_empty() || !has_plain.contains(op))
        };
        let cells =
            results.cells.iter().filter(|c| is_asked(&c.device, &c.op, c.pass, &c.signature));
        let mut cells: Vec<&Cell> = cells.collect();
        let skipped =
            results.skipped.iter().filter(|s| is_asked(&s.device, &s.op, s.pass, &s.signature));
        let skipped: Vec<_> = skipped.collect();
        let answered =
            cells.iter().map(|cell| &*cell.op).chain(skipped.iter().map(|skip| &*skip.op));
        let unanswered = self.unanswered(&answered.collect());

        let had_cells = !cells.is_empty();
        // What was not judged may be lacking too.
        cells.retain(|cell| {
            !question.lacking || is_lacking(Mark::of_cell(cell)) || cell.is_unjudged()
        });
        let mut lines = match (cells.is_empty(), question.ops.is_empty()) {
            (true, _) if had_cells => vec!["  nothing that was probed is lacking".into()],
            (_, true) => survey(&cells),
            (_, false) => in_detail(&cells),
        };
        for (reason, skips) in group(skipped.iter().map(|skip| (&skip.reason, *skip))) {
            let ops = list(skips.iter().map(|skip| &skip.op).collect::<BTreeSet<_>>());
            let names = cell_names(skips.iter().map(|skip| (skip.pass, &skip.signature)));
            lines.extend(wrap(
                &format!("{ops} in {names}: unknown, since it is skipped: {reason}"),
                2,
            ));
        }
        lines.extend(unanswered);
        lines
    }

    /// The lines for what is asked about and has no cell.
    fn unanswered(&self, answered: &BTreeSet<&'a str>) -> Vec<String> {
        let unbound = &self.results.not_covered.ops;
        if self.question.ops.is_empty() {
            let mut lines = Vec::from_iter(
                answered.is_empty().then(|| "  unknown: no such cell was probed".to_owned()),
            );
            if !unbound.is_empty() {
                lines.push(format!(
                    "  not covered ({}): the backend does not bind them",
                    count(unbound.len(), "op")
                ));
                lines.extend(wrap(&list(unbound), 4));
            }
            return lines;
        }
        let is_answered =
            |op: &&String| answered.iter().any(|name| name == *op || plain_name(name) == *op);
        let line = |op: &String| match unbound.contains(op) {
            true => format!("  {op}: unknown, since the backend does not bind it"),
            false => format!("  {op}: unknown, since no such cell was probed"),
        };
        self.question.ops.iter().filter(|op| !is_answered(op)).map(line).collect()
    }
}

fn is_lacking(mark: Mark) -> bool {
    matches!(mark, Mark::Refused | Mark::Broken(_))
}

/// A line for the dtypes of an op that have the same answer, and then the reasons.
fn in_detail(cells: &[&Cell]) -> Vec<String> {
    let answers = group(cells.iter().map(|&cell| {
        let mark = Mark::of_cell(cell);
        let causes = Cause::among([cell]).into_iter();
        let mut reasons: Vec<_> =
            causes.map(|c| format!("{}: {}", c.safety.name(), clip(c.text, 300))).collect();
        reasons.extend(notes::terms(cell).into_iter().map(|(_, text)| text));
        reasons.extend(notes::mismatch(cell).map(|text| format!("it {text}")));
        ((&cell.op, is_lacking(mark), mark, reasons), cell)
    }));
    let mut lines = Vec::new();
    for ((op, _, mark, reasons), cells) in answers {
        let names = cell_names(cells.iter().map(|cell| (cell.pass, &cell.signature)));
        let reply = match mark {
            Mark::Right => "yes",
            Mark::Flawed(_) | Mark::Unchecked if cells[0].is_unjudged() => "unknown",
            Mark::Flawed(_) => "mostly",
            Mark::Broken(Status::Partial) => "in part",
            _ => "no",
        };
        lines.extend(wrap(&format!("{op} in {names}: {reply}: {}", mark.meaning()), 2));
        let refusal = notes::refusal(cells[0]).filter(|_| cells.len() == 1);
        lines.extend(
            refusal.iter().flat_map(|f| item(&format!("it says: {}", clip(&f.message, 300)))),
        );
        lines.extend(reasons.iter().flat_map(|reason| item(reason)));
    }
    lines
}

/// The ops of each dtype under their verdicts, with the cause of what is broken.
fn survey(cells: &[&Cell]) -> Vec<String> {
    let mut lines = Vec::new();
    let key = |cell: &Cell| (cell.signature.dtype, Mark::of_cell(cell).safety());
    for ((dtype, safety), cells) in group(cells.iter().map(|&cell| (key(cell), cell))) {
        let ops: BTreeSet<_> = cells.iter().map(|cell| &cell.op).collect();
        let (name, number, meaning) = (safety.name(), count(ops.len(), "op"), safety.meaning());
        lines.push(format!("  {name} in {dtype} ({number}): {meaning}"));
        let why = |cell: &Cell| match safety {
            Safety::Refused => {
                cell.suggested_cast.as_ref().map(|cast| format!("would work by {cast}"))
            }
            _ => {
                Cause::among([cell]).iter().find(|c| c.safety == safety).map(|c| clip(c.text, 300))
            }
        };
        for (why, cells) in group(cells.into_iter().map(|cell| (why(cell), cell))) {
            let why = why.map(|why| format!(": {why}")).unwrap_or_default();
            lines.extend(item(&format!("{}{why}", names(&cells))));
        }
    }
    lines
}

/// `add, cast (to=f16, to=f64)`
fn names(cells: &[&Cell]) -> String {
    let ops = group(cells.iter().map(|cell| (&cell.op, &cell.signature.with)));
    list(ops.into_iter().map(|(op, roles)| match roles.iter().any(|roles| roles.is_empty()) {
        true => op.clone(),
        false => format!(
            "{op} ({})",
            list(roles.into_iter().flatten().map(|(role, dtype)| format!("{role}={dtype}")))
        ),
    }))
}

/// An item of a list, whose further lines hang under its first.
fn item(text: &str) -> Vec<String> {
    let mut lines = wrap(text, 6);
    lines.iter_mut().take(1).for_each(|first| first.replace_range(..6, "    - "));
    lines
}
