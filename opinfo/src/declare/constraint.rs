//! Limits that a kernel puts on shapes and attributes.

use std::borrow::Cow;
use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::tensor::DType;

/// Something that a kernel needs of its operands or attributes, and refuses calls without.
///
/// Declare it with `OpInfo::constraint`. Samples are then fitted to it, and those that break it
/// must be refused. The same value can check a call in your own code:
///
/// ```
/// use opinfo::Constraint;
///
/// const WIDTH: Constraint = Constraint::multiple("weight", 1, 4);
///
/// assert!(WIDTH.check("user_table", &[1000, 64]).is_ok());
/// assert_eq!(
///     WIDTH.check("user_table", &[1000, 6]).unwrap_err().to_string(),
///     "user_table: weight axis 1 must be a multiple of 4, but is 6 (nearest valid: 4, 8)"
/// );
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Constraint {
    /// The operand or attribute.
    #[doc(hidden)]
    pub name: Cow<'static, str>,
    /// Which property of the operand or attribute is limited.
    #[doc(hidden)]
    pub measure: Measure,
    /// The measure is a multiple of this.
    #[doc(hidden)]
    pub multiple_of: i64,
    /// Whether the measure is a power of two.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub power_of_two: bool,
    /// The measure's least value.
    #[doc(hidden)]
    pub min: i64,
    /// The measure's greatest value, if there is one.
    #[doc(hidden)]
    pub max: Option<i64>,
    /// Whether a refusal must name the operand and the limit.
    #[doc(hidden)]
    pub named_in_refusal: bool,
}

/// What a constraint limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The length of an operand's axis. Negative axes count from the end.
    Axis(i64),
    /// An operand's number of axes.
    Rank,
    /// An integer attribute, or each entry of a list.
    Attr,
    /// An operand lies in memory in row-major order, without gaps.
    Contiguous,
    /// An operand has elements.
    NonEmpty,
}

/// A call that breaks a [`Constraint`]. It names the tensor, the value and the nearest valid ones.
///
/// ```
/// let violation = opinfo::Constraint::rank("input", 4..=4).check("image", &[3, 8, 8]).unwrap_err();
/// assert_eq!(violation.to_string(), "image: the rank of input must be 4, but is 3 (nearest valid: 4)");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Violation {
    /// The caller's name for the tensor, the layer or the call.
    owner: String,
    constraint: Box<Constraint>,
    actual: Actual,
}

/// What a call has where the constraint asks for something else.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Actual {
    Value(i64),
    EmptyShape(Vec<usize>),
    Strides { given: Vec<usize>, dense: Vec<usize> },
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { owner, constraint, actual } = self;
        write!(f, "{owner}: {} must ", constraint.limited_thing())?;
        match actual {
            Actual::Value(value) => {
                let nearest = constraint.nearest(*value).into_iter().flatten();
                let nearest = Vec::from_iter(nearest.map(|valid| valid.to_string())).join(", ");
                write!(
                    f,
                    "be {}, but is {value} (nearest valid: {nearest})",
                    constraint.requirement()
                )
            }
            Actual::EmptyShape(shape) => write!(f, "not be empty, but has shape {shape:?}"),
            Actual::Strides { given, dense } => {
                write!(f, "be contiguous, but has strides {given:?} (valid: {dense:?})")
            }
        }
    }
}

impl Constraint {
    const fn new(
        name: &'static str,
        measure: Measure,
        multiple_of: usize,
        range: Option<(usize, usize)>,
    ) -> Self {
        let (min, max) = match range {
            Some((min, max)) if max > i64::MAX as usize => (min as i64, None),
            Some((min, max)) => (min as i64, Some(max as i64)),
            None => (0, None),
        };
        let (name, multiple_of) = (Cow::Borrowed(name), multiple_of as i64);
        Self { name, measure, multiple_of, power_of_two: false, min, max, named_in_refusal: false }
    }

    /// The length of an axis is a multiple of `factor`. Negative axes count from the end.
    pub const fn multiple(operand: &'static str, axis: i64, factor: usize) -> Self {
        Self::new(operand, Measure::Axis(axis), factor, None)
    }

    /// The length of an operand's axis is a power of two. Negative axes count from the end.
    pub const fn power_of_two(operand: &'static str, axis: i64) -> Self {
        let mut constraint = Self::new(operand, Measure::Axis(axis), 1, None);
        constraint.power_of_two = true;
        constraint
    }

    /// The length of an axis lies in a range. End it at `usize::MAX` for no upper limit.
    pub const fn length(operand: &'static str, axis: i64, range: RangeInclusive<usize>) -> Self {
        Self::new(operand, Measure::Axis(axis), 1, Some((*range.start(), *range.end())))
    }

    /// The number of axes lies in a range.
    pub const fn rank(operand: &'static str, range: RangeInclusive<usize>) -> Self {
        Self::new(operand, Measure::Rank, 1, Some((*range.start(), *range.end())))
    }

    /// An integer attribute, or each entry of a list, is a multiple of `factor`.
    pub const fn attr_multiple(attr: &'static str, factor: usize) -> Self {
        Self::new(attr, Measure::Attr, factor, None)
    }

    /// An integer attribute, or each entry of a list, lies in a range.
    pub const fn attr_within(attr: &'static str, range: RangeInclusive<usize>) -> Self {
        Self::new(attr, Measure::Attr, 1, Some((*range.start(), *range.end())))
    }

    /// The operand lies in memory in row-major order, without gaps. It may start at an offset.
    pub const fn contiguous(operand: &'static str) -> Self {
        Self::new(operand, Measure::Contiguous, 1, None)
    }

    /// The operand has at least one element.
    pub const fn non_empty(operand: &'static str) -> Self {
        Self::new(operand, Measure::NonEmpty, 1, None)
    }

    /// Requires that a refusal name the operand and the limit, as a [`Violation`] does.
    pub const fn named_in_refusal(mut self) -> Self {
        self.named_in_refusal = true;
        self
    }

    /// Checks the shape of a contiguous tensor. `tensor` is your own name for it.
    pub fn check(&self, tensor: &str, shape: &[usize]) -> Result<(), Violation> {
        match self.of_shape(shape) {
            Some(value) => self.check_value(tensor, value),
            None if self.measure == Measure::NonEmpty && shape.contains(&0) => {
                Err(self.violation(tensor, Actual::EmptyShape(shape.to_vec())))
            }
            None => Ok(()),
        }
    }

    /// Checks the shape and the strides, in elements, of a tensor.
    ///
    /// ```
    /// let dense = opinfo::Constraint::contiguous("input");
    /// assert!(dense.check_strided("x", &[2, 3], &[3, 1]).is_ok());
    /// assert!(dense.check_strided("x", &[2, 3], &[1, 2]).is_err());
    /// ```
    pub fn check_strided(
        &self,
        tensor: &str,
        shape: &[usize],
        strides: &[usize],
    ) -> Result<(), Violation> {
        let dense = crate::tensor::strides(shape);
        let in_order = |axis: usize| shape[axis] <= 1 || strides.get(axis) == Some(&dense[axis]);
        if self.measure == Measure::Contiguous
            && !shape.contains(&0)
            && !(0..shape.len()).all(in_order)
        {
            return Err(self.violation(tensor, Actual::Strides { given: strides.to_vec(), dense }));
        }
        self.check(tensor, shape)
    }

    /// Checks the value of an attribute. `owner` is your own name for the layer or the call.
    ///
    /// ```
    /// let stride = opinfo::Constraint::attr_within("stride", 1..=2);
    /// assert!(stride.check_attr("conv1", 3).is_err());
    /// ```
    pub fn check_attr(&self, owner: &str, value: usize) -> Result<(), Violation> {
        let value = value.try_into().unwrap_or(i64::MAX);
        if self.measure == Measure::Attr { self.check_value(owner, value) } else { Ok(()) }
    }

    /// A constraint that limits nothing yet, unless it is `Contiguous` or `NonEmpty`.
    #[doc(hidden)]
    pub fn on(name: &str, measure: Measure) -> Self {
        Self { name: name.to_owned().into(), ..Self::new("", measure, 1, None) }
    }

    /// The index of the limited axis in an operand of this rank, if the operand has that axis.
    pub(crate) fn axis(&self, rank: usize) -> Option<usize> {
        let Measure::Axis(axis) = self.measure else { return None };
        usize::try_from(if axis < 0 { axis + rank as i64 } else { axis })
            .ok()
            .filter(|&axis| axis < rank)
    }

    /// The length or the rank that the constraint limits, in an operand with this shape.
    pub(crate) fn of_shape(&self, shape: &[usize]) -> Option<i64> {
        let rank = (self.measure == Measure::Rank).then_some(shape.len());
        rank.or(self.axis(shape.len()).map(|axis| shape[axis])).map(|value| value as i64)
    }

    #[doc(hidden)]
    pub fn allows(&self, value: i64) -> bool {
        value.checked_rem(self.multiple_of) == Some(0)
            && (!self.power_of_two || value > 0 && value.count_ones() == 1)
            && value >= self.min
            && self.max.is_none_or(|max| value <= max)
    }

    /// The nearest valid values below and above an invalid one. A length of zero is not offered.
    #[doc(hidden)]
    pub fn nearest(&self, value: i64) -> [Option<i64>; 2] {
        let step = self.multiple_of.max(1);
        let below = value.min(self.max.unwrap_or(i64::MAX)).div_euclid(step) * step;
        let above = value.max(self.min).saturating_add(step - 1).div_euclid(step) * step;
        let [below, above] = match self.power_of_two {
            true => [
                below.checked_ilog2().map_or(0, |bit| 1 << bit),
                above.max(1).unsigned_abs().next_power_of_two().cast_signed(),
            ],
            false => [below, above],
        };
        let useful = |value: &i64| {
            self.allows(*value) && (*value > 0 || !matches!(self.measure, Measure::Axis(_)))
        };
        [below, above].map(|value| Some(value).filter(useful))
    }

    fn check_value(&self, owner: &str, value: i64) -> Result<(), Violation> {
        if self.allows(value) { Ok(()) } else { Err(self.violation(owner, Actual::Value(value))) }
    }

    fn violation(&self, owner: &str, actual: Actual) -> Violation {
        Violation { owner: owner.to_owned(), constraint: Box::new(self.clone()), actual }
    }

    /// What is wrong with a constraint that no value can meet, or that none can break.
    pub(crate) fn contradiction(&self) -> Option<&'static str> {
        let is_numeric = !matches!(self.measure, Measure::Contiguous | Measure::NonEmpty);
        match () {
            _ if self.multiple_of < 1 || self.min < 0 => {
                Some("has a factor below 1 or a negative limit")
            }
            _ if is_numeric
                && self.nearest(self.min) == [None; 2]
                && self.nearest(1) == [None; 2] =>
            {
                Some("allows no value")
            }
            _ if is_numeric
                && !self.power_of_two
                && (self.multiple_of, self.min, self.max) == (1, 0, None) =>
            {
                Some("limits nothing")
            }
            _ => None,
        }
    }

    /// Whether a refusal's text names the operand and the limit.
    pub(crate) fn is_named_in(&self, message: &str) -> bool {
        let message = message.to_lowercase();
        let has_number = |number: i64| {
            message.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.parse() == Ok(number))
        };
        let numbers = [
            Some(self.multiple_of).filter(|&n| n > 1),
            Some(self.min).filter(|&n| n > 0),
            self.max,
        ];
        message.contains(&self.name.to_lowercase())
            && match self.measure {
                Measure::Contiguous => message.contains("contiguous"),
                Measure::NonEmpty => message.contains("empty"),
                _ if self.power_of_two && message.contains("power") => true,
                _ => numbers.into_iter().flatten().any(has_number),
            }
    }

    fn limited_thing(&self) -> String {
        match self.measure {
            Measure::Axis(-1) => format!("the last axis of {}", self.name),
            Measure::Axis(axis) => format!("{} axis {axis}", self.name),
            Measure::Rank => format!("the rank of {}", self.name),
            _ => self.name.to_string(),
        }
    }

    fn requirement(&self) -> String {
        let range = match (self.measure, self.min, self.max) {
            (Measure::Contiguous, ..) => return "contiguous".into(),
            (Measure::NonEmpty, ..) => return "not empty".into(),
            (_, 0, None) => None,
            (_, min, Some(max)) if min == max => Some(min.to_string()),
            (_, 0, Some(max)) => Some(format!("at most {max}")),
            (_, min, None) => Some(format!("at least {min}")),
            (_, min, Some(max)) => Some(format!("from {min} to {max}")),
        };
        let power = self.power_of_two.then(|| "a power of two".to_owned());
        let multiple = (self.multiple_of != 1 || range.is_none() && power.is_none())
            .then(|| format!("a multiple of {}", self.multiple_of));
        [power, multiple, range].into_iter().flatten().collect::<Vec<_>>().join(" and ")
    }
}

/// Writes the constraint as in "weight axis 1 is a multiple of 4".
impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}", self.limited_thing(), self.requirement())
    }
}

/// A constraint as one op declares it, in the code or in the claims file.
#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredConstraint {
    /// The device.
    pub device: String,
    /// The dtypes of the cells that the constraint holds in. `None` is all.
    pub dtypes: Option<Vec<DType>>,
    /// What it requires.
    pub constraint: Constraint,
    /// `file:line`
    pub source: String,
}

impl DeclaredConstraint {
    /// Whether the constraint holds in the cells of this dtype.
    pub fn covers(&self, dtype: DType) -> bool {
        self.dtypes.as_ref().is_none_or(|dtypes| dtypes.contains(&dtype))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(result: Result<(), Violation>) -> String {
        result.unwrap_err().to_string()
    }

    #[test]
    fn violations_name_the_tensor_the_value_and_the_nearest_valid_ones() {
        assert_eq!(
            text(Constraint::multiple("weight", -1, 4).check("items", &[9, 1])),
            "items: the last axis of weight must be a multiple of 4, but is 1 (nearest valid: 4)"
        );
        assert_eq!(
            text(Constraint::length("input", 0, 2..=64).check("batch", &[100])),
            "batch: input axis 0 must be from 2 to 64, but is 100 (nearest valid: 64)"
        );
        assert_eq!(
            text(Constraint::rank("input", 4..=4).check("image", &[3, 8, 8])),
            "image: the rank of input must be 4, but is 3 (nearest valid: 4)"
        );
        assert_eq!(
            text(Constraint::attr_within("groups", 0..=2).check_attr("conv1", 3)),
            "conv1: groups must be at most 2, but is 3 (nearest valid: 2)"
        );
        assert_eq!(
            text(Constraint::contiguous("input").check_strided("x", &[2, 3], &[1, 2])),
            "x: input must be contiguous, but has strides [1, 2] (valid: [3, 1])"
        );
        assert_eq!(
            text(Constraint::non_empty("input").check("x", &[0, 3])),
            "x: input must not be empty, but has shape [0, 3]"
        );
    }

    #[test]
    fn the_nearest_valid_values_lie_on_both_sides_and_pass_the_check() {
        let width = Constraint::multiple("weight", 1, 4);
        assert_eq!(
            text(width.check("user_table", &[1000, 67])),
            "user_table: weight axis 1 must be a multiple of 4, but is 67 (nearest valid: 64, 68)"
        );
        assert_eq!(
            text(Constraint::power_of_two("input", 0).check("signal", &[100])),
            "signal: input axis 0 must be a power of two, but is 100 (nearest valid: 64, 128)"
        );
        assert_eq!([64, 68].map(|length| width.check("t", &[1000, length])), [Ok(()), Ok(())]);
        assert_eq!(
            text(Constraint::length("input", 0, 8..=usize::MAX).check("batch", &[3])),
            "batch: input axis 0 must be at least 8, but is 3 (nearest valid: 8)"
        );
    }

    #[test]
    fn the_stride_of_a_unit_axis_does_not_matter() {
        assert_eq!(Constraint::contiguous("input").check_strided("x", &[1, 3], &[99, 1]), Ok(()));
    }

    #[test]
    fn a_refusal_must_have_the_operand_and_the_whole_number() {
        let width = Constraint::multiple("weight", 1, 4);
        assert!(width.is_named_in("Weight dim must be divisible by 4."));
        assert!(!width.is_named_in("weight dim 64 is bad"));
        assert!(!width.is_named_in("dim % 4 != 0"));
    }

    #[test]
    fn constraints_that_nothing_meets_or_breaks_are_contradictions() {
        let fault = |constraint: Constraint| constraint.contradiction();
        assert_eq!(fault(Constraint::multiple("x", 0, 4)), None);
        assert_eq!(fault(Constraint::multiple("x", 0, 1)), Some("limits nothing"));
        assert_eq!(
            fault(Constraint::length("x", 0, RangeInclusive::new(5, 3))),
            Some("allows no value")
        );
        assert!(fault(Constraint::multiple("x", 0, 0)).is_some());
    }
}
