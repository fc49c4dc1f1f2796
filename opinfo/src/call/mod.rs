//! One call of a kernel: its operands, attributes and dtypes, and what came of it.

mod attr;
mod family;
mod misuse;
mod operands;
mod outcome;
mod request;
mod signature;
mod view;

pub use attr::{Attr, Attrs};
pub use family::Family;
pub use misuse::Misuse;
pub use operands::{Operands, Outputs, OutputsOrNothing};
pub use outcome::{Outcome, Reply, Stage};
pub use request::{Call, Input};
pub use signature::{Pass, Signature};
pub use view::View;
pub(crate) use view::viewed;
