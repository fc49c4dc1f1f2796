//! Runs the gate: gets the suite, opens the devices, runs the trials and finishes the run.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use opinfo_core::{Device, DeviceSettings};
use opinfo_reports::{files, store};

use super::error::{BuildError, RunError};
use super::finish::{Measured, finish, finish_interrupted, mark_shared_run_stale};
use super::from_results::bless_results;
use super::output::{RunPeers, exit_code, mark_results_stale};
use super::panics;
use super::session::Session;
use super::setup::{AbsentDevice, Devices};
use super::signals::SignalWatch;
use super::trials::Trials;
use crate::config::{Environment, Flags, Invocation, Progress};
use crate::messages::notices;
use crate::suite::Suite;
use crate::worker::{self, Launcher};

/// Where the ops of a run come from.
pub enum SuiteSource {
    /// They are registered in this program, which is also its own worker.
    ThisProgram(Box<Suite>),
    /// They are registered in this program, but could not be built.
    Broken { backend: String, error: BuildError },
    /// Another program describes them over the protocol.
    Worker(Launcher),
}

/// Runs the gate with a command line whose first word is the program. After an error, the results
/// of the previous run are marked as stale.
pub fn run_gate(
    source: SuiteSource,
    invocation: Invocation,
    command_line: Vec<OsString>,
) -> Result<ExitCode, RunError> {
    let measures_nothing = command_line
        .iter()
        .filter_map(|word| word.to_str())
        .any(|word| word == "--list" || word.starts_with("--results"));
    let mut backend = match &source {
        SuiteSource::ThisProgram(suite) => Some(suite.backend.clone()),
        SuiteSource::Broken { backend, .. } => Some(backend.clone()),
        SuiteSource::Worker(_) => None,
    };
    let signals = SignalWatch::start();
    let run = || {
        let flags = Flags::parse(command_line.into_iter())?;
        let (suite, launcher) = match source {
            SuiteSource::ThisProgram(suite) => (*suite, Launcher::this_program()),
            SuiteSource::Broken { error, .. } => return Err(error.into()),
            SuiteSource::Worker(launcher) => ask_for_suite(launcher, &flags)?,
        };
        backend = Some(suite.backend.clone());
        panics::install_hook();
        worker::keep_freed_memory();
        let session = Arc::new(Session::new(suite, launcher, flags, invocation.clone())?);
        run_session(&session, &signals).inspect_err(|error| {
            signals.postpone();
            mark_shared_run_stale(&session, error);
        })
    };
    let passes = run();
    // A signal that also reached a worker may be what caused the error.
    signals.postpone();
    if let (Err(error), false) = (&passes, measures_nothing) {
        mark_results_stale(&invocation, backend.as_deref(), error);
    }
    passes.map(exit_code)
}

fn ask_for_suite(launcher: Launcher, flags: &Flags) -> Result<(Suite, Launcher), RunError> {
    let _progress = Progress::of_activity(notices::STARTING_WORKER);
    let environment = Environment::of_this_process()?;
    // A library can take seconds to load, so a second worker starts early if the run will use one.
    let workers = environment.workers()?.or(flags.libtest.test_threads);
    if flags.runs_trials()
        && flags.results.is_empty()
        && !flags.names_one_trial()
        && workers != Some(1)
    {
        launcher.start_spare();
    }
    let default_limit = DeviceSettings::from(Device::new("")).start_limit;
    Ok(worker::describe(launcher, environment.start_timeout()?.unwrap_or(default_limit))?)
}

/// Returns whether the gate passes.
fn run_session(session: &Arc<Session>, signals: &SignalWatch) -> Result<bool, RunError> {
    let (config, selection, backend) =
        (&session.config, session.selection(), &session.suite.backend);
    if !config.flags.results.is_empty() {
        return bless_results(session, &config.flags.results);
    }
    let will_probe = config.flags.runs_trials() && selection.trials().next().is_some();
    let peers = will_probe.then(|| RunPeers::join(&config.invocation, backend)).flatten();
    let peers = peers.map(Arc::new);
    let save_on_signal = |devices: &Devices, trials: &Trials| {
        let (session, peers) = (Arc::clone(session), peers.clone());
        let (devices, trials) = (devices.clone(), trials.clone());
        if will_probe {
            signals.on_signal(move || {
                let measured = Measured::at_interruption(&session, &devices, &trials);
                finish_interrupted(&session, measured, peers.as_deref());
            });
        }
    };

    save_on_signal(&Devices::default(), &Trials::default());
    let progress = Progress::of_activity(notices::OPENING_DEVICES);
    let devices = Devices::open(&session.launcher, selection)?;
    progress.set_message(notices::PREPARING_TRIALS.into());
    let trials = Trials::prepare(session.probers(), &devices)?;
    drop(progress);
    save_on_signal(&devices, &trials);
    if !trials.is_empty() {
        // An output directory that cannot be used should not cost the user a whole run.
        files::create_dir(&config.invocation.out_dir)?;
        store::check_directory(&config.invocation.out_dir, backend)?;
    }
    for (name, AbsentDevice { reason, requirement }) in &devices.absent {
        config.print(&notices::absent_device(name, reason, requirement.is_some()));
    }

    if Progress::is_visible() || trials.are_reported_silently(session) {
        trials.measure_with_progress(session);
    }
    let trials_pass = trials.run(session, &devices.absent);
    if !config.flags.runs_trials() {
        return Ok(trials_pass);
    }

    signals.postpone();
    let _progress = Progress::of_activity(notices::FINISHING);
    let measured = Measured::new(&devices, trials.into_reports());
    // This stops the workers, and frees exclusive devices for other runs while this one writes its
    // files.
    drop(devices);
    Ok(finish(session, measured, peers.as_deref())? && trials_pass)
}
