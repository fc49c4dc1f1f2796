//! Recognizes defects that may come from a convention or a limit that the adapter does not declare.

use opinfo_core::conventions::Conventions;
use opinfo_core::{Cell, Convention, DType, Family, Finding, OpTraits, Status, SymptomKind};

/// A change to the adapter that could make a finding go away. `op` is the cell's op.
pub fn adapter_fix(
    cell: &Cell,
    finding: &Finding,
    op: &OpTraits,
    conventions: &Conventions,
) -> Option<String> {
    if let Some((choice, name)) = convention(cell, finding, op, conventions) {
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
    (op.is_standard && finding.family == Family::Basic && fails_on_some_samples).then(|| {
        "if the library's API cannot express such a call, leave it out with a `Limit`".into()
    })
}

/// What the library may do on purpose, and the name of the convention that declares it.
fn convention(
    cell: &Cell,
    finding: &Finding,
    op: &OpTraits,
    conventions: &Conventions,
) -> Option<(&'static str, &'static str)> {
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
        (Status::Wrong, Some(SymptomKind::Value)) => {
            op.conventions.iter().find_map(|convention| match convention {
                Convention::Halves => Some(("the library rounds halves another way", "halves")),
                Convention::Remainder => {
                    Some(("the library gives a remainder the other sign", "remainder"))
                }
                _ => None,
            })
        }
        _ => None,
    }
}

/// The convention that decides the dtype of this op's result.
fn result_dtype_convention(cell: &Cell, op: &OpTraits) -> Option<&'static str> {
    let is_integer = cell.signature.dtype == DType::Bool || cell.signature.dtype.is_integer();
    let follows = |convention| op.conventions.contains(&convention);
    let candidates = [
        (follows(Convention::Indices), "indices"),
        (follows(Convention::Comparisons), "comparisons"),
        (cell.signature.with.contains_key("other"), "promotion"),
        (is_integer && follows(Convention::IntegerSums), "integer_sums"),
        (is_integer && follows(Convention::IntegerDivision), "integer_division"),
    ];
    candidates.into_iter().find_map(|(applies, name)| applies.then_some(name))
}

#[cfg(test)]
mod tests {
    use opinfo_core::ops::STANDARD;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_defect_that_a_convention_or_a_limit_may_explain_names_it() {
        let cases = [
            ("sum f32 panicked invalid", "`refuses_by_panic`"),
            ("sum f32 partial shape", "`takes_empty`"),
            ("round f32 wrong special value", "`halves`"),
            ("remainder i32 wrong basic value", "`remainder`"),
            ("argmax f32 wrong basic dtype", "`indices`"),
            ("topk f32 wrong basic dtype", "`indices`"),
            ("div i32 wrong basic dtype", "`integer_division`"),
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
            let op = STANDARD.iter().find(|op| op.name() == words[0]).unwrap().definition();
            let hint = adapter_fix(&cell, &cell.findings[0], &op.traits(), &Conventions::default());
            assert!(hint.unwrap_or("nothing".into()).ends_with(named), "{case}");
        }
    }
}
