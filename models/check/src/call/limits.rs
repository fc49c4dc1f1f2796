//! Tests a call against the limits of an op. A limit describes calls that the library's API cannot
//! express, such as a pool with padding. No such call was measured.

use opinfo_core::described::{BareAttr, LimitForm};
use opinfo_core::{Attr, DType};
use opinfo_onnx_table::Entry;
use opinfo_reports::text::short_list;

use super::attributes::{self, AttributeValue};
use super::compliance::Compliance;
use super::node_call::{NodeCall, NodeOperand};

/// Why the measurements may not cover this call. Returns `None` if the call is within the limit.
pub fn why_unmeasured(
    op: &str,
    limit: &LimitForm,
    entry: &Entry,
    call: NodeCall<'_, '_>,
) -> Option<String> {
    let why = match check(limit, entry, call) {
        Compliance::Met => return None,
        Compliance::Undetermined => "which the file does not tell".into(),
        Compliance::Broken(detail) => format!("but {detail}"),
    };
    Some(format!("{op} was measured only where {}, {why}", condition(limit)))
}

/// For a broken limit, the detail says what the node has instead.
fn check(limit: &LimitForm, entry: &Entry, call: NodeCall<'_, '_>) -> Compliance<String> {
    let attribute = |op_name: &str, is_met: &dyn Fn(&AttributeValue) -> Option<bool>| {
        let resolved = attributes::resolve(op_name, entry, call);
        let Some(actual) = resolved.value else { return Compliance::Undetermined };
        Compliance::new(is_met(&actual), || format!("the node's {:?} is {actual}", resolved.name))
    };
    let list = |op_name: &str, is_met: &dyn Fn(&[i64]) -> Option<bool>| {
        attribute(op_name, &|actual| match actual {
            AttributeValue::Integers(list) => is_met(list),
            _ => None,
        })
    };
    let operands = call.operands(entry);
    let named = |name| operands.iter().filter(move |operand| operand.name == name);
    match limit {
        LimitForm::OneOf { attr, values } => attribute(attr, &|actual| match actual {
            // An axis is still negative only if the rank is not known.
            AttributeValue::Integers(axes)
                if is_axis(attr) && axes.iter().any(|&axis| axis < 0) =>
            {
                None
            }
            _ => Some(is_among(actual, values)),
        }),
        LimitForm::SinglePrecision { attr } => match attributes::resolve(attr, entry, call).dtype {
            Some(dtype) if DType::F32.holds_all_of(dtype) => Compliance::Met,
            _ => attribute(attr, &|actual| match *actual {
                AttributeValue::Number(number) => Some(f64::from(number as f32) == number),
                _ => None,
            }),
        },
        LimitForm::Uniform { attr } => {
            list(attr, &|list| Some(list.iter().all(|&value| value == list[0])))
        }
        LimitForm::SingleAxis { attr } => list(attr, &|axes| Some(axes.len() == 1)),
        LimitForm::LastAxis { attr } => list(attr, &|axes| match *axes {
            [axis @ ..0] => Some(axis == -1),
            [axis] => Some(axis == call.first_rank(entry)? as i64 - 1),
            _ => Some(false),
        }),
        LimitForm::Rank { operand, min, max } => Compliance::all(named(operand).map(|operand| {
            let Some(rank) = operand.rank else { return Compliance::Undetermined };
            Compliance::new(Some((*min..=*max).contains(&rank)), || {
                format!("{operand} has rank {rank}")
            })
        })),
        LimitForm::Without { operand } => {
            named(operand).next().map_or(Compliance::Met, |operand| {
                Compliance::Broken(format!("the node has {operand}"))
            })
        }
        LimitForm::Always { operand } => {
            Compliance::new(Some(named(operand).next().is_some()), || "the node has none".into())
        }
        LimitForm::Together { operands: [first, second] } => {
            match (named(first).next(), named(second).next()) {
                (Some(only), None) | (None, Some(only)) => {
                    Compliance::Broken(format!("the node has only {only}"))
                }
                _ => Compliance::Met,
            }
        }
        LimitForm::SameShapes => Compliance::all(operands.windows(2).map(|pair| {
            Compliance::new(have_same_shape(&pair[0], &pair[1]), || {
                format!("{} and {} differ in shape", pair[0], pair[1])
            })
        })),
        LimitForm::LongestAxis { length: longest } => {
            Compliance::all(operands.iter().map(|operand| {
                let Some(shape) = &operand.shape else { return Compliance::Undetermined };
                Compliance::all(shape.iter().map(|&length| {
                    let Some(length) = length else { return Compliance::Undetermined };
                    Compliance::new(Some(length as usize <= *longest), || {
                        format!("{operand} has an axis of {length}")
                    })
                }))
            }))
        }
        LimitForm::NonEmpty { operand } => Compliance::all(named(operand).map(|operand| {
            Compliance::new(Some(!operand.is_known_to_be_empty()), || format!("{operand} is empty"))
        })),
        LimitForm::Outputs { count } => {
            Compliance::all(call.node.outputs.iter().enumerate().map(|(index, name)| {
                let is_returned =
                    entry.returns.iter().take(*count).any(|&returned| returned == index);
                Compliance::new(Some(is_returned || name.is_empty()), || {
                    format!("the node also gives {name:?}")
                })
            }))
        }
        // This limit is about an invalid call, and a model is taken to be valid.
        LimitForm::Defines { .. } => Compliance::Met,
    }
}

fn is_axis(attribute: &str) -> bool {
    matches!(attribute, "axis" | "axes")
}

/// Whether the value of an attribute is one of those that a limit allows.
fn is_among(actual: &AttributeValue, values: &[BareAttr]) -> bool {
    let any = |is_equal: &dyn Fn(&Attr) -> bool| values.iter().any(|value| is_equal(&value.0));
    let has_number = |number: f64| {
        any(&|value| match *value {
            Attr::Flag(flag) => flag == (number != 0.0),
            Attr::Int(value) => value as f64 == number,
            // ONNX rounds a float attribute to f32.
            Attr::Float(value) => value == number || f64::from(value as f32) == number,
            _ => false,
        })
    };
    match actual {
        AttributeValue::Number(number) => has_number(*number),
        AttributeValue::Text(text) => any(&|value| match value {
            Attr::Text(word) => word == text,
            other => other.to_string() == *text,
        }),
        AttributeValue::Integers(list) => {
            let is_list = |value: &Attr| match value {
                Attr::Sizes(sizes) => sizes.iter().map(|&n| n as i64).eq(list.iter().copied()),
                _ => false,
            };
            // A node with one value for each axis, such as `Slice`, stands for one call per axis.
            any(&is_list) || !list.is_empty() && list.iter().all(|&n| has_number(n as f64))
        }
    }
}

/// Returns `None` if an open length could decide either way.
fn have_same_shape(one: &NodeOperand<'_, '_>, other: &NodeOperand<'_, '_>) -> Option<bool> {
    if one.value.name == other.value.name {
        return Some(true);
    }
    let (one, other) = (one.shape.as_ref()?, other.shape.as_ref()?);
    let differ = |(a, b): (&Option<i64>, &Option<i64>)| a.zip(*b).is_some_and(|(a, b)| a != b);
    if one.len() != other.len() || one.iter().zip(other).any(differ) {
        return Some(false);
    }
    one.iter().chain(other).all(Option::is_some).then_some(true)
}

/// The limit in words, as a condition that every measured call meets.
pub fn condition(limit: &LimitForm) -> String {
    match limit {
        LimitForm::OneOf { attr, values } => match values.as_slice() {
            [only] => format!("{attr} is {}", only.0),
            _ => {
                let values = short_list(values.iter().map(|value| value.0.to_string()), 4);
                format!("{attr} is one of {values}")
            }
        },
        LimitForm::SinglePrecision { attr } => format!("{attr} is exact in f32"),
        LimitForm::Uniform { attr } => format!("{attr} is the same for all axes"),
        LimitForm::LastAxis { attr } => format!("{attr} names the last axis"),
        LimitForm::SingleAxis { attr } => format!("{attr} names one axis"),
        LimitForm::Rank { operand, min, max } if min == max => format!("{operand} has rank {min}"),
        LimitForm::Rank { operand, min, max: usize::MAX } => {
            format!("{operand} has rank {min} or more")
        }
        LimitForm::Rank { operand, min, max } => format!("{operand} has rank {min} to {max}"),
        LimitForm::Without { operand } => format!("{operand} is left out"),
        LimitForm::Always { operand } => format!("{operand} is given"),
        LimitForm::Together { operands: [first, second] } => {
            format!("{first} and {second} are both given or both left out")
        }
        LimitForm::SameShapes => "all operands have one shape".into(),
        LimitForm::LongestAxis { length } => format!("no axis is longer than {length}"),
        LimitForm::Defines { sample } => format!("the call is not like the sample {sample:?}"),
        LimitForm::NonEmpty { operand } => format!("{operand} has elements"),
        LimitForm::Outputs { count: 1 } => "one output is asked for".into(),
        LimitForm::Outputs { count } => format!("{count} outputs are asked for"),
    }
}
