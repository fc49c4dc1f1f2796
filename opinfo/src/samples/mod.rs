//! From an op's cases to the samples of a cell.

mod case;
mod limit;
mod operand;
mod rng;

pub use case::{Case, Samples};
pub use limit::Limit;
pub use operand::Operand;
pub use rng::Rng;
