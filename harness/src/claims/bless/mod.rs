//! Blessing rewrites the claims file and the record so that they agree with measured cells.
//!
//! Nothing here touches the disk. [`update_claims`] and [`update_record`] return the new content,
//! and the run writes it after the last trial.

mod claims;
mod constraints;
mod drafts;
mod editor;
mod error;
mod known;
mod op_tables;
mod record;
mod scopes;
mod update;
mod workarounds;

#[allow(unused_imports)] // BRIDGE: until every name has its user
pub use {
    claims::{claims_after, mixed_scopes},
    constraints::constraint_table,
    error::BlessError,
    record::update_record,
    update::{BlessStage, retain_unblessable, update_claims},
};

// BRIDGE: use crate::config::BlessLevel, BlessStage, claims_after, mixed_scopes, constraint_table
#[allow(unused_imports)]
pub use {
    crate::config::BlessLevel as Bless, BlessStage as Stage, claims_after as wanted,
    constraint_table as constraint_entry, mixed_scopes as mixed_rectangles,
};
