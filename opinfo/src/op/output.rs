//! An output of an op: its shape, its dtype, and how it is checked.

use std::sync::Arc;

use super::Lengths;
use super::axes::Axes;
use crate::tensor::DType;

/// One output in the description of an op. By default it has the cell's dtype, and each element
/// must be within its bound.
///
/// ```
/// use opinfo::{DType, Output};
///
/// let values = Output::new("tokens, k");
/// let experts = Output::new("tokens, k").dtype(DType::I32).points_into("scores", 1);
/// let windows = Output::shaped_by(|lengths| vec![lengths.of("samples").div_ceil(4)]);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Output {
    pub(crate) shape: OutputShape,
    pub(crate) yields: Yields,
    pub(crate) numbers: Numbers,
    pub(crate) check: Check,
    /// The axes as the manual writes them, if the shape is not given by axes.
    pub(super) shown_as: Option<String>,
}

type ShapeRule = Arc<dyn Fn(&Lengths<'_>) -> Vec<usize> + Send + Sync>;

#[derive(Clone)]
pub(crate) enum OutputShape {
    /// A dimension that no operand of the call has is left out.
    Axes(Axes),
    Rule(ShapeRule),
    /// Only the reference knows it, since it depends on values or was not described.
    Unknown,
}

/// How the dtype of an output follows from that of the data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Yields {
    /// The dtype of the data.
    Same,
    /// The same for floats. For integers, by the convention for float functions.
    Float,
    /// As `Float`. But a distance between integers is whole unless it is averaged, so the result
    /// may stay an integer.
    Distance,
    /// The same for floats. For integers, by the convention for sums.
    Sum,
    /// The same for floats. For integers, by the convention for division.
    Quotient,
    /// The backend's dtype for comparisons.
    Bool,
    /// The backend's dtype for indices.
    Index,
    /// The dtype in the role `to`.
    Target,
    /// The dtype in the role `to`, or else f32. A cell resolves it to `Fixed`.
    Chosen,
    /// This dtype in every cell.
    Fixed(DType),
}

/// Whether an output is real or complex, at the precision that [`Yields`] gives.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Numbers {
    AsData,
    Real,
    Complex,
}

impl Numbers {
    pub fn of(self, dtype: DType) -> DType {
        match self {
            Self::AsData => dtype,
            Self::Real => dtype.part(),
            Self::Complex if dtype.part() == DType::F64 => DType::C128,
            Self::Complex => DType::C64,
        }
    }
}

/// What makes an element of an output right.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Check {
    /// It is within its bound.
    Bound,
    /// It is within its bound, or one value of its dtype further.
    OneStep,
    /// It is the value of its dtype that is nearest to some number within its bound.
    Nearest,
    /// It is a code. With the scales and zero points that the kernel returns after it, it decodes to
    /// a number within its bound.
    Decodes,
    /// It is an index into an operand, and points at a value that equals the one at the reference's
    /// index.
    PointsInto {
        operand: String,
        /// The axis. With `None`, the attribute `axis` gives it.
        axis: Option<usize>,
        /// Whether the indices of a row must all differ. If not, they are those of a scan, and none
        /// may point past its own position.
        distinct: bool,
    },
}

impl Output {
    /// An output with these axes, which are written as those of an [`Operand`](crate::Operand) are.
    pub fn new(axes: &str) -> Self {
        Self::of(OutputShape::Axes(Axes::new(axes)))
    }

    /// An output whose shape is any function of the dimensions and the attributes.
    pub fn shaped_by(rule: impl Fn(&Lengths<'_>) -> Vec<usize> + Send + Sync + 'static) -> Self {
        Self::of(OutputShape::Rule(Arc::new(rule)))
    }

    /// The output has this dtype in every cell.
    pub fn dtype(self, dtype: DType) -> Self {
        self.yields(Yields::Fixed(dtype))
    }

    /// The output holds indices into an operand along `axis`, all different within a row. Where
    /// values tie, an index of any of them is right. Its dtype is the backend's index dtype, unless
    /// you set another.
    pub fn points_into(self, operand: &str, axis: usize) -> Self {
        self.pointing(Check::PointsInto {
            operand: operand.to_owned(),
            axis: Some(axis),
            distinct: true,
        })
    }

    /// The next value of the output's dtype, above or below the right ones, passes too. That is for
    /// a quantizer, which may round either way.
    pub fn within_one_step(self) -> Self {
        Self { check: Check::OneStep, ..self }
    }

    pub(crate) fn checked(self, check: Check) -> Self {
        Self { check, ..self }
    }

    /// An output whose shape only the reference knows.
    pub(crate) fn unshaped() -> Self {
        Self::of(OutputShape::Unknown)
    }

    pub(crate) fn is_shaped(&self) -> bool {
        !matches!(self.shape, OutputShape::Unknown)
    }

    /// Names the axes for a reader, where a rule or the reference gives their lengths.
    pub(crate) fn shown_as(self, axes: &str) -> Self {
        Self { shown_as: Some(axes.to_owned()), ..self }
    }

    /// The axes as a reader sees them, such as `batch.., out`.
    pub(crate) fn axes_text(&self) -> &str {
        match &self.shape {
            OutputShape::Axes(axes) => &axes.text,
            _ => self.shown_as.as_deref().unwrap_or(".."),
        }
    }

    pub(crate) fn yields(self, yields: Yields) -> Self {
        Self { yields, ..self }
    }

    /// The output is real even if the data is complex.
    pub(crate) fn real(self) -> Self {
        Self { numbers: Numbers::Real, ..self }
    }

    /// The output is complex even if the data is real.
    pub(crate) fn complex(self) -> Self {
        Self { numbers: Numbers::Complex, ..self }
    }

    /// Indices into `input` along the attribute `axis`.
    pub(crate) fn points_into_input(self, distinct: bool) -> Self {
        self.pointing(Check::PointsInto { operand: "input".to_owned(), axis: None, distinct })
    }

    fn pointing(self, check: Check) -> Self {
        let yields = if self.yields == Yields::Same { Yields::Index } else { self.yields };
        Self { check, yields, ..self }
    }

    fn of(shape: OutputShape) -> Self {
        Self {
            shape,
            yields: Yields::Same,
            numbers: Numbers::AsData,
            check: Check::Bound,
            shown_as: None,
        }
    }
}
