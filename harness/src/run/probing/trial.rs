//! Measures all cells of one trial in parallel, and again if blessing changes their samples.

use opinfo_core::probe::{CastAttempt, OpProber};
use opinfo_core::{Cell, Pass};
use rayon::prelude::*;

use super::cell::CellProbe;
use super::expected::Expected;
use super::first_error::FirstError;
use super::guard::guard;
use super::probers::ProberFactory;
use super::proposals::Explained;
use super::retry::probe_with_retry;
use crate::claims::bless::{BlessStage, update_claims};
use crate::claims::gate::{Gate, GateContext};
use crate::claims::model::Claims;
use crate::run::error::{OpPart, OpProblem};
use crate::run::setup::{ClaimsFile, OpenDevice};
use crate::suite::{CellKey, cell_key};
use crate::worker::PooledWorker;

/// How often blessing may change a trial's constraints and workarounds. Each change can uncover
/// the need for another.
const MAX_REDECLARATIONS: usize = 4;

/// What one trial measured.
#[derive(Default)]
pub struct Measurement {
    pub cells: Vec<Cell>,
    /// The cells in which the run selects no sample.
    pub without_samples: Vec<CellKey>,
    /// The cells of earlier rounds, each of which made blessing change a constraint or a
    /// workaround.
    pub earlier_rounds: Vec<Vec<Cell>>,
    /// The claims with those changes, if there were any.
    pub redeclared_claims: Option<Claims>,
    /// The conventions that explain new defects. A run that blesses looks for none.
    pub explained: Option<Explained>,
}

/// What is needed to measure any trial of a run.
#[derive(Clone, Copy)]
pub struct Measurer<'a> {
    pub probers: ProberFactory<'a>,
    pub context: &'a GateContext,
    pub claims_file: &'a ClaimsFile,
    pub first_error: &'a FirstError,
}

/// The claims file as blessing would leave its constraints and workarounds, if only one trial ran.
struct Redeclared {
    text: String,
    claims: Claims,
}

impl Measurer<'_> {
    /// Calls `on_cell` as each cell of the first round is done, with `None` for one that has no
    /// sample. Returns `None` if an error has ended the run, in this trial or in another.
    ///
    /// Constraints and workarounds decide which samples a cell gets. So when blessing changes one,
    /// the cells are measured again, and the claims are made from the last round.
    pub fn measure(
        self,
        device: &OpenDevice,
        op: &str,
        prober: &OpProber,
        on_cell: &(dyn Fn(Option<&Cell>) + Sync),
    ) -> Option<Measurement> {
        let mut latest = self.measure_once(device, op, prober, on_cell)?;
        let (mut redeclared, mut earlier_rounds) = (None, Vec::new());
        while earlier_rounds.len() < MAX_REDECLARATIONS
            && let Some(next) = self.redeclare(redeclared.as_ref(), &latest.cells)
            && let Ok(prober) = self.probers.build_with(&next.claims, &[], &device.settings, op)
        {
            earlier_rounds.push(latest.cells);
            latest = self.measure_once(device, op, &prober, &|_| {})?;
            redeclared = Some(next);
        }
        let redeclared_claims = redeclared.map(|redeclared| redeclared.claims);
        let explained =
            (!self.context.blesses).then(|| self.explain(device, op, &latest.cells)).flatten();
        Some(Measurement { earlier_rounds, redeclared_claims, explained, ..latest })
    }

    /// Returns `None` if blessing changes no constraint and no workaround. It also does so if the
    /// change cannot be made, and the gate then reports what is wrong with the declaration.
    fn redeclare(self, previous: Option<&Redeclared>, cells: &[Cell]) -> Option<Redeclared> {
        let Self { context, claims_file: file, .. } = self;
        let level = self.probers.selection.config.settings.bless?;
        let (text, claims) = match previous {
            Some(previous) => (&previous.text, &previous.claims),
            None => (&file.text, &file.claims),
        };
        if !Gate::new(context, claims).check(cells).has_declaration_faults() {
            return None;
        }
        let text = update_claims(level, BlessStage::Declarations, text, &file.path, context, cells);
        let text = text.ok().flatten()?;
        let claims = file.claims_from(&text, &context.catalog).ok()?;
        Some(Redeclared { text, claims })
    }

    fn measure_once(
        self,
        device: &OpenDevice,
        op: &str,
        prober: &OpProber,
        on_cell: &(dyn Fn(Option<&Cell>) + Sync),
    ) -> Option<Measurement> {
        let (probers, selection) = (self.probers, self.probers.selection);
        let expected = &Expected::new(selection.gate, &selection.config.settings, device, op);
        let keys = Vec::from_iter(selection.cells(&device.settings.name, op).map(|id| id.key()));

        let probe_cell = |key: &CellKey| {
            let probe = CellProbe { device, op, key, prober, expected, probers };
            self.on_a_worker(&probe, |worker| probe_with_retry(&probe, worker))
                .inspect(|cell| on_cell(cell.as_ref()))
        };
        let probed: Vec<_> =
            keys.par_iter().with_max_len(1).map(probe_cell).collect::<Option<_>>()?;
        let (mut cells, mut without_samples) = (Vec::new(), Vec::new());
        for (key, cell) in keys.into_iter().zip(probed) {
            match cell {
                Some(cell) => cells.push(cell),
                None => without_samples.push(key),
            }
        }

        let suggest_cast = |cell: &Cell| {
            let probe = CellProbe { device, op, key: &cell_key(cell), prober, expected, probers };
            self.on_a_worker(&probe, |worker| probe.suggest_cast(cell, &cells, worker))
        };
        let suggestions: Vec<_> = cells.par_iter().map(suggest_cast).collect::<Option<_>>()?;
        let (casts, attempts): (Vec<_>, Vec<_>) = suggestions.into_iter().unzip();
        cells.iter_mut().zip(casts).for_each(|(cell, cast)| cell.suggested_cast = cast);
        // An attempt is not retried, so its findings are trusted only if no cell does damage.
        if device.pool.retry_budget().culprits.is_empty() {
            add_findings_of_attempts(&mut cells, attempts.into_iter().flatten());
        }
        expected.advertised.check(&mut cells);
        Some(Measurement { cells, without_samples, ..Measurement::default() })
    }

    /// Runs `work` with a worker of the cell's device. An error ends the run.
    pub(super) fn on_a_worker<T>(
        self,
        probe: &CellProbe<'_>,
        work: impl FnOnce(&mut PooledWorker<'_>) -> Result<T, OpProblem>,
    ) -> Option<T> {
        if self.first_error.has_occurred() {
            return None;
        }
        let part = || OpPart::Cell(probe.key.clone());
        let work = || work(&mut PooledWorker::acquire(&probe.device.pool));
        let result = guard(&self.context.catalog, probe.op, part, work);
        result.map_err(|error| self.first_error.record(&probe.device.settings.name, error)).ok()
    }
}

/// Trying a cast runs the kernel of another cell. What that kernel got wrong counts against its
/// cell.
fn add_findings_of_attempts(cells: &mut [Cell], attempts: impl Iterator<Item = CastAttempt>) {
    for CastAttempt { signature, findings } in attempts {
        let is_target =
            |cell: &&mut Cell| cell.pass == Pass::Forward && cell.signature == signature;
        if let Some(cell) = cells.iter_mut().find(is_target) {
            for finding in findings {
                cell.add_finding(finding);
            }
        }
    }
}
