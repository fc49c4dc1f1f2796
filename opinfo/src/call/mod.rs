//! One call of a kernel: its operands, attributes and dtypes, and what came of it.

mod attr;
mod family;
mod misuse;
mod operands;
mod outcome;
mod repetition;
mod request;
mod signature;
mod view;

pub use attr::{Attr, Attrs};
pub use family::Family;
pub use misuse::{Inexpressible, Misuse};
pub use operands::{Operands, Outputs, OutputsOrNothing};
pub use outcome::{Outcome, Reply, Stage};
pub use repetition::Repetition;
pub use request::{ApartFrom, Call, Input};
pub use signature::{Pass, Signature};
pub use view::View;
pub(crate) use view::viewed;
