//! What the claims expect of one trial's cells, as far as that changes how the cells are probed.

use std::slice;

use opinfo_core::{Cell, Finding, Status};

use crate::claims::gate::{AdvertisedDTypes, Gate};
use crate::claims::model::KnownEntry;
use crate::config::Settings;
use crate::run::setup::OpenDevice;
use crate::suite::{CellId, CellKey, cell_key};
use crate::worker::OpCell;

/// The claims and known entries that bear on one trial.
pub struct Expected<'a> {
    pub advertised: AdvertisedDTypes<'a>,
    /// Whether claims are about to be written from this run, by blessing or after a first run.
    pub decides_claims: bool,
    /// Whether the smallest inputs are written whole, as they are in a run of one cell.
    pub saves_inputs: bool,
    gate: Gate<'a>,
    device: &'a str,
    op: &'a str,
    /// The trial's entries that hold on this machine.
    entries: Vec<&'a KnownEntry>,
    /// The trial's entries for hangs that occur in every run.
    known_hangs: Vec<&'a KnownEntry>,
    /// The entries of any trial for cells that damage their worker.
    known_damage: Vec<&'a KnownEntry>,
}

impl<'a> Expected<'a> {
    pub fn new(gate: Gate<'a>, settings: &Settings, device: &'a OpenDevice, op: &'a str) -> Self {
        let supports = &device.pool.facts().supports;
        let device = &*device.settings.name;
        let known = || gate.claims.known.iter().filter(|known| known.when.holds(gate.machine()));
        // A known hang gets a shorter time limit, but not while blessing: only the full limit tells
        // a kernel that still hangs from one that has become merely slow.
        let shortens_hangs = settings.bless.is_none() && settings.timeout.is_none();
        let always_hangs = |known: &&KnownEntry| {
            known.statuses.first() == Some(&Status::Hung)
                && !known.sometimes
                && !known.disclaimed
                && known.scope.has_trial(device, op)
        };
        let traits = &gate.catalog().ops[op].traits;
        Self {
            advertised: AdvertisedDTypes { supports, traits, claimed: gate.claimed(device, op) },
            decides_claims: settings.bless.is_some() || gate.claims.is_empty(),
            saves_inputs: settings.only_cell.is_some(),
            gate,
            device,
            op,
            entries: gate.entries_for(device, op),
            known_hangs: known().filter(|known| shortens_hangs && always_hangs(known)).collect(),
            known_damage: known().filter(|known| known.names_damage()).collect(),
        }
    }

    /// Whether a cell is known to hang, and need not be given the full time limit.
    pub fn hangs(&self, key: &CellKey) -> bool {
        self.known_hangs.iter().any(|known| known.scope.contains(self.id_of(key)))
    }

    /// The recorded paths that a finding of a cell may follow to its smallest input.
    pub fn shrink_paths(&self, key: &CellKey, finding: &Finding) -> Vec<String> {
        self.gate.shrink_paths(&self.entries, self.id_of(key), finding)
    }

    /// Whether a known entry says that this trial must not use a worker that has run `earlier`.
    pub fn is_damaged_after(&self, earlier: &OpCell) -> bool {
        self.known_damage.iter().any(|known| match earlier.op == self.op {
            true => known.scope.contains(self.id_of(&earlier.key)),
            false => known.scope.has_trial(self.device, &earlier.op),
        })
    }

    /// Whether a cell has a defect that is not known, or is refused although it is claimed.
    pub fn fails_gate(&self, cell: &Cell) -> bool {
        if cell.is_refused_natively() && self.advertised.claimed.contains(&cell_key(cell)) {
            return true;
        }
        let is_gated =
            |finding: &Finding| finding.status.is_defect() && self.gate.claims.gates(finding);
        if !cell.findings.iter().any(is_gated) {
            return false;
        }
        let mut cell = cell.clone();
        self.advertised.check(slice::from_mut(&mut cell));
        self.gate.annotate(slice::from_mut(&mut cell));
        cell.findings.iter().any(|finding| is_gated(finding) && finding.known.is_none())
    }

    fn id_of<'k>(&'k self, (pass, signature): &'k CellKey) -> CellId<'k> {
        self.gate.catalog().id(self.device, self.op, *pass, signature)
    }
}
