//! What is tested: a backend's ops and devices, and the cells that they give.
//!
//! A *trial* is one op on one device. A *cell* is one pass of a trial in one dtype signature, such
//! as the forward pass of `sum` on `cpu` in bf16. A [`Suite`] holds the registrations as they were
//! made, a [`Catalog`] checks them and lists their cells, and a [`Scope`] selects some cells.

pub mod catalog; // BRIDGE: import from `crate::suite`
mod cell;
mod cover;
mod definition;
mod error;
mod location;
mod names;
pub mod scope; // BRIDGE: import from `crate::suite`

#[allow(unused_imports)] // BRIDGE: until every name has its user
pub use {
    catalog::{Catalog, RegisteredOp},
    cell::{CellId, CellKey, cell_key, same_trial},
    cover::{cover, merge_scopes, merge_with_holes},
    definition::Suite,
    error::{CatalogError, UnknownOp},
    location::Location,
    names::{InvalidName, check_name, find_name},
    scope::{Scope, Signatures},
};
