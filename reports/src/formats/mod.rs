//! The report formats.
//!
//! To add one, write a module with a [`Format`], as `csv.rs` does, and add that to [`FORMATS`].

pub mod csv;
mod format;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod terminal;

pub use format::{Format, ReportFile};

/// Every format. The values of `opinfo report --format`, the files that a run writes and the check
/// that opinfo replaces only its own files all come from this table.
pub const FORMATS: &[Format] = &[
    terminal::TEXT, // The first is the default of `--format`.
    terminal::SUMMARY,
    markdown::FORMAT,
    HTML,
    csv::FORMAT,
    junit::FORMAT,
];

const HTML: Format = Format {
    name: "html",
    aliases: &[],
    help: "One self-contained page of all the results",
    render: html::render,
    // All backends share `index.html`, which `store` writes.
    file: None,
};
