//! Conditions that limit claims, known entries and skips to some machines.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The facts that conditions are tested against.
#[derive(Clone)]
pub struct Machine {
    pub os: String,
    pub arch: String,
    pub profile: &'static str,
    /// The words in `OPINFO_TAGS`.
    pub tags: BTreeSet<String>,
}

/// A condition such as `when = { os = ["linux", "macos"], profile = "dev" }`.
///
/// It holds if the machine has one of the listed values for every key. The keys are `os`, `arch`,
/// `profile` and `tag`. The default has no keys, and always holds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct When(pub BTreeMap<&'static str, BTreeSet<String>>);

impl When {
    pub fn is_always(&self) -> bool {
        self.0.is_empty()
    }

    pub fn holds(&self, machine: &Machine) -> bool {
        self.0.iter().all(|(&key, values)| match key {
            "os" => values.contains(&machine.os),
            "arch" => values.contains(&machine.arch),
            "profile" => values.contains(machine.profile),
            _ => !values.is_disjoint(&machine.tags),
        })
    }
}

/// Gives "os is linux or macos and profile is dev". Record files store this text in their headings,
/// so it must not change.
impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clause = |(key, values): (_, &BTreeSet<String>)| {
            format!("{key} is {}", Vec::from_iter(values.iter().cloned()).join(" or "))
        };
        f.write_str(&self.0.iter().map(clause).collect::<Vec<_>>().join(" and "))
    }
}
