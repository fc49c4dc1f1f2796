//! The changes as text and as Markdown.

use std::collections::BTreeSet;

use opinfo_reports::markdown::escape;
use opinfo_reports::text::{cell_names, clip, count, group, list, short_list};
use opinfo_reports::{Mark, Results, about, terminal};

use super::change::{Comparison, Kind};
use super::side::Side;

/// The most rows of one table, so that the Markdown fits a comment on a pull request.
const MOST_ROWS: usize = 30;

/// The ops that changed alike in the same cells.
struct Row {
    ops: String,
    cells: String,
    change: String,
    why: String,
}

pub fn text(old: &Results, new: &Results, comparisons: &[Comparison<'_>]) -> String {
    let mut lines = circumstances(old, new, comparisons);
    for comparison in comparisons {
        lines.extend([String::new(), format!("{}: {}", title(comparison), tally(comparison))]);
        for (kind, rows) in tables(comparison) {
            lines.extend([String::new(), kind.name().to_owned()]);
            for Row { ops, cells, change, why } in rows {
                lines.extend(terminal::wrap(&format!("{change}: {ops} in {cells}"), 2));
                lines.extend(terminal::wrap(&why, 6));
            }
        }
    }
    let legend = legend(comparisons);
    lines.extend((!legend.is_empty()).then(String::new));
    lines.extend(legend.iter().map(|mark| format!("{:5}  {}", mark.symbol(), mark.meaning())));
    terminal::finish(&lines)
}

pub fn markdown(old: &Results, new: &Results, comparisons: &[Comparison<'_>]) -> String {
    let mut blocks = Vec::new();
    for comparison in comparisons {
        blocks.push(format!("## {}\n\n{}", escape(&title(comparison)), tally(comparison)));
        for (kind, rows) in tables(comparison) {
            let mut table = format!(
                "### Cells {}\n\n| ops | dtypes | change | why |\n|---|---|---|---|",
                kind.name()
            );
            for Row { ops, cells, change, why } in rows.iter().take(MOST_ROWS) {
                table += &format!(
                    "\n| {} |",
                    [ops, cells, change, why].map(|text| escape(text)).join(" | ")
                );
            }
            blocks.push(table);
            if rows.len() > MOST_ROWS {
                let rest = count(rows.len() - MOST_ROWS, "more row");
                blocks.push(format!("And {rest}, which `--format text` shows."));
            }
        }
    }
    let legend = legend(comparisons)
        .into_iter()
        .map(|mark| format!("`{}` {}", mark.symbol(), mark.meaning()));
    let circumstances = circumstances(old, new, comparisons).into_iter().map(|line| escape(&line));
    for items in [Vec::from_iter(legend), Vec::from_iter(circumstances)] {
        let bullets: Vec<_> = items.iter().map(|item| format!("- {item}")).collect();
        blocks.extend((!items.is_empty()).then(|| format!("---\n\n{}", bullets.join("\n"))));
    }
    blocks.join("\n\n") + "\n"
}

fn circumstances(old: &Results, new: &Results, comparisons: &[Comparison<'_>]) -> Vec<String> {
    let mut lines = Vec::new();
    for (place, (age, results)) in [("old", old), ("new", new)].into_iter().enumerate() {
        lines.extend(terminal::heading(results).iter().map(|line| format!("{age}: {line}")));
        let is_paired = |device: &&str| {
            comparisons.iter().any(|c| [c.old.device, c.new.device][place] == *device)
        };
        let unpaired = about::devices(results).into_iter().filter(|device| !is_paired(device));
        lines.extend(unpaired.map(|device| format!("{age}: Device {device} is not compared.")));
    }
    if comparisons.iter().any(|comparison| !comparison.old.samples_like(&comparison.new)) {
        lines.push("The runs sent different samples. A defect counts as new or gone only where the other run had all of its family.".into());
    }
    if (old.seed, old.effort) != (new.seed, new.effort) {
        lines.push("With another seed or effort, a change may come from the samples and not from the library.".into());
    }
    lines
}

fn title(comparison: &Comparison<'_>) -> String {
    let name = |side: &Side<'_>| {
        let part = if side.results.is_whole() { "" } else { " (part of a run)" };
        format!("{} on {}{part}", about::title(side.results), side.device)
    };
    format!("{} → {}", name(&comparison.old), name(&comparison.new))
}

fn tally(comparison: &Comparison<'_>) -> String {
    let Comparison { changes, compared, left_out, .. } = comparison;
    let number = |kind: Kind| changes.iter().filter(|change| change.kind == kind).count();
    let numbers = list(Kind::ALL.map(|kind| format!("{} {}", number(kind), kind.name())));
    let mut text = format!("{numbers}, of {}.", count(*compared, "cell"));
    if *left_out > 0 {
        text += &format!(" Not compared: {} that one run left out.", count(*left_out, "cell"));
    }
    text
}

/// Within each kind, the change that involves the worst mark comes first.
fn tables(comparison: &Comparison<'_>) -> Vec<(Kind, Vec<Row>)> {
    let by_op = group(comparison.changes.iter().map(|change| {
        let (op, pass, signature) = change.key;
        let worst = change.marks.iter().flatten().map(|mark| mark.safety()).min();
        (((change.kind, worst, change.marks, &change.why), op), (pass, signature))
    }));
    let alike = group(by_op.into_iter().map(|((how, op), cells)| ((how, cells), op)));
    let rows = alike.into_iter().map(|(((kind, _, marks, why), cells), ops)| {
        let symbol = |mark: Option<Mark>| match mark {
            None => "not covered".to_owned(),
            Some(Mark::Refused) => "refused".to_owned(),
            Some(mark) => mark.symbol(),
        };
        let change = marks.map(symbol).join(" → ");
        (
            kind,
            Row { ops: short_list(ops, 30), cells: cell_names(cells), change, why: clip(why, 200) },
        )
    });
    group(rows).into_iter().collect()
}

fn legend(comparisons: &[Comparison<'_>]) -> BTreeSet<Mark> {
    let changes = comparisons.iter().flat_map(|comparison| &comparison.changes);
    changes.flat_map(|change| change.marks).flatten().filter(|mark| !mark.is_blank()).collect()
}
