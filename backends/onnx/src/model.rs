//! Builds the ONNX model of one node that makes a call.
//!
//! Operands are the graph's inputs, typed by dtype and rank. What the op has as attributes and ONNX
//! as inputs, such as axes, is constant, as it is in exported models.

use opinfo::{Args, Attr, DType, Tensor};
use opinfo_onnx_table::{Entry, NodeInput};
use ort::value::DynTensor;
use rten_onnx::onnx::{
    AttributeProto, DataType, Dimension, GraphProto, ModelProto, NodeProto, OperatorSetIdProto,
    TensorShapeProto, TypeProto, TypeProtoTensor, ValueInfoProto,
};

use crate::attributes::{self, attr, constant, scalar};
use crate::backend::Result;
use crate::runtime::Runtime;
use crate::{OnnxRuntime, value};

const IR_VERSION: i64 = 13;

/// How the operands that have a role reach the node.
#[derive(Clone, Copy, PartialEq)]
pub enum Weights {
    Inputs,
    Constant,
}

/// What a node gets at one position.
pub enum Source<'a> {
    Operand(&'a DynTensor),
    Made(DynTensor),
    Constant(Tensor),
    Absent,
}

/// A node without its inputs.
pub struct Operator<'a> {
    pub name: &'a str,
    /// `None` for ONNX's own.
    pub domain: Option<&'a str>,
    pub opset: i64,
    pub attributes: Vec<AttributeProto>,
    pub outputs: usize,
}

impl<'a> Operator<'a> {
    /// One of ONNX's own nodes, with one output.
    pub fn new(name: &'a str, opset: i64, attributes: &[(&str, Attr)]) -> Result<Self> {
        let attributes = attributes.iter().map(|(name, value)| attributes::named(name, value));
        Ok(Self {
            name,
            domain: None,
            opset,
            attributes: attributes.collect::<Result<_>>()?,
            outputs: 1,
        })
    }

    /// Runs the node alone, and returns all its outputs.
    pub fn run(self, sources: Vec<Source<'_>>, runtime: &Runtime) -> Result<Vec<DynTensor>> {
        let returns = Vec::from_iter(0..self.outputs);
        Model::of_node(self, sources, &returns)?.run(runtime)
    }
}

pub struct Model<'a> {
    bytes: Vec<u8>,
    sources: Vec<Source<'a>>,
}

impl<'a> Model<'a> {
    pub fn of(entry: &Entry, args: &'a Args<'_, OnnxRuntime>, weights: Weights) -> Result<Self> {
        let sources = entry.inputs.iter().map(|input| source(input, args, weights));
        let sources = sources.collect::<Result<_>>()?;
        let (name, opset, attributes) = (entry.operator, entry.opset, attributes::of(entry, args)?);
        let operator = Operator { name, domain: None, opset, attributes, outputs: outputs(entry) };
        Self::of_node(operator, sources, entry.returns)
    }

    /// The model that gives the node's outputs at the positions `returns`.
    fn of_node(
        operator: Operator<'_>,
        mut sources: Vec<Source<'a>>,
        returns: &[usize],
    ) -> Result<Self> {
        let domain = operator.domain.map(String::from);
        while sources.pop_if(|source| matches!(source, Source::Absent)).is_some() {}

        let mut graph = GraphProto::default();
        let mut node = NodeProto {
            op_type: Some(operator.name.into()),
            domain: domain.clone(),
            attribute: operator.attributes,
            output: (0..operator.outputs).map(|place| format!("y{place}")).collect(),
            ..NodeProto::default()
        };
        for (place, source) in sources.iter().enumerate() {
            let name = format!("x{place}");
            match source {
                Source::Operand(tensor) => graph.input.push(typed(&name, tensor)?),
                Source::Made(tensor) => graph.input.push(typed(&name, tensor)?),
                Source::Constant(tensor) => graph.initializer.push(constant(&name, tensor)?),
                Source::Absent => {
                    node.input.push(String::new());
                    continue;
                }
            }
            node.input.push(name);
        }
        // The outputs have no stated dtype, so that opinfo judges the dtype that the runtime
        // chooses.
        let untyped = |&place: &usize| ValueInfoProto {
            name: Some(node.output[place].clone()),
            r#type: None,
        };
        graph.output = returns.iter().map(untyped).collect();
        graph.node.push(node);
        let model = ModelProto {
            ir_version: Some(IR_VERSION),
            opset_import: vec![OperatorSetIdProto { domain, version: Some(operator.opset) }],
            graph: Some(graph),
            ..ModelProto::default()
        };
        Ok(Self { bytes: model.write_buf()?, sources })
    }

    pub fn run(self, runtime: &Runtime) -> Result<Vec<DynTensor>> {
        let inputs = self.sources.iter().filter_map(|source| match source {
            Source::Operand(tensor) => Some(*tensor),
            Source::Made(tensor) => Some(tensor),
            Source::Constant(_) | Source::Absent => None,
        });
        runtime.run(self.bytes, &inputs.collect::<Vec<_>>())
    }
}

/// A node that is given running statistics must return them too.
fn outputs(entry: &Entry) -> usize {
    let statistics = entry.inputs.iter().filter(|&&input| input == NodeInput::Statistic).count();
    entry.returns.iter().max().map_or(0, |last| last + 1) + statistics
}

fn source<'a>(
    input: &NodeInput,
    args: &'a Args<'_, OnnxRuntime>,
    weights: Weights,
) -> Result<Source<'a>> {
    let first_shape = || value::shape(args.tensors()[0]);
    let vector = |values: Vec<i64>| Tensor::new([values.len()], &values);
    Ok(Source::Constant(match *input {
        NodeInput::Tensor(operand) => match (args.get(operand.name), operand.role, weights) {
            (None, ..) => return Ok(Source::Absent),
            (Some(tensor), Some(_), Weights::Constant) => value::download(tensor)?,
            (Some(tensor), ..) => return Ok(Source::Operand(tensor)),
        },
        NodeInput::PerChannel(operand) => {
            let (slopes, rank) = (value::download(&args[operand.name])?, first_shape()?.len());
            let shape = [slopes.shape(), &vec![1; rank.saturating_sub(2)]].concat();
            let slopes = Tensor::from_bytes(slopes.dtype(), shape, slopes.bytes())?;
            return Ok(Source::Made(value::upload(&slopes)?));
        }
        NodeInput::Statistic => {
            return Ok(Source::Made(value::upload(&value::download(&args["weight"])?)?));
        }
        NodeInput::Factors | NodeInput::Unused => return Ok(Source::Absent),
        NodeInput::Transposed(_) => unreachable!("only entries that are read have one"),
        NodeInput::Scalar(name) => scalar(args, name)?,
        NodeInput::OffAndOn => Tensor::from_f64(args.dtype(), [2], &[0.0, 1.0])?,
        NodeInput::Int(name) => Tensor::new([], &[args.int(name)])?,
        NodeInput::Ints(names) => vector(names.iter().flat_map(|name| ints(args, name)).collect())?,
        NodeInput::Each(name, value) => vector(vec![value; args.sizes(name).len()])?,
        NodeInput::Length(axis) => {
            // An axis that does not exist is passed on, so that the runtime is the one to refuse
            // it.
            vector(vec![first_shape()?.get(args.size(axis)).map_or(1, |&length| length as i64)])?
        }
        NodeInput::Positions => {
            let [batch, _, positions, _] = first_shape()?[..] else {
                return Err("the input is not of rank 4".into());
            };
            let numbers: Vec<f64> =
                (0..batch).flat_map(|_| 0..positions).map(|n| n as f64).collect();
            Tensor::from_f64(DType::I64, [batch, positions], &numbers)?
        }
    }))
}

fn ints(args: &Args<'_, OnnxRuntime>, name: &str) -> Vec<i64> {
    match attr(args, name) {
        Attr::Sizes(sizes) => sizes.iter().map(|&size| size as i64).collect(),
        _ => vec![args.int(name)],
    }
}

fn typed(name: &str, tensor: &DynTensor) -> Result<ValueInfoProto> {
    let tensor_type = Some(TypeProtoTensor {
        elem_type: Some(DataType(value::code(value::dtype(tensor)?)?)),
        shape: Some(TensorShapeProto { dim: vec![Dimension::default(); tensor.shape().len()] }),
    });
    let r#type = Some(TypeProto { tensor_type, sequence: None });
    Ok(ValueInfoProto { name: Some(name.into()), r#type })
}
