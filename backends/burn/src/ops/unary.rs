use opinfo::{DType, Tolerance};

use crate::Burn;

opinfo::register! { Burn:
    bind!(ABS, [Float, Int], |input| input.abs()),
    bind!(NEG, [Float, Int], |input| input.neg()),
    bind!(SIGN, [Float, Int], |input| input.sign()),
    bind!(SQUARE, [Float, Int], |input| input.square()),
    bind!(RECIPROCAL, [Float], |input| input.recip()),
    bind!(SQRT, [Float], |input| input.sqrt()),
    bind!(EXP, [Float], |input| input.exp()),
    bind!(LOG, [Float], |input| input.log()),
    // WGSL has no `log1p`, so the absolute error that it allows near a result of 0 excuses nothing.
    bind!(LOG1P, [Float], |input| input.log1p()).tolerance_on(
        "wgpu",
        DType::F32,
        Tolerance::relative(2f64.powi(-11)).or(Tolerance::absolute(f32::MIN_POSITIVE.into())),
    ),
    bind!(SIN, [Float], |input| input.sin()),
    bind!(COS, [Float], |input| input.cos()),
    bind!(TAN, [Float], |input| input.tan()),
    bind!(ASIN, [Float], |input| input.asin()),
    bind!(ACOS, [Float], |input| input.acos()),
    bind!(ATAN, [Float], |input| input.atan()),
    bind!(SINH, [Float], |input| input.sinh()),
    bind!(COSH, [Float], |input| input.cosh()),
    bind!(TANH, [Float], |input| input.tanh()),
    bind!(ASINH, [Float], |input| input.asinh()),
    bind!(ACOSH, [Float], |input| input.acosh()),
    bind!(ATANH, [Float], |input| input.atanh()),
    bind!(ERF, [Float], |input| input.erf()),
    bind!(FLOOR, [Float], |input| input.floor()),
    bind!(CEIL, [Float], |input| input.ceil()),
    bind!(ROUND, [Float], |input| input.round()),
    bind!(TRUNC, [Float], |input| input.trunc()),
    bind!(ISNAN, [Float], |input| input.is_nan()),
    bind!(ISINF, [Float], |input| input.is_inf()),
    bind!(ISFINITE, [Float], |input| input.is_finite()),
    bind!(LOGICAL_NOT, [Bool], |input| input.bool_not()),
    bind!(BITWISE_NOT, [Int], |input| input.bitwise_not()),
    bind!(CLAMP, [Float, Int], |input; args| input.clamp(args.float("min"), args.float("max"))),
}
