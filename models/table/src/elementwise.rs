//! Unary and binary ops, and activations.

use opinfo_core::DType;
use opinfo_core::ops::{self, StandardOp};

use crate::Attribute::{Default, From, Given, Is, Sets};
use crate::Input::{PerChannel, Scalar};
use crate::Value::{Float, Int, Text};
use crate::entry::{BOOL, INPUT, OTHER, role};
use crate::{Entry, Input, Operand};

const fn unary(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT])
}

const fn binary(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT, OTHER])
}

const fn predicate(op: StandardOp, operator: &'static str) -> Entry {
    binary(op, operator).gives(&[BOOL])
}

const fn with_scalar(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT, Scalar("value")]).only_called()
}

const CLIPPED: &[Input] = &[INPUT, Scalar("min"), Scalar("max")];
const SLOPES: Input = PerChannel(Operand { name: "weight", role: Some("weight"), optional: false });

pub(crate) const ENTRIES: &[Entry] = &[
    unary(ops::ABS, "Abs"),
    unary(ops::NEG, "Neg"),
    unary(ops::SIGN, "Sign"),
    unary(ops::RECIPROCAL, "Reciprocal"),
    Entry::new(ops::SQUARE, "Mul", &[INPUT, INPUT]).only_called(),
    unary(ops::SQRT, "Sqrt"),
    unary(ops::EXP, "Exp"),
    // These two come with operator set 29.
    unary(ops::EXPM1, "Expm1").only_read(),
    unary(ops::LOG1P, "Log1p").only_read(),
    unary(ops::LOG, "Log"),
    unary(ops::SIN, "Sin"),
    unary(ops::COS, "Cos"),
    unary(ops::TAN, "Tan"),
    unary(ops::ASIN, "Asin"),
    unary(ops::ACOS, "Acos"),
    unary(ops::ATAN, "Atan"),
    unary(ops::SINH, "Sinh"),
    unary(ops::COSH, "Cosh"),
    unary(ops::TANH, "Tanh"),
    unary(ops::ASINH, "Asinh"),
    unary(ops::ACOSH, "Acosh"),
    unary(ops::ATANH, "Atanh"),
    unary(ops::ERF, "Erf"),
    unary(ops::FLOOR, "Floor"),
    unary(ops::CEIL, "Ceil"),
    unary(ops::ROUND, "Round"),
    unary(ops::ISNAN, "IsNaN").gives(&[BOOL]),
    unary(ops::ISINF, "IsInf").gives(&[BOOL]),
    unary(ops::LOGICAL_NOT, "Not").gives(&[BOOL]),
    unary(ops::BITWISE_NOT, "BitwiseNot"),
    Entry::new(ops::CLAMP, "Clip", CLIPPED),
    Entry::new(ops::HARDTANH, "Clip", CLIPPED),
    unary(ops::RELU, "Relu"),
    unary(ops::LEAKY_RELU, "LeakyRelu").with(&[From("alpha", "negative_slope")]),
    Entry::new(ops::PRELU, "PRelu", &[INPUT, SLOPES]),
    unary(ops::ELU, "Elu").with(&[From("alpha", "alpha")]),
    unary(ops::SELU, "Selu"),
    unary(ops::GELU, "Gelu").with(&[Default("approximate", Text("none"))]),
    unary(ops::GELU_TANH, "Gelu").with(&[Is("approximate", Text("tanh"))]),
    // ONNX Runtime loads it under no later operator set.
    unary(ops::SILU, "Swish").with(&[Sets("alpha", Float(1.0))]).in_opset(24),
    unary(ops::MISH, "Mish"),
    unary(ops::SIGMOID, "Sigmoid"),
    unary(ops::SOFTPLUS, "Softplus").with(&[Given("beta", Float(1.0))]),
    unary(ops::HARDSIGMOID, "HardSigmoid").with(&[Sets("alpha", Float(1.0 / 6.0))]),
    unary(ops::HARDSWISH, "HardSwish"),
    binary(ops::ADD, "Add"),
    binary(ops::ADD, "Sum").of_any_number().only_read(),
    binary(ops::SUB, "Sub"),
    binary(ops::MUL, "Mul"),
    // First, since `div` may take integers to floats, which `Div` never does.
    binary(ops::FLOOR_DIVIDE, "Div").only_in(DType::INTS).only_read(),
    binary(ops::DIV, "Div"),
    binary(ops::REMAINDER, "Mod").with(&[Default("fmod", Int(0))]),
    binary(ops::FMOD, "Mod").with(&[Is("fmod", Int(1))]),
    binary(ops::POW, "Pow"),
    binary(ops::MAXIMUM, "Max").of_any_number(),
    binary(ops::MINIMUM, "Min").of_any_number(),
    predicate(ops::EQ, "Equal"),
    predicate(ops::LT, "Less"),
    predicate(ops::LE, "LessOrEqual"),
    predicate(ops::GT, "Greater"),
    predicate(ops::GE, "GreaterOrEqual"),
    predicate(ops::LOGICAL_AND, "And"),
    predicate(ops::LOGICAL_OR, "Or"),
    predicate(ops::LOGICAL_XOR, "Xor"),
    binary(ops::BITWISE_AND, "BitwiseAnd"),
    binary(ops::BITWISE_OR, "BitwiseOr"),
    binary(ops::BITWISE_XOR, "BitwiseXor"),
    binary(ops::SHIFT_LEFT, "BitShift").with(&[Is("direction", Text("LEFT"))]),
    binary(ops::SHIFT_RIGHT, "BitShift").with(&[Is("direction", Text("RIGHT"))]),
    Entry::new(ops::WHERE, "Where", &[role("condition", "mask"), INPUT, OTHER]),
    with_scalar(ops::ADD_SCALAR, "Add"),
    with_scalar(ops::MUL_SCALAR, "Mul"),
    with_scalar(ops::DIV_SCALAR, "Div"),
    with_scalar(ops::POW_SCALAR, "Pow"),
];
