//! `opinfo judge`: the judge behind Python's `opinfo.check` and behind `opinfo audit`.
//!
//! The Python package of the same release is its only caller, so this exchange is no part of the
//! stable protocol. Each request is a line of JSON and the bytes of some tensors. This command then
//! writes lines of JSON: questions, each of which the caller answers with `f64` values, and last a
//! ruling.

use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;

use opinfo_core::described::Noise;
use opinfo_core::judge::single::{self, Circumstances, Expected, Measurer, Ruling};
use opinfo_core::judge::{Observation, ObservedCall};
use opinfo_core::{DType, OpKind, Tensor};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Error;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Measured(Measured),
    Standard(Standard),
}

/// A call of a standard op. Its operands follow, and then its results.
#[derive(Deserialize)]
struct Standard {
    call: ObservedCall,
    results: Vec<(DType, Vec<usize>)>,
    device: String,
    conventions: Value,
    is_random: bool,
    most_elements: usize,
}

/// One result, whose reference the caller has. The result follows, and then the answer.
#[derive(Deserialize)]
struct Measured {
    shape: Vec<usize>,
    result: DType,
    answer: DType,
    #[serde(flatten)]
    circumstances: Circumstances,
}

/// The process that has the reference.
struct Caller<'a> {
    shape: &'a [usize],
}

pub fn run() -> Result<ExitCode, Error> {
    while judge_next().map_err(Error::Caller)? {}
    Ok(ExitCode::SUCCESS)
}

/// Returns false at the end of the input.
fn judge_next() -> io::Result<bool> {
    let mut line = String::new();
    if io::stdin().lock().read_line(&mut line)? == 0 {
        return Ok(false);
    }
    let ruling = match serde_json::from_str(&line)? {
        Request::Measured(request) => json!(judge_measured(request)?),
        Request::Standard(request) => json!(judge_standard(request)?),
    };
    send(&ruling).map(|()| true)
}

fn judge_standard(request: Standard) -> io::Result<Observation> {
    let Standard { call, results, device, conventions, is_random, most_elements } = request;
    let operands = call.operands.iter().map(|operand| receive(operand.dtype, &operand.shape));
    let operands = operands.collect::<io::Result<_>>()?;
    let results = results.iter().map(|(dtype, shape)| receive(*dtype, shape));
    let tensors = (operands, results.collect::<io::Result<_>>()?);
    let op = OpKind::Standard.op(&call.op).map_err(io::Error::other)?;
    let rules = opinfo_harness::parse_rules(conventions).map_err(io::Error::other)?;
    Ok(call.judge(&op, (&device, &rules), tensors, is_random, most_elements))
}

fn judge_measured(request: Measured) -> io::Result<Ruling> {
    let Measured { shape, result, answer, circumstances } = request;
    let result = receive(result, &shape)?;
    let answer = match answer {
        DType::F64 => {
            let mut values = vec![0.0; result.len()];
            io::stdin().read_exact(bytemuck::cast_slice_mut(&mut values))?;
            Expected::Reals(values)
        }
        _ if answer.is_float() || result.dtype().is_float() => {
            Expected::Reals(receive(answer, &shape)?.to_f64())
        }
        _ => Expected::Integers(receive(answer, &shape)?),
    };
    single::judge(result, answer, &circumstances, &mut Caller { shape: &shape })
}

fn receive(dtype: DType, shape: &[usize]) -> io::Result<Tensor> {
    let mut tensor = Tensor::zeroed(dtype, shape);
    io::stdin().read_exact(tensor.bytes_mut()).map(|()| tensor)
}

fn send(message: &Value) -> io::Result<()> {
    writeln!(io::stdout(), "{message}")
}

impl Measurer for Caller<'_> {
    type Error = io::Error;

    fn changes(&mut self, noise: &Noise) -> io::Result<Tensor> {
        send(&json!({ "question": "changes", "noise": noise }))?;
        receive(DType::F64, self.shape)
    }

    fn largest_intermediate(&mut self) -> io::Result<f64> {
        send(&json!({ "question": "largest" }))?;
        Ok(receive(DType::F64, &[])?.to_f64()[0])
    }
}
