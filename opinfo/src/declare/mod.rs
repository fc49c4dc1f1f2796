//! What a user declares about an op: its kernel, claims, limits, constraints and workarounds.

mod constraint;
mod declaration;
pub mod described;
mod info;
mod limit;
mod tolerance;
mod workaround;

pub use constraint::{Constraint, DeclaredConstraint, Measure, Violation};
pub use declaration::{
    CodeClaim, CodeSkip, Declaration, DeclarationError, OpKind, StatedTolerance,
};
pub use info::{Kernels, OpInfo};
pub(crate) use limit::LimitKind;
pub use limit::{Limit, LimitError};
pub use tolerance::Tolerance;
pub use workaround::{DeclaredWorkaround, Workaround};
