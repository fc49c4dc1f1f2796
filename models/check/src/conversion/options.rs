//! The options of a conversion, and the patterns by which they name tensors and nodes.

use glob::Pattern;
use opinfo_core::DType;
use opinfo_reports::text::short_list;

/// How the model is converted before it is checked. The default leaves it as it is.
#[derive(Debug, Clone, Default)]
pub struct ConversionOptions {
    /// The dtype that float inputs and weights are converted to.
    pub dtype: Option<DType>,
    /// Patterns of the inputs and weights that keep their dtype.
    pub keep: Vec<String>,
    /// Patterns of the operators and nodes that compute in f32, with casts around them.
    pub keep_ops: Vec<String>,
    /// Whether every float constant and every cast to a float is converted too. For f16, most are
    /// converted in any case.
    pub convert_constants: bool,
}

/// Why the options do not fit the model. A pattern that matches nothing is an error, because a
/// typing mistake would otherwise change the conclusion unnoticed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what the variants mean")]
pub enum ConversionError {
    #[error("--dtype must be a float, and {dtype} is none")]
    NotAFloat { dtype: DType },
    #[error("--keep {pattern:?} matches no float input or weight; the model has {}", some_of(.names))]
    NoSuchTensor { pattern: String, names: Vec<String> },
    #[error("--keep-op {pattern:?} matches no operator or node; the model has {}", some_of(.names))]
    NoSuchNode { pattern: String, names: Vec<String> },
}

fn some_of(names: &[String]) -> String {
    match names {
        [] => "none".into(),
        _ => short_list(names.iter().map(|name| format!("{name:?}")), 8),
    }
}

/// The argument of `--keep` or `--keep-op`.
pub struct NamePattern {
    text: String,
    /// `None` if the text is no valid glob. It can still match as plain text.
    glob: Option<Pattern>,
}

impl NamePattern {
    /// Parses `texts`, and checks with `matches` that each one matches one of `names`. `error`
    /// builds the error from a text that does not.
    pub fn parse_all(
        texts: &[String],
        names: &[&str],
        matches: fn(&Self, &str) -> bool,
        error: fn(String, Vec<String>) -> ConversionError,
    ) -> Result<Vec<Self>, ConversionError> {
        let parse = |text: &String| {
            let pattern = Self { text: text.clone(), glob: Pattern::new(text).ok() };
            if text.is_empty() || !names.iter().any(|name| matches(&pattern, name)) {
                return Err(error(pattern.text, names.iter().map(|&name| name.into()).collect()));
            }
            Ok(pattern)
        };
        texts.iter().map(parse).collect()
    }

    /// Whether the pattern is the whole name, as plain text or as a glob.
    pub fn matches_whole(&self, name: &str) -> bool {
        name == self.text || self.glob.as_ref().is_some_and(|glob| glob.matches(name))
    }

    /// Whether the pattern is the whole name, or a part of it as plain text.
    pub fn matches_part(&self, name: &str) -> bool {
        self.matches_whole(name) || name.contains(&self.text)
    }
}
