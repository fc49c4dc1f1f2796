//! Everything that a backend states about itself, in its code and in its claims file, as data.

mod claims;
mod entries;
mod known;
mod table;
mod when;

pub use claims::Claims;
pub use entries::{ConstraintEntry, RuleEntry, SkipEntry, UNPROBED_DTYPE, WorkaroundEntry};
pub use known::KnownEntry;
pub use table::{ClaimList, ClaimSet, ClaimTable, ResultDTypes};
pub use when::{Machine, When};
