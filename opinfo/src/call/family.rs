//! The families that samples belong to.

use crate::names::named;

/// A kind of sample.
///
/// ```
/// use opinfo::Family;
///
/// assert_eq!("layout".parse(), Ok(Family::Layout));
/// assert_eq!(Family::Long.name(), "long");
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Small, asymmetric inputs with every attribute varied. They decide what must be claimed.
    Basic,
    /// Small integers, whose sums and products every correct kernel gives exactly.
    Exact,
    /// Scalars, empty and unit axes, broadcasting, and lengths around vector and block widths.
    Shape,
    /// Operands that are transposed, offset, narrowed, stepped or broadcast views.
    Layout,
    /// Reduced axes of thousands of elements.
    Long,
    /// Values whose answer fits the dtype though a naive intermediate does not.
    Range,
    /// NaN, infinities, signed zeros, subnormals, arguments outside the domain, and ties.
    Special,
    /// Every value of an 8- or 16-bit dtype.
    Exhaustive,
    /// Inputs that must be refused.
    Invalid,
    /// Operands or results of over 2^31 elements. A run has these only if it names the family.
    Huge,
}

impl Family {
    /// The families of a run that names none.
    #[doc(hidden)]
    pub const USUAL: &[Self] = Self::ALL.split_last().unwrap().1;
}

named!(Family, "family", {
    Basic => "basic", Exact => "exact", Shape => "shape", Layout => "layout", Long => "long",
    Range => "range", Special => "special", Exhaustive => "exhaustive", Invalid => "invalid",
    Huge => "huge",
});
