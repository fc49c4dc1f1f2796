//! The report formats.

pub mod csv;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod terminal;
