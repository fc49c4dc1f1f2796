//! The standard ops. Semantics are PyTorch's, unless the backend declares another convention.
//!
//! Each op states its formula, and then lists its operands and attributes unless the formula shows
//! them all. A `?` follows an optional operand. Axes count from zero and are never negative.
//!
//! | an op lists | a kernel reads it with |
//! |---|---|
//! | an operand, or an optional one | `args["input"]`, `args.get("bias")` |
//! | a size, or an int, which may be negative | `args.size("axis")`, `args.int("shift")` |
//! | a list | `args.sizes("stride")` |
//! | a float, a flag or text | `args.float("eps")`, `args.flag("keepdim")`, `args.text("mode")` |
//! | a dtype | `args.target("to")` |

mod activation;
mod attention;
mod binary;
mod complex;
mod convolution;
mod indexing;
mod kinds;
mod linear;
mod loss;
mod normalization;
pub(crate) mod own;
mod pooling;
mod reduction;
mod resampling;
mod rows;
mod shape;
mod unary;
mod usage;

pub use activation::*;
pub use attention::*;
pub use binary::*;
pub use convolution::*;
pub use indexing::*;
pub use linear::*;
pub use loss::*;
pub use normalization::*;
pub use pooling::*;
pub use reduction::*;
pub use resampling::*;
pub use rows::*;
pub use shape::*;
pub use unary::*;

use crate::op::Op;

/// An op whose samples and reference come with opinfo. Bind it with `OpInfo::standard`.
///
/// ```
/// use opinfo::ops;
///
/// assert_eq!(ops::BATCH_NORM.name(), "batch_norm");
/// assert!(ops::STANDARD.iter().any(|op| op.name() == "softmax"));
/// ```
#[derive(Debug, Clone, Copy)]
pub struct StandardOp(fn() -> Op);

impl StandardOp {
    /// The name in trials, claims and reports.
    pub fn name(self) -> String {
        self.definition().name
    }

    #[doc(hidden)]
    pub fn definition(self) -> Op {
        let op = self.0();
        Op { complex: complex::rule(&op.name), ..op }
    }
}

/// Every standard op. Later releases may add to it.
#[rustfmt::skip]
pub const STANDARD: &[StandardOp] = &[
    ABS, NEG, SIGN, RECIPROCAL, SQUARE, SQRT, RSQRT, EXP, EXP2, EXPM1, LOG, LOG2, LOG10, LOG1P, SIN,
    COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH, ASINH, ACOSH, ATANH, ERF, ERFC, ERFINV, LGAMMA,
    FLOOR, CEIL, ROUND, TRUNC, ISNAN, ISINF, ISFINITE, LOGICAL_NOT, BITWISE_NOT, NAN_TO_NUM, CLAMP,
    RELU, LEAKY_RELU, PRELU, ELU, SELU, GELU, GELU_TANH, SILU, MISH, SIGMOID, LOG_SIGMOID, SOFTPLUS,
    HARDSIGMOID, HARDSWISH, HARDTANH, GLU,
    ADD, SUB, MUL, DIV, FLOOR_DIVIDE, REMAINDER, FMOD, POW, ATAN2, HYPOT, MAXIMUM, MINIMUM,
    COPYSIGN, LOGADDEXP, EQ, NE, LT, LE, GT, GE, LOGICAL_AND, LOGICAL_OR, LOGICAL_XOR, BITWISE_AND,
    BITWISE_OR, BITWISE_XOR, SHIFT_LEFT, SHIFT_RIGHT, WHERE, LERP, ADD_SCALAR, MUL_SCALAR,
    DIV_SCALAR, POW_SCALAR,
    SUM, MEAN, PROD, AMAX, AMIN, ARGMAX, ARGMIN, ALL, ANY, VAR, STD, VECTOR_NORM, LOGSUMEXP, CUMSUM,
    CUMPROD, CUMMAX, SOFTMAX, LOG_SOFTMAX, SORT, ARGSORT, TOPK,
    DOT, MATMUL, LINEAR, ADDMM, OUTER,
    CONV1D, CONV2D, CONV3D, CONV_TRANSPOSE1D, CONV_TRANSPOSE2D,
    MAX_POOL1D, MAX_POOL2D, AVG_POOL1D, AVG_POOL2D, ADAPTIVE_AVG_POOL2D, UPSAMPLE_NEAREST2D,
    UPSAMPLE_BILINEAR2D, GRID_SAMPLE, PIXEL_SHUFFLE,
    BATCH_NORM, BATCH_NORM_TRAIN, INSTANCE_NORM, LAYER_NORM, GROUP_NORM, RMS_NORM,
    SCALED_DOT_PRODUCT_ATTENTION, ROPE,
    CROSS_ENTROPY, NLL_LOSS, MSE_LOSS, L1_LOSS, HUBER_LOSS, BINARY_CROSS_ENTROPY_WITH_LOGITS,
    COSINE_SIMILARITY,
    EMBEDDING, EMBEDDING_BAG, GATHER, INDEX_SELECT, INDEX_ADD, SCATTER, SCATTER_ADD, MASKED_FILL,
    ONE_HOT, NONZERO,
    CAST, CAT, STACK, SLICE, PERMUTE, RESHAPE, EXPAND, REPEAT, FLIP, ROLL, PAD, TRIL, TRIU, ARANGE,
    FULL,
];
