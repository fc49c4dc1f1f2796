//! What the rest of opinfo needs to know about a report format.

use crate::results::Results;

/// A way to render results. [`FORMATS`](super::FORMATS) lists them all.
pub struct Format {
    /// The value of `opinfo report --format`.
    pub name: &'static str,
    /// Other values of `--format` that mean the same.
    pub aliases: &'static [&'static str],
    /// One line for `opinfo report --help`.
    pub help: &'static str,
    /// Renders the results of one or more runs as one text.
    ///
    /// Names and messages in the results come from kernels, and may hold anything. Pass them through
    /// [`escape_controls`](crate::text::escape_controls), and escape what the format itself reserves.
    pub render: fn(&[Results]) -> String,
    /// The file that a test run and `opinfo report --out` write for each backend, if any.
    pub file: Option<ReportFile>,
}

/// How a format is saved in the output directory.
pub struct ReportFile {
    /// The file is named `BACKEND.EXTENSION`.
    pub extension: &'static str,
    /// Whether opinfo wrote a file that begins with this text, and so may replace it. This must hold
    /// for what every release has written. The text has up to 1 MiB, and its line ends are `\n`.
    pub is_ours: fn(&str) -> bool,
}

/// Renders each run on its own, and puts a blank line between them.
pub(super) fn render_each(runs: &[Results], render: fn(&Results) -> String) -> String {
    runs.iter().map(render).collect::<Vec<_>>().join("\n")
}
