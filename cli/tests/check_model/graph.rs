//! Builds small ONNX models.

use opinfo_core::DType;
use opinfo_onnx_table::code_of;
use rten_onnx::onnx::{
    AttributeProto, DataLocation, DataType, Dimension, GraphProto, ModelProto, NodeProto,
    OperatorSetIdProto, StringStringEntryProto, TensorProto, TensorShapeProto, TypeProto,
    TypeProtoTensor, ValueInfoProto,
};

/// A builder. Each node has the name of its first output, in capitals. The methods that set an
/// attribute apply to the node that was added last.
#[derive(Default, Clone)]
pub struct Graph(pub GraphProto);

pub fn code(dtype: DType) -> i64 {
    code_of(dtype).unwrap().into()
}

impl Graph {
    /// A negative length is one that the model leaves open.
    pub fn input(mut self, name: &str, dtype: DType, shape: &[i64]) -> Self {
        self.0.input.push(declaration(name, dtype, Some(shape)));
        self
    }

    /// A weight whose data is in an external file that does not exist.
    pub fn weight(mut self, name: &str, dtype: DType, shape: &[i64]) -> Self {
        let location =
            StringStringEntryProto { key: Some("location".into()), value: Some("absent".into()) };
        self.0.initializer.push(TensorProto {
            external_data: vec![location],
            data_location: Some(DataLocation::EXTERNAL),
            ..tensor(name, dtype, shape)
        });
        self
    }

    pub fn integers(mut self, name: &str, values: &[i64]) -> Self {
        let header = tensor(name, DType::I64, &[values.len() as i64]);
        self.0.initializer.push(TensorProto { int64_data: values.to_vec(), ..header });
        self
    }

    pub fn declare(mut self, name: &str, dtype: DType) -> Self {
        self.0.value_info.push(declaration(name, dtype, None));
        self
    }

    pub fn output(mut self, name: &str, dtype: DType) -> Self {
        self.0.output.push(declaration(name, dtype, None));
        self
    }

    /// `operator` may start with a domain and a colon. `outputs` are separated by spaces.
    pub fn node(mut self, operator: &str, inputs: &[&str], outputs: &str) -> Self {
        let (domain, operator) = operator.split_once(':').unwrap_or(("", operator));
        self.0.node.push(NodeProto {
            name: outputs.split(' ').next().map(str::to_uppercase),
            domain: Some(domain.into()),
            op_type: Some(operator.into()),
            input: inputs.iter().map(|&name| name.into()).collect(),
            output: outputs.split(' ').map(String::from).collect(),
            attribute: Vec::new(),
        });
        self
    }

    pub fn constant(self, name: &str, dtype: DType) -> Self {
        let t = Some(tensor("", dtype, &[]));
        self.node("Constant", &[], name).attribute("value", AttributeProto { t, ..<_>::default() })
    }

    /// A weight whose elements are in the file.
    pub fn floats(mut self, name: &str, values: &[f32]) -> Self {
        let raw_data =
            Some(values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>().into());
        self.0
            .initializer
            .push(TensorProto { raw_data, ..tensor(name, DType::F32, &[values.len() as i64]) });
        self
    }

    /// Gives the latest node a `value` of one f32.
    pub fn value(self, value: f32) -> Self {
        let t = Some(TensorProto { float_data: vec![value], ..tensor("", DType::F32, &[1]) });
        self.attribute("value", AttributeProto { t, ..<_>::default() })
    }

    /// A `Constant` that holds a `value_float` instead of a tensor.
    pub fn number(self, name: &str, value: f32) -> Self {
        let number = AttributeProto { f: Some(value), ..<_>::default() };
        self.node("Constant", &[], name).attribute("value_float", number)
    }

    pub fn cast(self, input: &str, to: DType, output: &str) -> Self {
        self.node("Cast", &[input], output).int("to", code(to))
    }

    pub fn int(self, name: &str, value: i64) -> Self {
        self.attribute(name, AttributeProto { i: Some(value), ..<_>::default() })
    }

    pub fn ints(self, name: &str, values: &[i64]) -> Self {
        self.attribute(name, AttributeProto { ints: values.to_vec(), ..<_>::default() })
    }

    pub fn text(self, name: &str, value: &str) -> Self {
        self.attribute(name, AttributeProto { s: Some(value.into()), ..<_>::default() })
    }

    pub fn graph(self, name: &str, graph: Self) -> Self {
        self.attribute(name, AttributeProto { g: Some(graph.0), ..<_>::default() })
    }

    fn attribute(mut self, name: &str, attribute: AttributeProto) -> Self {
        let attribute = AttributeProto { name: Some(name.into()), ..attribute };
        self.0.node.last_mut().unwrap().attribute.push(attribute);
        self
    }

    pub fn bytes(self) -> Vec<u8> {
        self.bytes_in_opset(22)
    }

    pub fn bytes_in_opset(self, version: i64) -> Vec<u8> {
        let opset_import = vec![OperatorSetIdProto { domain: None, version: Some(version) }];
        let (ir_version, graph) = (Some(10), Some(self.0));
        ModelProto { ir_version, graph, opset_import, ..<_>::default() }.write_buf().unwrap()
    }
}

fn tensor(name: &str, dtype: DType, shape: &[i64]) -> TensorProto {
    let data_type = code_of(dtype).map(DataType);
    TensorProto { name: Some(name.into()), dims: shape.to_vec(), data_type, ..<_>::default() }
}

fn declaration(name: &str, dtype: DType, shape: Option<&[i64]>) -> ValueInfoProto {
    let axis =
        |&length: &i64| Dimension { dim_value: (length >= 0).then_some(length), dim_param: None };
    let tensor_type = Some(TypeProtoTensor {
        elem_type: code_of(dtype).map(DataType),
        shape: shape.map(|shape| TensorShapeProto { dim: shape.iter().map(axis).collect() }),
    });
    ValueInfoProto {
        name: Some(name.into()),
        r#type: Some(TypeProto { tensor_type, sequence: None }),
    }
}
