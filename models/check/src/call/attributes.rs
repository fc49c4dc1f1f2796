//! Finds the value that a node gives to an attribute of its standard op. The node may hold it as an
//! attribute or as a constant input, or leave it to ONNX's default.

use std::fmt;

use opinfo_core::DType;
use opinfo_onnx_table::{Attribute, Entry, Literal, NodeInput, dtype_of};

use super::node_call::NodeCall;
use super::shapes;
use crate::values::Value;

/// The attributes that ONNX holds as floats, in any operator of the table.
const FLOAT_ATTRIBUTES: [&str; 7] = ["alpha", "beta", "epsilon", "max", "min", "scale", "value"];

/// The value of an attribute. A flag is the integer 0 or 1, and one integer is a list of one.
pub enum AttributeValue {
    Integers(Vec<i64>),
    Number(f64),
    Text(String),
}

/// What a node gives for an attribute of its op.
pub struct ResolvedAttribute<'m> {
    /// The name of the node's attribute or input.
    pub name: &'m str,
    /// `None` if the model leaves the value open.
    pub value: Option<AttributeValue>,
    /// The dtype in which the node holds the value, if that is a number.
    pub dtype: Option<DType>,
}

/// `op_name` is the op's name for the attribute. A negative axis is turned into an index from the
/// start, if the rank is known.
pub fn resolve<'m>(
    op_name: &'m str,
    entry: &Entry,
    call: NodeCall<'_, 'm>,
) -> ResolvedAttribute<'m> {
    let mut resolved = from_attributes(op_name, entry, call)
        .or_else(|| from_inputs(op_name, entry, call))
        .unwrap_or_else(|| ResolvedAttribute {
            name: op_name,
            value: onnx_default(op_name, entry, call),
            dtype: None,
        });
    if let ("axis" | "axes", Some(AttributeValue::Integers(axes)), Some(rank)) =
        (op_name, &mut resolved.value, call.first_rank(entry))
    {
        for axis in axes {
            *axis = shapes::axis_index(*axis, rank).map_or(*axis, |index| index as i64);
        }
    }
    resolved
}

/// Returns `None` if the table does not map the op's attribute to an attribute of the node.
fn from_attributes<'m>(
    op_name: &'m str,
    entry: &Entry,
    call: NodeCall<'_, 'm>,
) -> Option<ResolvedAttribute<'m>> {
    entry.attributes.iter().find_map(|attribute| match *attribute {
        Attribute::From(name, mapped) | Attribute::Element(name, mapped) if mapped == op_name => {
            Some(node_attribute(name, entry, call))
        }
        Attribute::Twice(name, mapped) if mapped == op_name => {
            let mut resolved = node_attribute(name, entry, call);
            if let Some(AttributeValue::Integers(list)) = &mut resolved.value
                && let (starts, ends) = list.split_at(list.len() / 2)
                && starts == ends
            {
                list.truncate(starts.len());
            }
            Some(resolved)
        }
        Attribute::Word(name, mapped, words) if mapped == op_name => {
            let mut resolved = node_attribute(name, entry, call);
            if let Some(AttributeValue::Text(text)) = &mut resolved.value
                && let Some((_, word)) = words.iter().find(|(in_node, _)| in_node == text)
            {
                *text = (*word).into();
            }
            Some(resolved)
        }
        Attribute::Given(mapped, value) if mapped == op_name => {
            let value = Some(match value {
                Literal::Int(value) => AttributeValue::Integers(vec![value]),
                Literal::Ints(list) => {
                    AttributeValue::Integers(list.iter().map(|&n| n as i64).collect())
                }
                Literal::Float(value) => AttributeValue::Number(value.into()),
                Literal::Text(word) => AttributeValue::Text(word.into()),
            });
            Some(ResolvedAttribute { name: op_name, value, dtype: None })
        }
        _ => None,
    })
}

/// Returns `None` if the table does not map the op's attribute to an input of the node.
fn from_inputs<'m>(
    op_name: &'m str,
    entry: &Entry,
    call: NodeCall<'_, 'm>,
) -> Option<ResolvedAttribute<'m>> {
    let position = entry.inputs.iter().position(|input| match *input {
        NodeInput::Scalar(name) | NodeInput::Int(name) | NodeInput::Ints(&[name]) => {
            name == op_name
        }
        _ => false,
    })?;
    // To a reduction, an empty list of axes is the same as none.
    let is_given = |input: &&Value<'_>| op_name != "axes" || input.integers != Some(&[]);
    let Some(input) = call.input(position).filter(is_given) else {
        // Older operator sets have these inputs as attributes.
        let name = if op_name == "axis" { "axes" } else { op_name };
        return Some(node_attribute(name, entry, call));
    };
    let value = match entry.inputs[position] {
        NodeInput::Scalar(_) => input.largest.map(AttributeValue::Number),
        _ => input.integers.map(|list| AttributeValue::Integers(list.to_vec())),
    };
    Some(ResolvedAttribute { name: input.name, value, dtype: input.dtype() })
}

/// Reads the node's attribute of this ONNX name, or takes its default.
fn node_attribute<'m>(
    name: &'m str,
    entry: &Entry,
    call: NodeCall<'_, 'm>,
) -> ResolvedAttribute<'m> {
    let attribute = call.node.attribute(name);
    let value = match attribute {
        None => onnx_default(name, entry, call),
        Some(attribute) if FLOAT_ATTRIBUTES.contains(&name) => {
            attribute.largest.map(AttributeValue::Number)
        }
        Some(attribute) => match (&attribute.text, attribute.integers.as_slice()) {
            (Some(text), _) => Some(AttributeValue::Text(text.clone())),
            (None, []) if name == "axes" => onnx_default(name, entry, call),
            (None, []) => call.node.integer(name).map(|zero| AttributeValue::Integers(vec![zero])),
            (None, list) => Some(AttributeValue::Integers(list.to_vec())),
        },
    };
    let tensor = attribute.and_then(|attribute| attribute.tensor.as_ref());
    ResolvedAttribute {
        name,
        value,
        dtype: tensor.map_or(Some(DType::F32), |tensor| dtype_of(tensor.type_code)),
    }
}

/// ONNX's default for an attribute or an input that a node leaves out, by ONNX's name for it.
/// Returns `None` if the default depends on something that is not known.
fn onnx_default(name: &str, entry: &Entry, call: NodeCall<'_, '_>) -> Option<AttributeValue> {
    let one = |value| AttributeValue::Integers(vec![value]);
    let spatial_axes = || entry.rank.map(|(_, rank)| rank - 2);
    let rank = || call.first_rank(entry).map(|rank| rank as i64);
    let auto_pad = call.node.text("auto_pad");
    Some(match (entry.operator, name) {
        (_, "pads") if matches!(auto_pad, Some("SAME_UPPER" | "SAME_LOWER")) => return None,
        (_, "pads") => AttributeValue::Integers(vec![0; 2 * spatial_axes()?]),
        (_, "output_padding") if call.node.attribute("output_shape").is_some() => return None,
        (_, "output_padding") => AttributeValue::Integers(vec![0; spatial_axes()?]),
        (_, "strides" | "dilations") => AttributeValue::Integers(vec![1; spatial_axes()?]),
        (_, "group" | "keepdims" | "largest") | ("Slice", "step") => one(1),
        (_, "ceil_mode" | "count_include_pad" | "diagonal" | "interleaved" | "is_causal")
        | ("GridSample", "align_corners") => one(0),
        ("Softmax" | "LogSoftmax", "axis") => one(if call.opset? < 13 { 1 } else { -1 }),
        ("LayerNormalization" | "RMSNormalization" | "TopK", "axis") => one(-1),
        (_, "axis") if entry.attributes.contains(&Attribute::From("axis", "axis")) => one(0),
        ("GlobalAveragePool", "axes") => AttributeValue::Integers((2..rank()?).collect()),
        (_, "axes") if call.node.integer("noop_with_empty_axes") == Some(1) => {
            AttributeValue::Integers(Vec::new())
        }
        (operator, "axes") if operator.starts_with("Reduce") => {
            AttributeValue::Integers((0..rank()?).collect())
        }
        (_, "perm") => AttributeValue::Integers((0..rank()?).rev().collect()),
        ("LeakyRelu", "alpha") => AttributeValue::Number(0.01f32.into()),
        (_, "alpha" | "beta") => AttributeValue::Number(1.0),
        (_, "epsilon") => AttributeValue::Number(1e-5f32.into()),
        (_, "value") => AttributeValue::Number(0.0),
        ("Pad", "mode") => AttributeValue::Text("constant".into()),
        ("GridSample", "mode") => AttributeValue::Text("linear".into()),
        (_, "padding_mode") => AttributeValue::Text("zeros".into()),
        (_, "reduction") => AttributeValue::Text("mean".into()),
        (_, "coordinate_transformation_mode") if call.opset? > 10 => {
            AttributeValue::Text("half_pixel".into())
        }
        _ => return None,
    })
}

impl fmt::Display for AttributeValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integers(list) if list.len() == 1 => write!(f, "{}", list[0]),
            Self::Integers(list) => write!(f, "{list:?}"),
            Self::Number(number) => write!(f, "{number:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}
