//! The names of the `OPINFO_*` variables. docs/reference/running.md says what each one does.

use std::fmt;

/// What the name of every variable starts with.
pub const PREFIX: &str = "OPINFO_";

/// An environment variable that opinfo reads. It displays as its full name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    Bless,
    Out,
    Require,
    Claims,
    Tags,
    Seed,
    Effort,
    Quick,
    DTypes,
    Families,
    Workers,
    Timeout,
    Sample,
    Without,
    StartTimeout,
    Shard,
}

/// Each variable with its name after the prefix.
pub const NAMES: [(Variable, &str); 16] = [
    (Variable::Bless, "BLESS"),
    (Variable::Out, "OUT"),
    (Variable::Require, "REQUIRE"),
    (Variable::Claims, "CLAIMS"),
    (Variable::Tags, "TAGS"),
    (Variable::Seed, "SEED"),
    (Variable::Effort, "EFFORT"),
    (Variable::Quick, "QUICK"),
    (Variable::DTypes, "DTYPES"),
    (Variable::Families, "FAMILIES"),
    (Variable::Workers, "WORKERS"),
    (Variable::Timeout, "TIMEOUT"),
    (Variable::Sample, "SAMPLE"),
    (Variable::Without, "WITHOUT"),
    (Variable::StartTimeout, "START_TIMEOUT"),
    (Variable::Shard, "SHARD"),
];

impl Variable {
    /// The variables that leave out cells, samples or workarounds, and so make a run partial.
    pub const NARROWING: [Self; 5] =
        [Self::DTypes, Self::Families, Self::Quick, Self::Sample, Self::Without];

    /// Finds a variable by its name after the prefix.
    pub fn named(name: &str) -> Option<Self> {
        NAMES.into_iter().find(|(_, known)| *known == name).map(|(variable, _)| variable)
    }

    /// The variable that an unknown name probably misspells. A name that is far from all of ours
    /// may be the user's own.
    pub fn misspelled_as(name: &str) -> Option<Self> {
        let distance = |known| strsim::damerau_levenshtein(&name.to_uppercase(), known);
        let (variable, nearest) = NAMES.into_iter().min_by_key(|(_, known)| distance(known))?;
        // opinfo itself sets `OPINFO_WORKER` for its workers.
        (name != "WORKER" && distance(nearest) <= (nearest.len() + 1) / 3).then_some(variable)
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, name) = NAMES.iter().find(|(variable, _)| variable == self).ok_or(fmt::Error)?;
        write!(f, "{PREFIX}{name}")
    }
}
