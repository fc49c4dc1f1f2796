//! Holds a call against what the library's API cannot express, and was therefore never measured.

use opinfo_core::described::{BareAttr, LimitForm};
use opinfo_core::{Attr, DType};
use opinfo_onnx_table::Entry;
use opinfo_reports::text::short_list;

use crate::attributes::{self, Setting};
use crate::constraints::Outcome;
use crate::reading::{Call, Operand};

/// Why a call of an op is not known to be within a limit.
pub fn doubt(op: &str, limit: &LimitForm, entry: &Entry, call: Call<'_, '_>) -> Option<String> {
    let why = match check(limit, entry, call) {
        Outcome::Holds => return None,
        Outcome::Open => "which the file does not tell".into(),
        Outcome::Broken(how) => format!("but {how}"),
    };
    Some(format!("{op} was measured only where {}, {why}", condition(limit)))
}

/// A broken limit says what the node has instead.
fn check(limit: &LimitForm, entry: &Entry, call: Call<'_, '_>) -> Outcome<String> {
    let attribute = |own: &str, holds: &dyn Fn(&Setting) -> Option<bool>| {
        let given = attributes::read(own, entry, call);
        let Some(setting) = given.setting else { return Outcome::Open };
        Outcome::of(holds(&setting), || format!("the node's {:?} is {setting}", given.name))
    };
    let list = |own: &str, holds: &dyn Fn(&[i64]) -> Option<bool>| {
        attribute(own, &|setting| match setting {
            Setting::Integers(list) => holds(list),
            _ => None,
        })
    };
    let operands = call.operands(entry);
    let named = |name| operands.iter().filter(move |operand| operand.name == name);
    match limit {
        LimitForm::OneOf { attr, values } => attribute(attr, &|setting| match setting {
            Setting::Integers(axes) if is_axis(attr) && axes.iter().any(|&axis| axis < 0) => None,
            _ => Some(is_among(setting, values)),
        }),
        LimitForm::SinglePrecision { attr } => match attributes::read(attr, entry, call).dtype {
            Some(dtype) if dtype == DType::F32 || dtype.size() < DType::F32.size() => {
                Outcome::Holds
            }
            _ => attribute(attr, &|setting| match *setting {
                Setting::Number(number) => Some(f64::from(number as f32) == number),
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
        LimitForm::Rank { operand, min, max } => Outcome::all(named(operand).map(|operand| {
            let Some(rank) = operand.rank else { return Outcome::Open };
            Outcome::of(Some((*min..=*max).contains(&rank)), || {
                format!("{operand} has rank {rank}")
            })
        })),
        LimitForm::Without { operand } => named(operand)
            .next()
            .map_or(Outcome::Holds, |operand| Outcome::Broken(format!("the node has {operand}"))),
        LimitForm::Always { operand } => {
            Outcome::of(Some(named(operand).next().is_some()), || "the node has none".into())
        }
        LimitForm::Together { operands: [first, second] } => {
            match (named(first).next(), named(second).next()) {
                (Some(only), None) | (None, Some(only)) => {
                    Outcome::Broken(format!("the node has only {only}"))
                }
                _ => Outcome::Holds,
            }
        }
        LimitForm::SameShapes => Outcome::all(operands.windows(2).map(|pair| {
            Outcome::of(have_one_shape(&pair[0], &pair[1]), || {
                format!("{} and {} differ in shape", pair[0], pair[1])
            })
        })),
        LimitForm::LongestAxis { length: longest } => {
            Outcome::all(operands.iter().map(|operand| {
                let Some(shape) = &operand.shape else { return Outcome::Open };
                Outcome::all(shape.iter().map(|&length| {
                    let Some(length) = length else { return Outcome::Open };
                    Outcome::of(Some(length as usize <= *longest), || {
                        format!("{operand} has an axis of {length}")
                    })
                }))
            }))
        }
        LimitForm::NonEmpty { operand } => Outcome::all(named(operand).map(|operand| {
            Outcome::of(Some(!operand.is_known_to_be_empty()), || format!("{operand} is empty"))
        })),
        LimitForm::Outputs { count } => {
            Outcome::all(call.node.outputs.iter().enumerate().map(|(place, name)| {
                let is_given = entry.returns.iter().take(*count).any(|&given| given == place);
                Outcome::of(Some(is_given || name.is_empty()), || {
                    format!("the node also gives {name:?}")
                })
            }))
        }
        // It is about an invalid call, and a model is taken to be valid.
        LimitForm::Defines { .. } => Outcome::Holds,
    }
}

fn is_axis(attribute: &str) -> bool {
    matches!(attribute, "axis" | "axes")
}

fn is_among(setting: &Setting, values: &[BareAttr]) -> bool {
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
    match setting {
        Setting::Number(number) => has_number(*number),
        Setting::Text(text) => any(&|value| match value {
            Attr::Text(word) => word == text,
            other => other.to_string() == *text,
        }),
        Setting::Integers(list) => {
            let is_list = |value: &Attr| match value {
                Attr::Sizes(sizes) => sizes.iter().map(|&n| n as i64).eq(list.iter().copied()),
                _ => false,
            };
            // A node with a value for each axis, such as a `Slice`, is one call for each.
            any(&is_list) || !list.is_empty() && list.iter().all(|&n| has_number(n as f64))
        }
    }
}

/// `None` if the file does not tell.
fn have_one_shape(one: &Operand<'_, '_>, other: &Operand<'_, '_>) -> Option<bool> {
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

/// What holds of every call that is within the limit.
fn condition(limit: &LimitForm) -> String {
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
