//! The definition of an op, apart from any library: its operands, cases and reference.

mod case;
mod complex;
mod definition;
mod dimension;
mod operand;
mod rng;
mod roles;

pub use case::{Case, Samples};
pub(crate) use complex::{Complex, ComplexRule};
pub use definition::Op;
pub(crate) use definition::{Reference, Yields};
pub(crate) use dimension::Dimension;
pub(crate) use operand::{Content, Domain, Operand};
pub use rng::Rng;
pub(crate) use roles::{Role, RoleKind, holds_all_of, promote};
