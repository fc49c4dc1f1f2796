//! Makes file names from the names of ops and backends, which may be any text.

use std::collections::BTreeSet;

const MAX_STEM_CHARS: usize = 100;

/// Hands out file stems that cannot leave their directory, differ in more than case, and need no
/// quoting in a link.
#[derive(Default)]
pub(crate) struct FileNames {
    taken_in_lower_case: BTreeSet<String>,
}

impl FileNames {
    /// Returns an unused stem that is as close to `name` as it can be.
    pub fn take(&mut self, name: &str) -> String {
        let safe = |c: char| if c.is_ascii_alphanumeric() || "-_.".contains(c) { c } else { '_' };
        let mut stem: String = name.chars().take(MAX_STEM_CHARS).map(safe).collect();
        let starts_safely = stem.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        if !starts_safely || is_reserved_on_windows(&stem) {
            stem.insert(0, '_');
        }
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        candidates
            .find(|candidate| self.taken_in_lower_case.insert(candidate.to_lowercase()))
            .expect("there is always another number")
    }
}

/// Windows takes names such as `NUL` and `COM1` for devices, whatever extension follows.
fn is_reserved_on_windows(stem: &str) -> bool {
    let first = stem.split('.').next().unwrap_or_default().to_lowercase();
    let port = first.strip_suffix(|c: char| c.is_ascii_digit());
    matches!(&*first, "con" | "prn" | "aux" | "nul") || matches!(port, Some("com" | "lpt"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_safe_and_unique_name() {
        let mut names = FileNames::default();
        let given = ["softmax.fused", "Softmax.fused", "../up", "", "NUL.x", "a/b", "a:b"];
        let taken = ["softmax.fused", "Softmax.fused-2", "_.._up", "_", "_NUL.x", "a_b", "a_b-2"];
        assert_eq!(given.map(|name| names.take(name)), taken);
    }
}
