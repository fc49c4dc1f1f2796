//! The gate compares measured cells with the claims.
//!
//! It asks whether each claim is true, and whether every defect has a known entry. Constraints and
//! workarounds are claims too. Start reading at [`Gate::check`] in `check.rs`, which calls the
//! other files in turn and returns a [`GateOutcome`].

mod advertised;
mod check;
mod constraints;
mod context;
mod growth;
mod matching;
mod outcome;
mod recorded;
mod returns;
mod shrink_paths;
mod stale;
pub mod unsteady;
mod workarounds;

pub use advertised::AdvertisedDTypes;
pub use constraints::{MissingConstraint, StaleConstraint};
pub use context::{Gate, GateContext};
pub use growth::{ExcusedSample, Growth, RecordComparison};
pub use matching::UnknownDefect;
pub use outcome::GateOutcome;
pub use returns::OtherReturns;
pub use stale::{PossiblyStaleUnit, StaleEntry};
pub use workarounds::WorkaroundFault;
