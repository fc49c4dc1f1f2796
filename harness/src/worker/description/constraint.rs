//! The constraints of a described op: what its kernel needs of shapes and attributes.

use opinfo_core::{Constraint, DeclaredConstraint, Measure};
use serde::{Deserialize, Serialize};

use super::dtype_list::DTypeList;
use super::error::DescriptionError;

/// A [`DeclaredConstraint`] as JSON.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ConstraintDescription {
    device: String,
    dtypes: Option<DTypeList>,
    name: String,
    measure: MeasureKind,
    axis: Option<i64>,
    multiple_of: Option<i64>,
    #[serde(default)]
    power_of_two: bool,
    min: Option<i64>,
    max: Option<i64>,
    #[serde(default)]
    named_in_refusal: bool,
    source: Option<String>,
}

/// A [`Measure`] without its axis, which is a key of its own in the JSON.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MeasureKind {
    Axis,
    Rank,
    Attr,
    Contiguous,
    NonEmpty,
}

impl From<&DeclaredConstraint> for ConstraintDescription {
    fn from(declared: &DeclaredConstraint) -> Self {
        let DeclaredConstraint { device, dtypes, constraint, source } = declared.clone();
        let (measure, axis) = match constraint.measure {
            Measure::Axis(axis) => (MeasureKind::Axis, Some(axis)),
            Measure::Rank => (MeasureKind::Rank, None),
            Measure::Attr => (MeasureKind::Attr, None),
            Measure::Contiguous => (MeasureKind::Contiguous, None),
            Measure::NonEmpty => (MeasureKind::NonEmpty, None),
        };
        Self {
            device,
            dtypes: dtypes.map(DTypeList),
            name: constraint.name.into_owned(),
            measure,
            axis,
            multiple_of: Some(constraint.multiple_of),
            power_of_two: constraint.power_of_two,
            min: Some(constraint.min),
            max: constraint.max,
            named_in_refusal: constraint.named_in_refusal,
            source: Some(source),
        }
    }
}

impl ConstraintDescription {
    pub fn into_constraint(self, op_source: &str) -> Result<DeclaredConstraint, DescriptionError> {
        let source = self.source.unwrap_or_else(|| op_source.into());
        let measure = match (self.measure, self.axis) {
            (MeasureKind::Axis, Some(axis)) => Measure::Axis(axis),
            (MeasureKind::Axis, None) => {
                let (location, operand) = (source, self.name);
                return Err(DescriptionError::ConstraintWithoutAxis { location, operand });
            }
            (MeasureKind::Rank, _) => Measure::Rank,
            (MeasureKind::Attr, _) => Measure::Attr,
            (MeasureKind::Contiguous, _) => Measure::Contiguous,
            (MeasureKind::NonEmpty, _) => Measure::NonEmpty,
        };
        let defaults = Constraint::on(&self.name, measure);
        let constraint = Constraint {
            multiple_of: self.multiple_of.unwrap_or(defaults.multiple_of),
            power_of_two: self.power_of_two,
            min: self.min.unwrap_or(defaults.min),
            max: self.max,
            named_in_refusal: self.named_in_refusal,
            ..defaults
        };
        let dtypes = self.dtypes.map(|dtypes| dtypes.0);
        Ok(DeclaredConstraint { device: self.device, dtypes, constraint, source })
    }
}
