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
mod stale;
pub mod unsteady;
mod workarounds;

#[allow(unused_imports)] // BRIDGE: until every name has its user
pub use {
    advertised::AdvertisedDTypes,
    constraints::{MissingConstraint, StaleConstraint},
    context::{Gate, GateContext},
    growth::{ExcusedSample, Growth, RecordComparison},
    matching::UnknownDefect,
    outcome::GateOutcome,
    stale::{PossiblyStaleUnit, StaleEntry},
    workarounds::WorkaroundFault,
};

// BRIDGE: use GateContext, GateOutcome, UnknownDefect, StaleEntry, PossiblyStaleUnit and
// crate::suite::same_trial
#[allow(unused_imports)]
pub use {
    crate::suite::same_trial, GateContext as Conditions, GateOutcome as Verdict,
    StaleEntry as Stale, UnknownDefect as Defect, stale::Silent,
};
