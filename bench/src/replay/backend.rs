//! The backend that looks its answers up.

use std::path::PathBuf;

use opinfo::ops::StandardOp;
use opinfo::{Args, Backend, OpInfo, Tensor, View};

use crate::answers::{self, Answers};

pub struct Replay {
    pub file: PathBuf,
}

/// An uploaded tensor. A view of it is not applied, but only kept as a part of the call's key.
pub struct Held(Tensor, Option<View>);

impl Backend for Replay {
    type Tensor = Held;
    type Device = Answers;
    type Error = String;

    fn name(&self) -> &str {
        "replay"
    }

    fn version(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    fn open(&self, _device: &str) -> Result<Answers, String> {
        Answers::open(&self.file).map_err(|error| format!("{}: {error}", self.file.display()))
    }

    fn upload(&self, tensor: &Tensor, _device: &Answers) -> Result<Held, String> {
        Ok(Held(tensor.clone(), None))
    }

    fn download(&self, held: &Held) -> Result<Tensor, String> {
        Ok(held.0.clone())
    }

    fn view(&self, held: &Held, view: &View) -> Option<Result<Held, String>> {
        Some(Ok(Held(held.0.clone(), Some(view.clone()))))
    }
}

pub fn bind(op: StandardOp) -> OpInfo<Replay> {
    let name = op.name();
    OpInfo::standard(op).run(move |args| look_up(&name, args))
}

fn look_up(op: &str, args: &Args<'_, Replay>) -> Result<Vec<Held>, String> {
    let operands = args.tensors().into_iter().map(|Held(tensor, view)| (tensor, view.as_ref()));
    let key = answers::key(op, args.dtype(), operands, args);
    // A panic fails the gate, where a refusal could be blessed.
    let tensors = args.device().get(key).expect("the call is recorded: run `replay --record`");
    if tensors.is_empty() {
        return Err("the input is invalid".into());
    }
    Ok(tensors.into_iter().map(|tensor| Held(tensor, None)).collect())
}
