//! Reports as plain text for a terminal. Nothing in them depends on colour.

mod grid;
mod lines;
mod report;
mod summary;

pub use lines::{finish, heading, legend, wrap};
pub use report::report;
pub use summary::summary;

use super::format::{Format, render_each};

pub(super) const TEXT: Format = Format {
    name: "text",
    aliases: &[],
    help: "Failures, grids and defects, for a terminal",
    render: |runs| render_each(runs, report),
    file: None,
};

pub(super) const SUMMARY: Format = Format {
    name: "summary",
    aliases: &[],
    help: "What a test run prints: one screen for each device",
    render: |runs| render_each(runs, summary),
    file: None,
};
