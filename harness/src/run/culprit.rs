//! Finds the cell after which another fails, by running parts of a worker's past on fresh workers.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use opinfo_core::probe::Prober;
use opinfo_core::{Cell, Family, Finding, Status, SymptomKind};
use opinfo_reports::text::cell_name;

use super::opinion::Inquiry;
use super::probers::prober;
use crate::worker::{Lease, Visit};

/// How often the victim must fail after the culprit, and pass without it. A kernel that fails at
/// random does that at most once in 256 times.
const CONFIRMATIONS: usize = 4;
/// How many other cells are tried in the culprit's stead.
const BYSTANDERS: usize = 16;

pub struct Search<'a> {
    victim: &'a Inquiry<'a>,
    /// The victim's cell on a fresh worker.
    clean: &'a Cell,
    probers: BTreeMap<String, Prober>,
    start: Instant,
    allowed: Duration,
}

impl<'a> Search<'a> {
    /// `None` once the run has had all the searches that it affords.
    pub fn begin(victim: &'a Inquiry<'a>, clean: &'a Cell) -> Option<Self> {
        let allowed = victim.device.pool.doubts().take_search()?;
        Some(Self { victim, clean, probers: BTreeMap::new(), start: Instant::now(), allowed })
    }

    /// Whether a cell of `past` is why the victim came out as `spoiled`. The pool then has its finding.
    pub fn blames_another(
        mut self,
        past: &[Visit],
        spoiled: &Cell,
        lease: &mut Lease<'_>,
    ) -> Result<bool, String> {
        let found = match self.shortest_end(past, lease)? {
            Some(needed) => self.confirm(&past[..past.len() - needed.len()], needed, lease)?,
            None => None,
        };
        Ok(self.conclude(found, spoiled))
    }

    /// Likewise for the victim's own run, after which it came out as `spoiled`.
    pub fn blames_itself(
        mut self,
        past: &[Visit],
        spoiled: &Cell,
        lease: &mut Lease<'_>,
    ) -> Result<bool, String> {
        let itself = [self.victim.visit()];
        let found = self.confirm(past, &itself, lease)?;
        Ok(self.conclude(found, spoiled))
    }

    fn conclude(self, found: Option<&[Visit]>, spoiled: &Cell) -> bool {
        let found = found.filter(|_| !self.is_overdue());
        let mut doubts = self.victim.device.pool.doubts();
        doubts.charge_search(self.start.elapsed());
        let blame = |needed: &[Visit]| (needed[0].clone(), finding(spoiled, needed.len() - 1));
        doubts.culprits.extend(found.map(blame));
        found.is_some()
    }

    /// The first of `needed`, if it is the culprit, and those that must follow it before the victim fails.
    fn confirm<'p>(
        &mut self,
        before: &[Visit],
        needed: &'p [Visit],
        lease: &mut Lease<'_>,
    ) -> Result<Option<&'p [Visit]>, String> {
        let is_enough = needed.len() > 1 && self.spoils(&needed[..1], lease)?;
        let needed = if is_enough { &needed[..1] } else { needed };
        for _ in 0..CONFIRMATIONS {
            if !self.spoils(needed, lease)? || self.spoils(&needed[1..], lease)? {
                return Ok(None);
            }
        }
        // A kernel that reads stale memory fails after any cell, and is itself at fault.
        let bystanders = self.bystanders(before, &needed[0]);
        let is_innocent = !bystanders.is_empty() && self.spoils(&bystanders, lease)?;
        Ok((!is_innocent).then_some(needed))
    }

    /// Cells of other ops that ran before the culprit or, without any, those of the victim's op. None is
    /// known to do damage.
    fn bystanders(&self, before: &[Visit], culprit: &Visit) -> Vec<Visit> {
        let is_harmless = |visit: &Visit| !self.victim.keeps_clear_of(visit);
        let others = before.iter().rev().filter(|visit| visit.op != culprit.op).cloned();
        let others: Vec<Visit> = others.filter(is_harmless).take(BYSTANDERS).collect();
        if !others.is_empty() {
            return others;
        }
        let Inquiry { session, device, op, key: victim, .. } = *self.victim;
        let keys = session.places(&device.settings.name, op).map(|place| place.key());
        let keys = keys.filter(|key| key != victim && (op, key) != (&culprit.op, &culprit.key));
        let siblings = keys.map(|key| Visit { op: op.to_owned(), key });
        siblings.filter(is_harmless).take(BYSTANDERS).collect()
    }

    fn is_overdue(&self) -> bool {
        self.start.elapsed() > self.allowed
    }

    /// The fewest of the latest cells after which the victim fails. Damage is mostly recent.
    fn shortest_end<'p>(
        &mut self,
        past: &'p [Visit],
        lease: &mut Lease<'_>,
    ) -> Result<Option<&'p [Visit]>, String> {
        let latest = |count: usize| &past[past.len() - count..];
        let (mut too_few, mut enough) = (0, 1);
        while !self.spoils(latest(enough), lease)? {
            if enough == past.len() {
                return Ok(None);
            }
            (too_few, enough) = (enough, past.len().min(4 * enough));
        }
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            match self.spoils(latest(middle), lease)? {
                true => enough = middle,
                false => too_few = middle,
            }
        }
        Ok(Some(latest(enough)))
    }

    /// Whether the victim fails on a fresh worker that has run these cells. Once overdue it
    /// never does, which ends the search.
    fn spoils(&mut self, cells: &[Visit], lease: &mut Lease<'_>) -> Result<bool, String> {
        let Inquiry { session, device, expected, .. } = self.victim;
        lease.renew();
        for Visit { op, key } in cells {
            if self.is_overdue() {
                return Ok(false);
            }
            if !self.probers.contains_key(op) {
                let prober = prober(session, &session.claims, &device.settings, op)?;
                self.probers.insert(op.clone(), prober);
            }
            self.probers[op].probe(key.0, &key.1, lease)?;
        }
        let cell = self.victim.again(lease)?;
        let is_refused = |cell: &Cell| cell.status == Status::Refused;
        Ok(expected.fails(&cell) || is_refused(&cell) && !is_refused(self.clean))
    }
}

/// `helpers` is how many cells had to run between the two.
fn finding(spoiled: &Cell, helpers: usize) -> Finding {
    let seen = spoiled.findings.first().map(|finding| format!(": {}", finding.message));
    let message = format!(
        "after it{}, {} in {} is {} in the same worker, though not in a fresh one{}",
        if helpers == 0 { String::new() } else { format!(" and {helpers} more cells") },
        spoiled.op,
        cell_name(spoiled.pass, &spoiled.signature),
        spoiled.status,
        seen.unwrap_or_default(),
    );
    let cause = "damages its worker, so that later cells fail".into();
    let symptom = Some(SymptomKind::Damage);
    Finding { symptom, ..Finding::new(Status::Wrong, Family::Basic, message, cause) }
}
