//! What an operand is for, and which values it ordinarily holds.

use super::{Case, Rng};

/// Draws the values of an index operand, given the case and how many are needed.
pub(crate) type DrawIndices = fn(&Case, usize, &mut Rng) -> Vec<usize>;

/// An operand of an op.
#[derive(Debug, Clone)]
pub(crate) struct Operand {
    /// The name that kernels ask for.
    pub name: String,
    pub(crate) content: Content,
    pub(crate) domain: Domain,
    /// Whether the `range` and `special` families put their extreme values in this operand.
    pub(crate) stressed: bool,
    pub(crate) differentiable: bool,
}

/// What an operand's elements stand for.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Content {
    Data,
    Mask,
    Indices(DrawIndices),
    IndicesBelow(usize),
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
}

impl Operand {
    /// An operand in the cell's dtype, with values between -4 and 4.
    pub(crate) fn data(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            content: Content::Data,
            domain: Domain::DEFAULT,
            stressed: true,
            differentiable: true,
        }
    }

    pub(crate) fn mask(name: &str) -> Self {
        Self::discrete(name, Content::Mask)
    }

    pub(crate) fn indices(name: &str, draw: DrawIndices) -> Self {
        Self::discrete(name, Content::Indices(draw))
    }

    pub(super) fn discrete(name: &str, content: Content) -> Self {
        Self { content, ..Self::data(name).in_domain().constant() }
    }

    pub(crate) fn within(mut self, low: f64, high: f64) -> Self {
        self.domain = Domain { low, high, ..self.domain };
        self
    }

    pub(crate) fn positive(self) -> Self {
        self.within(0.25, 8.0)
    }

    /// Keeps ordinary values away from zero, as a divisor needs.
    pub(crate) fn nonzero(mut self) -> Self {
        self.domain.excludes_zero = true;
        self
    }

    /// Keeps the operand's values in its domain in every family, since the op is not defined for
    /// others.
    pub(crate) fn in_domain(mut self) -> Self {
        self.stressed = false;
        self
    }

    /// Declares that the operand has no gradient.
    pub(crate) fn constant(mut self) -> Self {
        self.differentiable = false;
        self
    }

    pub(crate) fn is_data(&self) -> bool {
        matches!(self.content, Content::Data)
    }
}
