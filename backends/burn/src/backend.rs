//! burn as a backend: its tensors, autograd and conventions.

use std::sync::LazyLock;

use burn::tensor::Float;
use opinfo::conventions::{Choice, Conventions, Overflow, Preset, Promotion, Rule};
use opinfo::{Autograd, Backend, DType, Device, Hardware, View};

use crate::data::{find_dtype, to_burn};
use crate::device::{self, Opened};
use crate::erased::{Erased, with_rank};
use crate::refusal::caught;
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

    fn version(&self) -> &str {
        static VERSION: LazyLock<String> = LazyLock::new(|| crate::locked::version("burn"));
        &VERSION
    }

    fn devices(&self) -> Vec<Device> {
        device::settings()
    }

    fn open(&self, device: &str) -> Result<Opened, String> {
        device::open(device)
    }

    fn hardware(&self, opened: &Opened) -> Option<Hardware> {
        opened.hardware.clone()
    }

    fn supports_dtype(&self, Opened { device, .. }: &Opened, dtype: DType) -> Option<bool> {
        Some(match dtype {
            // Each device stores booleans in its own way.
            DType::Bool => device.supports_dtype(device.settings().bool_dtype),
            _ => device.supports_dtype(find_dtype(dtype)?),
        })
    }

    fn upload(&self, tensor: &opinfo::Tensor, opened: &Opened) -> Result<Value, String> {
        caught(|| Value::upload(tensor, &opened.device))
    }

    fn download(&self, value: &Value) -> Result<opinfo::Tensor, String> {
        caught(|| value.download())?
    }

    fn view(&self, value: &Value, view: &View) -> Option<Result<Value, String>> {
        let is_known = matches!(
            view,
            View::Permute { .. }
                | View::Narrow { .. }
                | View::Select { .. }
                | View::Broadcast { .. }
        );
        is_known.then(|| Ok(value.view(view)))
    }

    fn autograd(&self) -> Option<Autograd<Self>> {
        Some(Autograd::<Self>::new(
            |value| caught(|| track(&value)),
            |output, upstream, operands| caught(|| differentiate(output, upstream, operands)),
        ))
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
        // flex has Rust's own operators, which panic in dev and wrap in release.
        conventions.integer_overflow = Overflow::Undefined;
        conventions.causal_from_end = true;
        conventions
    }

    fn rules(&self) -> Vec<Rule> {
        // WGSL's "Floating Point Accuracy" allows this much of a quotient.
        let division = Rule::new([Choice::DivisionUlps(2.5)]).dtypes([DType::F16, DType::F32]);
        vec![Rule::new([Choice::Preset(Preset::PyTorch)]), division.devices(["wgpu"])]
    }

    fn other_dtypes(&self) -> Vec<String> {
        vec!["flex32".into()]
    }
}

fn track(value: &Value) -> Value {
    let tensor = value.take();
    with_rank!(tensor.rank, D in [1, 2, 3, 4, 5, 6] => {
        tensor.typed::<D, Float>().autodiff().require_grad().into()
    })
}

/// burn's `backward` always starts from a gradient of ones, so the output is first multiplied by
/// the upstream gradient.
fn differentiate(output: &Value, upstream: &Value, operands: &[&Value]) -> Vec<Option<Value>> {
    let output = output.take();
    let gradients = with_rank!(output.rank, D in [1, 2, 3, 4, 5, 6] => {
        let output = output.typed::<D, Float>();
        // Uploaded again with the unit axes that a reduction leaves, since `reshape` reads a
        // length of 0 as "unchanged".
        let reshaped = to_burn(upstream.uploaded(), &output.shape());
        drop(upstream.take());
        let upstream = Erased::new(reshaped, &output.device()).typed();
        output.mul(upstream).backward()
    });
    let gradient = |operand: &&Value| {
        let operand = operand.take();
        with_rank!(operand.rank, D in [1, 2, 3, 4, 5, 6] => {
            operand.typed::<D, Float>().grad(&gradients).map(Value::from)
        })
    };
    operands.iter().map(gradient).collect()
}
