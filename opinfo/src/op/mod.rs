//! The description of an op, apart from any library: its dimensions, operands, outputs, cases and
//! reference.

mod axes;
mod case;
mod completion;
mod complex;
mod definition;
mod delivery;
mod dimension;
mod draw;
mod interface;
mod lengths;
mod operand;
mod output;
mod property;
mod rng;
mod roles;
mod tied_axes;
mod traits;

pub(crate) use case::Slot;
pub use case::{Case, Samples};
pub(crate) use complex::ComplexRule;
pub use definition::Op;
pub(crate) use definition::{AskToMeasure, AskWorker, Reference};
pub use delivery::Delivery;
pub use dimension::Dimension;
pub(crate) use dimension::DimensionRole;
pub(crate) use draw::AskToDraw;
pub use draw::Draw;
pub use interface::InterfaceError;
pub(crate) use interface::{Interface, Shapes, greatest_common_divisor};
pub use lengths::Lengths;
pub use operand::{Access, Operand};
pub(crate) use operand::{Content, Domain, DrawIndices, DrawValues, Quantized};
pub use output::Output;
pub(crate) use output::{Check, Numbers, OutputShape, Yields};
pub(crate) use property::{Properties, Property};
pub use rng::Rng;
pub(crate) use roles::{Role, RoleKind, TO, promote};
pub(crate) use tied_axes::TiedAxes;
pub use traits::OpTraits;
