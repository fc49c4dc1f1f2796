//! How an op's answer in a complex dtype follows from its real reference.

use crate::reference::Array;

/// A real part and an imaginary one.
pub(crate) type Complex<'a> = [&'a Array; 2];

/// How an op's complex answer is computed from the real and imaginary parts of its operands.
#[derive(Clone, Copy)]
pub(crate) enum ComplexRule {
    /// The op moves or adds values, so it does that to each part by itself. A float attribute is a
    /// real number among those values.
    ByParts,
    /// The op scales each part by a real attribute.
    Scales,
    /// The real reference is linear in each of these two operands, and adds the others.
    Multiplies([&'static str; 2]),
    /// A formula on the first and the last operand.
    Formula(fn(Complex<'_>, Complex<'_>) -> [Array; 2]),
}
