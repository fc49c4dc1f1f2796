//! A `[[known]]` entry, and which cells, findings and samples it describes.

use std::collections::BTreeSet;

use opinfo_core::{Cell, DType, Family, Finding, Status, SymptomKind};

use super::when::When;
use crate::claims::record::{Record, SectionKey};
use crate::suite::{Catalog, CellId, Scope};

/// One cause of defects. It excuses the findings that match all of its fields, and a field that is
/// `None` matches anything.
#[derive(Debug, Clone)]
pub struct KnownEntry {
    pub reason: String,
    /// The library's own word that it means to behave so. Reports then show a difference.
    pub intended: Option<String>,
    pub scope: Scope,
    pub statuses: BTreeSet<Status>,
    pub families: Option<BTreeSet<Family>>,
    pub symptoms: Option<BTreeSet<SymptomKind>>,
    /// Names of samples, in which `*` stands for any text.
    pub samples: Option<BTreeSet<String>>,
    /// Whether the defect shows only in some runs.
    pub sometimes: bool,
    /// Whether the entry excuses everything that happens in dtypes which the device says it does
    /// not support. Such a dtype may be that of the data or of any role.
    pub disclaimed: bool,
    /// Whether the record has some of the entry's samples. It is false for an entry that was
    /// written after the last blessing.
    pub is_recorded: bool,
    pub when: When,
    /// The `file:line` of the entry.
    pub source: String,
}

impl KnownEntry {
    /// An entry that excuses every finding with one of these statuses in a scope.
    pub fn new(reason: String, scope: Scope, statuses: BTreeSet<Status>) -> Self {
        Self {
            reason,
            intended: None,
            scope,
            statuses,
            families: None,
            symptoms: None,
            samples: None,
            sometimes: false,
            disclaimed: false,
            is_recorded: false,
            when: When::default(),
            source: String::new(),
        }
    }

    /// An entry with `disclaimed = true`.
    pub fn for_disclaimed(
        reason: String,
        devices: Option<BTreeSet<String>>,
        dtypes: BTreeSet<DType>,
    ) -> Self {
        let scope = Scope { devices, ..Scope::of_dtypes(dtypes) };
        Self { disclaimed: true, ..Self::new(reason, scope, Status::ALL.iter().copied().collect()) }
    }

    /// Whether every run must show the defect, so that its absence makes the entry stale. Damage
    /// shows only if another cell happens to follow on the same worker.
    pub fn can_be_stale(&self) -> bool {
        !self.sometimes && !self.names_damage()
    }

    /// Whether the same samples fail in every run, so that the record can list them.
    pub fn can_be_recorded(&self) -> bool {
        !self.sometimes && !self.disclaimed
    }

    pub fn names_damage(&self) -> bool {
        self.symptoms.as_ref().is_some_and(|symptoms| symptoms.contains(&SymptomKind::Damage))
    }

    pub fn names_family(&self, family: Family) -> bool {
        self.families.as_ref().is_none_or(|families| families.contains(&family))
    }

    pub fn names_sample(&self, sample: &str) -> bool {
        let matches = |pattern: &String| matches_pattern(pattern, sample);
        self.samples.as_ref().is_none_or(|patterns| patterns.iter().any(matches))
    }

    pub fn covers(&self, cell: &Cell, id: CellId<'_>) -> bool {
        match self.disclaimed {
            true => self.disclaimed_units(cell).next().is_some(),
            false => self.scope.contains(id),
        }
    }

    /// Whether the entry names the status, the family and the symptom of a finding.
    ///
    /// Damage affects other cells too, so an entry must name that symptom to excuse it.
    pub fn describes(&self, finding: &Finding) -> bool {
        let symptoms = self.symptoms.as_ref().zip(finding.symptom);
        let is_damage = finding.symptom == Some(SymptomKind::Damage);
        finding.is_defect()
            && self.statuses.contains(&finding.status)
            && self.names_family(finding.family)
            && symptoms.is_none_or(|(named, symptom)| named.contains(&symptom))
            && (!is_damage || self.names_damage() || self.disclaimed)
    }

    /// The unit of the entry's scope that contains a cell. A unit of a `disclaimed` entry spans
    /// both passes.
    pub fn unit_of(&self, id: CellId<'_>) -> Scope {
        let unit = self.scope.unit_of(id);
        if self.disclaimed { Scope { passes: self.scope.passes.clone(), ..unit } } else { unit }
    }

    /// The units of a `disclaimed` entry that a cell belongs to: one for each of the cell's
    /// disclaimed dtypes that the entry lists.
    pub fn disclaimed_units(&self, cell: &Cell) -> impl Iterator<Item = Scope> {
        let is_listed = |dtype: &&DType| {
            self.scope.has_trial(&cell.device, &cell.op)
                && self.scope.dtypes.as_ref().is_some_and(|dtypes| dtypes.contains(dtype))
        };
        cell.disclaimed.iter().filter(is_listed).map(|&dtype| Scope {
            dtypes: Some([dtype].into()),
            devices: self.scope.devices.as_ref().map(|_| [cell.device.clone()].into()),
            ..self.scope.clone()
        })
    }

    /// Whether the record lists some sample that this entry excuses.
    pub(super) fn has_samples_in(&self, record: &Record, catalog: &Catalog) -> bool {
        let when = self.when.to_string();
        let mut sections = record
            .sections
            .iter()
            .filter(|(key, _)| key.when == when && self.scope.has_trial(&key.device, &key.op));
        sections.any(|(SectionKey { device, op, .. }, section)| {
            section.failing.iter().any(|(((pass, signature), family), samples)| {
                self.scope.contains(catalog.id(device, op, *pass, signature))
                    && self.names_family(*family)
                    && samples.iter().any(|(sample, severity)| {
                        self.statuses.contains(&severity.status) && self.names_sample(sample)
                    })
            })
        })
    }
}

/// Whether a name matches a pattern in which `*` stands for any text.
fn matches_pattern(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    let after = |text: Option<_>, piece| Some(str::split_once(text?, piece)?.1);
    middle.split('*').fold(between, after).is_some()
}

#[cfg(test)]
mod tests {
    use super::matches_pattern;

    #[test]
    fn a_star_stands_for_any_text() {
        for pattern in ["ones-4096", "*", "ones*", "*4096", "o*-*6", "**", "ones-4096*"] {
            assert!(matches_pattern(pattern, "ones-4096"), "{pattern}");
        }
        for pattern in ["ones", "*ones", "ones-4096*6", "o*4*-*", ""] {
            assert!(!matches_pattern(pattern, "ones-4096"), "{pattern}");
        }
    }
}
