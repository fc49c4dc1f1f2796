//! Reads an attribute of a standard op from a node, which may have it as an input or leave it out.

use std::fmt;

use opinfo_core::DType;
use opinfo_onnx_table::{Attribute, Entry, Input, Value as Fixed, dtype_of};

use crate::reading::Call;
use crate::shapes;
use crate::value::Value;

/// The attributes that ONNX holds as floats, in any operator of the table.
const FLOATS: [&str; 7] = ["alpha", "beta", "epsilon", "max", "min", "scale", "value"];

/// The value of an attribute. A switch is 0 or 1, and one integer is a list of one.
pub enum Setting {
    Integers(Vec<i64>),
    Number(f64),
    Text(String),
}

/// What a node gives for an attribute of its op.
pub struct Given<'m> {
    /// The name of the node's attribute or input.
    pub name: &'m str,
    /// `None` if the file does not tell it.
    pub setting: Option<Setting>,
    /// The dtype in which the node holds it, if it is a number.
    pub dtype: Option<DType>,
}

/// `own` is the op's name for the attribute. An axis counts from the start if the rank is known.
pub fn read<'m>(own: &'m str, entry: &Entry, call: Call<'_, 'm>) -> Given<'m> {
    let mut given = from_attributes(own, entry, call)
        .or_else(|| from_inputs(own, entry, call))
        .unwrap_or_else(|| Given { name: own, setting: default(own, entry, call), dtype: None });
    if let ("axis" | "axes", Some(Setting::Integers(axes)), Some(rank)) =
        (own, &mut given.setting, call.first_rank(entry))
    {
        for axis in axes {
            *axis = shapes::place(*axis, rank).map_or(*axis, |place| place as i64);
        }
    }
    given
}

fn from_attributes<'m>(own: &'m str, entry: &Entry, call: Call<'_, 'm>) -> Option<Given<'m>> {
    entry.attributes.iter().find_map(|attribute| match *attribute {
        Attribute::From(name, of) | Attribute::Element(name, of) if of == own => {
            Some(of_attribute(name, entry, call))
        }
        Attribute::Twice(name, of) if of == own => {
            let mut given = of_attribute(name, entry, call);
            if let Some(Setting::Integers(list)) = &mut given.setting
                && let (starts, ends) = list.split_at(list.len() / 2)
                && starts == ends
            {
                list.truncate(starts.len());
            }
            Some(given)
        }
        Attribute::Word(name, of, words) if of == own => {
            let mut given = of_attribute(name, entry, call);
            if let Some(Setting::Text(text)) = &mut given.setting
                && let Some((_, word)) = words.iter().find(|word| word.0 == text)
            {
                *text = (*word).into();
            }
            Some(given)
        }
        Attribute::Given(of, value) if of == own => {
            let setting = Some(match value {
                Fixed::Int(value) => Setting::Integers(vec![value]),
                Fixed::Ints(list) => Setting::Integers(list.iter().map(|&n| n as i64).collect()),
                Fixed::Float(value) => Setting::Number(value.into()),
                Fixed::Text(word) => Setting::Text(word.into()),
            });
            Some(Given { name: own, setting, dtype: None })
        }
        _ => None,
    })
}

fn from_inputs<'m>(own: &'m str, entry: &Entry, call: Call<'_, 'm>) -> Option<Given<'m>> {
    let position = entry.inputs.iter().position(|input| match *input {
        Input::Scalar(name) | Input::Int(name) | Input::Ints(&[name]) => name == own,
        _ => false,
    })?;
    // To a reduction, an empty list of axes is the same as none.
    let is_given = |input: &&Value<'_>| own != "axes" || input.integers != Some(&[]);
    let Some(input) = call.input(position).filter(is_given) else {
        // Older operator sets have these inputs as attributes.
        let name = if own == "axis" { "axes" } else { own };
        return Some(of_attribute(name, entry, call));
    };
    let setting = match entry.inputs[position] {
        Input::Scalar(_) => input.largest.map(Setting::Number),
        _ => input.integers.map(|list| Setting::Integers(list.to_vec())),
    };
    Some(Given { name: input.name, setting, dtype: input.dtype() })
}

fn of_attribute<'m>(name: &'m str, entry: &Entry, call: Call<'_, 'm>) -> Given<'m> {
    let attribute = call.node.attribute(name);
    let setting = match attribute {
        None => default(name, entry, call),
        Some(given) if FLOATS.contains(&name) => given.largest.map(Setting::Number),
        Some(given) => match (&given.text, given.integers.as_slice()) {
            (Some(text), _) => Some(Setting::Text(text.clone())),
            (None, []) if name == "axes" => default(name, entry, call),
            (None, []) => call.node.integer(name).map(|zero| Setting::Integers(vec![zero])),
            (None, list) => Some(Setting::Integers(list.to_vec())),
        },
    };
    let tensor = attribute.and_then(|attribute| attribute.tensor.as_ref());
    Given { name, setting, dtype: tensor.map_or(Some(DType::F32), |one| dtype_of(one.element)) }
}

/// What ONNX takes for an attribute or an input that a node leaves out.
fn default(name: &str, entry: &Entry, call: Call<'_, '_>) -> Option<Setting> {
    let one = |value| Setting::Integers(vec![value]);
    let spatial_axes = || entry.rank.map(|(_, rank)| rank - 2);
    let rank = || call.first_rank(entry).map(|rank| rank as i64);
    let auto_pad = call.node.attribute("auto_pad").and_then(|given| given.text.as_deref());
    Some(match (entry.operator, name) {
        (_, "pads") if matches!(auto_pad, Some("SAME_UPPER" | "SAME_LOWER")) => return None,
        (_, "pads") => Setting::Integers(vec![0; 2 * spatial_axes()?]),
        (_, "output_padding") if call.node.attribute("output_shape").is_some() => return None,
        (_, "output_padding") => Setting::Integers(vec![0; spatial_axes()?]),
        (_, "strides" | "dilations") => Setting::Integers(vec![1; spatial_axes()?]),
        (_, "group" | "keepdims" | "largest") | ("Slice", "step") => one(1),
        (_, "ceil_mode" | "count_include_pad" | "diagonal" | "interleaved" | "is_causal")
        | ("GridSample", "align_corners") => one(0),
        ("Softmax" | "LogSoftmax", "axis") => one(if call.opset? < 13 { 1 } else { -1 }),
        ("LayerNormalization" | "RMSNormalization" | "TopK", "axis") => one(-1),
        (_, "axis") if entry.attributes.contains(&Attribute::From("axis", "axis")) => one(0),
        ("GlobalAveragePool", "axes") => Setting::Integers((2..rank()?).collect()),
        (_, "axes") if call.node.integer("noop_with_empty_axes") == Some(1) => {
            Setting::Integers(Vec::new())
        }
        (operator, "axes") if operator.starts_with("Reduce") => {
            Setting::Integers((0..rank()?).collect())
        }
        (_, "perm") => Setting::Integers((0..rank()?).rev().collect()),
        ("LeakyRelu", "alpha") => Setting::Number(0.01f32.into()),
        (_, "alpha" | "beta") => Setting::Number(1.0),
        (_, "epsilon") => Setting::Number(1e-5f32.into()),
        (_, "value") => Setting::Number(0.0),
        ("Pad", "mode") => Setting::Text("constant".into()),
        ("GridSample", "mode") => Setting::Text("linear".into()),
        (_, "padding_mode") => Setting::Text("zeros".into()),
        (_, "reduction") => Setting::Text("mean".into()),
        (_, "coordinate_transformation_mode") if call.opset? > 10 => {
            Setting::Text("half_pixel".into())
        }
        _ => return None,
    })
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integers(list) if list.len() == 1 => write!(f, "{}", list[0]),
            Self::Integers(list) => write!(f, "{list:?}"),
            Self::Number(number) => write!(f, "{number:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}
