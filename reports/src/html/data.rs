//! A run as the page reads it. `page/data.js` is the other half of this format.
//!
//! Most cells and messages repeat, so each distinct one stands once in a pool, and is referred to
//! by its place there.

use std::collections::HashMap;

use opinfo_core::{Cell, Finding};
use serde_json::{Value, json};

use crate::square::group_of;
use crate::text::{clip, group, list, neutral, neutral_lines, ulps};
use crate::{Cause, Results, Safety, Square, about, gate, notes};

/// The most characters that are kept of one text from a kernel. The result file has them all.
const LONGEST_TEXT: usize = 700;
/// The same for a refusal, and for a failure of the gate after the first few.
const LONGEST_REMARK: usize = 200;
const FULL_FAILURES: usize = 40;

#[derive(Default)]
struct Pool {
    values: Vec<Value>,
    places: HashMap<String, usize>,
}

impl Pool {
    fn add(&mut self, value: Value) -> usize {
        *self.places.entry(value.to_string()).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        })
    }

    fn text(&mut self, text: &str) -> usize {
        self.add(neutral_lines(&clip(text.trim_start_matches('\n'), LONGEST_TEXT)).into())
    }

    fn look(&mut self, square: &Square<'_>) -> usize {
        let Square { mark, caveats, .. } = *square;
        let letters: Vec<_> = caveats.after(mark).collect();
        self.add(json!([mark.symbol(), mark.meaning(), mark.safety().name(), letters]))
    }

    fn measured(&mut self, cell: &Cell) -> usize {
        let defects = cell.findings.iter().filter(|finding| finding.status.is_defect());
        let findings: Vec<_> = defects.map(|finding| self.finding(finding)).collect();
        let terms = notes::terms(cell).into_iter();
        let terms: Vec<_> =
            terms.map(|(topic, text)| self.add(json!([topic, neutral(&text)]))).collect();
        let texts = [
            cell.status.name(),
            notes::mismatch(cell).unwrap_or_default(),
            &cell.accuracy.map(|accuracy| ulps(accuracy.ulps)).unwrap_or_default(),
            &list(&cell.outputs),
            &clip(notes::refusal(cell).map_or("", |finding| &finding.message), LONGEST_REMARK),
        ];
        let [status, mismatch, ulps, outputs, refusal] = texts.map(|text| self.text(text));
        let errors = self.add(points(&cell.errors).into());
        let counts = [cell.claimed.into(), cell.samples, cell.passed];
        self.add(json!([
            [status, mismatch, ulps, outputs, refusal, errors],
            counts,
            terms,
            findings
        ]))
    }

    fn finding(&mut self, finding: &Finding) -> Vec<usize> {
        let Finding { status, family, .. } = *finding;
        let kind = json!([
            status,
            family,
            Safety::of(status, family).name(),
            finding.known.is_some(),
            self.text(Cause::text_of(finding)),
        ]);
        let texts = [
            &*finding.message,
            finding.smallest.as_deref().unwrap_or_default(),
            &finding.evidence.join("; "),
            &finding.printed,
            finding.samples.first().map_or("", String::as_str),
        ];
        let mut fields = vec![self.add(kind), finding.samples.len()];
        fields.extend(texts.map(|text| self.text(text)));
        fields
    }
}

/// Pairs of an input and an error, to as many digits as a plot can show.
fn points(errors: &[[f64; 2]]) -> String {
    let short = |number: &f64| {
        format!("{number:.2e}").replace(".00e", "e").replace("0e", "e").replace("e0", "")
    };
    let finite = errors.iter().filter(|pair| pair.iter().all(|number| number.is_finite()));
    finite.flatten().map(short).collect::<Vec<_>>().join(" ")
}

pub(super) fn run(results: &Results) -> Value {
    let mut pool = Pool::default();
    let mut details: Vec<_> = results.cells.iter().map(|cell| pool.measured(cell)).collect();
    details.extend(results.skipped.iter().map(|skip| pool.text(&skip.reason)));
    let squares = Square::all(results);
    let cells = squares.iter().zip(details).map(|(square, detail)| {
        let roles = square.signature.with.iter().map(|(role, dtype)| (neutral(role), dtype));
        let place = pool.add(json!([square.pass, square.signature.dtype, Vec::from_iter(roles)]));
        (square.device, (square.op, [place, pool.look(square), detail]))
    });
    let answers = about::disagreements(results);
    let device = |(name, cells): (&str, Vec<_>)| {
        let ops = group(cells).into_iter().map(|(op, cells): (&str, Vec<[usize; 3]>)| {
            json!([neutral(op), neutral(group_of(results, op)), cells.concat()])
        });
        let answers = answers.iter().filter(|(device, _)| *device == name);
        json!({
            "name": neutral(name),
            "line": neutral(&about::device_line(results, name)),
            "software": results.hardware.get(name).is_some_and(|hardware| hardware.software),
            "answers": Vec::from_iter(answers.map(|(_, text)| neutral(text))),
            "ops": Vec::from_iter(ops),
        })
    };
    let devices: Vec<_> = group(cells).into_iter().map(device).collect();
    let failures = gate::failures(results);
    let failures = failures.iter().enumerate().map(|(place, failure)| {
        let most = if place < FULL_FAILURES { 4 * LONGEST_TEXT } else { LONGEST_REMARK };
        let message = neutral_lines(&clip(&failure.message, most));
        [neutral(&failure.trial), neutral(&gate::heading(failure)), message]
    });
    let names = |names: &[String]| neutral(&list(names));
    json!({
        "backend": neutral(&results.backend),
        "title": neutral(&about::title(results)),
        "setting": neutral(&about::setting(results)),
        "part": about::why_part(results).map(|why| [about::PART.into(), neutral(&why)]),
        "absent": Vec::from_iter(about::absent_lines(results).map(|line| neutral(&line))),
        "unbound": names(&results.not_covered.ops),
        "unknownDtypes": names(&results.not_covered.dtypes),
        "rerun": neutral(&results.rerun),
        "failures": Vec::from_iter(failures),
        "devices": devices,
        "pool": Value::Array(pool.values),
    })
}
