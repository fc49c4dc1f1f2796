//! Encodes a run as the JSON that `page/model/runs.js` decodes.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::bless;
use super::cell::CellEncoder;
use super::pool::MAX_TEXT_CHARS;
use crate::matrix::{about, gate};
use crate::results::{GateFailure, Results};
use crate::text::{clip, escape_controls, escape_controls_in_lines};

/// A first run can fail for every op. Only this many failures keep a long message.
const DETAILED_FAILURES: usize = 40;
const MAX_DETAILED_FAILURE_CHARS: usize = 4 * MAX_TEXT_CHARS;
const MAX_OTHER_FAILURE_CHARS: usize = 200;

/// For each op, two indices into the pool for each of its cells: the signature and the outcome.
type CellsByOp<'a> = BTreeMap<&'a str, Vec<usize>>;

/// An array of two values: the pool, and an object that describes the run and refers to the pool.
pub(super) fn encode(results: &Results) -> String {
    let mut encoder = CellEncoder::default();
    let mut devices: BTreeMap<&str, CellsByOp<'_>> = BTreeMap::new();
    let mut add = |device, op, indices: [usize; 2]| {
        devices.entry(device).or_default().entry(op).or_default().extend(indices);
    };
    for cell in &results.cells {
        let signature = encoder.signature(cell.pass, &cell.signature);
        add(&cell.device, &cell.op, [signature, encoder.outcome(cell)]);
    }
    for skip in &results.skipped {
        let signature = encoder.signature(skip.pass, &skip.signature);
        add(&skip.device, &skip.op, [signature, encoder.pool.add_text(&skip.reason)]);
    }

    let failures = gate::failures(results);
    let part = |reason: String| json!({"warning": about::PART, "reason": escape_controls(&reason)});
    let run = json!({
        "backend": escape_controls(&results.backend),
        "title": escape_controls(&about::title(results)),
        "settings": escape_controls(&about::setting(results)),
        "part": about::why_part(results).map(part),
        "devices": encode_devices(results, &devices),
        "absentDevices": encode_absent_devices(results),
        "missingTrials": escape_all(&results.missing),
        "unboundOps": escape_all(&results.not_covered.ops),
        "unlistedDtypes": results.not_covered.extra_dtypes,
        "unknownDtypes": escape_all(&results.not_covered.dtypes),
        "rerunTemplate": escape_controls(&results.rerun),
        "failures": encode_failures(&failures),
        "blessCommands": bless::commands(results, &failures),
    });
    format!("[{},{run}]", encoder.pool.into_json())
}

fn encode_devices(results: &Results, devices: &BTreeMap<&str, CellsByOp<'_>>) -> Vec<Value> {
    let contradictions = about::disagreements(results);
    let encode_device = |(&name, ops): (&&str, &CellsByOp<'_>)| {
        let ops = ops.iter().map(|(op, cells)| {
            json!([escape_controls(op), escape_controls(results.group_of(op)), cells])
        });
        let contradictions = contradictions.iter().filter(|(device, _)| *device == name);
        json!({
            "name": escape_controls(name),
            "description": escape_controls(&about::device_line(results, name)),
            "isSoftware": results.hardware.get(name).is_some_and(|hardware| hardware.software),
            "contradictions": escape_all(contradictions.map(|(_, sentence)| sentence)),
            "ops": Vec::from_iter(ops),
        })
    };
    devices.iter().map(encode_device).collect()
}

fn encode_absent_devices(results: &Results) -> Vec<Value> {
    let encode_device = |(name, line): (&String, String)| {
        let (name, description) = (escape_controls(name), escape_controls(&line));
        json!({"name": name, "description": description})
    };
    results.absent.keys().zip(about::absent_lines(results)).map(encode_device).collect()
}

fn encode_failures(failures: &[GateFailure]) -> Vec<Value> {
    let encode_failure = |(index, failure): (usize, &GateFailure)| {
        let is_detailed = index < DETAILED_FAILURES;
        let limit = if is_detailed { MAX_DETAILED_FAILURE_CHARS } else { MAX_OTHER_FAILURE_CHARS };
        json!({
            "trial": escape_controls(&failure.trial),
            "heading": escape_controls(&gate::heading(failure)),
            "message": escape_controls_in_lines(&clip(&failure.message, limit)),
        })
    };
    failures.iter().enumerate().map(encode_failure).collect()
}

fn escape_all<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    texts.into_iter().map(|text| escape_controls(text)).collect()
}
