//! Conditions that limit claims, known entries and skips to some machines.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{ARCH, OS};
use std::fmt;

use super::node::Node;
use crate::suite::catalog::resolve;

const SYSTEMS: &[&str] = &[
    "linux",
    "macos",
    "windows",
    "android",
    "ios",
    "freebsd",
    "netbsd",
    "openbsd",
    "dragonfly",
    "illumos",
    "solaris",
    "aix",
];
const ARCHITECTURES: &[&str] = &[
    "x86_64",
    "aarch64",
    "x86",
    "arm",
    "riscv32",
    "riscv64",
    "powerpc",
    "powerpc64",
    "s390x",
    "loongarch64",
    "mips",
    "mips64",
    "sparc64",
];

/// What conditions are tested against.
pub struct Machine {
    pub os: String,
    pub arch: String,
    pub profile: &'static str,
    pub tags: BTreeSet<String>,
}

/// For each of its keys, the values of which one must apply. Without keys it always holds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct When(BTreeMap<&'static str, BTreeSet<String>>);

impl When {
    pub(super) fn read(node: Option<Node<'_>>) -> Result<Self, String> {
        let Some(node) = node else { return Ok(Self::default()) };
        let fields = node.fields(&["os", "arch", "profile", "tag"])?;
        let closed = [
            ("os", SYSTEMS, OS),
            ("arch", ARCHITECTURES, ARCH),
            ("profile", &["dev", "release"][..], "dev"),
        ];
        let mut when = BTreeMap::new();
        for (key, usual, present) in closed {
            let valid: BTreeSet<&str> = usual.iter().copied().chain([present]).collect();
            let parse = |name: &str| resolve(key, name, &valid).map(|name| [name.to_owned()]);
            when.extend(fields.list(key, parse)?.map(|values| (key, values)));
        }
        let tag = |name: &str| match name.trim() {
            tag if tag.is_empty() || tag.contains([',', ' ']) => {
                Err(format!("{name:?} cannot be a tag: OPINFO_TAGS is split at commas and spaces"))
            }
            tag => Ok([tag.to_lowercase()]),
        };
        when.extend(fields.list("tag", tag)?.map(|tags| ("tag", tags)));
        Ok(Self(when))
    }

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

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clause = |(key, values): (_, &BTreeSet<String>)| {
            format!("{key} is {}", Vec::from_iter(values.iter().cloned()).join(" or "))
        };
        f.write_str(&self.0.iter().map(clause).collect::<Vec<_>>().join(" and "))
    }
}
