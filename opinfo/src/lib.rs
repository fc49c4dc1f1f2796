//! The inside of `opinfo`: dtypes, samples, references and the judge.
//!
//! It does no I/O. Depend on `opinfo`, not on this crate, which has no stable API of its own.

mod args;
mod attr;
mod backend;
mod bulk;
mod call;
mod constraint;
pub mod conventions;
mod declaration;
pub mod described;
mod device;
mod dtype;
mod error_size;
mod family;
mod float;
mod info;
pub mod judge;
mod misuse;
mod names;
mod op;
pub mod ops;
mod oracle;
mod precision;
pub mod probe;
mod result;
mod roles;
pub mod samples;
mod scalar;
mod signature;
mod tensor;
mod tolerance;
mod workaround;

pub use args::{Args, Operands, Outputs};
pub use attr::{Attr, Attrs};
pub use backend::{Autograd, Backend};
pub use call::{Call, Input, View};
pub use constraint::{Constraint, DeclaredConstraint, Measure, Rule, Violation};
pub use declaration::{CodeClaim, CodeSkip, Declaration, OpKind, StatedTolerance};
pub use device::{Device, DeviceSettings, Hardware};
pub use dtype::{DType, parse_dtypes};
pub use error_size::{ErrorSize, Severity};
pub use family::Family;
pub use info::{Kernels, OpInfo};
pub use misuse::Misuse;
pub use names::UnknownName;
pub use op::Op;
pub use precision::Precision;
pub use result::{Accuracy, Cell, ConstraintUse, Finding, Status, SymptomKind};
pub use scalar::Scalar;
pub use signature::{Pass, Signature};
pub use tensor::{Element, Tensor, TensorError};
pub use tolerance::Tolerance;
pub use workaround::{DeclaredWorkaround, Detour, Need, SuggestedCast, Workaround, WorkaroundUse};
