//! Markdown: the report of a run, a page for each op, and `SUPPORT.md`.

mod document;
mod grids;
mod measured;
mod op_page;
mod promotion;
mod sections;
mod support;

pub use document::{Document, escape};
pub use measured::measured;
pub use op_page::op_page;
pub(crate) use op_page::{is_our_op_page, op_page_files};
pub use support::{ClaimNote, SupportMatrix};

use super::format::{Format, ReportFile, render_each};

pub(super) const FORMAT: Format = Format {
    name: "markdown",
    aliases: &["md"],
    help: "Failures, defects and the support matrix",
    render: |runs| render_each(runs, measured),
    file: Some(ReportFile { extension: EXTENSION, is_ours: measured::is_ours }),
};

/// The extension of the Markdown report's file.
pub(crate) const EXTENSION: &str = "md";
