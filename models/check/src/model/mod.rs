//! An ONNX model without its weights.

mod decode;
mod elements;
mod order;
mod wire;

use std::fs::File;
use std::path::Path;

use wire::{Fault, Reader};

/// How deep subgraphs may lie within each other.
pub const DEEPEST: usize = 32;

/// The length of each axis, where it is known.
pub type Shape = Vec<Option<i64>>;

#[derive(Default)]
pub struct Model {
    /// The version of ONNX's own operator set.
    pub opset: Option<i64>,
    pub ir_version: i64,
    pub graph: Graph,
}

#[derive(Default)]
pub struct Graph {
    /// Each after those whose outputs it takes.
    pub nodes: Vec<Node>,
    pub weights: Vec<Tensor>,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
    /// What the file says of other tensors.
    pub declared: Vec<Tensor>,
}

/// What a file says of a tensor, or of the elements of a sequence.
#[derive(Default)]
pub struct Tensor {
    pub name: String,
    /// ONNX's number for its element type; 0 if there is none.
    pub element: i32,
    pub shape: Option<Shape>,
    /// Its values, if they are a few i64.
    pub integers: Option<Vec<i64>>,
    /// The finite element of the greatest magnitude, among those that were read.
    pub largest: Option<f64>,
}

#[derive(Default)]
pub struct Node {
    pub name: String,
    pub domain: String,
    pub operator: String,
    /// An input that is left out has the empty name.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub attributes: Vec<Attribute>,
}

#[derive(Default)]
pub struct Attribute {
    pub name: String,
    /// One integer, or a short list.
    pub integers: Vec<i64>,
    /// The finite one of the greatest magnitude among its numbers, or the elements of its tensor.
    pub largest: Option<f64>,
    pub text: Option<String>,
    pub tensor: Option<Tensor>,
    pub graph: Option<Graph>,
}

impl Model {
    pub fn read(path: &Path) -> Result<Self, String> {
        let problem = |problem: String| format!("{}: {problem}", path.display());
        let mut model = Self::decode(path).map_err(problem)?;
        order::sort(&mut model.graph).map_err(problem)?;
        Ok(model)
    }

    fn decode(path: &Path) -> Result<Self, String> {
        let unreadable = |error| format!("cannot be read: {error}");
        // Asked before opening, which would wait on a pipe.
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Err("is not a regular file".into());
        }
        let mut reader = Reader::new(File::open(path).map_err(unreadable)?, metadata.len());
        let mut found = decode::Found::default();
        let decoded = decode::model(&mut reader, &mut found);
        let foreign = |why: &str| format!("is not an ONNX model: {why}");
        match (decoded, found.graph) {
            (Err(Fault::Io(error)), _) => Err(unreadable(error)),
            (Err(Fault::TooDeep), _) => Err(format!(
                "nests subgraphs or types more than {DEEPEST} deep, which is the limit"
            )),
            _ if metadata.len() == 0 => Err(foreign("it is empty")),
            _ if !(1..100).contains(&found.ir_version) => Err(foreign("it gives no IR version")),
            (Err(Fault::Foreign(why)), _) => {
                Err(foreign(&format!("{why}, at byte {}", reader.position())))
            }
            (Err(Fault::Truncated), _) => {
                Err(format!("is truncated: it ends within a field, at byte {}", metadata.len()))
            }
            (Ok(()), None) => Err("is truncated or not an ONNX model: it has no graph".into()),
            (Ok(()), Some(_)) if found.opsets.is_empty() => {
                Err("is truncated or not an ONNX model: it names no operator set".into())
            }
            (Ok(()), Some(graph)) => {
                let own = found.opsets.iter().find(|opset| is_standard(&opset.0));
                Ok(Self { opset: own.map(|opset| opset.1), ir_version: found.ir_version, graph })
            }
        }
    }
}

impl Graph {
    /// This graph and every one within it.
    pub fn all(&self) -> Vec<&Self> {
        let inner = self.nodes.iter().flat_map(Node::subgraphs).flat_map(|(_, graph)| graph.all());
        [self].into_iter().chain(inner).collect()
    }
}

impl Node {
    /// Its `op_type`, if it is of ONNX's own domain.
    pub fn standard(&self) -> Option<&str> {
        is_standard(&self.domain).then_some(&self.operator)
    }

    /// Its name or, as many nodes have none, that of its first output.
    pub fn label(&self) -> &str {
        let names = [&self.name].into_iter().chain(&self.outputs);
        names.map(String::as_str).find(|name| !name.is_empty()).unwrap_or_default()
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        // Some writers leave out a zero.
        self.attribute(name).map(|attribute| attribute.integers.first().copied().unwrap_or(0))
    }

    /// Each with the name of its attribute.
    pub fn subgraphs(&self) -> impl Iterator<Item = (&str, &Graph)> {
        self.attributes.iter().filter_map(|one| Some((one.name.as_str(), one.graph.as_ref()?)))
    }
}

fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}
