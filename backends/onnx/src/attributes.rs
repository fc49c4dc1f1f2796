//! Converts the attributes of a call to those of its ONNX node.

use std::cell::RefCell;

use opinfo::{Attr, Attrs, DType, Operands, Tensor};
use opinfo_onnx_table::{Attribute, Entry, Literal};
use rten_onnx::onnx::{AttributeProto, AttributeType, DataType, TensorProto};

use crate::backend::Result;
use crate::value;

pub fn of<T>(entry: &Entry, args: &Operands<T>) -> Result<Vec<AttributeProto>> {
    let mut all = Vec::new();
    for &attribute in entry.attributes {
        let (name, proto) = match attribute {
            Attribute::From(name, own) => (name, converted(attr(args, own))?),
            Attribute::Twice(name, own) => (name, ints(&args.sizes(own).repeat(2))),
            Attribute::Word(name, own, words) => {
                let given = match attr(args, own) {
                    Attr::Text(word) => word.clone(),
                    other => other.to_string(),
                };
                (name, text(words.iter().find(|word| word.1 == given).map_or(&given, |w| w.0)))
            }
            Attribute::Element(name, own) => {
                let element = Tensor::from_f64(args.dtype(), [1], &[args.float(own)])?;
                let t = Some(constant(name, &element)?);
                (name, AttributeProto { t, ..typed(AttributeType::TENSOR) })
            }
            Attribute::Is(name, value)
            | Attribute::Default(name, value)
            | Attribute::Sets(name, value) => (name, fixed(value)),
            Attribute::Given(..) => continue,
        };
        all.push(AttributeProto { name: Some(name.into()), ..proto });
    }
    Ok(all)
}

pub fn attr<'a>(attrs: &'a Attrs, name: &str) -> &'a Attr {
    attrs.iter().find(|attr| attr.0 == name).expect("the table names attributes of the op").1
}

/// An attribute as a scalar of the cell's dtype.
pub fn scalar<T>(args: &Operands<T>, name: &str) -> Result<Tensor> {
    let dtype = args.dtype();
    Ok(match attr(args, name) {
        // `f64` does not hold every integer of these.
        Attr::Int(value) if matches!(dtype, DType::I64 | DType::U64) => {
            Tensor::from_bytes(dtype, [], &value.to_le_bytes())?
        }
        &Attr::Int(value) => Tensor::from_f64(dtype, [], &[value as f64])?,
        _ => Tensor::from_f64(dtype, [], &[args.float(name)])?,
    })
}

pub fn constant(name: &str, tensor: &Tensor) -> Result<TensorProto> {
    Ok(TensorProto {
        name: Some(name.into()),
        dims: tensor.shape().iter().map(|&length| length as i64).collect(),
        data_type: Some(DataType(value::code(tensor.dtype())?)),
        raw_data: Some(RefCell::new(tensor.bytes().to_vec())),
        ..TensorProto::default()
    })
}

pub fn named(name: &str, value: &Attr) -> Result<AttributeProto> {
    Ok(AttributeProto { name: Some(name.into()), ..converted(value)? })
}

fn converted(attr: &Attr) -> Result<AttributeProto> {
    Ok(match attr {
        &Attr::Flag(flag) => fixed(Literal::Int(flag.into())),
        &Attr::Int(value) => fixed(Literal::Int(value)),
        &Attr::Float(value) => fixed(Literal::Float(value as f32)),
        &Attr::DType(dtype) => fixed(Literal::Int(value::code(dtype)?.into())),
        Attr::Sizes(sizes) => ints(sizes),
        Attr::Text(word) => text(word),
        other => return Err(format!("ONNX has no attribute like {other}").into()),
    })
}

fn fixed(value: Literal) -> AttributeProto {
    match value {
        Literal::Int(value) => AttributeProto { i: Some(value), ..typed(AttributeType::INT) },
        Literal::Float(value) => AttributeProto { f: Some(value), ..typed(AttributeType::FLOAT) },
        Literal::Ints(values) => ints(values),
        Literal::Text(word) => text(word),
    }
}

fn ints(values: &[usize]) -> AttributeProto {
    let ints = values.iter().map(|&value| value as i64).collect();
    AttributeProto { ints, ..typed(AttributeType::INTS) }
}

fn text(word: &str) -> AttributeProto {
    AttributeProto { s: Some(word.into()), ..typed(AttributeType::STRING) }
}

fn typed(kind: AttributeType) -> AttributeProto {
    AttributeProto { r#type: Some(kind), ..AttributeProto::default() }
}
