//! Decodes the messages of `onnx.proto`. Each function reads one message, and the numbers that it
//! matches are that message's field numbers.

use super::elements::FirstElements;
use super::error::{MAX_DEPTH, Malformed, ModelError};
use super::graph::{Graph, Node, NodeAttribute, Shape, TensorInfo};
use super::protobuf::{Field, Reader, Result};

/// A value with more bytes or elements than this is no shape, axis or mode, and is skipped.
const MAX_VALUE_LENGTH: u64 = 256;
/// ONNX's number for the element type f32.
const F32_CODE: i32 = 1;

/// What has been read of a model. It stays available if a later field cannot be decoded.
#[derive(Default)]
pub struct PartialModel {
    pub ir_version: i64,
    pub graph: Option<Graph>,
    pub opsets: Vec<OperatorSet>,
}

#[derive(Default)]
pub struct OperatorSet {
    pub domain: String,
    pub version: i64,
}

/// `ModelProto`
pub fn model(reader: &mut Reader, model: &mut PartialModel) -> Result<()> {
    reader.fields(|reader, number, field| {
        match (number, field) {
            (1, Field::Integer(ir_version)) => model.ir_version = ir_version,
            (7, _) => model.graph = Some(graph(reader, field, 0)?),
            (8, _) => model.opsets.push(opset(reader, field)?),
            _ => {}
        }
        Ok(())
    })
}

/// `OperatorSetIdProto`
fn opset(reader: &mut Reader, field: Field) -> Result<OperatorSet> {
    let mut opset = OperatorSet::default();
    reader.message(field, |reader, number, field| {
        match (number, field) {
            (1, _) => opset.domain = reader.text(field)?,
            (2, Field::Integer(version)) => opset.version = version,
            _ => {}
        }
        Ok(())
    })?;
    Ok(opset)
}

/// `GraphProto`
fn graph(reader: &mut Reader, field: Field, depth: usize) -> Result<Graph> {
    if depth > MAX_DEPTH {
        return Err(ModelError::TooDeep);
    }
    let mut graph = Graph::default();
    reader.message(field, |reader, number, field| {
        match number {
            1 => graph.nodes.push(node(reader, field, depth)?),
            5 => graph.weights.push(tensor(reader, field)?),
            11 => graph.inputs.push(declaration(reader, field)?),
            12 => graph.outputs.push(declaration(reader, field)?),
            13 => graph.declared.push(declaration(reader, field)?),
            15 => graph.weights.push(sparse_tensor(reader, field)?),
            _ => {}
        }
        Ok(())
    })?;
    Ok(graph)
}

/// `NodeProto`
fn node(reader: &mut Reader, field: Field, depth: usize) -> Result<Node> {
    let mut node = Node::default();
    reader.message(field, |reader, number, field| {
        match number {
            1 => node.inputs.push(reader.text(field)?),
            2 => node.outputs.push(reader.text(field)?),
            3 => node.name = reader.text(field)?,
            4 => node.operator = reader.text(field)?,
            5 => node.attributes.push(attribute(reader, field, depth)?),
            7 => node.domain = reader.text(field)?,
            _ => {}
        }
        Ok(())
    })?;
    if node.operator.is_empty() {
        return Err(reader.malformed(Malformed::NoOperator));
    }
    Ok(node)
}

/// `AttributeProto`
fn attribute(reader: &mut Reader, field: Field, depth: usize) -> Result<NodeAttribute> {
    let (mut attribute, mut floats) = (NodeAttribute::default(), FirstElements::default());
    reader.message(field, |reader, number, field| {
        match number {
            1 => attribute.name = reader.text(field)?,
            // f, floats
            2 | 7 => floats.read_bytes(reader, field)?,
            // i, ints
            3 | 8 if is_short(field, &attribute.integers) => {
                reader.integers(field, &mut attribute.integers)?;
            }
            4 if is_short(field, &[]) => {
                attribute.text = Some(String::from_utf8_lossy(&reader.bytes(field)?).into());
            }
            5 => attribute.tensor = Some(tensor(reader, field)?),
            6 => attribute.graph = Some(graph(reader, field, depth + 1)?),
            22 => attribute.tensor = Some(sparse_tensor(reader, field)?),
            _ => {}
        }
        Ok(())
    })?;
    let integer = attribute.integers.iter().max_by_key(|value| value.unsigned_abs());
    let of_tensor = attribute.tensor.as_ref().and_then(|tensor| tensor.largest);
    let largest = of_tensor.or(floats.largest(F32_CODE)).or(integer.map(|&value| value as f64));
    Ok(NodeAttribute { largest, ..attribute })
}

/// Whether to read a field into a list that already holds `so_far`.
fn is_short(field: Field, so_far: &[i64]) -> bool {
    match field {
        Field::Bytes(length) => length <= MAX_VALUE_LENGTH,
        _ => so_far.len() < MAX_VALUE_LENGTH as usize,
    }
}

/// `TensorProto`
fn tensor(reader: &mut Reader, field: Field) -> Result<TensorInfo> {
    let (mut tensor, mut lengths, mut elements) =
        (TensorInfo::default(), Vec::new(), FirstElements::default());
    reader.message(field, |reader, number, field| {
        match (number, field) {
            (1, _) if is_short(field, &lengths) => reader.integers(field, &mut lengths)?,
            (2, Field::Integer(code)) => tensor.type_code = code as i32,
            // float_data, raw_data, double_data
            (4 | 9 | 10, _) => elements.read_bytes(reader, field)?,
            // int32_data, int64_data
            (5 | 7, _) if is_short(field, &elements.numbers) => {
                reader.integers(field, &mut elements.numbers)?;
            }
            (8, _) => tensor.name = reader.text(field)?,
            _ => {}
        }
        Ok(())
    })?;
    let count = lengths.iter().try_fold(1i64, |count, &length| count.checked_mul(length));
    let integers = elements.integers(tensor.type_code).filter(|values| {
        count == Some(values.len() as i64) && values.len() <= MAX_VALUE_LENGTH as usize
    });
    let largest = elements.largest(tensor.type_code);
    Ok(TensorInfo { shape: Some(shape_of(&lengths)), integers, largest, ..tensor })
}

/// `SparseTensorProto`
fn sparse_tensor(reader: &mut Reader, field: Field) -> Result<TensorInfo> {
    let (mut values, mut lengths) = (TensorInfo::default(), Vec::new());
    reader.message(field, |reader, number, field| {
        match number {
            1 => values = tensor(reader, field)?,
            3 if is_short(field, &lengths) => reader.integers(field, &mut lengths)?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(TensorInfo { shape: Some(shape_of(&lengths)), integers: None, ..values })
}

/// A negative length stands for one that is not known.
fn shape_of(lengths: &[i64]) -> Shape {
    lengths.iter().map(|&length| (length >= 0).then_some(length)).collect()
}

/// `ValueInfoProto`
fn declaration(reader: &mut Reader, field: Field) -> Result<TensorInfo> {
    let mut tensor = TensorInfo::default();
    reader.message(field, |reader, number, field| match number {
        1 => reader.text(field).map(|name| tensor.name = name),
        2 => value_type(reader, field, &mut tensor, 0),
        _ => Ok(()),
    })?;
    Ok(tensor)
}

/// `TypeProto`. For a sequence or an optional value, it reads the type of the tensors inside.
fn value_type(
    reader: &mut Reader,
    field: Field,
    tensor: &mut TensorInfo,
    depth: usize,
) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(ModelError::TooDeep);
    }
    reader.message(field, |reader, outer, field| {
        let is_tensor = matches!(outer, 1 | 8); // tensor_type, sparse_tensor_type
        let is_container = matches!(outer, 4 | 9); // sequence_type, optional_type
        if !is_tensor && !is_container {
            return Ok(());
        }
        reader.message(field, |reader, number, field| {
            match (number, field) {
                (1, _) if is_container => value_type(reader, field, tensor, depth + 1)?,
                (1, Field::Integer(code)) => tensor.type_code = code as i32,
                (2, _) if is_tensor && depth == 0 => tensor.shape = Some(shape(reader, field)?),
                _ => {}
            }
            Ok(())
        })
    })
}

/// `TensorShapeProto`
fn shape(reader: &mut Reader, field: Field) -> Result<Shape> {
    let mut lengths = Vec::new();
    reader.message(field, |reader, number, field| {
        if number != 1 || lengths.len() == MAX_VALUE_LENGTH as usize {
            return Ok(());
        }
        let mut length = -1;
        reader.message(field, |_, number, field| {
            if let (1, Field::Integer(value)) = (number, field) {
                length = value;
            }
            Ok(())
        })?;
        lengths.push(length);
        Ok(())
    })?;
    Ok(shape_of(&lengths))
}
