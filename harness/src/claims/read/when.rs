//! Reads the key `when`.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{ARCH, OS};

use super::error::{ClaimsError, ClaimsProblem};
use super::node::Fields;
use crate::claims::model::When;
use crate::suite::find_name;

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

/// Reads the condition of an entry. An entry without one holds on every machine.
pub fn read_when(entry: &Fields<'_>) -> Result<When, ClaimsError> {
    let Some(node) = entry.get("when") else { return Ok(When::default()) };
    let fields = node.fields(&["os", "arch", "profile", "tag"])?;
    // The running system is always valid, even if the lists above lack it.
    let valid_values = [
        ("os", [SYSTEMS, &[OS]].concat()),
        ("arch", [ARCHITECTURES, &[ARCH]].concat()),
        ("profile", vec!["dev", "release"]),
    ];
    let mut when = BTreeMap::new();
    for (key, valid) in valid_values {
        let valid = BTreeSet::from_iter(valid);
        let parse = |name: &str| find_name(key, name, &valid).map(|name| [name.to_owned()]);
        when.extend(fields.names(key, parse)?.map(|values| (key, values)));
    }
    when.extend(fields.names("tag", parse_tag)?.map(|tags| ("tag", tags)));
    Ok(When(when))
}

fn parse_tag(name: &str) -> Result<[String; 1], Box<ClaimsProblem>> {
    let tag = name.trim();
    if tag.is_empty() || tag.contains([',', ' ']) {
        return Err(ClaimsProblem::InvalidTag { tag: name.to_owned() }.into());
    }
    Ok([tag.to_lowercase()])
}
