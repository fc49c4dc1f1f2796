//! Helpers that escape, shorten and join text, which the reports and the console messages share.

mod escape;
mod lists;
mod values;

pub(crate) use escape::is_printable_ascii_without;
pub use escape::{clip, escape_controls, escape_controls_in_lines, shell_word};
pub use lists::{count, group, list, short_list};
pub use values::{cell_name, cell_names, severity, ulps};
