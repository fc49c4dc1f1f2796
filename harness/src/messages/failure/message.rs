//! The text of one failure, and the line that it points to.

use crate::messages::text::sanitize;

/// One reason why the gate fails.
pub struct FailureMessage {
    /// It is safe to print.
    pub text: String,
    /// The `file:line` of what is at fault.
    pub source: String,
}

impl FailureMessage {
    /// Every line after the first is indented.
    pub(super) fn new(lines: &[String], source: &str) -> Self {
        Self { text: sanitize(&lines.join("\n  ")), source: source.to_owned() }
    }
}
