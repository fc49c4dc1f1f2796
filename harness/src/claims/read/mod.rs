//! Reads the claims of the code and of the claims file, and checks them against the catalog.
//!
//! The file is walked by hand rather than with serde, because keys and names may be written in any
//! case, and every error must give its line and the nearest valid name.

mod cells;
mod code;
mod constraint;
mod conventions;
mod entries;
mod error;
mod file;
mod node;
mod scope;
mod table;
mod when;

pub use error::ClaimsError;
pub use file::{FORMAT, read_claims};
