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
mod returns;
mod scopes;
mod sections;
mod shrink_paths;
mod update;
mod workarounds;

pub use claims::{claims_after, mixed_scopes};
pub use constraints::constraint_table;
pub use error::BlessError;
pub use record::update_record;
pub use returns::entries as returns_entries;
pub use update::{BlessStage, retain_unblessable, update_claims};
