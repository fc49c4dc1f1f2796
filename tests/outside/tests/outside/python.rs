//! A Python program as a child process. A message is a line of JSON, then the bytes of its tensors.

use std::error::Error;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use opinfo_core::described::BareAttrs;
use opinfo_core::{Call, DType, Input, Tensor, View};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub type Fallible<T> = Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
struct TensorHeader {
    dtype: DType,
    shape: Vec<usize>,
    size: usize,
}

/// A call without its tensors.
#[derive(Deserialize)]
pub struct CallHeader {
    op: String,
    dtype: DType,
    operands: Vec<Operand>,
    attrs: BareAttrs,
}

#[derive(Deserialize)]
struct Operand {
    name: String,
    view: Option<View>,
}

impl CallHeader {
    /// The forward call, which takes one tensor for each operand.
    pub fn filled(self, tensors: &mut impl Iterator<Item = Tensor>) -> Call {
        let input = |(Operand { name, view }, storage)| Input {
            overlaps_written: false,
            name,
            storage,
            view,
            wants_gradient: false,
            is_written: false,
        };
        let inputs = self.operands.into_iter().zip(tensors).map(input).collect();
        Call::new(&self.op, self.dtype, inputs, self.attrs.0)
    }
}

pub struct Python {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Python {
    pub fn start(script: &str) -> Fallible<Self> {
        let interpreter = opinfo_test_python::interpreter()?;
        let mut child = Command::new(&interpreter)
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("python").join(script))
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot start {interpreter:?}: {error}"))?;
        let answers = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(Self { child, answers })
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Fallible<(T, Vec<Tensor>)> {
        let mut line = String::new();
        if self.answers.read_line(&mut line)? == 0 {
            return Err(format!("Python ended without an answer: {}", self.child.wait()?).into());
        }
        let (body, headers): (T, Vec<TensorHeader>) = serde_json::from_str(&line)?;
        let tensor = |header: TensorHeader| -> Fallible<Tensor> {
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
