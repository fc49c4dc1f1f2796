//! File names made from the names of ops and backends, which may be any text.

use std::collections::BTreeSet;

const LONGEST: usize = 100;

/// Gives out names that stay in their directory, differ in more than case, and need no quoting in
/// a link.
#[derive(Default)]
pub(crate) struct FileNames(BTreeSet<String>);

impl FileNames {
    pub(crate) fn take(&mut self, name: &str) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() || "-_.".contains(c) { c } else { '_' };
        let mut stem: String = name.chars().take(LONGEST).map(plain).collect();
        if !stem.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') || is_reserved(&stem)
        {
            stem.insert(0, '_');
        }
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        candidates.find(|name| self.0.insert(name.to_lowercase())).expect("numbers do not end")
    }
}

/// Windows takes these for devices, whatever follows a dot.
fn is_reserved(stem: &str) -> bool {
    let first = stem.split('.').next().unwrap_or_default().to_lowercase();
    let port = first.strip_suffix(|c: char| c.is_ascii_digit());
    matches!(&*first, "con" | "prn" | "aux" | "nul") || matches!(port, Some("com" | "lpt"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_plain_name_of_its_own() {
        let mut names = FileNames::default();
        let given = ["softmax.fused", "Softmax.fused", "../up", "", "NUL.x", "a/b", "a:b"];
        let taken = ["softmax.fused", "Softmax.fused-2", "_.._up", "_", "_NUL.x", "a_b", "a_b-2"];
        assert_eq!(given.map(|name| names.take(name)), taken);
    }
}
