//! burn as a backend: its tensors, autograd and conventions.

use burn::tensor::Float;
use opinfo::conventions::{Conventions, Promotion};
use opinfo::{Autograd, Backend, DType, Device, View};

use crate::device::{self, Opened};
use crate::erased::with_rank;
use crate::value::Value;

/// burn with its flex backend and, behind the feature of that name, wgpu.
#[derive(Debug, Clone, Copy)]
pub struct Burn;

impl Backend for Burn {
    type Tensor = Value;
    type Device = Opened;
    type Error = String;

    fn name(&self) -> &str {
        "burn"
    }

    /// burn does not tell its version, so this is the one that the manifest pins.
    fn version(&self) -> &str {
        let mut lines = include_str!("../Cargo.toml").lines();
        let pin = lines.find_map(|line| line.strip_prefix("burn = { version = \"=")?.split('"').next());
        pin.expect("Cargo.toml pins burn to an exact version")
    }

    fn devices(&self) -> Vec<Device> {
        device::settings()
    }

    fn open(&self, device: &str) -> Result<Opened, String> {
        device::open(device)
    }

    fn upload(&self, tensor: &opinfo::Tensor, opened: &Opened) -> Result<Value, String> {
        Ok(Value::upload(tensor, &opened.device))
    }

    fn download(&self, value: &Value) -> Result<opinfo::Tensor, String> {
        value.download()
    }

    fn view(&self, value: &Value, view: &View) -> Option<Result<Value, String>> {
        Some(Ok(value.view(view)))
    }

    fn autograd(&self) -> Option<Autograd<Self>> {
        Some(Autograd::new(track, differentiate))
    }

    fn conventions(&self) -> Conventions {
        let mut conventions = Conventions::default();
        conventions.refuses_by_panic = true;
        // The default integer dtype of both devices.
        conventions.indices = DType::I32;
        // No op but a cast changes the dtype.
        conventions.integer_sums = None;
        conventions.integer_division = None;
        conventions.integer_functions = None;
        conventions.promotion = Promotion::None;
        conventions
    }

    fn other_dtypes(&self) -> Vec<String> {
        ["flex32", "qfloat"].map(String::from).into()
    }
}

fn track(value: Value) -> Result<Value, String> {
    let tensor = value.take();
    Ok(with_rank!(tensor.rank, D in [1, 2, 3, 4, 5, 6] => {
        tensor.typed::<D, Float>().autodiff().require_grad().into()
    }))
}

/// `backward` takes no upstream gradient: it starts from ones, which the product turns into that.
fn differentiate(
    output: &Value,
    upstream: &Value,
    operands: &[&Value],
) -> Result<Vec<Option<Value>>, String> {
    let (output, upstream) = (output.take(), upstream.take());
    let gradients = with_rank!(output.rank, D in [1, 2, 3, 4, 5, 6] => {
        let output = output.typed::<D, Float>();
        // It lacks the unit axes that a reduction leaves in burn.
        let upstream = with_rank!(upstream.rank, U in [1, 2, 3, 4, 5, 6] => {
            upstream.typed::<U, Float>().reshape::<D, _>(output.shape())
        });
        output.mul(upstream).backward()
    });
    let gradient = |operand: &&Value| {
        let operand = operand.take();
        with_rank!(operand.rank, D in [1, 2, 3, 4, 5, 6] => {
            operand.typed::<D, Float>().grad(&gradients).map(Value::from)
        })
    };
    Ok(operands.iter().map(gradient).collect())
}
