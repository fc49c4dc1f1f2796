//! The trial of one op on one device: it measures the cells, and checks them against the claims.

use std::mem;
use std::sync::{Arc, Mutex};

use libtest_mimic::{Completion, Failed};
use opinfo_core::Cell;
use opinfo_core::probe::OpProber;

use crate::claims::bless::retain_unblessable;
use crate::claims::gate::Gate;
use crate::messages::failure::{self, FailureContext, FailureMessage};
use crate::messages::notices;
use crate::run::probing::{Measurement, Measurer};
use crate::run::setup::OpenDevice;
use crate::run::signals::stop_here_if_interrupted;
use crate::suite::cell_key;
use crate::sync::locked;

/// The trial of an op on a device that is present.
pub struct OpTrial {
    device: Arc<OpenDevice>,
    op: String,
    /// It is locked while the trial is measured, and dropped afterwards, since its samples take
    /// megabytes.
    prober: Mutex<Option<OpProber>>,
    state: Mutex<State>,
}

/// How far a trial has come.
pub enum State {
    /// These cells are done. A trial stays unfinished if an error ends the run.
    Unfinished(Vec<Cell>),
    Measured(Box<TrialReport>),
}

/// What a trial found.
pub struct TrialReport {
    pub measurement: Measurement,
    /// Why the trial fails the gate, worded for the result file.
    pub failures: Vec<FailureMessage>,
}

impl OpTrial {
    pub fn new(device: Arc<OpenDevice>, op: &str, prober: OpProber) -> Self {
        let (prober, state) = (Mutex::new(Some(prober)), Mutex::new(State::Unfinished(Vec::new())));
        Self { device, op: op.to_owned(), prober, state }
    }

    /// Measures the cells on the device's threads, unless that has been done.
    pub fn measure(&self, measurer: Measurer<'_>, on_cell: &(dyn Fn() + Sync)) {
        stop_here_if_interrupted();
        let mut unused_prober = locked(&self.prober);
        let Some(prober) = unused_prober.take() else { return };
        let keep_cell = |cell: Option<&Cell>| {
            stop_here_if_interrupted();
            if let State::Unfinished(cells) = &mut *locked(&self.state) {
                cells.extend(cell.cloned());
            }
            on_cell();
        };
        let measure = || measurer.measure(&self.device, &self.op, &prober, &keep_cell);
        let measurement = self.device.threads.install(measure);
        stop_here_if_interrupted();
        if let Some(measurement) = measurement {
            let report = TrialReport { measurement, failures: Vec::new() };
            *locked(&self.state) = State::Measured(Box::new(report));
        }
    }

    /// The body of the test.
    pub fn run(
        &self,
        measurer: Measurer<'_>,
        wording: FailureContext<'_>,
    ) -> Result<Completion, Failed> {
        self.measure(measurer, &|| {});
        let State::Measured(report) = &mut *locked(&self.state) else {
            return match measurer.first_error.occurred_in(&self.device.settings.name, &self.op) {
                true => Err(notices::RUN_FAILED.into()),
                false => Ok(Completion::ignored_with(notices::RUN_FAILED)),
            };
        };
        if report.measurement.cells.is_empty() {
            return Ok(Completion::ignored_with(notices::NO_SAMPLE));
        }
        self.add_damage_findings(&mut report.measurement);
        match report.check(measurer, wording) {
            Some(text) => Err(text.into()),
            None => Ok(Completion::Completed),
        }
    }

    /// Checks the trial again if a later trial has found that one of its cells does damage. Returns
    /// the text of the failure, if the trial then fails.
    pub fn recheck(&self, measurer: Measurer<'_>, wording: FailureContext<'_>) -> Option<String> {
        let State::Measured(report) = &mut *locked(&self.state) else { return None };
        let has_new_findings = self.add_damage_findings(&mut report.measurement);
        has_new_findings.then(|| report.check(measurer, wording)).flatten()
    }

    /// Returns `None` if the trial was not measured.
    pub fn take_report(&self) -> Option<TrialReport> {
        match mem::replace(&mut *locked(&self.state), State::Unfinished(Vec::new())) {
            State::Measured(report) => Some(*report),
            State::Unfinished(_) => None,
        }
    }

    /// What the trial has found so far. An interrupted run blesses nothing, so the cells are those
    /// of the claims as they are, and are checked against these claims.
    pub fn state_without_blessing(
        &self,
        measurer: Measurer<'_>,
        wording: FailureContext<'_>,
    ) -> State {
        let (cells, without_samples) = match &*locked(&self.state) {
            State::Unfinished(cells) => (cells.clone(), None),
            State::Measured(report) => {
                let Measurement { cells, without_samples, earlier_rounds, .. } =
                    &report.measurement;
                (earlier_rounds.first().unwrap_or(cells).clone(), Some(without_samples.clone()))
            }
        };
        let mut measurement = Measurement { cells, ..Measurement::default() };
        self.add_damage_findings(&mut measurement);
        let Some(without_samples) = without_samples else {
            return State::Unfinished(measurement.cells);
        };
        let measurement = Measurement { without_samples, ..measurement };
        let mut report = TrialReport { measurement, failures: Vec::new() };
        if !report.measurement.cells.is_empty() {
            report.check(measurer, FailureContext { bless: None, ..wording });
        }
        State::Measured(Box::new(report))
    }

    /// Gives each cell that was found to damage its worker the finding that says so. Returns
    /// whether any of these findings is new.
    fn add_damage_findings(&self, measurement: &mut Measurement) -> bool {
        let mut has_new_findings = false;
        let budget = self.device.pool.retry_budget();
        for (culprit, finding) in budget.culprits.iter().filter(|(cell, _)| cell.op == self.op) {
            let mut cells = measurement.cells.iter_mut();
            if let Some(cell) = cells.find(|cell| cell_key(cell) == culprit.key) {
                has_new_findings |= cell.add_finding(finding.clone());
            }
        }
        has_new_findings
    }
}

impl TrialReport {
    /// Compares the cells with the claims. If the trial fails, this keeps the failures and returns
    /// their text for the console.
    fn check(&mut self, measurer: Measurer<'_>, wording: FailureContext<'_>) -> Option<String> {
        let Measurement { cells, redeclared_claims, .. } = &self.measurement;
        let claims = redeclared_claims.as_ref().unwrap_or(&measurer.claims_file.claims);
        let mut outcome = Gate::new(measurer.context, claims).check(cells);
        if let Some(level) = wording.bless {
            retain_unblessable(level, &mut outcome, claims);
        }
        if outcome.passes() {
            return None;
        }
        self.failures = failure::of_trial(wording.for_result_file(), claims, cells, &outcome);
        let for_console = failure::of_trial(wording, claims, cells, &outcome);
        Some(Vec::from_iter(for_console.into_iter().map(|failure| failure.text)).join("\n\n"))
    }
}
