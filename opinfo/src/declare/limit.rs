//! What a library's API cannot express, and how cases are fitted to that.

use std::ops::RangeInclusive;

use crate::call::{Attr, Family};
use crate::names::UnknownName;
use crate::op::{Case, TiedAxes};

/// Something that a library's API has no way to say, such as padding for a pool that takes none.
///
/// Samples are fitted to it. What does not fit is not covered, and never counts as refused.
///
/// For what a kernel can be asked but refuses, use a `Constraint`.
///
/// ```
/// use opinfo::{Host, Limit, OpInfo, ops};
///
/// // The library's pool takes one stride for both axes, and no padding.
/// let pool = OpInfo::<Host>::standard(ops::MAX_POOL2D)
///     .limit(Limit::uniform("stride"))
///     .limit(Limit::fixed("padding", [0, 0]));
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Limit(pub(crate) LimitKind);

#[derive(Debug, Clone)]
pub(crate) enum LimitKind {
    OneOf(String, Vec<Attr>),
    SinglePrecision(String),
    Uniform(String),
    LastAxis(String),
    SingleAxis(String),
    Rank(String, RangeInclusive<usize>),
    Without(String),
    Always(String),
    Together([String; 2]),
    SameShapes,
    LongestAxis(usize),
    Defines(String),
    NonEmpty(String),
    Outputs(usize),
}

/// A limit that makes no sense for its op.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum LimitError {
    /// It names an operand, an attribute or a sample that the op does not have.
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    /// It is for another type of attribute.
    #[error("the limit does not suit attribute {attr:?}, which has values like {example}")]
    WrongType {
        /// The attribute's name.
        attr: String,
        /// One of the attribute's values.
        example: Attr,
    },
    /// It is `Limit::outputs(0)`.
    #[error("its limit on outputs leaves none to judge")]
    NoOutputs,
}

impl Limit {
    /// The attribute always has this value.
    pub fn fixed(attr: &str, value: impl Into<Attr>) -> Self {
        Self::one_of(attr, [value])
    }

    /// The attribute has one of these values.
    pub fn one_of(attr: &str, values: impl IntoIterator<Item = impl Into<Attr>>) -> Self {
        Self(LimitKind::OneOf(attr.into(), values.into_iter().map(Into::into).collect()))
    }

    /// A scalar attribute is passed as `f32`, even beside `f64` tensors.
    pub fn single_precision(attr: &str) -> Self {
        Self(LimitKind::SinglePrecision(attr.into()))
    }

    /// All entries of a list attribute are equal, as when one stride serves both axes.
    pub fn uniform(attr: &str) -> Self {
        Self(LimitKind::Uniform(attr.into()))
    }

    /// The attribute names the last axis of the first operand, and no other.
    pub fn last_axis(attr: &str) -> Self {
        Self(LimitKind::LastAxis(attr.into()))
    }

    /// A list of axes holds exactly one.
    pub fn single_axis(attr: &str) -> Self {
        Self(LimitKind::SingleAxis(attr.into()))
    }

    /// The operand has one of these ranks.
    pub fn rank(operand: &str, ranks: RangeInclusive<usize>) -> Self {
        Self(LimitKind::Rank(operand.into(), ranks))
    }

    /// An optional operand is never passed.
    pub fn without(operand: &str) -> Self {
        Self(LimitKind::Without(operand.into()))
    }

    /// An optional operand is always passed.
    pub fn always(operand: &str) -> Self {
        Self(LimitKind::Always(operand.into()))
    }

    /// Two optional operands are both passed, or neither is.
    pub fn together(first: &str, second: &str) -> Self {
        Self(LimitKind::Together([first.into(), second.into()]))
    }

    /// All operands have one shape: there is no broadcasting.
    pub fn same_shapes() -> Self {
        Self(LimitKind::SameShapes)
    }

    /// No axis is longer than this, as for a kernel whose memory grows with the square of one.
    pub fn longest_axis(length: usize) -> Self {
        Self(LimitKind::LongestAxis(length))
    }

    /// The library's specification defines a result for the `invalid` sample of this name, as ONNX
    /// does for the maximum of no elements. So opinfo leaves that sample out.
    pub fn defines(sample: &str) -> Self {
        Self(LimitKind::Defines(sample.into()))
    }

    /// The library's specification leaves the result open where this operand has no elements.
    pub fn non_empty(operand: &str) -> Self {
        Self(LimitKind::NonEmpty(operand.into()))
    }

    /// The library gives only the first `count` outputs, as a `sort` without indices does. Without
    /// this limit, a missing output is wrong.
    pub fn outputs(count: usize) -> Self {
        Self(LimitKind::Outputs(count))
    }

    pub(crate) fn output_count(&self) -> Option<usize> {
        if let LimitKind::Outputs(count) = self.0 { Some(count) } else { None }
    }

    /// The float that this limit fixes an attribute to. The kernel need not take it, and so does not
    /// learn that an integer cell has another.
    pub(crate) fn fixed_scalar(&self) -> Option<f64> {
        let LimitKind::OneOf(_, values) = &self.0 else { return None };
        if let [Attr::Float(value)] = values[..] { Some(value) } else { None }
    }

    /// Whether a case has every operand that the limit says is always passed.
    pub(crate) fn has_its_operands(&self, case: &Case) -> bool {
        !matches!(&self.0, LimitKind::Always(name) if case.slot(name).is_none())
    }

    /// Whether the case obeys the limit as it is.
    pub(crate) fn admits(&self, case: &Case) -> bool {
        let mut fitted = case.clone();
        self.fit(&mut fitted) && fitted.same_call(case)
    }

    /// Checks that the limit speaks of something that these cases have.
    pub(crate) fn check(&self, cases: &[Case]) -> Result<(), LimitError> {
        let attrs = || cases.iter().flat_map(|case| case.attrs.iter());
        let find = |what, name: &str, mut valid: Vec<&str>| {
            valid.sort_unstable();
            valid.dedup();
            let found = valid.contains(&name).then_some(());
            found.ok_or_else(|| UnknownName::new(what, name, valid).into())
        };
        let operand = |name: &String| {
            let slots = cases.iter().flat_map(|case| &case.operands);
            find("operand", name, slots.map(|slot| slot.operand.name.as_str()).collect())
        };
        match &self.0 {
            LimitKind::OneOf(name, _)
            | LimitKind::SinglePrecision(name)
            | LimitKind::Uniform(name)
            | LimitKind::LastAxis(name)
            | LimitKind::SingleAxis(name) => {
                find("attribute", name, attrs().map(|attr| attr.0).collect())?;
                let (_, present) = attrs().find(|attr| attr.0 == name).expect("it was found");
                let alike =
                    |value| std::mem::discriminant(value) == std::mem::discriminant(present);
                let fits = match &self.0 {
                    LimitKind::OneOf(_, values) => !values.is_empty() && values.iter().all(alike),
                    LimitKind::SinglePrecision(_) => matches!(present, Attr::Float(_)),
                    LimitKind::LastAxis(_) => matches!(present, Attr::Int(_) | Attr::Sizes(_)),
                    _ => matches!(present, Attr::Sizes(_)),
                };
                fits.then_some(()).ok_or_else(|| LimitError::WrongType {
                    attr: name.clone(),
                    example: present.clone(),
                })
            }
            LimitKind::Rank(name, _)
            | LimitKind::Without(name)
            | LimitKind::Always(name)
            | LimitKind::NonEmpty(name) => operand(name),
            LimitKind::Together(names) => names.iter().try_for_each(operand),
            LimitKind::Defines(name) => {
                let invalid = cases.iter().filter(|case| case.family == Family::Invalid);
                find("invalid sample", name, invalid.map(|case| case.name.as_str()).collect())
            }
            LimitKind::Outputs(0) => Err(LimitError::NoOutputs),
            LimitKind::SameShapes | LimitKind::LongestAxis(_) | LimitKind::Outputs(_) => Ok(()),
        }
    }

    /// Changes the case to obey the limit. Returns false where it cannot.
    pub(crate) fn fit(&self, case: &mut Case) -> bool {
        let rank = case.operands.first().map_or(0, |slot| slot.shape.len());
        let (name, value) = match &self.0 {
            LimitKind::OneOf(name, values) => match case.attrs.find(name) {
                Some(value) if !values.contains(value) => (name, values[0].clone()),
                _ => return true,
            },
            LimitKind::SinglePrecision(name) => match case.attrs.find(name) {
                Some(&Attr::Float(value)) => (name, f64::from(value as f32).into()),
                _ => return true,
            },
            LimitKind::Uniform(name) => match case.attrs.find(name) {
                Some(Attr::Sizes(sizes)) if !sizes.is_empty() => {
                    (name, vec![sizes[0]; sizes.len()].into())
                }
                _ => return true,
            },
            LimitKind::SingleAxis(name) => match case.attrs.find(name) {
                Some(Attr::Sizes(axes)) if axes.is_empty() => return false,
                Some(Attr::Sizes(axes)) => (name, [axes[0]].into()),
                _ => return true,
            },
            LimitKind::LastAxis(name) => match (case.attrs.find(name), rank.checked_sub(1)) {
                (_, None) => return false,
                (Some(Attr::Sizes(_)), Some(last)) => (name, [last].into()),
                (_, Some(last)) => (name, last.into()),
            },
            LimitKind::Rank(name, ranks) => {
                return case.slot(name).is_none_or(|slot| ranks.contains(&slot.shape.len()));
            }
            LimitKind::Without(name) => {
                case.operands.retain(|slot| slot.operand.name != *name);
                return true;
            }
            LimitKind::LongestAxis(longest) => {
                for dimension in TiedAxes::free(case).iter().filter(|d| d.length > *longest) {
                    *case = dimension.resized(case, *longest);
                }
                return true;
            }
            LimitKind::Defines(name) => {
                return case.family != Family::Invalid || case.name != *name;
            }
            LimitKind::NonEmpty(name) => {
                return case.slot(name).is_none_or(|slot| !slot.shape.contains(&0));
            }
            LimitKind::Outputs(_) => return true,
            LimitKind::Always(name) => return case.slot(name).is_some(),
            LimitKind::Together([first, second]) => {
                return case.slot(first).is_some() == case.slot(second).is_some();
            }
            LimitKind::SameShapes => {
                return case.operands.windows(2).all(|pair| pair[0].shape == pair[1].shape);
            }
        };
        case.attrs.set(name, value);
        true
    }
}
