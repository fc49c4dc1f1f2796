//! Gathers all that a backend states, and answers questions about it.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Family, Finding, SymptomKind};
use opinfo_reports::files::with_plain_lines;

use super::entries::{ConstraintEntry, RuleEntry, SkipEntry, WorkaroundEntry};
use super::known::KnownEntry;
use super::table::ClaimTable;
use super::when::Machine;
use crate::claims::record::{Record, render_record};
use crate::suite::{Catalog, CellId, CellKey};

/// Everything that the gate compares a run with.
///
/// Each list has the entries of the code first, and then those of the file in the file's order.
#[derive(Default)]
pub struct Claims {
    /// The key is the device and the op.
    pub tables: BTreeMap<(String, String), ClaimTable>,
    pub rules: Vec<RuleEntry>,
    pub known: Vec<KnownEntry>,
    pub skips: Vec<SkipEntry>,
    pub constraints: Vec<ConstraintEntry>,
    pub workarounds: Vec<WorkaroundEntry>,
    /// The families in which every defect needs a known entry. It is the key `gate` in the file.
    pub gated_families: BTreeSet<Family>,
    pub record: Record,
}

impl Claims {
    /// Attaches a record, and notes which known entries have samples in it.
    pub fn with_record(mut self, record: Record, catalog: &Catalog) -> Self {
        for known in &mut self.known {
            known.is_recorded = known.has_samples_in(&record, catalog);
        }
        Self { record, ..self }
    }

    /// Whether a finding is subject to the gate. Damage to a worker always is, because it affects
    /// the samples of every family.
    pub fn gates(&self, finding: &Finding) -> bool {
        self.gated_families.contains(&finding.family)
            || finding.symptom == Some(SymptomKind::Damage)
    }

    pub fn table(&self, device: &str, op: &str) -> Option<&ClaimTable> {
        self.tables.get(&(device.to_owned(), op.to_owned()))
    }

    /// Whether nothing but skips and conventions is stated, as before a backend's first blessing.
    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
            && self.known.is_empty()
            && self.constraints.is_empty()
            && self.workarounds.is_empty()
    }

    /// A hash of the claims file's text, the record and the claims in the code. The parts of a
    /// split run can be merged only if their hashes are equal.
    pub fn digest(&self, file_text: &str) -> String {
        let mut all = with_plain_lines(file_text) + &render_record(&self.record);
        for ((device, op), table) in self.tables.iter().filter(|(_, table)| table.is_in_code()) {
            for (pass, signature) in &table.always.cells {
                all += &format!("\n{device} {op} {pass} {signature}");
            }
        }
        // This is FNV-1a. The standard hasher may differ between the Rust releases of the parts.
        let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        format!("{:016x}", all.bytes().fold(0xcbf2_9ce4_8422_2325, step))
    }

    /// Whether anything is claimed on a device, directly or by a workaround.
    pub fn names_device(&self, device: &str) -> bool {
        self.tables.keys().any(|(claimed, _)| claimed == device)
            || self.workarounds.iter().any(|entry| entry.devices.contains(device))
    }

    /// Whether the claims of a trial are made in the code, where blessing cannot change them.
    pub fn is_in_code(&self, device: &str, op: &str) -> bool {
        self.table(device, op).is_some_and(ClaimTable::is_in_code)
    }

    /// The cells of a trial that are claimed on this machine.
    pub fn claimed(&self, device: &str, op: &str, machine: &Machine) -> BTreeSet<&CellKey> {
        let sets = self.table(device, op).into_iter().flat_map(ClaimTable::sets);
        sets.filter(|set| set.when.holds(machine)).flat_map(|set| &set.cells).collect()
    }

    /// The reason of the first skip that leaves out a cell on this machine.
    pub fn skip_reason(&self, id: CellId<'_>, machine: &Machine) -> Option<&str> {
        let applies = |skip: &&SkipEntry| skip.scope.contains(id) && skip.when.holds(machine);
        self.skips.iter().find(applies).map(|skip| &*skip.reason)
    }
}
