//! Finds the cell after which another fails, by running parts of a worker's past on fresh workers.

use std::collections::BTreeMap;
use std::time::Instant;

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
    deadline: Instant,
}

impl<'a> Search<'a> {
    pub fn new(victim: &'a Inquiry<'a>, clean: &'a Cell) -> Self {
        Self { victim, clean, probers: BTreeMap::new(), deadline: Instant::now() }
    }

    /// Whether a cell of `past` is why the victim came out as `spoiled`. The pool then has its finding.
    pub fn blames_another(
        mut self,
        past: &[Visit],
        spoiled: &Cell,
        lease: &mut Lease<'_>,
    ) -> Result<bool, String> {
        let pool = &self.victim.device.pool;
        if past.is_empty() {
            return Ok(false);
        }
        let Some(allowed) = pool.doubts().take_search() else {
            return Ok(!pool.doubts().culprits.is_empty());
        };
        let start = Instant::now();
        self.deadline = start + allowed;
        let found = self.culprit(past, lease)?.filter(|_| !self.is_overdue());
        let mut doubts = pool.doubts();
        doubts.charge_search(start.elapsed());
        let blame = |needed: &[Visit]| (needed[0].clone(), finding(spoiled, needed.len() - 1));
        doubts.culprits.extend(found.map(blame));
        Ok(found.is_some())
    }

    /// The culprit, and the cells that must follow it before the victim fails.
    fn culprit<'p>(
        &mut self,
        past: &'p [Visit],
        lease: &mut Lease<'_>,
    ) -> Result<Option<&'p [Visit]>, String> {
        let Some(needed) = self.shortest_end(past, lease)? else { return Ok(None) };
        let bystanders = self.bystanders(&past[..past.len() - needed.len()], &needed[0]);
        let needed = if self.spoils(&needed[..1], lease)? { &needed[..1] } else { needed };
        for _ in 0..CONFIRMATIONS {
            if !self.spoils(needed, lease)? || self.spoils(&needed[1..], lease)? {
                return Ok(None);
            }
        }
        // A kernel that reads stale memory fails after any cell, and is itself at fault.
        let is_innocent = !bystanders.is_empty() && self.spoils(&bystanders, lease)?;
        Ok((!is_innocent).then_some(needed))
    }

    /// Cells of other ops that ran before the culprit or, without any, those of the victim's op.
    fn bystanders(&self, before: &[Visit], culprit: &Visit) -> Vec<Visit> {
        let others = before.iter().rev().filter(|visit| visit.op != culprit.op);
        let others: Vec<Visit> = others.take(BYSTANDERS).cloned().collect();
        if !others.is_empty() {
            return others;
        }
        let Inquiry { session, device, op, key: victim, .. } = *self.victim;
        let keys = session.places(&device.settings.name, op).map(|place| place.key());
        let keys = keys.filter(|key| key != victim && (op, key) != (&culprit.op, &culprit.key));
        keys.take(BYSTANDERS).map(|key| Visit { op: op.to_owned(), key }).collect()
    }

    fn is_overdue(&self) -> bool {
        Instant::now() > self.deadline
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

    /// Whether the victim fails on a fresh worker that has run these cells. Past the deadline it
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
    Finding {
        status: Status::Wrong,
        family: Family::Basic,
        symptom: Some(SymptomKind::Damage),
        message: format!(
            "after it{}, {} in {} is {} in the same worker, though not in a fresh one{}",
            if helpers == 0 { String::new() } else { format!(" and {helpers} more cells") },
            spoiled.op,
            cell_name(spoiled.pass, &spoiled.signature),
            spoiled.status,
            seen.unwrap_or_default(),
        ),
        samples: Vec::new(),
        cause: "damages its worker, so that other cells fail".into(),
        evidence: Vec::new(),
        smallest: None,
        printed: String::new(),
        known: None,
    }
}
