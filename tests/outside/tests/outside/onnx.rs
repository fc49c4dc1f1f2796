//! Judges the expected outputs of ONNX's node cases as if a kernel had returned them.

use std::collections::BTreeMap;

use libtest_mimic::{Failed, Trial};
use opinfo_core::conventions::Conventions;
use opinfo_core::judge::Verdict;
use opinfo_core::ops::STANDARD;
use opinfo_core::samples::SampleOptions;
use opinfo_core::{Call, Pass, Signature, Tensor};
use opinfo_outside::prober;
use serde::Deserialize;

use crate::python::{CallHeader, Python};

#[derive(Deserialize)]
struct CaseHeader {
    name: String,
    call: CallHeader,
}

struct Case {
    name: String,
    call: Call,
    outputs: Vec<Option<Tensor>>,
}

pub fn trial() -> Trial {
    Trial::test("onnx", check)
}

fn check() -> Result<(), Failed> {
    let cases = cases()?;
    let mut problems = Vec::new();
    let mut right = 0;
    for (op, cases) in &cases {
        let verdicts = verdicts(op, cases)?;
        let is_right = |verdict: &&Verdict| matches!(verdict, Verdict::Right(_));
        match verdicts.iter().filter(is_right).count() {
            0 => problems.push(format!("{op} has no case left that is judged right")),
            count => right += count,
        }
        for (case, verdict) in cases.iter().zip(verdicts) {
            match verdict {
                Verdict::Right(_) | Verdict::Unjudged => {}
                Verdict::NotCovered => problems.push(format!("{op} rejects {}", case.name)),
                Verdict::Failed(failure) => problems.push(format!(
                    "{op}: {} is {}: {}",
                    case.name, failure.status, failure.message
                )),
            }
        }
    }
    let total: usize = cases.values().map(Vec::len).sum();
    println!("onnx: {right} of {total} cases of {} ops were judged right", cases.len());
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}

/// The cases of each op that has a converter.
fn cases() -> Result<BTreeMap<String, Vec<Case>>, Failed> {
    let mut python = Python::start("onnx_cases.py")?;
    let (ops, _): (Vec<String>, _) = python.receive()?;
    let mut cases: BTreeMap<_, _> = ops.into_iter().map(|op| (op, Vec::new())).collect();
    while let (Some(CaseHeader { name, call }), tensors) = python.receive()? {
        let mut tensors = tensors.into_iter();
        let call = call.filled(&mut tensors);
        let outputs = tensors.map(Some).collect();
        cases.entry(call.op.clone()).or_default().push(Case { name, call, outputs });
    }
    Ok(cases)
}

fn verdicts(name: &str, cases: &[Case]) -> Result<Vec<Verdict>, Failed> {
    let op = STANDARD.iter().find(|op| op.name() == name);
    let op = op.ok_or_else(|| format!("onnx_ops.py names {name}, which is no standard op"))?;
    // In ONNX a result keeps the dtype of integer operands.
    let mut conventions = Conventions::default();
    conventions.integer_sums = None;
    conventions.integer_division = None;
    conventions.integer_functions = None;
    let prober = prober(*op, conventions, &SampleOptions::default())?;
    let verdict = |Case { call, outputs, .. }: &Case| {
        let plain = Signature::plain(call.dtype);
        let signature =
            if name == "cast" { plain.with("to", call.attrs.target("to")) } else { plain };
        prober.judge(Pass::Forward, &signature).judge_outputs(call, outputs)
    };
    Ok(cases.iter().map(verdict).collect::<Result<_, _>>()?)
}
