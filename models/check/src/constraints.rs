//! Holds a call against the constraints of its cell.

use opinfo_core::{Cell, Measure, Rule};
use opinfo_onnx_table::{Attribute, Entry, Input};

use crate::reading::Call;

pub enum Outcome {
    Holds,
    /// The file does not give the shape or the attribute.
    Open,
    Broken {
        kind: &'static str,
        name: String,
        value: i64,
        nearest: Vec<i64>,
    },
}

/// Those that are declared and needed, and those that the run inferred.
pub fn rules(cell: &Cell) -> impl Iterator<Item = &Rule> {
    let declared = cell.constraints.iter().filter(|used| used.needed != Some(false));
    declared.map(|used| &used.rule).chain(&cell.inferred)
}

pub fn check(rule: &Rule, entry: &Entry, call: Call<'_, '_>) -> Outcome {
    let judged = |kind, name: &str, values: &[i64]| match values.iter().find(|&&n| !allows(rule, n))
    {
        Some(&value) => {
            Outcome::Broken { kind, name: name.to_owned(), value, nearest: nearest(rule, value) }
        }
        None => Outcome::Holds,
    };
    if rule.measure == Measure::Attr {
        return attribute(&rule.name, entry, call)
            .map_or(Outcome::Open, |(name, values)| judged("attribute", name, values));
    }
    let Some((operand, shape)) = call.operand(entry, &rule.name) else { return Outcome::Holds };
    let (kind, name) = operand.weight.map_or(("tensor", operand.name), |name| ("weight", name));
    match (rule.measure, shape) {
        (Measure::NonEmpty, Some(shape)) if shape.contains(&Some(0)) => {
            Outcome::Broken { kind, name: name.to_owned(), value: 0, nearest: vec![1] }
        }
        // ONNX has no strides, and whether a length is zero is up to the caller.
        (Measure::Contiguous | Measure::NonEmpty, _) => Outcome::Holds,
        (_, None) => Outcome::Open,
        (Measure::Axis(axis), Some(shape)) => {
            let axis = usize::try_from(if axis < 0 { axis + shape.len() as i64 } else { axis });
            match axis.ok().and_then(|axis| shape.get(axis)) {
                None => Outcome::Holds,
                Some(None) => Outcome::Open,
                Some(&Some(length)) => judged(kind, name, &[length]),
            }
        }
        (_, Some(shape)) => judged(kind, name, &[shape.len() as i64]),
    }
}

/// The node's name for an attribute of the op, and its values.
fn attribute<'m>(own: &str, entry: &Entry, call: Call<'_, 'm>) -> Option<(&'m str, &'m [i64])> {
    let attribute = entry.attributes.iter().find_map(|attribute| match *attribute {
        Attribute::From(name, of) | Attribute::Twice(name, of) if of == own => Some(name),
        _ => None,
    });
    let given = attribute.map(|name| (name, call.node.attribute(name)));
    let (name, values): (_, &[i64]) = match given {
        Some((name, Some(given))) => (name, &given.integers),
        Some((name @ ("strides" | "dilations" | "group"), None)) => (name, &[1]),
        Some((name @ ("pads" | "output_padding"), None)) => (name, &[0]),
        Some((_, None)) => return None,
        None => {
            let holds_it = |input: &Input| match *input {
                Input::Int(name) | Input::Ints(&[name]) => name == own,
                _ => false,
            };
            let input = call.input(entry.inputs.iter().position(holds_it)?)?;
            (input.name, input.integers?)
        }
    };
    // A negative number counts from an end, which may not be known.
    values.iter().all(|&value| value >= 0).then_some((name, values))
}

fn allows(rule: &Rule, value: i64) -> bool {
    value.checked_rem(rule.multiple_of) == Some(0)
        && value >= rule.min
        && rule.max.is_none_or(|max| value <= max)
}

/// The valid values next below and next above. A length of zero is no advice.
fn nearest(rule: &Rule, value: i64) -> Vec<i64> {
    let step = rule.multiple_of.max(1);
    let below = value.min(rule.max.unwrap_or(i64::MAX)) / step * step;
    let above = value.max(rule.min).saturating_add(step - 1) / step * step;
    let is_useful = |&value: &i64| {
        allows(rule, value) && (value > 0 || !matches!(rule.measure, Measure::Axis(_)))
    };
    [below, above].into_iter().filter(is_useful).collect()
}
