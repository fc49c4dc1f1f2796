//! candle as a backend: its device, tensors, autograd and conventions.

use std::sync::LazyLock;
use std::time::Duration;

use candle_core::{Error, Result, Tensor, Var};
use opinfo::conventions::{Choice, Conventions, Halves, Overflow, Preset, Promotion, Rule};
use opinfo::{Autograd, Backend, DType, Device, View};

use crate::element::{BLOCK_FORMATS, block_format, candle_dtype, with_element};

/// candle-core and candle-nn, with their default features.
#[derive(Debug, Clone, Copy)]
pub struct Candle;

impl Backend for Candle {
    type Tensor = Tensor;
    type Device = candle_core::Device;
    type Error = Error;

    fn name(&self) -> &str {
        "candle"
    }

    fn version(&self) -> &str {
        static VERSION: LazyLock<String> = LazyLock::new(|| crate::locked::version("candle-core"));
        &VERSION
    }

    fn devices(&self) -> Vec<Device> {
        // The limit is short, because each hang takes all of it, and a hanging `arange` fills
        // memory meanwhile.
        let cpu = Device::new("cpu").sample_limit(Duration::from_secs(4));
        // A fault in one kernel spoils a GPU's context, so nothing else may run beside it.
        let gpu = |name| Device::new(name).optional().exclusive();
        let formats = BLOCK_FORMATS.map(|pair| pair.0);
        [cpu, gpu("cuda"), gpu("metal")].map(|device| device.extra_dtypes(formats)).into()
    }

    fn open(&self, device: &str) -> Result<Self::Device> {
        match device {
            "cuda" => candle_core::Device::new_cuda(0),
            "metal" => candle_core::Device::new_metal(0),
            _ => Ok(candle_core::Device::Cpu),
        }
    }

    fn upload(&self, tensor: &opinfo::Tensor, device: &Self::Device) -> Result<Tensor> {
        if let (Ok(format), [rows @ .., length]) = (block_format(tensor.dtype()), tensor.shape()) {
            let shape = [rows, &[length / format.block_size() * format.type_size()]].concat();
            return Tensor::from_slice(tensor.bytes(), shape, device);
        }
        let dtype = candle_dtype(tensor.dtype())?;
        Tensor::from_raw_buffer(tensor.bytes(), dtype, tensor.shape(), device)
    }

    fn download(&self, tensor: &Tensor) -> Result<opinfo::Tensor> {
        let (flat, shape) = (tensor.flatten_all()?, tensor.dims());
        let host = with_element!(
            tensor.dtype(),
            T => opinfo::Tensor::new(shape, &flat.to_vec1::<T>()?),
            f8 => {
                let mut bytes = Vec::new();
                flat.write_bytes(&mut bytes)?;
                opinfo::Tensor::from_bytes(DType::F8E4M3, shape, &bytes)
            }
        );
        host.map_err(Error::wrap)
    }

    fn view(&self, tensor: &Tensor, view: &View) -> Option<Result<Tensor>> {
        Some(match view {
            View::Permute { axes } => tensor.permute(axes.as_slice()),
            View::Narrow { axis, start, len } => tensor.narrow(*axis, *start, *len),
            View::Select { axis, index } => tensor.get_on_dim(*axis, *index),
            View::Broadcast { shape } => tensor.broadcast_as(shape.as_slice()),
            _ => return None,
        })
    }

    fn autograd(&self) -> Option<Autograd<Self>> {
        Some(Autograd::new(|tensor| Ok(Var::from_tensor(&tensor)?.into_inner()), differentiate))
    }

    fn conventions(&self) -> Conventions {
        let mut conventions = Conventions::default();
        conventions.halves = Halves::AwayFromZero;
        conventions.indices = DType::U32;
        conventions.comparisons = DType::U8;
        // No op but a cast changes the dtype.
        conventions.integer_sums = None;
        conventions.integer_division = None;
        conventions.integer_functions = None;
        conventions.promotion = Promotion::None;
        // candle uses Rust's own operators, which panic in dev and wrap in release.
        conventions.integer_overflow = Overflow::Undefined;
        // candle casts with Rust's `as`, which saturates.
        conventions.float_to_int_saturates = true;
        conventions.f8_saturates = Some(true);
        conventions
    }

    fn rules(&self) -> Vec<Rule> {
        // candle compiles its Metal kernels with fast math, of which the specification allows this.
        let fast_math = [
            Choice::FlushesOperands(true),
            Choice::AssumesFinite(true),
            Choice::DivisionUlps(2.5),
            Choice::FunctionError(2f64.powi(-13)),
        ];
        vec![
            Rule::new([Choice::Preset(Preset::PyTorch)]),
            Rule::new(fast_math).devices(["metal"]),
            // As in ggml, the activations are quantized to 8 bits in blocks.
            Rule::new([Choice::QuantizesActivations(DType::I8)]).ops(["quantized_matmul"]),
        ]
    }

    fn other_dtypes(&self) -> Vec<String> {
        ["q8_1", "q8_k"].map(String::from).into()
    }
}

/// candle's `backward` always starts from a gradient of ones, so the output is first multiplied by
/// the upstream gradient.
fn differentiate(
    output: &Tensor,
    upstream: &Tensor,
    operands: &[&Tensor],
) -> Result<Vec<Option<Tensor>>> {
    let gradients = output.mul(upstream)?.backward()?;
    Ok(operands.iter().map(|operand| gradients.get(operand).cloned()).collect())
}
