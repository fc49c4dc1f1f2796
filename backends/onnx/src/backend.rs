//! ONNX Runtime as a backend: its device, tensors and conventions.

use std::{env, fs};

use opinfo::conventions::{Choice, Conventions, Overflow, Preset, Promotion, Rule};
use opinfo::{Backend, DType, Device, Hardware, Tensor};
use ort::value::DynTensor;

use crate::runtime::Runtime;
use crate::{library, value};

pub type Error = Box<dyn std::error::Error>;
pub type Result<T> = std::result::Result<T, Error>;

/// ONNX Runtime with its CPU execution provider.
#[derive(Debug, Clone)]
pub struct OnnxRuntime {
    version: String,
}

impl Default for OnnxRuntime {
    fn default() -> Self {
        let version = library::path().ok().and_then(|path| library::version(&path));
        Self { version: version.unwrap_or_else(|| "unknown".into()) }
    }
}

impl Backend for OnnxRuntime {
    type Tensor = DynTensor;
    type Device = Runtime;
    type Error = Error;

    fn name(&self) -> &str {
        "onnxruntime"
    }

    fn version(&self) -> &str {
        &self.version
    }

    fn devices(&self) -> Vec<Device> {
        vec![Device::new("cpu").dtypes(Vec::from_iter(value::ELEMENTS.iter().map(|pair| pair.0)))]
    }

    fn open(&self, _device: &str) -> Result<Runtime> {
        Runtime::load(&library::path()?)
    }

    /// The runtime picks its kernels by the processor.
    fn hardware(&self, _device: &Runtime) -> Option<Hardware> {
        let facts = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let name = facts.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        let adapter = name.map_or(env::consts::ARCH, |name| name.1.trim());
        Some(Hardware::new(adapter, "CPUExecutionProvider"))
    }

    fn upload(&self, tensor: &Tensor, _device: &Runtime) -> Result<DynTensor> {
        value::upload(tensor)
    }

    fn download(&self, tensor: &DynTensor) -> Result<Tensor> {
        value::download(tensor)
    }

    fn conventions(&self) -> Conventions {
        let mut conventions = Conventions::default();
        // A node's output has the dtype of its first input, unless it is a mask or an index.
        conventions.integer_sums = None;
        conventions.integer_division = None;
        conventions.integer_functions = None;
        conventions.promotion = Promotion::First;
        // ONNX does not define overflow, and the runtime wraps in `Add` but saturates in
        // `ReduceSum`.
        conventions.integer_overflow = Overflow::Undefined;
        // `Cast` saturates by default.
        conventions.f8_saturates = Some(true);
        conventions
    }

    fn rules(&self) -> Vec<Rule> {
        let activations = Rule::new([Choice::QuantizesActivations(DType::I8)]);
        vec![
            Rule::new([Choice::Preset(Preset::PyTorch)]),
            activations.ops(["quantized_matmul.int8"]),
        ]
    }

    fn other_dtypes(&self) -> Vec<String> {
        let others = (1..).take_while(|&code| opinfo_onnx_table::element_name(code).is_some());
        let others = others.filter(|&code| opinfo_onnx_table::dtype_of(code).is_none());
        others.filter_map(opinfo_onnx_table::element_name).map(String::from).collect()
    }
}
