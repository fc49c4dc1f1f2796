//! ggml as a backend: its device, tensors and conventions.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use opinfo::conventions::{Choice, Conventions, Halves, NanInMax, Promotion, Rule};
use opinfo::{Backend, DType, Device, Tensor, View};

use crate::library::{self, Handle, Result, call};
use crate::node::{Node, TYPES};

/// opinfo gives other libraries as many threads.
const THREADS: i32 = 2;

/// ggml with its CPU backend.
#[derive(Debug, Clone)]
pub struct Ggml {
    path: PathBuf,
    version: String,
}

impl Ggml {
    /// The build whose CPU backend is this shared library.
    pub fn at(path: PathBuf) -> Self {
        // Only workers may load the library, so the version comes from a name such as
        // `libggml-cpu.so.0.12.0`.
        let file = fs::canonicalize(&path).unwrap_or_default();
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let numbers = Vec::from_iter(name.split('.').filter(|part| part.parse::<u32>().is_ok()));
        Self {
            version: if numbers.is_empty() { "unknown".into() } else { numbers.join(".") },
            path,
        }
    }
}

impl Backend for Ggml {
    type Tensor = Node;
    type Device = Handle;
    type Error = Box<dyn Error>;

    fn name(&self) -> &str {
        "ggml"
    }

    fn version(&self) -> &str {
        &self.version
    }

    fn devices(&self) -> Vec<Device> {
        let formats = TYPES.iter().map(|pair| pair.0).filter(|dtype| dtype.block_len() > 1);
        vec![Device::new("cpu").extra_dtypes(Vec::from_iter(formats))]
    }

    fn open(&self, _device: &str) -> Result<Handle> {
        library::load(&self.path)?;
        let backend = call!("ggml_backend_cpu_init"; => Handle);
        call!("ggml_backend_cpu_set_n_threads"; backend, THREADS => ());
        Ok(backend)
    }

    fn upload(&self, tensor: &Tensor, _device: &Handle) -> Result<Node> {
        Node::upload(tensor)
    }

    fn download(&self, node: &Node) -> Result<Tensor> {
        node.download()
    }

    fn view(&self, node: &Node, view: &View) -> Option<Result<Node>> {
        node.view(view)
    }

    fn conventions(&self) -> Conventions {
        let mut conventions = Conventions::default();
        conventions.halves = Halves::AwayFromZero;
        conventions.indices = DType::I32;
        conventions.promotion = Promotion::First;
        conventions
    }

    fn rules(&self) -> Vec<Rule> {
        let products = ["linear", "conv2d", "scaled_dot_product_attention", "quantized_matmul"];
        vec![
            // Each message of `GGML_ASSERT` and `GGML_ABORT` begins with the path of its source file.
            Rule::new([Choice::RefusesByAbort("ggml".into())]),
            // A product converts the activations to the type that suits the weight.
            Rule::new([Choice::QuantizesActivations(DType::I8)]).ops(products),
            // These compare with `>` or `fmaxf`, which NaN never wins.
            Rule::new([Choice::NanInMax(NanInMax::Loses)]).ops(["relu"]),
            Rule::new([Choice::NanInMax(NanInMax::Undefined)]).ops(["argmax", "max_pool2d"]),
        ]
    }

    fn other_dtypes(&self) -> Vec<String> {
        let names =
            "q8_1 q8_k iq1_s iq1_m iq2_xxs iq2_xs iq2_s iq3_xxs iq3_s iq4_xs tq1_0 tq2_0 q1_0";
        names.split(' ').map(String::from).collect()
    }
}
