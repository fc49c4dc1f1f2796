//! The trial of one op on one device: it measures the cells, and checks them against the claims.

use std::sync::{Arc, Mutex};

use libtest_mimic::{Completion, Failed};
use opinfo_core::probe::OpProber;

use crate::claims::bless::retain_unblessable;
use crate::claims::gate::Gate;
use crate::messages::failure::{self, FailureContext, FailureMessage};
use crate::messages::notices;
use crate::run::probing::{Measurement, Measurer};
use crate::run::setup::OpenDevice;
use crate::suite::cell_key;
use crate::sync::locked;

/// The trial of an op on a device that is present.
pub struct OpTrial {
    device: Arc<OpenDevice>,
    op: String,
    state: Mutex<State>,
}

enum State {
    /// The prober is dropped once it has been used, since its samples take megabytes.
    Waiting(Box<OpProber>),
    Measured(Box<TrialReport>),
    /// An error ended the run before all cells were measured.
    Stopped,
}

/// What a trial found.
pub struct TrialReport {
    pub measurement: Measurement,
    /// Why the trial fails the gate, worded for the result file.
    pub failures: Vec<FailureMessage>,
}

impl OpTrial {
    pub fn new(device: Arc<OpenDevice>, op: &str, prober: OpProber) -> Self {
        Self { device, op: op.to_owned(), state: Mutex::new(State::Waiting(Box::new(prober))) }
    }

    /// Measures the cells on the device's threads, unless that has been done.
    pub fn measure(&self, measurer: Measurer<'_>, on_cell: &(dyn Fn() + Sync)) {
        let mut state = locked(&self.state);
        if let State::Waiting(prober) = &*state {
            let measure = || measurer.measure(&self.device, &self.op, prober, on_cell);
            *state = self.device.threads.install(measure).map_or(State::Stopped, |measurement| {
                State::Measured(Box::new(TrialReport { measurement, failures: Vec::new() }))
            });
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
        match std::mem::replace(&mut *locked(&self.state), State::Stopped) {
            State::Measured(report) => Some(*report),
            State::Waiting(_) | State::Stopped => None,
        }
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
