//! Ops that take complex numbers apart, or make them. A real `input` has an imaginary part of zero.

use std::f64::consts::PI;

use super::StandardOp;
use super::kinds::elementwise;
use crate::op::Yields::Float;
use crate::op::{Op, Operand, Output};
use crate::reference::{Array, Complex};

const GROUP: &str = "complex";

/// An op that only picks or negates the parts of `input`.
fn on_parts(name: &str, formula: fn(Complex) -> Complex) -> Op {
    let op = elementwise(name, GROUP, &["input"]).moves_data().may_return_view();
    op.general_reference(move |args| formula(args.complex("input")))
}

/// An op that makes a complex number of two reals.
fn making(name: &str, operands: [&'static str; 2], formula: fn([Array; 2]) -> Complex) -> Op {
    elementwise(name, GROUP, &operands)
        .only_in(|dtype| dtype.is_float() && dtype.size() >= 2)
        .changing_output(Output::complex)
        .general_reference(move |args| formula(operands.map(|name| args[name].clone())))
}

/// The real part of `input`.
pub const REAL: StandardOp =
    StandardOp(|| on_parts("real", |z| z.real.into()).changing_output(Output::real));
/// The imaginary part of `input`.
pub const IMAG: StandardOp =
    StandardOp(|| on_parts("imag", |z| z.parts()[1].clone().into()).changing_output(Output::real));
/// `input` with its imaginary part negated.
pub const CONJ: StandardOp = StandardOp(|| on_parts("conj", |z| z.conj()));
/// The angle of `input`, from -pi to pi. That of a real -0 is not judged.
pub const ANGLE: StandardOp = StandardOp(|| {
    let op = elementwise("angle", GROUP, &["input"]).yields(Float).changing_output(Output::real);
    op.general_reference(|args| {
        let (z, x) = (args.complex("input"), args["input"].to_real());
        Complex::from(match z.imaginary {
            Some(y) => y.atan2(&x),
            None => (x.test(|x| x < 0.0) * PI)
                .replaced_where(&x.test(f64::is_nan), || x.clone())
                .replaced_where(&x.test(|x| x == 0.0), || {
                    x.detach().abs().with_slope(&x, |_, _| Array::unknown())
                })
                .unknown_where(&x.test(|x| x == 0.0 && x.is_sign_negative())),
        })
    })
});
/// `real + i * imag`.
pub const COMPLEX: StandardOp = StandardOp(|| Op {
    moves_data: true,
    ..making("complex", ["real", "imag"], |[real, imaginary]| Complex::new(real, imaginary)).exact()
});
/// `abs * (cos(angle) + i * sin(angle))`.
pub const POLAR: StandardOp = StandardOp(|| {
    making("polar", ["abs", "angle"], |[size, angle]| {
        Complex::new(&size * angle.cos(), size * angle.sin())
    })
    .changing("abs", |size| Operand::positive(size).unsigned())
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    REAL, IMAG, CONJ, ANGLE, COMPLEX, POLAR,
];
