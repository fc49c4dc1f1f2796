//! A run as the page reads it. `page/data.js` is the other half of this format.
//!
//! Most cells and messages repeat, so each distinct one stands once in a pool, and is referred to
//! by its place there.

use std::collections::BTreeMap;
use std::fmt::Display;

use opinfo_core::{Cell, Finding, Pass, Signature};
use serde_json::{Value, json};

use super::bless;
use crate::matrix::group_of;
use crate::text::{clip, group, list, neutral, neutral_lines, ulps};
use crate::{Cause, Caveats, Mark, Results, Safety, Square, about, gate, notes};

/// The most characters that are kept of one text from a kernel. The result file has them all.
const LONGEST_TEXT: usize = 700;
/// The same for a refusal, and for a failure of the gate after the first few.
const LONGEST_REMARK: usize = 200;
const FULL_FAILURES: usize = 40;

#[derive(Default)]
struct Pool {
    /// By their JSON.
    places: BTreeMap<String, usize>,
    // Writing the JSON is most of the cost, so what repeats most is also found without it.
    texts: BTreeMap<String, usize>,
    looks: BTreeMap<(Mark, Caveats), usize>,
    signatures: BTreeMap<(Pass, Signature), usize>,
}

impl Pool {
    fn add(&mut self, json: impl Display) -> usize {
        let next = self.places.len();
        *self.places.entry(json.to_string()).or_insert(next)
    }

    fn into_json(self) -> String {
        let mut values = vec![String::new(); self.places.len()];
        self.places.into_iter().for_each(|(json, place)| values[place] = json);
        format!("[{}]", values.join(","))
    }

    fn text(&mut self, text: &str) -> usize {
        if let Some(&place) = self.texts.get(text) {
            return place;
        }
        let shown = neutral_lines(&clip(text.trim_start_matches('\n'), LONGEST_TEXT));
        let place = self.add(Value::from(shown));
        *self.texts.entry(text.to_owned()).or_insert(place)
    }

    fn signature(&mut self, square: &Square<'_>) -> usize {
        let key = (square.pass, square.signature.clone());
        if let Some(&place) = self.signatures.get(&key) {
            return place;
        }
        let roles = key.1.with.iter().map(|(role, dtype)| (neutral(role), dtype));
        let place = self.add(json!([key.0, key.1.dtype, Vec::from_iter(roles)]));
        *self.signatures.entry(key).or_insert(place)
    }

    fn look(&mut self, square: &Square<'_>) -> usize {
        let Square { mark, caveats, .. } = *square;
        if let Some(&place) = self.looks.get(&(mark, caveats)) {
            return place;
        }
        let letters: Vec<_> = caveats.after(mark).collect();
        let place = self.add(json!([mark.symbol(), mark.meaning(), mark.safety().name(), letters]));
        *self.looks.entry((mark, caveats)).or_insert(place)
    }

    fn measured(&mut self, cell: &Cell) -> usize {
        let defects = cell.findings.iter().filter(|finding| finding.status.is_defect());
        let findings: Vec<_> = defects.map(|finding| self.finding(finding)).collect();
        let terms = notes::terms(cell).into_iter();
        let terms: Vec<_> =
            terms.map(|(topic, text)| self.add(json!([topic, neutral(&text)]))).collect();
        let worst = worst_error(cell).map(ulps);
        let is_worst_plotted = worst == highest_point(cell).map(ulps);
        let texts = [
            cell.status.name(),
            notes::mismatch(cell).unwrap_or_default(),
            &worst.unwrap_or_default(),
            &list(&cell.outputs),
            &clip(notes::refusal(cell).map_or("", |finding| &finding.message), LONGEST_REMARK),
        ];
        let [status, mismatch, ulps, outputs, refusal] = texts.map(|text| self.text(text));
        let errors = self.add(format!("\"{}\"", points(&cell.errors)));
        let Cell { claimed, samples, passed, unjudged, cut_short, .. } = *cell;
        let counts =
            [claimed.into(), samples, passed, unjudged, cut_short.into(), is_worst_plotted.into()];
        let texts = [status, mismatch, ulps, outputs, refusal, errors];
        self.add(format!(
            "[{},{},{},[{}]]",
            numbers(&texts),
            numbers(&counts),
            numbers(&terms),
            findings.join(",")
        ))
    }

    fn finding(&mut self, finding: &Finding) -> String {
        let Finding { status, family, .. } = *finding;
        let kind = json!([
            status,
            family,
            finding.symptom,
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
        numbers(&fields)
    }
}

fn names<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    names.into_iter().map(|name| neutral(name)).collect()
}

/// A list in JSON.
fn numbers(list: &[usize]) -> String {
    format!("[{}]", Vec::from_iter(list.iter().map(usize::to_string)).join(","))
}

/// The greatest error among the points of a cell's plot.
fn highest_point(cell: &Cell) -> Option<f64> {
    cell.errors.iter().map(|&[_, error]| error).reduce(f64::max)
}

/// The one figure that a cell's table and the caption of its plot both give.
fn worst_error(cell: &Cell) -> Option<f64> {
    let measured = cell.accuracy.map(|accuracy| accuracy.ulps);
    measured.into_iter().chain(highest_point(cell)).reduce(f64::max)
}

/// Pairs of an input and an error.
fn points(errors: &[[f64; 2]]) -> String {
    let short = |number: &f64| format!("{number:e}").trim_end_matches("e0").to_owned();
    let finite = errors.iter().filter(|pair| pair.iter().all(|number| number.is_finite()));
    finite.flatten().map(short).collect::<Vec<_>>().join(" ")
}

pub(super) fn run(results: &Results) -> String {
    let mut pool = Pool::default();
    let mut details: Vec<_> = results.cells.iter().map(|cell| pool.measured(cell)).collect();
    details.extend(results.skipped.iter().map(|skip| pool.text(&skip.reason)));
    let squares = Square::all(results);
    let cells = squares.iter().zip(details).map(|(square, detail)| {
        (square.device, (square.op, [pool.signature(square), pool.look(square), detail]))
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
    let blessings = bless::commands(results, &failures);
    let failures = failures.iter().enumerate().map(|(place, failure)| {
        let most = if place < FULL_FAILURES { 4 * LONGEST_TEXT } else { LONGEST_REMARK };
        let message = neutral_lines(&clip(&failure.message, most));
        [neutral(&failure.trial), neutral(&gate::heading(failure)), message]
    });
    let about = json!({
        "backend": neutral(&results.backend),
        "title": neutral(&about::title(results)),
        "setting": neutral(&about::setting(results)),
        "part": about::why_part(results).map(|why| [about::PART.into(), neutral(&why)]),
        "absent": Vec::from_iter(about::absent_lines(results).map(|line| neutral(&line))),
        "absentDevices": names(results.absent.keys()),
        "notRun": names(&results.missing),
        "unbound": names(&results.not_covered.ops),
        "unknownDtypes": names(&results.not_covered.dtypes),
        "rerun": neutral(&results.rerun),
        "blessings": blessings,
        "failures": Vec::from_iter(failures),
        "devices": devices,
    });
    format!("{{\"pool\":{},{}", pool.into_json(), &about.to_string()[1..])
}
