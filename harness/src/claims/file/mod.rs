//! What a backend claims and which of its defects are known, from its code and its claims file.

mod constraints;
mod entries;
mod node;
mod read;
pub mod record;
mod when;
mod workarounds;

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, DType, Family, Finding, Pass, Signature, Status, SymptomKind};

pub use constraints::OpConstraint;
pub use record::Record;
pub use when::{Machine, When};
pub use workarounds::Workaround;

use crate::suite::catalog::{Catalog, CellKey, Place};
use crate::suite::scope::{Scope, With};
use opinfo_reports::files::with_plain_lines;

/// The version of the claims file that this release reads and writes.
pub const FORMAT: i64 = 1;

/// Everything that the gate compares a run with.
pub struct Claims {
    /// By device and op.
    pub tables: BTreeMap<(String, String), Table>,
    /// In the order of the file.
    pub known: Vec<Known>,
    /// Those of the code, then those of the file.
    pub skips: Vec<Skip>,
    /// In that order too.
    pub constraints: Vec<OpConstraint>,
    /// In that order too.
    pub workarounds: Vec<Workaround>,
    /// The families whose defects must be known.
    pub gate: BTreeSet<Family>,
    pub record: Record,
}

/// The claims of one op on one device.
pub struct Table {
    /// The keys that lead to it in the file, as they are spelled there. `None` is in the code.
    pub keys: Option<Vec<String>>,
    /// `file:line` of its start.
    pub source: String,
    /// `file:line` of each section that it has.
    pub sources: BTreeMap<Section, String>,
    /// What always holds, and then each `also`.
    pub parts: Vec<Part>,
}

/// Claims that hold under one condition.
#[derive(Default)]
pub struct Part {
    pub cells: BTreeSet<CellKey>,
    /// The elements of its `mixed` list, without ops or devices.
    pub mixed: Vec<Scope>,
    pub when: When,
}

/// The three lists in which claims are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Plain,
    Backward,
    Mixed,
}

/// One cause of defects.
#[derive(Debug, Clone)]
pub struct Known {
    pub reason: String,
    pub scope: Scope,
    pub statuses: BTreeSet<Status>,
    pub families: Option<BTreeSet<Family>>,
    pub symptoms: Option<BTreeSet<SymptomKind>>,
    pub samples: Option<BTreeSet<String>>,
    pub sometimes: bool,
    /// Whether it is about whatever happens in dtypes that the device disclaims, in any role.
    pub disclaimed: bool,
    /// Whether the record has some of its samples.
    pub is_recorded: bool,
    pub when: When,
    /// `file:line`
    pub source: String,
}

/// Cells that are not probed.
pub struct Skip {
    pub reason: String,
    pub scope: Scope,
    pub when: When,
}

impl Claims {
    pub fn with_record(mut self, record: Record, catalog: &Catalog) -> Self {
        for known in &mut self.known {
            known.is_recorded = record.has_samples_of(known, catalog);
        }
        Self { record, ..self }
    }

    /// Whether a finding fails the gate unless it is known. Damage is in no one family's samples.
    pub fn gates(&self, finding: &Finding) -> bool {
        self.gate.contains(&finding.family) || is_damage(finding)
    }

    pub fn table(&self, device: &str, op: &str) -> Option<&Table> {
        self.tables.get(&(device.to_owned(), op.to_owned()))
    }

    /// Whether nothing has been said of the library yet.
    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
            && self.known.is_empty()
            && self.constraints.is_empty()
            && self.workarounds.is_empty()
    }

    /// What two runs share if they have the same claims in the code, the same record, and `text`
    /// line for line.
    pub fn digest(&self, text: &str) -> String {
        let mut all = with_plain_lines(text) + &self.record.render();
        for ((device, op), table) in self.tables.iter().filter(|(_, table)| table.keys.is_none()) {
            let cells = table.parts[0].cells.iter();
            all.extend(
                cells.map(|(pass, signature)| format!("\n{device} {op} {pass} {signature}")),
            );
        }
        // FNV-1a: parts may be built with different releases of Rust, whose hashers may differ.
        let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        format!("{:016x}", all.bytes().fold(0xcbf2_9ce4_8422_2325, step))
    }

    /// Whether anything is claimed on a device, natively or by a workaround.
    pub fn names_device(&self, device: &str) -> bool {
        self.tables.keys().any(|(claimed, _)| claimed == device)
            || self.workarounds.iter().any(|workaround| workaround.devices.contains(device))
    }

    pub fn is_in_code(&self, device: &str, op: &str) -> bool {
        self.table(device, op).is_some_and(|table| table.keys.is_none())
    }

    /// The cells of a trial that are claimed on this machine.
    pub fn claimed(&self, device: &str, op: &str, machine: &Machine) -> BTreeSet<&CellKey> {
        let parts = self.table(device, op).into_iter().flat_map(|table| &table.parts);
        parts.filter(|part| part.when.holds(machine)).flat_map(|part| &part.cells).collect()
    }

    /// Why a cell is not probed on this machine.
    pub fn skip_reason(&self, place: Place<'_>, machine: &Machine) -> Option<&str> {
        let applies = |skip: &&Skip| skip.scope.contains(place) && skip.when.holds(machine);
        self.skips.iter().find(applies).map(|skip| &*skip.reason)
    }
}

impl Section {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Backward, Self::Mixed];

    pub fn of(pass: Pass, signature: &Signature) -> Self {
        match pass {
            _ if !signature.with.is_empty() => Self::Mixed,
            Pass::Forward => Self::Plain,
            Pass::Backward => Self::Backward,
        }
    }

    /// Its key in the file, which is also its method in the code.
    pub fn key(self) -> &'static str {
        match self {
            Self::Plain => "dtypes",
            Self::Backward => "backward",
            Self::Mixed => "mixed",
        }
    }
}

impl Known {
    /// The entry that covers every cell with one of these dtypes, where a device disclaims it.
    pub fn of_disclaimed(
        reason: String,
        devices: Option<BTreeSet<String>>,
        dtypes: BTreeSet<DType>,
    ) -> Self {
        let passes = Pass::ALL.iter().copied().collect();
        Self {
            reason,
            scope: Scope { passes, with: With::Any, dtypes: Some(dtypes), devices, ops: None },
            statuses: Status::ALL.iter().copied().collect(),
            families: None,
            symptoms: None,
            samples: None,
            sometimes: false,
            disclaimed: true,
            is_recorded: false,
            when: When::default(),
            source: String::new(),
        }
    }

    /// Whether every run must show it. Damage shows only if another cell follows in the same worker.
    pub fn is_certain(&self) -> bool {
        !self.sometimes && !self.names_damage()
    }

    /// Whether its samples fail alike in every run, so that they can be recorded.
    pub fn is_steady(&self) -> bool {
        !self.sometimes && !self.disclaimed
    }

    pub fn names_damage(&self) -> bool {
        self.symptoms.as_ref().is_some_and(|named| named.contains(&SymptomKind::Damage))
    }

    pub fn covers(&self, cell: &Cell, place: Place<'_>) -> bool {
        match self.disclaimed {
            true => self.disclaimed_units(cell).next().is_some(),
            false => self.scope.contains(place),
        }
    }

    /// The smallest part of the entry that holds a cell, and can be stale.
    pub fn unit(&self, place: Place<'_>) -> Scope {
        let unit = self.scope.unit(place);
        if self.disclaimed { Scope { passes: self.scope.passes.clone(), ..unit } } else { unit }
    }

    /// The units of a `disclaimed` entry that a cell counts for, by its data or by a role.
    pub fn disclaimed_units(&self, cell: &Cell) -> impl Iterator<Item = Scope> {
        let is_named = |dtype: &&DType| {
            self.scope.has_trial(&cell.device, &cell.op)
                && self.scope.dtypes.as_ref().is_some_and(|dtypes| dtypes.contains(dtype))
        };
        cell.disclaimed.iter().filter(is_named).map(|&dtype| Scope {
            dtypes: Some([dtype].into()),
            devices: self.scope.devices.as_ref().map(|_| [cell.device.clone()].into()),
            ..self.scope.clone()
        })
    }

    /// Whether it names the status, the family and any symptom of a finding. Damage reaches other
    /// cells, so an entry for wrong results does not excuse it unasked.
    pub fn describes(&self, finding: &Finding) -> bool {
        let symptom = self.symptoms.as_ref().zip(finding.symptom);
        finding.is_defect()
            && self.statuses.contains(&finding.status)
            && self.families.as_ref().is_none_or(|families| families.contains(&finding.family))
            && symptom.is_none_or(|(named, symptom)| named.contains(&symptom))
            && (!is_damage(finding) || self.names_damage() || self.disclaimed)
    }

    pub fn names_sample(&self, sample: &str) -> bool {
        self.samples.as_ref().is_none_or(|patterns| patterns.iter().any(|p| fits(p, sample)))
    }
}

fn is_damage(finding: &Finding) -> bool {
    finding.symptom == Some(SymptomKind::Damage)
}

/// Whether a name fits a pattern in which `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    let after = |text: Option<_>, piece| Some(str::split_once(text?, piece)?.1);
    middle.split('*').fold(between, after).is_some()
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_star_stands_for_any_text() {
        for pattern in ["ones-4096", "*", "ones*", "*4096", "o*-*6", "**", "ones-4096*"] {
            assert!(fits(pattern, "ones-4096"), "{pattern}");
        }
        for pattern in ["ones", "*ones", "ones-4096*6", "o*4*-*", ""] {
            assert!(!fits(pattern, "ones-4096"), "{pattern}");
        }
    }
}
