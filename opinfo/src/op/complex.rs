//! How an op's answer in a complex dtype follows from its real reference.

use crate::reference::Num;

/// A real part and an imaginary one.
pub(crate) type Complex = [Num; 2];

/// How an op's complex answer is computed from the real and imaginary parts of its operands.
#[derive(Clone, Copy)]
pub(crate) enum ComplexRule {
    /// The op only moves values, so it moves each part by itself. The attribute `value` is a real
    /// number.
    Moves,
    /// The op adds values, so it adds each part by itself. The attribute `value` is a real number.
    Adds,
    /// The op scales each part by a real attribute.
    Scales,
    /// The real reference is linear in each of these two operands, and adds the others.
    Multiplies([&'static str; 2]),
    /// A formula on the elements of the first and the last operand.
    Formula(fn(Complex, Complex) -> Complex),
}
