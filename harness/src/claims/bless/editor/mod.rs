//! Edits of a TOML document that keep its author's comments, spelling and layout.
//!
//! Each edit works alike on tables with headers, dotted keys and inline tables. The document has
//! already been read as a claims file, so a value of an unexpected type is a bug, and panics.

mod array;
mod document;
mod names;
mod table_list;
mod tables;

pub use document::{HEADER_SPACING, append_comments, header_positions, parse};
pub use names::{set_dtypes, set_list, set_names};
pub use table_list::TableList;
pub use tables::{as_table, descend, get_or_insert, has_key, remove_key, replace_value};
