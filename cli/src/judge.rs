//! `opinfo judge`: the judge behind Python's `opinfo.check`.
//!
//! The Python package of the same release is its only caller, so this exchange is no part of the
//! stable protocol. For each result, the caller sends a line of JSON, the bytes of the result, and
//! the bytes of the answer. This command then writes lines of JSON: questions, each of which the
//! caller answers with `f64` values, and last a ruling.

use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;

use opinfo_core::described::Noise;
use opinfo_core::judge::single::{self, Circumstances, Expected, Measurer};
use opinfo_core::{DType, Tensor};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Error;

#[derive(Deserialize)]
struct Header {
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
    let Header { shape, result, answer, circumstances } = serde_json::from_str(&line)?;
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
    let ruling = single::judge(result, answer, &circumstances, &mut Caller { shape: &shape })?;
    send(&json!(ruling)).map(|()| true)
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
