//! What is tested: a backend's ops and devices, and the cells that they give.
//!
//! A *trial* is one op on one device. A *cell* is one pass of a trial in one dtype signature, such
//! as the forward pass of `sum` on `cpu` in bf16. A [`Suite`] holds the registrations as they were
//! made, a [`Catalog`] checks them and lists their cells, and a [`Scope`] selects some cells.

mod catalog;
mod cell;
mod cover;
mod definition;
mod error;
mod location;
mod names;
mod rule;
mod saved;
mod scope;

pub use catalog::Catalog;
#[cfg(any(test, fuzzing))]
pub use catalog::RegisteredOp;
pub use cell::{CellId, CellKey, cell_key, same_trial};
pub use cover::{cover, merge_scopes, merge_with_holes};
pub use definition::Suite;
pub use error::{CatalogError, UnknownOp};
pub use location::Location;
pub use names::{InvalidName, check_name, find_name};
pub use rule::{RuleError, add_to_rule, choice_entry, parse_rules, rule_as_object};
pub use saved::saved_sample;
pub use scope::{Scope, Signatures};
