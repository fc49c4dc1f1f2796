//! Prepares all trials of a run, and runs them.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use libtest_mimic::Trial;
use opinfo_core::Cell;
use opinfo_reports::results::trial_name;
use rayon::prelude::*;

use super::libtest::{self, ignored_trial};
use super::op::{OpTrial, State, TrialReport};
use super::support::check_support;
use crate::config::{Console, Progress};
use crate::messages::failure::Detail;
use crate::messages::notices;
use crate::run::error::RunError;
use crate::run::probing::ProberFactory;
use crate::run::session::Session;
use crate::run::setup::{AbsentDevice, Devices, Selection, support_trial_name};
use crate::sync::locked;

const LINE_INTERVAL: Duration = Duration::from_secs(60);

/// The selected trials on devices that are present. The key is the device and the op.
#[derive(Clone, Default)]
pub struct Trials(BTreeMap<(String, String), Arc<OpTrial>>);

impl Trials {
    /// Builds every prober before any trial runs, so that a faulty sample generator or declaration
    /// is the only thing that the run reports.
    pub fn prepare(probers: ProberFactory<'_>, devices: &Devices) -> Result<Self, RunError> {
        let Selection { config, gate, .. } = probers.selection;
        let mut on_open_devices = Vec::new();
        for (device, op) in probers.selection.trials().filter(|_| config.flags.runs_trials()) {
            if let Some(open) = devices.open.get(device) {
                on_open_devices.push((open, op));
            } else if gate.claims.constraints.iter().any(|entry| entry.is_of(device, op))
                || gate.claims.workarounds.iter().any(|entry| entry.is_of(device, op))
            {
                // A contradictory declaration is an error even on a machine without the device.
                probers.build(&gate.catalog().devices[device], op)?;
            }
        }
        let built = on_open_devices.into_par_iter().with_max_len(1).map(|(device, op)| {
            let trial = OpTrial::new(Arc::clone(device), op, probers.build(&device.settings, op)?);
            Ok(((device.settings.name.clone(), op.to_owned()), Arc::new(trial)))
        });
        // The results are gathered in order first, so that every run reports the same error.
        let built: Vec<Result<_, RunError>> = built.collect();
        built.into_iter().collect::<Result<_, _>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Measures all trials under a progress bar, as many at a time as libtest-mimic would. They are
    /// reported only afterwards, since the bar and libtest-mimic would overwrite each other. Where no
    /// bar can be seen, a line now and then says how far the run is.
    pub fn measure_with_progress(&self, session: &Session) {
        let (measurer, wording) = (session.measurer(), session.failure_context());
        let cells = self.0.keys().flat_map(|(device, op)| session.selection().cells(device, op));
        let cells = cells.count();
        let progress = Progress::of_cells(cells);
        let (waiting, shown) = (Mutex::new(self.0.iter()), Mutex::new(ShownTrials::default()));
        let next_trial = || locked(&waiting).next();
        let last_line = Mutex::new(Instant::now());
        let measure_trials = || {
            while let Some(((device, op), trial)) = next_trial() {
                let name = trial_name(device, op);
                locked(&shown).start(&name, &progress);
                trial.measure(measurer, &|| progress.count_cell());
                let has_failed = trial.run(measurer, wording).is_err();
                let ended = locked(&shown).end(&name, has_failed, &progress);
                let mut last_line = locked(&last_line);
                if !Progress::is_visible() && last_line.elapsed() > LINE_INTERVAL {
                    Console::Stderr.print(&notices::trials_done(ended, self.0.len()));
                    *last_line = Instant::now();
                }
            }
        };
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        let threads = session.config.flags.libtest.test_threads.unwrap_or_else(cores);
        thread::scope(|scope| {
            for _ in 0..threads.min(self.0.len()) {
                scope.spawn(measure_trials);
            }
        });
        if let Some(time) = progress.finish().filter(|_| !session.first_error.has_occurred()) {
            Console::Stderr.print(&notices::measured(cells, time));
        }
    }

    /// Every trial of a first run fails, and hundreds of such lines would bury the summary. They are
    /// left out unless the flags ask for a format.
    pub fn are_reported_silently(&self, session: &Session) -> bool {
        let flags = &session.config.flags;
        !self.is_empty()
            && session.detail() == Detail::LargeFirstRun
            && flags.libtest.format.is_none()
    }

    /// Runs or lists the trials, as the flags say. Returns whether none of them failed.
    pub fn run(&self, session: &Arc<Session>, absent: &BTreeMap<String, AbsentDevice>) -> bool {
        let (config, selection) = (&session.config, session.selection());
        let make_tests = || {
            let op_tests = session.context.catalog.trials().filter_map(|(device, op)| {
                match self.0.get(&(device.to_owned(), op.to_owned())) {
                    Some(trial) => Some(op_test(session, device, op, trial)),
                    None => unprobed_test(selection, device, op, absent.get(device)),
                }
            });
            op_tests.chain(support_test(session)).collect()
        };
        let is_silent = self.are_reported_silently(session);
        let conclusion =
            libtest::run(&config.flags, is_silent, |name| selection.includes(name), make_tests);

        let mut passes = !conclusion.has_failed();
        let (measurer, wording) = (session.measurer(), session.failure_context());
        for ((device, op), trial) in &self.0 {
            if let Some(failure) = trial.recheck(measurer, wording) {
                let name = session.context.catalog.trial_name(device, op);
                config.print(&notices::late_failure(&name, &failure));
                passes = false;
            }
        }
        passes
    }

    /// The reports of the trials that were measured.
    pub fn into_reports(self) -> BTreeMap<(String, String), TrialReport> {
        self.0.into_iter().filter_map(|(key, trial)| Some((key, trial.take_report()?))).collect()
    }

    /// For an interrupted run: the reports of the trials that were measured, and the cells that the
    /// other trials have so far.
    pub fn found_so_far(
        &self,
        session: &Session,
    ) -> (BTreeMap<(String, String), TrialReport>, Vec<Cell>) {
        let (measurer, wording) = (session.measurer(), session.failure_context());
        let (mut reports, mut other_cells) = (BTreeMap::new(), Vec::new());
        for (key, trial) in &self.0 {
            match trial.state_without_blessing(measurer, wording) {
                State::Measured(report) => drop(reports.insert(key.clone(), *report)),
                State::Unfinished(cells) => other_cells.extend(cells),
            }
        }
        (reports, other_cells)
    }
}

/// What the progress bar says about the trials.
#[derive(Default)]
struct ShownTrials {
    running: BTreeSet<String>,
    ended: usize,
    failed: usize,
}

impl ShownTrials {
    fn start(&mut self, trial: &str, progress: &Progress) {
        self.running.insert(trial.to_owned());
        progress.set_message(notices::running_trials(&self.running, self.failed));
    }

    /// Returns how many trials have ended.
    fn end(&mut self, trial: &str, has_failed: bool, progress: &Progress) -> usize {
        self.running.remove(trial);
        self.ended += 1;
        self.failed += usize::from(has_failed);
        progress.set_message(notices::running_trials(&self.running, self.failed));
        self.ended
    }
}

fn op_test(session: &Arc<Session>, device: &str, op: &str, trial: &Arc<OpTrial>) -> Trial {
    let name = session.context.catalog.trial_name(device, op);
    let (session, trial) = (Arc::clone(session), Arc::clone(trial));
    Trial::ignorable_test(name, move || trial.run(session.measurer(), session.failure_context()))
}

/// The test for a trial that probes nothing: it is only listed, is filtered out, has no cell, or is
/// on an absent device.
fn unprobed_test(
    selection: Selection<'_>,
    device: &str,
    op: &str,
    absent: Option<&AbsentDevice>,
) -> Option<Trial> {
    let Selection { config, gate, .. } = selection;
    // Nothing goes unchecked on an optional device without claims, so its trials would be noise.
    if absent.is_some_and(|absent| absent.requirement.is_none())
        && config.flags.runs_trials()
        && gate.catalog().devices[device].optional
        && !gate.claims.names_device(device)
    {
        return None;
    }
    let name = gate.catalog().trial_name(device, op);
    let would_probe = selection.includes(&name) && selection.has_cells(device, op);
    Some(match absent {
        Some(AbsentDevice { requirement: Some(requirement), .. }) if would_probe => {
            let message = notices::required_device(device, *requirement);
            Trial::test(name, || Err(message.into()))
        }
        // This test never runs. It is there for `--list`.
        None if would_probe => ignored_trial(name).with_ignored_flag(false),
        _ => ignored_trial(name),
    })
}

/// The test that fails if `SUPPORT.md` is out of date. It passes while blessing, which rewrites the
/// file after the last trial.
fn support_test(session: &Arc<Session>) -> Option<Trial> {
    let name = support_trial_name(&session.context.catalog);
    if session.context.blesses {
        return Some(Trial::test(name, || Ok(())));
    }
    let session = Arc::clone(session);
    session.context.keeps_support.then(|| {
        Trial::test(name, move || {
            match check_support(&session.claims_file, &session.context.catalog)? {
                Some(failure) => {
                    Err((&session.support_failure.get_or_init(|| failure).text).into())
                }
                None => Ok(()),
            }
        })
    })
}
