//! What the claims expect of one trial's cells, as far as that bears on how they are probed.

use std::slice;

use opinfo_core::{Cell, Finding, Status};

use super::Session;
use super::devices::OpenDevice;
use crate::claims::advertised::Advertised;
use crate::claims::file::Known;
use crate::suite::catalog::{CellKey, Place};
use crate::worker::Visit;

pub struct Expected<'a> {
    pub advertised: Advertised<'a>,
    session: &'a Session,
    device: &'a str,
    op: &'a str,
    /// The trial's entries for hangs that always occur.
    hangs: Vec<&'a Known>,
    /// The entries for damage, of any trial.
    damage: Vec<&'a Known>,
}

impl<'a> Expected<'a> {
    pub fn new(session: &'a Session, open: &'a OpenDevice, op: &'a str) -> Self {
        let (device, machine) = (&*open.settings.name, &session.conditions.machine);
        let (mut hangs, mut damage) = (Vec::new(), Vec::new());
        // Only the whole limit tells a hang that was mended from a kernel that is slow.
        let is_hasty = session.settings.bless.is_none() && session.settings.timeout.is_none();
        for known in &session.claims.known {
            if known.names_damage() {
                damage.push(known);
            }
            if is_hasty && known.statuses.first() == Some(&Status::Hung) {
                hangs.push(known);
            }
        }
        damage.retain(|known| known.when.holds(machine));
        hangs.retain(|known| !known.sometimes && !known.disclaimed && known.when.holds(machine));
        hangs.retain(|known| known.scope.has_trial(device, op));
        let advertised = Advertised {
            supports: &open.pool.facts().supports,
            group: session.catalog().ops[op].group,
            claimed: session.claims.claimed(device, op, machine),
        };
        Self { advertised, session, device, op, hangs, damage }
    }

    pub fn hangs(&self, key: &CellKey) -> bool {
        self.hangs.iter().any(|known| known.scope.contains(self.place(self.op, key)))
    }

    /// Whether a known entry says that a worker is not to be trusted with this trial after a cell.
    pub fn is_damaged_after(&self, last: &Visit) -> bool {
        self.damage.iter().any(|known| match last.op == self.op {
            true => known.scope.contains(self.place(&last.op, &last.key)),
            false => known.scope.has_trial(self.device, &last.op),
        })
    }

    /// Whether this run is to show which dtypes should be claimed.
    pub fn lacks_claims(&self) -> bool {
        self.session.settings.bless.is_some() || self.session.claims.is_empty()
    }

    /// Whether a cell has a defect that is not known, or is refused though it is claimed.
    pub fn fails(&self, cell: &Cell) -> bool {
        let key = || (cell.pass, cell.signature.clone());
        if cell.is_refused_natively() && self.advertised.claimed.contains(&key()) {
            return true;
        }
        let gates =
            |finding: &Finding| finding.status.is_defect() && self.session.claims.gates(finding);
        cell.findings.iter().any(gates) && {
            let mut cell = cell.clone();
            self.advertised.check(slice::from_mut(&mut cell));
            self.session.gate().annotate(slice::from_mut(&mut cell));
            cell.findings.iter().any(|finding| gates(finding) && finding.known.is_none())
        }
    }

    fn place<'p>(&'p self, op: &'p str, (pass, signature): &'p CellKey) -> Place<'p> {
        let op_has_plain = self.session.catalog().ops[op].has_plain;
        Place { device: self.device, op, pass: *pass, signature, op_has_plain }
    }
}
