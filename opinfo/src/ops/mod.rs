//! The standard ops. Semantics are PyTorch's, unless the backend declares another convention.
//!
//! Each op states its formula, and then lists its operands and attributes unless the formula shows
//! them all. A `?` follows an optional operand. Axes count from zero, and are negative only under
//! the convention `counts_from_end`.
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
mod counting;
mod ctc;
mod decompositions;
mod diagonals;
mod einsum;
mod factor_gradients;
mod fourier;
mod fused;
mod indexing;
mod interpolation;
mod kinds;
mod linear;
mod logic;
mod loss;
mod matrices;
mod matrix_functions;
mod normalization;
pub(crate) mod own;
mod patches;
mod pooling;
mod quantized;
mod random;
mod ranks;
mod recurrent;
mod reduction;
mod resampling;
mod rows;
mod shape;
mod solvers;
mod special;
mod statistics;
mod subscripts;
mod unary;
mod usage;

pub use activation::*;
pub use attention::*;
pub use binary::*;
pub use complex::*;
pub use convolution::*;
pub use counting::*;
pub use ctc::*;
pub use decompositions::*;
pub use diagonals::*;
pub use einsum::*;
pub use fourier::*;
pub use fused::*;
pub use indexing::*;
pub use interpolation::*;
pub use linear::*;
pub use logic::*;
pub use loss::*;
pub use matrix_functions::*;
pub use normalization::*;
pub use patches::*;
pub use pooling::*;
pub use quantized::*;
pub use random::*;
pub use ranks::*;
pub use recurrent::*;
pub use reduction::*;
pub use resampling::*;
pub use rows::*;
pub use shape::*;
pub use solvers::*;
pub use special::*;
pub use subscripts::*;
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
        Op { rejects_invalid_calls: true, ..self.0() }
    }
}

/// The ops of each file, in the order of the reports.
const FILES: &[&[StandardOp]] = &[
    unary::OPS,
    complex::OPS,
    special::OPS,
    activation::OPS,
    binary::OPS,
    logic::OPS,
    reduction::OPS,
    rows::OPS,
    ranks::OPS,
    counting::OPS,
    linear::OPS,
    einsum::OPS,
    decompositions::OPS,
    solvers::OPS,
    matrix_functions::OPS,
    fourier::OPS,
    convolution::OPS,
    pooling::OPS,
    resampling::OPS,
    interpolation::OPS,
    patches::OPS,
    normalization::OPS,
    recurrent::OPS,
    attention::OPS,
    loss::OPS,
    ctc::OPS,
    fused::OPS,
    quantized::OPS,
    indexing::OPS,
    subscripts::OPS,
    shape::OPS,
    diagonals::OPS,
    random::OPS,
];

/// Every standard op. Later releases may add to it.
pub const STANDARD: &[StandardOp] = &{
    const COUNT: usize = {
        let (mut count, mut file) = (0, 0);
        while file < FILES.len() {
            (count, file) = (count + FILES[file].len(), file + 1);
        }
        count
    };
    let (mut all, mut filled, mut file) = ([FILES[0][0]; COUNT], 0, 0);
    while file < FILES.len() {
        all.split_at_mut(filled).1.split_at_mut(FILES[file].len()).0.copy_from_slice(FILES[file]);
        (filled, file) = (filled + FILES[file].len(), file + 1);
    }
    all
};
