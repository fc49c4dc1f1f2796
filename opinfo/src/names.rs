//! Errors for names that are not on a list, with the nearest one that is.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::{self, Visitor};

/// A name that is not among the valid ones.
///
/// ```
/// let error = "specail".parse::<opinfo::Family>().unwrap_err();
/// assert!(error.to_string().starts_with(r#"unknown family "specail"; did you mean "special"?"#));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct UnknownName {
    what: &'static str,
    given: String,
    problem: NameProblem,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum NameProblem {
    NotAmong {
        valid: Vec<String>,
    },
    /// Libraries use the name for different things, which `meanings` explains.
    Ambiguous {
        meanings: &'static str,
    },
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { what, given, problem } = self;
        match problem {
            NameProblem::Ambiguous { meanings } => {
                write!(f, "ambiguous {what} {given:?}: {meanings}")
            }
            NameProblem::NotAmong { valid } => {
                write!(f, "unknown {what} {given:?}")?;
                if let Some(nearest) = nearest(given, valid) {
                    write!(f, "; did you mean {nearest:?}?")?;
                }
                if (2..=LONGEST_LIST).contains(&valid.len()) {
                    write!(f, " (valid: {})", valid.join(", "))?;
                }
                Ok(())
            }
        }
    }
}

/// The message lists the valid names if there are at most this many.
const LONGEST_LIST: usize = 20;
/// A given name is cut to this length, since edit distances from megabytes of text would take
/// minutes.
const LONGEST_NAME: usize = 100;

impl UnknownName {
    /// `what` says what was being named: "op", "device", "key".
    #[doc(hidden)]
    pub fn new(
        what: &'static str,
        given: &str,
        valid: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let valid: Vec<String> = valid.into_iter().map(|n| n.as_ref().to_owned()).collect();
        let given: String = given.chars().take(LONGEST_NAME).collect();
        Self { what, given, problem: NameProblem::NotAmong { valid } }
    }

    /// A name that libraries use for different things.
    pub(crate) fn ambiguous(what: &'static str, given: &str, meanings: &'static str) -> Self {
        Self { what, given: given.to_owned(), problem: NameProblem::Ambiguous { meanings } }
    }

    pub(crate) fn is_ambiguous(&self) -> bool {
        matches!(self.problem, NameProblem::Ambiguous { .. })
    }
}

fn nearest<'a>(given: &str, valid: &'a [String]) -> Option<&'a String> {
    let given = given.trim().to_lowercase();
    let shared_start = |name: &str| {
        let pairs = name.chars().zip(given.chars());
        pairs.take_while(|(a, b)| a == b).count()
    };
    valid.iter().min_by_key(|name| {
        let name = name.to_lowercase();
        (strsim::damerau_levenshtein(&given, &name), std::cmp::Reverse(shared_start(&name)))
    })
}

/// A serde visitor that parses a name without copying it. That matters because every tensor in the
/// worker protocol names its dtype.
pub(crate) struct Parse<T>(pub PhantomData<T>);

impl<T: FromStr<Err = UnknownName>> Visitor<'_> for Parse<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<T, E> {
        name.parse().map_err(E::custom)
    }
}

/// Gives a field-less enum its names, in text and in serde. Parsing ignores case and outer spaces.
macro_rules! named {
    ($type:ident, $what:literal, { $($variant:ident => $name:literal),+ $(,)? }) => {
        named!($type::ALL, $what, { $($variant => $name),+ });
    };
    ($type:ident::$all:ident, $what:literal, { $($variant:ident => $name:literal),+ } $(, $alias:path)?) => {
        impl $type {
            /// Every value, in order. Later releases may add to it.
            pub const $all: &'static [Self] = &[$(Self::$variant),+];

            /// The name used in files and reports.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::names::UnknownName;

            fn from_str(given: &str) -> Result<Self, Self::Err> {
                let all = || Self::$all.iter().copied();
                let find = |name: &str| all().find(|value| value.name() == name);
                if let Some(value) = find(given) {
                    return Ok(value);
                }
                let name = given.trim().to_lowercase();
                let unknown = || $crate::names::UnknownName::new($what, given, all().map(Self::name));
                find(&name).map(Ok)$(.or_else(|| $alias(&name)))?.unwrap_or_else(|| Err(unknown()))
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str($crate::names::Parse(std::marker::PhantomData))
            }
        }
    };
}
pub(crate) use named;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_the_nearest_name_and_lists_a_short_list() {
        let error = UnknownName::new("device", "cdua", ["cpu", "cuda", "metal"]);
        assert_eq!(
            error.to_string(),
            r#"unknown device "cdua"; did you mean "cuda"? (valid: cpu, cuda, metal)"#
        );
    }

    #[test]
    fn a_long_name_is_cut() {
        let error = UnknownName::new("device", &"é".repeat(1 << 20), ["cpu"]);
        assert_eq!(error.given, "é".repeat(LONGEST_NAME));
    }
}
