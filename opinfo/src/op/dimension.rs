//! The named dimensions of an op.

use std::collections::BTreeSet;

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
    pub(crate) multiple_of: usize,
    /// The only lengths that it takes, in rising order. If the list is empty, it takes any.
    pub(crate) one_of: Vec<usize>,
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

    /// The op is defined only for multiples of this length.
    pub fn multiple_of(self, length: usize) -> Self {
        Self { multiple_of: length, ..self }
    }

    /// The op is defined only for these lengths, as attention may be for heads of 64 and 128.
    pub fn one_of(self, lengths: impl IntoIterator<Item = usize>) -> Self {
        Self { one_of: Vec::from_iter(BTreeSet::from_iter(lengths)), ..self }
    }

    /// What the dimension must be, if it cannot have this length.
    pub(super) fn demand_on(&self, length: usize) -> Option<String> {
        Some(match () {
            () if length < self.at_least => format!("have at least {}", self.at_least),
            () if !length.is_multiple_of(self.multiple_of) => {
                format!("be a multiple of {}", self.multiple_of)
            }
            () if self.one_of.is_empty() || self.one_of.binary_search(&length).is_ok() => {
                return None;
            }
            () => {
                let nearest = self.one_of.iter().min_by_key(|listed| listed.abs_diff(length))?;
                format!("be one of its listed lengths, of which {nearest} is the nearest")
            }
        })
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
            multiple_of: 1,
            one_of: Vec::new(),
            at_most: None,
            follows: None,
            counted_by: None,
            reduced_by: None,
        }
    }
}
