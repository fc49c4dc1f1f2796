//! A Python program as a child process. A message is a line of JSON, then the bytes of its tensors.

use std::error::Error;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use opinfo_core::{Attrs, Call, DType, Input, Tensor, View};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub type Fallible<T> = Result<T, Box<dyn Error>>;

pub fn interpreter() -> Result<OsString, String> {
    let path = std::env::var_os("OUTSIDE_PYTHON").filter(|path| !path.is_empty());
    path.ok_or_else(|| "OUTSIDE_PYTHON is not set; `.ci/setup-python` prints a value for it".into())
}

#[derive(Serialize, Deserialize)]
struct Header {
    dtype: DType,
    shape: Vec<usize>,
    size: usize,
}

/// A call without its tensors.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    op: String,
    dtype: DType,
    operands: Vec<Operand>,
    attrs: Attrs,
}

#[derive(Serialize, Deserialize)]
struct Operand {
    name: String,
    view: Option<View>,
    #[serde(default)]
    wants_gradient: bool,
}

impl Outline {
    pub fn of(call: &Call) -> Self {
        let operand = |input: &Input| Operand {
            name: input.name.clone(),
            view: input.view.clone(),
            wants_gradient: input.wants_gradient,
        };
        let operands = call.inputs.iter().map(operand).collect();
        Self { op: call.op.clone(), dtype: call.dtype, operands, attrs: call.attrs.clone() }
    }

    /// The forward call, which takes one tensor for each operand.
    pub fn filled(self, tensors: &mut impl Iterator<Item = Tensor>) -> Call {
        let input = |(Operand { name, view, wants_gradient }, storage)| Input {
            name,
            storage,
            view,
            wants_gradient,
        };
        let inputs = self.operands.into_iter().zip(tensors).map(input).collect();
        Call { op: self.op, dtype: self.dtype, inputs, attrs: self.attrs, upstream: None }
    }
}

pub struct Python {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Python {
    pub fn start(script: &str) -> Fallible<Self> {
        let interpreter = interpreter()?;
        let mut child = Command::new(&interpreter)
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("python").join(script))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot start OUTSIDE_PYTHON={interpreter:?}: {error}"))?;
        let answers = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(Self { child, answers })
    }

    pub fn send(&mut self, body: &impl Serialize, tensors: &[&Tensor]) -> Fallible<()> {
        let header = |tensor: &&Tensor| Header {
            dtype: tensor.dtype(),
            shape: tensor.shape().to_vec(),
            size: tensor.bytes().len(),
        };
        let headers: Vec<Header> = tensors.iter().map(header).collect();
        let mut message = serde_json::to_vec(&(body, headers))?;
        message.push(b'\n');
        tensors.iter().for_each(|tensor| message.extend_from_slice(tensor.bytes()));
        Ok(self.child.stdin.as_mut().expect("stdin is piped").write_all(&message)?)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Fallible<(T, Vec<Tensor>)> {
        let mut line = String::new();
        if self.answers.read_line(&mut line)? == 0 {
            return Err(format!("Python ended without an answer: {}", self.child.wait()?).into());
        }
        let (body, headers): (T, Vec<Header>) = serde_json::from_str(&line)?;
        let tensor = |header: Header| -> Fallible<Tensor> {
            let mut bytes = vec![0; header.size];
            self.answers.read_exact(&mut bytes)?;
            Ok(Tensor::from_bytes(header.dtype, header.shape, &bytes)?)
        };
        Ok((body, headers.into_iter().map(tensor).collect::<Fallible<_>>()?))
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
