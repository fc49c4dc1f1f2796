//! Probes a cell, and gets a second opinion from a fresh worker before it fails the gate: an earlier
//! cell may have damaged the first.

use std::time::Instant;

use opinfo_core::probe::{Prober, Tried};
use opinfo_core::{Cell, Finding, Status, SuggestedCast};

use super::Session;
use super::culprit::Search;
use super::devices::OpenDevice;
use super::expected::Expected;
use crate::claims::UNSTEADY;
use crate::suite::catalog::CellKey;
use crate::worker::{Lease, SHORT_LIMIT, Visit};

/// The probing of one cell.
pub struct Inquiry<'a> {
    pub session: &'a Session,
    pub device: &'a OpenDevice,
    pub expected: &'a Expected<'a>,
    pub prober: &'a Prober,
    pub op: &'a str,
    pub key: &'a CellKey,
}

impl Inquiry<'_> {
    /// `None` means that the run selects no sample of the cell.
    pub fn probe(&self, lease: &mut Lease<'_>) -> Result<Option<Cell>, String> {
        self.avoid_damage(lease);
        let Some((mut cell, fails)) = self.first_opinion(lease)? else { return Ok(None) };
        if self.wants_second(&cell, fails, lease)? {
            cell = self.second_opinion(cell, lease)?;
        }
        lease.note(self.visit(), cell.status);
        Ok(Some(cell))
    }

    pub fn visit(&self) -> Visit {
        Visit { op: self.op.to_owned(), key: self.key.clone() }
    }

    /// Trying a cast runs the kernels of other cells, which can do their damage then too.
    pub fn suggest_cast(
        &self,
        cell: &Cell,
        trial: &[Cell],
        lease: &mut Lease<'_>,
    ) -> Result<(Option<SuggestedCast>, Vec<Tried>), String> {
        self.avoid_damage(lease);
        let mut tried = Vec::new();
        let cast = self.prober.suggest_cast(cell, trial, lease, &mut tried)?;
        for Tried { signature, .. } in &tried {
            let key = (cell.pass, signature.clone());
            lease.note(Visit { op: self.op.to_owned(), key }, cell.status);
            self.avoid_damage(lease);
        }
        Ok((cast, tried))
    }

    fn avoid_damage(&self, lease: &mut Lease<'_>) {
        if lease.past().last().is_some_and(|last| self.keeps_clear_of(last)) {
            lease.renew();
        }
    }

    /// The worker of a cell that does damage runs no other, and that of its op no other op.
    pub fn keeps_clear_of(&self, last: &Visit) -> bool {
        let doubts = self.device.pool.doubts();
        let is_found = |(culprit, _): &(Visit, _)| {
            culprit.op == last.op && (last.op != self.op || culprit.key == last.key)
        };
        doubts.culprits.iter().any(is_found) || self.expected.is_damaged_after(last)
    }

    /// The cell, and whether it fails the gate.
    fn first_opinion(&self, lease: &mut Lease<'_>) -> Result<Option<(Cell, bool)>, String> {
        let limit = lease.limit;
        let is_short = self.expected.hangs(self.key);
        lease.limit = if is_short { limit / SHORT_LIMIT } else { limit };
        let cell = self.prober.probe(self.key.0, &self.key.1, lease);
        lease.limit = limit;
        let Some(mut cell) = cell? else { return Ok(None) };
        let mut fails = self.expected.fails(&cell);
        if is_short && fails && cell.status == Status::Hung {
            lease.renew();
            cell = self.again(lease)?;
            fails = self.expected.fails(&cell);
        }
        Ok(Some((cell, fails)))
    }

    fn wants_second(
        &self,
        cell: &Cell,
        fails: bool,
        lease: &mut Lease<'_>,
    ) -> Result<bool, String> {
        let doubts = || self.device.pool.doubts();
        if !fails {
            // Damage that makes a worker refuse would cost the claims that are about to be made.
            let is_lost = cell.status == Status::Refused && self.expected.lacks_claims();
            return Ok(is_lost && lease.has_changed(1)? && doubts().take_alarm());
        }
        if cell.status <= Status::Crashed && lease.past().is_empty() {
            return Ok(false);
        }
        let is_afforded = doubts().affords_opinion();
        Ok(is_afforded || lease.has_changed(usize::MAX)? && doubts().take_alarm())
    }

    fn second_opinion(&self, first: Cell, lease: &mut Lease<'_>) -> Result<Cell, String> {
        let (past, start) = (lease.past().to_vec(), Instant::now());
        lease.renew();
        let second = self.again(lease)?;
        self.device.pool.doubts().charge_opinion(start.elapsed());
        if are_alike(&first, &second) {
            return Ok(first);
        }
        let third = self.again(lease)?;
        let is_steady = are_alike(&second, &third);
        // What it does on a fresh worker is its own doing.
        if self.expected.fails(&second) {
            return Ok(if is_steady { second } else { unsteady(second) });
        }
        let cell = self.blame(&past, first, second, (!is_steady).then_some(third), lease);
        lease.renew();
        cell
    }

    /// For a cell that was `clean` on a fresh worker. `repeated` is its next run there, if that differs.
    fn blame(
        &self,
        past: &[Visit],
        first: Cell,
        clean: Cell,
        repeated: Option<Cell>,
        lease: &mut Lease<'_>,
    ) -> Result<Cell, String> {
        if let Some(repeated) = repeated.filter(|cell| self.expected.fails(cell)) {
            let search = Search::begin(self, &clean);
            if !search.map_or(Ok(false), |search| search.blames_itself(past, &repeated, lease))? {
                return Ok(unsteady(repeated));
            }
        }
        let is_cleared = !past.is_empty()
            && match Search::begin(self, &clean) {
                Some(search) => search.blames_another(past, &first, lease)?,
                None => !self.device.pool.doubts().culprits.is_empty(),
            };
        Ok(if is_cleared || !self.expected.fails(&first) { clean } else { unsteady(first) })
    }

    pub fn again(&self, lease: &mut Lease<'_>) -> Result<Cell, String> {
        let cell = self.prober.probe(self.key.0, &self.key.1, lease)?;
        cell.ok_or_else(|| "its samples differ each time that they are made".into())
    }
}

/// The texts of errors do not count, as they may hold addresses. The values that came back do.
fn are_alike(a: &Cell, b: &Cell) -> bool {
    fn gist(finding: &Finding) -> impl PartialEq {
        let Finding { status, family, symptom, samples, message, .. } = finding;
        (status, family, symptom, samples, symptom.map(|_| message))
    }
    a.status == b.status && a.findings.iter().map(gist).eq(b.findings.iter().map(gist))
}

/// What shrinking took for the conditions of such a failure was chance.
fn unsteady(mut cell: Cell) -> Cell {
    for finding in cell.findings.iter_mut().filter(|finding| finding.is_defect()) {
        finding.cause = UNSTEADY.into();
        finding.evidence = vec![
            "the same samples came out otherwise when run again, so a known entry needs \
             `sometimes = true`"
                .into(),
        ];
    }
    cell
}
