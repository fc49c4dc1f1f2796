//! The gate's two questions: is each claim true, and is every defect known?
//! Constraints and workarounds are claims too.

mod constraints;
mod growth;
mod stale;
mod workarounds;

use opinfo_core::{Cell, Finding};

pub use constraints::{MissingConstraint, StaleConstraint};
pub use growth::{Growth, Standing};
pub use stale::{Silent, Stale};
pub use workarounds::WorkaroundFault;

use crate::claims::advertised;
use crate::claims::file::{Claims, Known, Machine};
use crate::suite::catalog::Catalog;

/// What a verdict depends on, apart from the claims and the cells.
pub struct Conditions {
    pub catalog: Catalog,
    pub machine: Machine,
    /// Whether the samples are others than the default ones.
    pub reseeded: bool,
    /// Whether a setting left out cells or samples.
    pub narrowed: bool,
    /// Whether some workaround is turned off.
    pub is_native: bool,
    pub blesses: bool,
    /// Whether the project has a `SUPPORT.md`.
    pub keeps_support: bool,
}

impl Conditions {
    /// Whether the run has the default samples and all of them, so that it can tell what is gone.
    pub fn is_default(&self) -> bool {
        !self.reseeded && !self.narrowed
    }

    /// Whether each sample that ran is the call that a default run makes under its name.
    pub fn has_usual_samples(&self) -> bool {
        !self.reseeded && !self.is_native
    }
}

/// Compares cells with claims. Cells are always given in the order of results.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub conditions: &'a Conditions,
    pub claims: &'a Claims,
}

/// Everything that fails the gate.
#[derive(Default)]
pub struct Verdict<'a> {
    pub add: Vec<&'a Cell>,
    pub remove: Vec<&'a Cell>,
    pub defects: Vec<Defect<'a>>,
    pub grown: Vec<Growth<'a>>,
    /// Claimed cells that could not be judged, and that `SUPPORT.md` shows as right.
    pub unjudged: Vec<&'a Cell>,
    /// Cells with a known defect whose samples are not recorded. These alone fail nothing.
    pub unrecorded: Vec<&'a Cell>,
    pub stale: Vec<Stale>,
    pub stale_constraints: Vec<StaleConstraint>,
    /// Each explains some of `defects`.
    pub missing_constraints: Vec<MissingConstraint<'a>>,
    pub workarounds: Vec<WorkaroundFault<'a>>,
}

/// A finding that is not wholly known.
pub struct Defect<'a> {
    pub cell: &'a Cell,
    pub finding: &'a Finding,
    /// Those of its samples that no entry names.
    pub samples: Vec<&'a str>,
}

impl Verdict<'_> {
    pub fn passes(&self) -> bool {
        self.add.is_empty()
            && self.remove.is_empty()
            && self.defects.is_empty()
            && self.grown.is_empty()
            && self.unjudged.is_empty()
            && self.stale.is_empty()
            && !self.faults_declarations()
    }

    /// Whether a constraint or a workaround must change.
    pub fn faults_declarations(&self) -> bool {
        !(self.stale_constraints.is_empty()
            && self.missing_constraints.is_empty()
            && self.workarounds.is_empty())
    }

    /// Whether a defect calls for a constraint that only its author can add, in the code.
    pub fn needs_code(&self, defect: &Defect<'_>, claims: &Claims) -> bool {
        claims.is_in_code(&defect.cell.device, &defect.cell.op)
            && self.missing_constraints.iter().any(|missing| missing.explains(defect))
    }
}

impl Defect<'_> {
    /// What findings that belong together share, on one line.
    pub fn cause(&self) -> String {
        if let Some(&dtype) = self.cell.disclaimed.first() {
            return advertised::not_refused(dtype);
        }
        let texts = [self.finding.cause.trim(), self.finding.message.trim()];
        let text = texts.into_iter().find(|text| !text.is_empty());
        opinfo_reports::text::neutral(text.unwrap_or(self.finding.status.name()))
    }
}

impl<'a> Gate<'a> {
    pub fn judge<'c>(self, cells: &'c [Cell]) -> Verdict<'c> {
        let (stale, workarounds) = (self.stale(cells), self.workaround_faults(cells));
        let mut verdict = Verdict { stale, workarounds, ..Verdict::default() };
        for trial in cells.chunk_by(same_trial) {
            let (device, op) = (&trial[0].device, &trial[0].op);
            let claimed = self.claims.claimed(device, op, &self.conditions.machine);
            let entries = self.entries(device, op);
            let earlier_defects = verdict.defects.len();
            for cell in trial {
                let is_claimed = claimed.contains(&(cell.pass, cell.signature.clone()));
                match cell.works_natively() {
                    Some(true) if !is_claimed => verdict.add.push(cell),
                    // Without the `basic` samples, a refusal says little about the dtype.
                    Some(_) if is_claimed && cell.is_refused_natively() => {
                        verdict.remove.push(cell);
                    }
                    _ => {}
                }
                let looks_right = self.conditions.keeps_support
                    && self.conditions.is_default()
                    && (is_claimed || cell.workaround.is_some())
                    && cell.is_unjudged()
                    && !self.claims.record.is_unjudged(self.conditions.catalog.place(cell));
                verdict.unjudged.extend(looks_right.then_some(cell));
                for finding in self.gating(cell) {
                    if let Err(samples) = self.excuse(&entries, cell, finding) {
                        verdict.defects.push(Defect { cell, finding, samples });
                    }
                    let (growth, is_unrecorded) = self.growth(&entries, cell, finding);
                    verdict.grown.extend(growth);
                    verdict.unrecorded.extend(is_unrecorded.then_some(cell));
                }
            }
            let missing = self.missing_constraints(trial, &verdict.defects[earlier_defects..]);
            verdict.missing_constraints.extend(missing);
            verdict.stale_constraints.extend(self.stale_constraints(trial));
        }
        verdict
    }

    /// Notes in each cell whether it is claimed, and in each finding the entry that excuses it.
    pub fn annotate(self, cells: &mut [Cell]) {
        for trial in cells.chunk_by_mut(same_trial) {
            let (device, op) = (&trial[0].device, &trial[0].op);
            let claimed = self.claims.claimed(device, op, &self.conditions.machine);
            let entries = self.entries(device, op);
            for cell in trial {
                cell.claimed = claimed.contains(&(cell.pass, cell.signature.clone()));
                if let Some(used) = &mut cell.workaround {
                    used.claimed_natively = std::mem::replace(&mut cell.claimed, true);
                }
                for place in 0..cell.findings.len() {
                    let finding = &cell.findings[place];
                    let has_grown = || {
                        self.claims.gates(finding)
                            && self.growth(&entries, cell, finding).0.is_some()
                    };
                    let known = self.excuse(&entries, cell, finding).ok().filter(|_| !has_grown());
                    cell.findings[place].known = known.map(|known| known.reason.clone());
                }
            }
        }
    }

    /// The findings of a cell that must be known.
    pub fn gating(self, cell: &Cell) -> Vec<&Finding> {
        let gates = |finding: &&Finding| finding.is_defect() && self.claims.gates(finding);
        cell.findings.iter().filter(gates).collect()
    }

    /// The known entries that bear on a trial on this machine.
    pub fn entries(self, device: &str, op: &str) -> Vec<&'a Known> {
        let applies = |known: &&Known| {
            known.scope.has_trial(device, op) && known.when.holds(&self.conditions.machine)
        };
        self.claims.known.iter().filter(applies).collect()
    }

    /// The narrowest entry that matches a finding or, if it is not wholly known, the samples left over.
    fn excuse<'c>(
        self,
        entries: &[&'a Known],
        cell: &Cell,
        finding: &'c Finding,
    ) -> Result<&'a Known, Vec<&'c str>> {
        let matching = self.matching(entries, cell, finding);
        let is_known = |sample: &str| matching.iter().any(|known| self.names(known, sample));
        let samples = finding.samples.iter().map(String::as_str);
        let left: Vec<&str> = samples.filter(|sample| !is_known(sample)).collect();
        let narrowest =
            matching.iter().min_by_key(|known| (known.disclaimed, known.samples.is_none()));
        narrowest.copied().filter(|_| left.is_empty()).ok_or(left)
    }

    pub fn matching(self, entries: &[&'a Known], cell: &Cell, finding: &Finding) -> Vec<&'a Known> {
        let place = self.conditions.catalog.place(cell);
        let matches =
            |known: &&Known| known.covers(cell, place) && self.matches(known, cell, finding);
        entries.iter().copied().filter(matches).collect()
    }

    /// Whether an entry matches at least one sample of a finding in its scope.
    fn matches(self, known: &Known, cell: &Cell, finding: &Finding) -> bool {
        let has_family =
            known.families.as_ref().is_none_or(|named| named.contains(&finding.family));
        let mut samples = finding.samples.iter();
        (known.describes(finding) || has_family && self.has_changed_status(known, cell, finding))
            && (finding.samples.is_empty() || samples.any(|sample| self.names(known, sample)))
    }

    /// Other seeds give other samples the same defect, so their names then say nothing.
    fn names(self, known: &Known, sample: &str) -> bool {
        self.conditions.reseeded || known.names_sample(sample)
    }
}

pub fn same_trial(a: &Cell, b: &Cell) -> bool {
    a.op == b.op && a.device == b.device
}
