//! Tests a call against the constraints of a cell: the shapes and attributes that its kernel takes.

use opinfo_core::{Cell, Constraint, Measure};
use opinfo_onnx_table::Entry;

use super::attributes::{self, AttributeValue};
use super::compliance::Compliance;
use super::node_call::NodeCall;
use crate::report::PlaceKind;

/// A length, rank or attribute value that breaks a constraint.
pub struct BadValue {
    pub kind: PlaceKind,
    /// The name of the weight, tensor or attribute.
    pub name: String,
    pub value: i64,
    /// The nearest values that meet the constraint.
    pub nearest: Vec<i64>,
}

/// The constraints that the backend declares for a cell, unless the run found them unnecessary, and
/// the constraints that the run inferred.
pub fn of_cell(cell: &Cell) -> impl Iterator<Item = &Constraint> {
    let declared = cell.constraints.iter().filter(|declared| declared.needed != Some(false));
    declared.map(|declared| &declared.constraint).chain(&cell.inferred)
}

pub fn check(
    constraint: &Constraint,
    entry: &Entry,
    call: NodeCall<'_, '_>,
) -> Compliance<BadValue> {
    if constraint.measure == Measure::Attr {
        let attribute = attributes::resolve(&constraint.name, entry, call);
        return match attribute.value {
            // A negative number counts from the end of an axis, whose length may not be known.
            Some(AttributeValue::Integers(values)) if values.iter().all(|&value| value >= 0) => {
                check_values(constraint, PlaceKind::Attribute, attribute.name, &values)
            }
            _ => Compliance::Undetermined,
        };
    }
    let Some(operand) = call.operand(entry, &constraint.name) else { return Compliance::Met };
    let (kind, name) = operand.label();
    check_shape(constraint, (kind, name), operand.shape.as_deref())
}

/// Tests the shape of the operand that a constraint is about. A length of `None` is open.
pub fn check_shape(
    constraint: &Constraint,
    (kind, name): (PlaceKind, &str),
    shape: Option<&[Option<i64>]>,
) -> Compliance<BadValue> {
    match (constraint.measure, shape) {
        (Measure::NonEmpty, Some(shape)) if shape.contains(&Some(0)) => {
            Compliance::Broken(BadValue { kind, name: name.into(), value: 0, nearest: vec![1] })
        }
        // A shape has no strides, and in ONNX every tensor is contiguous.
        (Measure::Contiguous | Measure::NonEmpty, _) => Compliance::Met,
        (_, None) => Compliance::Undetermined,
        (Measure::Axis(axis), Some(shape)) => {
            let axis = usize::try_from(if axis < 0 { axis + shape.len() as i64 } else { axis });
            match axis.ok().and_then(|axis| shape.get(axis)) {
                None => Compliance::Met,
                Some(None) => Compliance::Undetermined,
                Some(&Some(length)) => check_values(constraint, kind, name, &[length]),
            }
        }
        // The remaining measure is the rank.
        (_, Some(shape)) => check_values(constraint, kind, name, &[shape.len() as i64]),
    }
}

pub fn check_values(
    constraint: &Constraint,
    kind: PlaceKind,
    name: &str,
    values: &[i64],
) -> Compliance<BadValue> {
    Compliance::all(values.iter().map(|&value| {
        Compliance::new(Some(constraint.allows(value)), || BadValue {
            kind,
            name: name.into(),
            value,
            nearest: constraint.nearest(value).into_iter().flatten().collect(),
        })
    }))
}
