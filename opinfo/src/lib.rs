//! The inside of `opinfo`: dtypes, samples, references and the judge.
//!
//! It does no I/O. Depend on `opinfo`, not on this crate, which has no stable API of its own.
//!
//! A *cell* is one op on one device, in one pass and one dtype signature. To measure a cell,
//! [`probe::OpProber`] makes its samples, has a [`probe::CallRunner`] run them, judges each result
//! against the op's reference, and sums the verdicts up in a [`Cell`].
//!
//! Each module imports only those above it in this table.
//!
//! | module | holds |
//! |---|---|
//! | `names` | parsing of names, with a suggestion for a misspelled one |
//! | `tensor` | dtypes, scalars and tensors in host memory |
//! | `call` | one call of a kernel, and its outcome |
//! | `backend` | what a tensor library implements, its devices, its conventions and their presets |
//! | `reference` | the arrays with error bounds and gradients that references compute with |
//! | `op` | the description of an op: dimensions, operands, outputs, cases and reference |
//! | `ops` | the standard ops |
//! | `declare` | what a user declares about an op: claims, limits, constraints and workarounds |
//! | `samples` | the inputs that are made from an op's cases |
//! | `result` | what was measured of a cell, as result files hold it |
//! | `judge` | the verdict on one sample |
//! | `probe` | the measurement of a whole cell |

mod backend;
mod call;
mod declare;
pub mod judge;
mod names;
mod op;
pub mod ops;
pub mod probe;
mod reference;
mod result;
pub mod samples;
mod tensor;

pub use backend::{
    Args, Autograd, Backend, Device, DeviceSettings, Hardware, Precision, conventions,
};
pub use call::{
    ApartFrom, Attr, Attrs, Call, Family, Inexpressible, Input, Misuse, Operands, Outputs, Pass,
    Repetition, Signature, View,
};
pub use declare::{
    CodeClaim, CodeSkip, Constraint, Declaration, DeclarationError, DeclaredConstraint,
    DeclaredWorkaround, Kernels, Limit, LimitError, Measure, OpInfo, OpKind, StatedTolerance,
    Tolerance, Violation, Workaround, described,
};
pub use names::UnknownName;
pub use op::{
    Access, Case, Delivery, Dimension, InterfaceError, Lengths, Op, OpTraits, Operand, Output, Rng,
    Samples,
};
pub use reference::{Array, EvalError};
pub use result::{
    Accuracy, Cell, ConstraintUse, ErrorSize, Finding, Need, Proposal, Severity, Status,
    SuggestedCast, SymptomKind, WorkaroundUse,
};
pub use tensor::{DType, Element, Scalar, Tensor, TensorError, dtype_spellings, parse_dtypes};
