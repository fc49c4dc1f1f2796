//! How an op's answer in a complex dtype follows from its real reference.

use crate::reference::Num;

/// A real part and an imaginary one.
pub(crate) type Complex = [Num; 2];

/// How the complex answer is made of the parts of the operands.
#[derive(Clone, Copy)]
pub(crate) enum ComplexRule {
    /// Each part is moved by itself, whatever its value. The attribute `value` is a real number.
    Moves,
    /// Each part is added up by itself. The attribute `value` is a real number.
    Adds,
    /// Each part is scaled by itself.
    Scales,
    /// The real reference is linear in each of these two operands, and adds the others.
    Multiplies([&'static str; 2]),
    /// A formula on the elements of the first and the last operand.
    Formula(fn(Complex, Complex) -> Complex),
}
