//! What blessing saw: which samples of the known defects fail and how badly, and which claimed cells
//! could not be judged. It stands in a generated file beside the claims file.

mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use opinfo_core::{Family, Severity};

use super::Known;
use crate::suite::catalog::{Catalog, CellKey, Place};

/// The content of the record file.
#[derive(Clone, Default, PartialEq)]
pub struct Record {
    /// A trial has a section once it was blessed, even if nothing failed in it.
    pub sections: BTreeMap<Heading, Section>,
}

/// The trial that a section is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Heading {
    pub device: String,
    pub op: String,
    /// The `when` of the entries that excuse its samples, in words. It is empty for those without.
    pub when: String,
}

#[derive(Clone, Default, PartialEq)]
pub struct Section {
    /// By cell and family, and then by the sample's name.
    pub failing: BTreeMap<(CellKey, Family), BTreeMap<String, Severity>>,
    pub unjudged: BTreeSet<CellKey>,
}

impl Heading {
    pub fn new(device: &str, op: &str, when: String) -> Self {
        Self { device: device.to_owned(), op: op.to_owned(), when }
    }
}

impl Record {
    /// `claims.record` for `claims.toml`.
    pub fn path(claims: &Path) -> PathBuf {
        match claims.extension().is_some_and(|extension| extension == "toml") {
            true => claims.with_extension("record"),
            false => claims.with_added_extension("record"),
        }
    }

    pub fn is_unjudged(&self, place: Place<'_>) -> bool {
        let section = self.sections.get(&Heading::new(place.device, place.op, String::new()));
        section.is_some_and(|section| section.unjudged.contains(&place.key()))
    }

    /// Whether it has some sample that an entry excuses. It has none of an entry that someone has
    /// written since the last blessing.
    pub fn has_samples_of(&self, known: &Known, catalog: &Catalog) -> bool {
        let when = known.when.to_string();
        let mut sections = self.sections.iter().filter(|(heading, _)| {
            heading.when == when && known.scope.has_trial(&heading.device, &heading.op)
        });
        sections.any(|(Heading { device, op, .. }, section)| {
            let op_has_plain = catalog.ops.get(op).is_none_or(|op| op.has_plain);
            section.failing.iter().any(|(((pass, signature), family), samples)| {
                known.scope.contains(Place { device, op, pass: *pass, signature, op_has_plain })
                    && known.families.as_ref().is_none_or(|families| families.contains(family))
                    && samples.iter().any(|(name, severity)| {
                        known.statuses.contains(&severity.status) && known.names_sample(name)
                    })
            })
        })
    }
}
