//! What was measured: the plain data that result files hold, and that reports and the gate read.

mod accuracy;
mod cell;
mod error_size;
mod finding;
mod status;
mod workaround;

pub use accuracy::Accuracy;
pub(crate) use accuracy::three_digits;
pub use cell::{Cell, ConstraintUse};
pub use error_size::{ErrorSize, Severity};
pub use finding::{Finding, Proposal, SymptomKind};
pub use status::Status;
pub use workaround::{Need, SuggestedCast, WorkaroundUse};
