//! The messages of `onnx.proto`, by the numbers of their fields.

use super::elements::Elements;
use super::wire::{Fault, Field, Reader, Result};
use super::{Attribute, DEEPEST, Graph, Node, Shape, Tensor};

/// Values that take more bytes than this are never shapes, axes or modes, and are skipped.
const LONGEST_VALUE: u64 = 256;
const FLOAT: i32 = 1;

/// What has been read of a model, even if the rest fails.
#[derive(Default)]
pub struct Found {
    pub ir_version: i64,
    pub graph: Option<Graph>,
    pub opsets: Vec<(String, i64)>,
}

pub fn model(reader: &mut Reader, found: &mut Found) -> Result<()> {
    reader.fields(|reader, number, field| {
        match (number, field) {
            (1, Field::Integer(ir_version)) => found.ir_version = ir_version,
            (7, _) => found.graph = Some(graph(reader, field, 0)?),
            (8, _) => found.opsets.push(opset(reader, field)?),
            _ => {}
        }
        Ok(())
    })
}

fn opset(reader: &mut Reader, field: Field) -> Result<(String, i64)> {
    let mut opset = (String::new(), 0);
    reader.message(field, |reader, number, field| {
        match (number, field) {
            (1, _) => opset.0 = reader.text(field)?,
            (2, Field::Integer(version)) => opset.1 = version,
            _ => {}
        }
        Ok(())
    })?;
    Ok(opset)
}

fn graph(reader: &mut Reader, field: Field, depth: usize) -> Result<Graph> {
    if depth > DEEPEST {
        return Err(Fault::TooDeep);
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
        return Err(Fault::Foreign("a node has no operator"));
    }
    Ok(node)
}

fn attribute(reader: &mut Reader, field: Field, depth: usize) -> Result<Attribute> {
    let (mut attribute, mut floats) = (Attribute::default(), Elements::default());
    reader.message(field, |reader, number, field| {
        match number {
            1 => attribute.name = reader.text(field)?,
            2 | 7 => floats.read_bytes(reader, field)?,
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
    let largest = of_tensor.or(floats.largest(FLOAT)).or(integer.map(|&value| value as f64));
    Ok(Attribute { largest, ..attribute })
}

fn is_short(field: Field, so_far: &[i64]) -> bool {
    match field {
        Field::Bytes(length) => length <= LONGEST_VALUE,
        _ => so_far.len() < LONGEST_VALUE as usize,
    }
}

fn tensor(reader: &mut Reader, field: Field) -> Result<Tensor> {
    let (mut tensor, mut lengths, mut elements) =
        (Tensor::default(), Vec::new(), Elements::default());
    reader.message(field, |reader, number, field| {
        match (number, field) {
            (1, _) if is_short(field, &lengths) => reader.integers(field, &mut lengths)?,
            (2, Field::Integer(element)) => tensor.element = element as i32,
            (4 | 9 | 10, _) => elements.read_bytes(reader, field)?,
            (5 | 7, _) if is_short(field, &elements.numbers) => {
                reader.integers(field, &mut elements.numbers)?;
            }
            (8, _) => tensor.name = reader.text(field)?,
            _ => {}
        }
        Ok(())
    })?;
    let count = lengths.iter().try_fold(1i64, |count, &length| count.checked_mul(length));
    let integers = elements.integers(tensor.element).filter(|values| {
        count == Some(values.len() as i64) && values.len() <= LONGEST_VALUE as usize
    });
    let largest = elements.largest(tensor.element);
    Ok(Tensor { shape: Some(known(&lengths)), integers, largest, ..tensor })
}

fn sparse_tensor(reader: &mut Reader, field: Field) -> Result<Tensor> {
    let (mut values, mut lengths) = (Tensor::default(), Vec::new());
    reader.message(field, |reader, number, field| {
        match number {
            1 => values = tensor(reader, field)?,
            3 if is_short(field, &lengths) => reader.integers(field, &mut lengths)?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(Tensor { shape: Some(known(&lengths)), integers: None, ..values })
}

fn known(lengths: &[i64]) -> Shape {
    lengths.iter().map(|&length| (length >= 0).then_some(length)).collect()
}

fn declaration(reader: &mut Reader, field: Field) -> Result<Tensor> {
    let mut tensor = Tensor::default();
    reader.message(field, |reader, number, field| match number {
        1 => reader.text(field).map(|name| tensor.name = name),
        2 => kind(reader, field, &mut tensor, 0),
        _ => Ok(()),
    })?;
    Ok(tensor)
}

/// A `TypeProto`. A sequence and an optional value stand for their elements.
fn kind(reader: &mut Reader, field: Field, tensor: &mut Tensor, depth: usize) -> Result<()> {
    if depth > DEEPEST {
        return Err(Fault::TooDeep);
    }
    reader.message(field, |reader, outer, field| {
        let (is_tensor, is_container) = (matches!(outer, 1 | 8), matches!(outer, 4 | 9));
        if !is_tensor && !is_container {
            return Ok(());
        }
        reader.message(field, |reader, number, field| {
            match (number, field) {
                (1, _) if is_container => kind(reader, field, tensor, depth + 1)?,
                (1, Field::Integer(element)) => tensor.element = element as i32,
                (2, _) if is_tensor && depth == 0 => tensor.shape = Some(shape(reader, field)?),
                _ => {}
            }
            Ok(())
        })
    })
}

fn shape(reader: &mut Reader, field: Field) -> Result<Shape> {
    let mut lengths = Vec::new();
    reader.message(field, |reader, number, field| {
        if number != 1 || lengths.len() == LONGEST_VALUE as usize {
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
    Ok(known(&lengths))
}
