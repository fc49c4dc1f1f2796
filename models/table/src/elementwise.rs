//! The entries of unary and binary ops, and activations.

use opinfo_core::DType;
use opinfo_core::ops::{self, StandardOp};

use crate::Attribute::{Default, From, Given, Is, Sets};
use crate::Literal::{Float, Int, Text};
use crate::NodeInput::{PerChannel, Scalar};
use crate::entry::{BOOL, INPUT, OTHER, role};
use crate::{Entry, NodeInput, Operand};

const fn unary(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT])
}

const fn binary(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT, OTHER])
}

const fn predicate(op: StandardOp, operator: &'static str) -> Entry {
    binary(op, operator).with_outputs(&[BOOL])
}

const fn with_scalar(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT, Scalar("value")]).op_to_node_only()
}

const CLIP_INPUTS: &[NodeInput] = &[INPUT, Scalar("min"), Scalar("max")];
const SLOPES: NodeInput =
    PerChannel(Operand { name: "weight", role: Some("weight"), optional: false });

pub(crate) const ENTRIES: &[Entry] = &[
    unary(ops::ABS, "Abs"),
    unary(ops::NEG, "Neg"),
    unary(ops::SIGN, "Sign"),
    unary(ops::RECIPROCAL, "Reciprocal"),
    Entry::new(ops::SQUARE, "Mul", &[INPUT, INPUT]).op_to_node_only(),
    unary(ops::SQRT, "Sqrt"),
    unary(ops::EXP, "Exp"),
    // These two came with operator set 29, which ONNX Runtime does not load yet.
    unary(ops::EXPM1, "Expm1").node_to_op_only(),
    unary(ops::LOG1P, "Log1p").node_to_op_only(),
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
    unary(ops::ISNAN, "IsNaN").with_outputs(&[BOOL]),
    unary(ops::ISINF, "IsInf").with_outputs(&[BOOL]),
    unary(ops::LOGICAL_NOT, "Not").with_outputs(&[BOOL]),
    unary(ops::BITWISE_NOT, "BitwiseNot"),
    Entry::new(ops::CLAMP, "Clip", CLIP_INPUTS),
    Entry::new(ops::HARDTANH, "Clip", CLIP_INPUTS),
    unary(ops::RELU, "Relu"),
    unary(ops::LEAKY_RELU, "LeakyRelu").with(&[From("alpha", "negative_slope")]),
    Entry::new(ops::PRELU, "PRelu", &[INPUT, SLOPES]),
    unary(ops::ELU, "Elu").with(&[From("alpha", "alpha")]),
    unary(ops::SELU, "Selu"),
    unary(ops::GELU, "Gelu").with(&[Default("approximate", Text("none"))]),
    unary(ops::GELU_TANH, "Gelu").with(&[Is("approximate", Text("tanh"))]),
    // ONNX Runtime loads `Swish` only under operator set 24.
    unary(ops::SILU, "Swish").with(&[Sets("alpha", Float(1.0))]).in_opset(24),
    unary(ops::MISH, "Mish"),
    unary(ops::SIGMOID, "Sigmoid"),
    unary(ops::SOFTPLUS, "Softplus").with(&[Given("beta", Float(1.0))]),
    unary(ops::HARDSIGMOID, "HardSigmoid").with(&[Sets("alpha", Float(1.0 / 6.0))]),
    unary(ops::HARDSWISH, "HardSwish"),
    unary(ops::CELU, "Celu").with(&[From("alpha", "alpha")]),
    unary(ops::SOFTSIGN, "Softsign"),
    unary(ops::HARDSHRINK, "Shrink")
        .with(&[From("lambd", "threshold"), Default("bias", Float(0.0))]),
    unary(ops::SOFTSHRINK, "Shrink").with(&[From("lambd", "threshold"), From("bias", "threshold")]),
    unary(ops::THRESHOLD, "ThresholdedRelu")
        .with(&[From("alpha", "threshold"), Given("value", Float(0.0))]),
    binary(ops::ADD, "Add"),
    binary(ops::ADD, "Sum").variadic().node_to_op_only(),
    binary(ops::SUB, "Sub"),
    binary(ops::MUL, "Mul"),
    // An integer `Div` gives integers, while a library's `div` may give floats. So this comes
    // first.
    binary(ops::FLOOR_DIVIDE, "Div").only_in(DType::INTS).node_to_op_only(),
    binary(ops::DIV, "Div"),
    binary(ops::REMAINDER, "Mod").with(&[Default("fmod", Int(0))]),
    binary(ops::FMOD, "Mod").with(&[Is("fmod", Int(1))]),
    binary(ops::POW, "Pow"),
    binary(ops::MAXIMUM, "Max").variadic(),
    binary(ops::MINIMUM, "Min").variadic(),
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
