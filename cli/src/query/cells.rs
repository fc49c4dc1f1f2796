//! Describes the cells that answer a query: in detail for each op, or in brief for each dtype.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use opinfo_core::{Cell, Status};
use opinfo_reports::formats::terminal::wrap;
use opinfo_reports::matrix::{Cause, Effect, Grade, InputKind, Mark, notes};
use opinfo_reports::text::{cell_names, clip, count, group, list};

/// A longer text from a kernel or a claims file is cut.
const MAX_TEXT_CHARS: usize = 300;

/// A line for the dtypes of an op that have the same answer, followed by the reasons.
pub fn by_op(cells: &[&Cell]) -> Vec<String> {
    let answers = group(cells.iter().map(|&cell| {
        let mark = Mark::of_cell(cell);
        // What works comes before what does not.
        let order = (!mark.grade.takes_ordinary_input(), Reverse(mark));
        ((&cell.op, order, short_answer(cell), notes::describe(cell), details(cell)), cell)
    }));
    let mut lines = Vec::new();
    for ((op, _, answer, description, details), cells) in answers {
        let names = cell_names(cells.iter().map(|cell| (cell.pass, &cell.signature)));
        lines.extend(wrap(&format!("{op} in {names}: {answer}: {description}"), 2));
        // A refusal usually names its dtype, so it cannot speak for several cells.
        if let [cell] = cells[..]
            && let Some(refusal) = notes::refusal(cell)
        {
            lines.extend(bullet(&format!("it says: {}", clip(&refusal.message, MAX_TEXT_CHARS))));
        }
        lines.extend(details.iter().flat_map(|detail| bullet(detail)));
    }
    lines
}

/// The answer to "does this cell work?".
fn short_answer(cell: &Cell) -> &'static str {
    let effects = Effect::of_cell(cell);
    let only_refuses = |effect: &Effect| {
        effect.input != InputKind::Ordinary
            || matches!(effect.status, Status::Partial | Status::Imprecise)
    };
    match Mark::of_cell(cell).grade {
        Grade::Ok if effects.is_empty() => "yes",
        Grade::Ok | Grade::Imprecise => "mostly",
        Grade::Fails if effects.iter().all(only_refuses) => "in part",
        Grade::Wrong | Grade::Fails | Grade::Refused => "no",
        Grade::Unchecked => "unknown",
    }
}

/// The causes of a cell's defects, its notes, and how it differs from its claim.
fn details(cell: &Cell) -> Vec<String> {
    let mut details: Vec<_> = Cause::among([cell]).iter().map(describe_cause).collect();
    details.extend(notes::of_cell(cell).into_iter().map(|note| note.text));
    details.extend(notes::mismatch(cell).map(|mismatch| format!("it {mismatch}")));
    details
}

fn describe_cause(cause: &Cause<'_>) -> String {
    format!("{}: {}", cause.effect, clip(cause.text, MAX_TEXT_CHARS))
}

/// For each dtype and mark, a heading and the ops that have that mark, each with the main reasons.
pub fn by_dtype(cells: &[&Cell]) -> Vec<String> {
    let mut lines = Vec::new();
    let keyed = cells.iter().map(|&cell| ((cell.signature.dtype, Mark::of_cell(cell)), cell));
    for ((dtype, mark), cells) in group(keyed) {
        let ops: BTreeSet<_> = cells.iter().map(|cell| &cell.op).collect();
        let (name, number, meaning) = (mark.name(), count(ops.len(), "op"), mark.meaning());
        lines.extend(wrap(&format!("{name} in {dtype} ({number}): {meaning}"), 2));
        for (reasons, cells) in group(cells.into_iter().map(|cell| (main_reasons(cell), cell))) {
            let colon = if reasons.is_empty() { "" } else { ": " };
            lines.extend(bullet(&format!("{}{colon}{}", op_names(&cells), reasons.join("; "))));
        }
    }
    lines
}

/// For a refused cell, the cast that would help. For another, the worst cause of its grade and the
/// worst cause of its sign.
fn main_reasons(cell: &Cell) -> Vec<String> {
    let mark = Mark::of_cell(cell);
    if mark.grade == Grade::Refused {
        return cell.suggested_cast.iter().map(|cast| format!("would work by {cast}")).collect();
    }
    let (of_grade, of_sign): (Vec<_>, Vec<_>) = Cause::among([cell])
        .into_iter()
        .partition(|cause| cause.effect.input == InputKind::Ordinary);
    let of_sign = of_sign.first().filter(|_| mark.sign.is_some());
    let mut reasons: Vec<_> =
        of_grade.first().into_iter().chain(of_sign).map(describe_cause).collect();
    reasons.extend(Some(list(notes::requirements(cell))).filter(|text| !text.is_empty()));
    reasons
}

/// Lists the ops of some cells. An op that has only mixed signatures among them gets its roles:
/// `add, cast (to=f16, to=f64)`.
fn op_names(cells: &[&Cell]) -> String {
    let roles_by_op = group(cells.iter().map(|cell| (&cell.op, &cell.signature.with)));
    list(roles_by_op.into_iter().map(|(op, roles)| {
        if roles.iter().any(|roles| roles.is_empty()) {
            return op.clone();
        }
        let roles = roles.into_iter().flatten().map(|(role, dtype)| format!("{role}={dtype}"));
        format!("{op} ({})", list(roles))
    }))
}

/// An item of a list. If it takes several lines, the later ones are indented past the dash.
fn bullet(text: &str) -> Vec<String> {
    const DASH: &str = "    - ";
    let mut lines = wrap(text, DASH.len());
    if let Some(first) = lines.first_mut() {
        first.replace_range(..DASH.len(), DASH);
    }
    lines
}
