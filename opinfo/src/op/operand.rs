//! An operand of an op: its axes, its dtype, its access, and the values that it ordinarily holds.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::axes::Axes;
use super::{Case, Rng};
use crate::reference::Point;
use crate::tensor::DType;

/// Draws the values of an index operand, given the case and how many are needed.
pub(crate) type DrawIndices = fn(&Case, usize, &mut Rng) -> Vec<usize>;

/// Draws the values of an operand that has structure, given its shape and its dtype.
pub(crate) type DrawValues = fn(&[usize], DType, &mut Rng) -> Vec<Point>;

/// One operand in the description of an op.
///
/// Its axes are a list such as `"tokens, 2 * hidden"`, in which each entry is one of these:
///
/// | entry | means |
/// |---|---|
/// | `hidden` | the length of that [`Dimension`](crate::Dimension), or of that integer attribute |
/// | `3`, `2 * hidden`, `groups * width`, `depth / 32`, `rows + 1` | a product, which may then be divided by a number and have a number added |
/// | `batch..` | any number of axes. An operand has at most one such entry |
/// | `rows?`, `batch?..` | the same, but the operand may be broadcast there |
///
/// ```
/// use opinfo::{DType, Operand};
///
/// let table = Operand::new("table", "rows, width");
/// let scales = Operand::new("scales", "rows, width / 32").dtype(DType::F32).within(0.5..=2.0);
/// let picks = Operand::indices("picks", "tokens", "rows");
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Operand {
    /// The name that kernels ask for.
    pub(crate) name: String,
    /// The forms that its shape can have. The first that has its rank applies.
    pub(crate) axes: Vec<Axes>,
    pub(crate) content: Content,
    /// Its dtype, if that is the same in every cell.
    pub(crate) dtype: Option<DType>,
    pub(crate) access: Access,
    pub(crate) is_optional: bool,
    pub(crate) domain: Domain,
    /// Whether the `range` and `special` families put their extreme values in this operand.
    pub(crate) stressed: bool,
    pub(crate) differentiable: bool,
    /// Whether its values are valid only in their order, as rising offsets are.
    pub(crate) is_ordered: bool,
    /// Whether it never holds NaN or an infinity.
    pub(crate) is_finite: bool,
    /// Whether no drawn float in it is negative.
    pub(crate) is_unsigned: bool,
    /// What draws its values in every family, if no pattern does.
    pub(crate) structure: Option<DrawValues>,
    /// Whether the worker draws its values.
    pub(crate) is_drawn: bool,
    /// Which part of a quantized tensor it is, which decides how its values are drawn.
    pub(crate) quantized: Option<Quantized>,
    /// The number that the length of its last axis is a multiple of.
    pub(crate) block_len: usize,
}

/// A part of a quantized tensor, whose values are `(codes - zero_points) * scales`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Quantized {
    /// In a block format, these hold their scales too.
    Codes,
    Scales,
    ZeroPoints,
    /// The floats that a kernel quantizes with scales of its own.
    Source,
}

/// What a kernel does with an operand.
///
/// An operand that is written is read back after the call, and judged as one more output. An op
/// that has one gets no backward cells. [`run_mut`](crate::OpInfo::run_mut) has an example.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Access {
    /// The kernel only reads it. Changing it is wrong.
    Read,
    /// The kernel fills it, and does not read what it held. It arrives holding NaN, or in other
    /// dtypes values far from the answer.
    Write,
    /// The kernel updates it in place.
    ReadWrite,
}

/// What an operand's elements stand for.
#[derive(Debug, Clone)]
pub(crate) enum Content {
    Data,
    Mask,
    /// Indices into the dimension of this name.
    IndicesInto(String),
    IndicesBelow(usize),
    Indices(DrawIndices),
}

/// The range in which the values of `basic` samples lie. Integer dtypes take the whole numbers in
/// that range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Domain {
    pub low: f64,
    pub high: f64,
    pub excludes_zero: bool,
}

impl Domain {
    pub const DEFAULT: Self = Self { low: -4.0, high: 4.0, excludes_zero: false };

    pub fn has_values(&self) -> bool {
        self.low <= self.high && (self.high - self.low).is_finite()
    }
}

impl Operand {
    /// An operand in the cell's dtype, whose ordinary values lie between -4 and 4.
    pub fn new(name: &str, axes: &str) -> Self {
        Self { axes: vec![Axes::new(axes)], ..Self::undescribed(name, Content::Data) }
    }

    /// An operand in the backend's index dtype, which holds indices into the dimension `into`.
    pub fn indices(name: &str, axes: &str, into: &str) -> Self {
        Self::new(name, axes).holding(Content::IndicesInto(into.to_owned()))
    }

    /// An operand in the backend's mask dtype, which holds zeros and ones.
    pub fn mask(name: &str, axes: &str) -> Self {
        Self::new(name, axes).holding(Content::Mask)
    }

    /// The operand has this dtype in every cell, as the f32 scales of f8 data do.
    ///
    /// In a block format, its last axis has only whole blocks, and a reference gets its decoded
    /// values.
    pub fn dtype(self, dtype: DType) -> Self {
        let quantized = dtype.blocks().map(|_| Quantized::Codes).or(self.quantized);
        Self { dtype: Some(dtype), block_len: dtype.block_len(), quantized, ..self }
    }

    /// Says whether the kernel writes the operand. By default it only reads it.
    pub fn access(self, access: Access) -> Self {
        Self { access, stressed: self.stressed && access != Access::Write, ..self }
    }

    /// A case may leave the operand out.
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// The operand's values stay within a range, in every family.
    pub fn within(self, range: RangeInclusive<f64>) -> Self {
        self.ordinarily(*range.start(), *range.end()).in_domain()
    }

    /// The op is not defined for NaN or infinities in this operand, so no sample has any.
    pub fn finite(self) -> Self {
        Self { is_finite: true, ..self }
    }

    /// The operand has no gradient.
    pub fn constant(self) -> Self {
        Self { differentiable: false, ..self }
    }

    /// An operand that only a case names.
    pub(super) fn undescribed(name: &str, content: Content) -> Self {
        let data = Self {
            name: name.to_owned(),
            axes: Vec::new(),
            content: Content::Data,
            dtype: None,
            access: Access::Read,
            is_optional: false,
            domain: Domain::DEFAULT,
            stressed: true,
            differentiable: true,
            is_ordered: false,
            is_finite: false,
            is_unsigned: false,
            structure: None,
            is_drawn: false,
            quantized: None,
            block_len: 1,
        };
        if matches!(content, Content::Data) { data } else { data.holding(content) }
    }

    /// Makes it an operand of indices or a mask.
    pub(crate) fn holding(self, content: Content) -> Self {
        Self { content, ..self.in_domain().constant() }
    }

    /// Makes it a part of a quantized tensor. Scales and zero points take no extreme values.
    pub(crate) fn part(self, part: Quantized) -> Self {
        Self {
            quantized: Some(part),
            stressed: matches!(part, Quantized::Codes | Quantized::Source),
            ..self.constant()
        }
    }

    /// Has the worker draw its values, which no view may then repeat.
    pub(crate) fn drawn(self) -> Self {
        Self { is_drawn: true, is_ordered: true, ..self.in_domain() }
    }

    /// Has a function draw its values, which no view may then repeat.
    pub(crate) fn structured(self, draw: DrawValues) -> Self {
        Self { structure: Some(draw), is_ordered: true, ..self.in_domain() }
    }

    /// Takes the sign off the floats of every pattern.
    pub(crate) fn unsigned(self) -> Self {
        Self { is_unsigned: true, ..self }
    }

    /// Adds another form that its shape can have.
    pub(crate) fn or_axes(mut self, axes: &str) -> Self {
        self.axes.push(Axes::new(axes));
        self
    }

    /// Sets the range of its ordinary values. Other families go outside it.
    pub(crate) fn ordinarily(self, low: f64, high: f64) -> Self {
        Self { domain: Domain { low, high, ..self.domain }, ..self }
    }

    pub(crate) fn positive(self) -> Self {
        self.ordinarily(0.25, 8.0)
    }

    /// Keeps ordinary values away from zero, as a divisor needs.
    pub(crate) fn nonzero(mut self) -> Self {
        self.domain.excludes_zero = true;
        self
    }

    /// Keeps the operand's values in its domain in every family, since the op is not defined for
    /// others.
    pub(crate) fn in_domain(self) -> Self {
        Self { stressed: false, ..self }
    }

    pub(crate) fn is_data(&self) -> bool {
        matches!(self.content, Content::Data)
    }

    /// Whether a view may repeat some of its elements in place of the others.
    pub(crate) fn may_repeat(&self) -> bool {
        !self.is_written() && !self.is_ordered
    }

    pub(crate) fn is_written(&self) -> bool {
        self.access != Access::Read
    }
}
