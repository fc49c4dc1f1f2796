//! Recognizes defects that may come from a convention or a limit that the adapter does not declare.

use opinfo_core::conventions::Conventions;
use opinfo_core::{Cell, DType, Family, Finding, Status, SymptomKind};

/// A change to the adapter that could make a finding go away. `group` is that of the cell's op.
pub fn adapter_fix(
    cell: &Cell,
    finding: &Finding,
    group: &str,
    conventions: &Conventions,
) -> Option<String> {
    if let Some((choice, name)) = convention(cell, finding, conventions) {
        return Some(format!("if {choice}, say so in the backend's conventions, with `{name}`"));
    }
    if finding.has_wrong_output_count && cell.outputs.len() == 1 {
        return Some(
            "if the library has no other outputs, say so with the limit `outputs(1)`".into(),
        );
    }
    let fails_on_some_samples = !finding.samples.is_empty()
        && finding.status.is_defect()
        && finding.status != Status::Imprecise
        && cell.passed > 0;
    (group != "own" && finding.family == Family::Basic && fails_on_some_samples).then(|| {
        "if the library's API cannot express such a call, leave it out with a `Limit`".into()
    })
}

/// What the library may do on purpose, and the name of the convention that declares it.
fn convention(
    cell: &Cell,
    finding: &Finding,
    conventions: &Conventions,
) -> Option<(&'static str, &'static str)> {
    let op = cell.op.split('.').next().unwrap_or_default();
    match (finding.status, finding.symptom) {
        (Status::Panicked, _)
            if finding.family == Family::Invalid && !conventions.refuses_by_panic =>
        {
            Some(("a panic is how the library refuses a call", "refuses_by_panic"))
        }
        (Status::Partial, _) if finding.is_for_empty_input => {
            Some(("the library takes no empty tensors", "takes_empty"))
        }
        (Status::Wrong, Some(SymptomKind::DType)) => {
            Some(("the library means to return that dtype", result_dtype_convention(cell, op)?))
        }
        (Status::Wrong, Some(SymptomKind::Value)) => match op {
            "round" => Some(("the library rounds halves another way", "halves")),
            "remainder" => Some(("the library gives a remainder the other sign", "remainder")),
            _ => None,
        },
        _ => None,
    }
}

/// The convention that decides the dtype of this op's result.
fn result_dtype_convention(cell: &Cell, op: &str) -> Option<&'static str> {
    let is_integer =
        cell.signature.dtype == DType::Bool || DType::INTS.contains(&cell.signature.dtype);
    match op {
        "argmax" | "argmin" | "argsort" | "sort" | "topk" | "cummax" | "nonzero" => Some("indices"),
        "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "isnan" | "isinf" | "isfinite" | "all"
        | "any" => Some("comparisons"),
        _ if op.starts_with("logical_") => Some("comparisons"),
        _ if cell.signature.with.contains_key("other") => Some("promotion"),
        "sum" | "prod" | "cumsum" | "cumprod" if is_integer => Some("integer_sums"),
        "div" | "div_scalar" if is_integer => Some("integer_division"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_defect_that_a_convention_or_a_limit_may_explain_names_it() {
        let cases = [
            ("sum f32 panicked invalid", "`refuses_by_panic`"),
            ("sum f32 partial shape", "`takes_empty`"),
            ("round.fast f32 wrong special value", "`halves`"),
            ("remainder i32 wrong basic value", "`remainder`"),
            ("argmax f32 wrong basic dtype", "`indices`"),
            ("lt f32 wrong basic dtype", "`comparisons`"),
            ("sum i8 wrong basic dtype", "`integer_sums`"),
            ("softmax f32 wrong basic value", "`Limit`"),
            ("softmax f32 wrong long value", "nothing"),
            ("sum f32 imprecise basic value", "nothing"),
        ];
        for (case, named) in cases {
            let words: Vec<&str> = case.split(' ').collect();
            let mut cell: Cell = serde_json::from_value(json!({
                "device": "cpu", "op": words[0], "pass": "forward", "dtype": words[1], "with": {},
                "claimed": false, "status": words[2], "samples": 2, "passed": 1,
                "findings": [{
                    "status": words[2], "family": words[3], "symptom": words.get(4),
                    "message": "", "samples": ["a"],
                }],
            }))
            .unwrap();
            cell.findings[0].is_for_empty_input = true;
            let hint = adapter_fix(&cell, &cell.findings[0], "any", &Conventions::default());
            assert!(hint.unwrap_or("nothing".into()).ends_with(named), "{case}");
        }
    }
}
