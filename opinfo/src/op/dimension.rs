//! The named dimensions of an op.

use crate::names::named;

/// A length that the axes of an op's operands and outputs share by name.
///
/// opinfo varies each dimension by itself, and changes together all axes that name it.
///
/// ```
/// use opinfo::{Dimension, Host, OpInfo, Operand, Output};
///
/// let scores = OpInfo::<Host>::new("scores")
///     .dimensions([
///         Dimension::batch("queries").at_most("keys"),
///         Dimension::batch("keys"),
///         Dimension::reduced("features").at_least(1),
///     ])
///     .operand(Operand::new("query", "queries, features"))
///     .operand(Operand::new("key", "keys, features"))
///     .output(Output::new("queries, keys"));
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Dimension {
    pub(crate) name: String,
    pub(crate) role: DimensionRole,
    pub(crate) at_least: usize,
    /// The dimension that this one does not exceed.
    pub(crate) at_most: Option<String>,
    /// The dimension that this one usually equals. Where it does, the two change together.
    pub(crate) follows: Option<String>,
    /// For a dimension that stands for several axes, the attribute that says how many.
    pub(crate) counted_by: Option<String>,
    /// For a dimension that stands for several axes, the attribute that lists the reduced ones.
    pub(crate) reduced_by: Option<String>,
}

/// What an op does along a dimension.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum DimensionRole {
    Batch,
    Channel,
    Reduced,
    Spatial,
}

named!(DimensionRole, "role of a dimension", {
    Batch => "batch", Channel => "channel", Reduced => "reduced", Spatial => "spatial",
});

impl Dimension {
    /// The op does the same to every index of this dimension, and mixes none of them.
    pub fn batch(name: &str) -> Self {
        Self::new(name, DimensionRole::Batch)
    }

    /// Each index of this dimension has parameters of its own, as the features of a layer do.
    pub fn channel(name: &str) -> Self {
        Self::new(name, DimensionRole::Channel)
    }

    /// The op adds or compares along this dimension. It gets the `long` family.
    pub fn reduced(name: &str) -> Self {
        Self::new(name, DimensionRole::Reduced)
    }

    /// The op mixes neighbours along this dimension, as a convolution does.
    pub fn spatial(name: &str) -> Self {
        Self::new(name, DimensionRole::Spatial)
    }

    /// The op is not defined for a shorter length. With 1, the dimension is never empty.
    pub fn at_least(self, length: usize) -> Self {
        Self { at_least: length, ..self }
    }

    /// The dimension is never longer than another.
    pub fn at_most(self, other: &str) -> Self {
        Self { at_most: Some(other.to_owned()), ..self }
    }

    pub(crate) fn follows(self, other: &str) -> Self {
        Self { follows: Some(other.to_owned()), ..self }
    }

    pub(crate) fn counted_by(self, attr: &str) -> Self {
        Self { counted_by: Some(attr.to_owned()), ..self }
    }

    pub(crate) fn reduced_by(self, attr: &str) -> Self {
        Self { reduced_by: Some(attr.to_owned()), ..self }
    }

    fn new(name: &str, role: DimensionRole) -> Self {
        let name = name.to_owned();
        Self {
            name,
            role,
            at_least: 0,
            at_most: None,
            follows: None,
            counted_by: None,
            reduced_by: None,
        }
    }
}
