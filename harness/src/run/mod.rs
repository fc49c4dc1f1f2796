//! A run from start to end: what it reads, which trials it has, and what it leaves behind.

mod blessing;
mod commands;
mod company;
mod conclude;
mod culprit;
mod devices;
mod expected;
mod failures;
mod finish;
pub mod github;
pub mod merge;
mod opinion;
mod output;
mod panics;
mod probers;
mod publish;
mod repository;
mod session;
mod skip;
pub mod stale;
mod trial;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use libtest_mimic::{Completion, Trial};
use rayon::prelude::*;

pub use finish::Ending;
pub use session::{Requirement, Session};
pub use skip::skip;

use self::company::Company;
use self::devices::{Devices, OpenDevice};
use self::trial::Job;
use crate::config::flags::Flags;
use crate::config::invocation::Invocation;
use crate::messages;
use crate::suite::Suite;
use crate::worker;
use opinfo_reports::files;

/// An error means that the run could not be made.
pub fn run(
    suite: Suite,
    launch: worker::Launch,
    flags: Flags,
    invocation: Invocation,
) -> Result<ExitCode, String> {
    panics::install_hook();
    worker::keep_freed_memory();
    let session = Arc::new(Session::new(suite, launch, flags, invocation)?);
    run_trials(&session).inspect_err(|error| publish::spoil_nextest_run(&session, error))
}

fn run_trials(session: &Arc<Session>) -> Result<ExitCode, String> {
    let has_work = session.flags.runs_trials() && session.selected_trials().next().is_some();
    let company = has_work.then(|| Company::join(session)).flatten();
    let devices = Devices::open(session, session.devices_to_open())?;
    let jobs = jobs(session, &devices)?;
    if !jobs.is_empty() {
        files::create_dir(&session.out_dir)?;
        opinfo_reports::check_directory(&session.out_dir, &session.suite.backend)?;
    }
    for (device, reason) in &devices.absent {
        let is_required = session.requirement(device, &devices.absent).is_some();
        session.say(&messages::absent_device(device, reason, is_required));
    }
    if session.settings.given(&["SEED", "EFFORT"]).next().is_some() {
        probe_with_a_bar(session, &jobs);
    }

    let conclusion = conclude::run(&session.flags, || trials(session, &devices, &jobs));
    if !session.flags.runs_trials() {
        return Ok(conclusion.exit_code());
    }
    let late_failures = jobs.values().filter(|job| job.fails_late(session)).count();
    let measured = jobs.into_iter().filter_map(|(trial, job)| Some((trial, job.take()?)));
    let measured = measured.collect();
    // Closing the devices releases the exclusive ones for other runs.
    let Devices { absent, open } = devices;
    let facts = open.into_iter().map(|(name, open)| (name, open.pool.facts().clone())).collect();
    let passes = finish::finish(session, measured, absent, facts, company)?;
    Ok(if passes && late_failures == 0 { conclusion.exit_code() } else { ExitCode::from(101) })
}

type Jobs = BTreeMap<(String, String), Arc<Job>>;

/// Lists every trial's cases before any runs, so that a faulty generator is the only thing said.
fn jobs(session: &Session, devices: &Devices) -> Result<Jobs, String> {
    let selected = || session.selected_trials().filter(|_| session.flags.runs_trials());
    // A contradiction is one on every machine, with the device or without.
    let Session { claims, conditions, .. } = session;
    for (device, op) in selected().filter(|(device, _)| devices.absent.contains_key(*device)) {
        if claims.constraints.iter().any(|constraint| constraint.is_of(device, op))
            || claims.workarounds.iter().any(|workaround| workaround.is_of(device, op))
        {
            probers::prober(session, claims, &conditions.catalog.devices[device], op)?;
        }
    }
    let present: Vec<_> =
        selected().filter_map(|(device, op)| Some((devices.open.get(device)?, op))).collect();
    let job = |(device, op): (&Arc<OpenDevice>, &str)| {
        let job = Job::new(session, Arc::clone(device), op)?;
        Ok(((device.settings.name.clone(), op.to_owned()), Arc::new(job)))
    };
    // All are made before any is looked at, so that the first error is always the same one.
    let jobs: Vec<Result<_, String>> = present.into_par_iter().with_max_len(1).map(job).collect();
    jobs.into_iter().collect()
}

/// On a terminal a deep search probes first and reports afterwards, since the two kinds of output
/// would overwrite each other.
fn probe_with_a_bar(session: &Session, jobs: &Jobs) {
    let bar = ProgressBar::new(jobs.values().map(|job| job.size() as u64).sum());
    if bar.is_hidden() {
        return;
    }
    let style = ProgressStyle::with_template(messages::PROGRESS);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    for ((device, op), job) in jobs {
        bar.set_message(session.catalog().trial_name(device, op));
        job.measure(session, &|| bar.inc(1));
    }
    bar.finish_and_clear();
}

fn trials(session: &Arc<Session>, devices: &Devices, jobs: &Jobs) -> Vec<Trial> {
    let catalog = session.catalog();
    let of_op = |(device, op): (&str, &str)| {
        let name = catalog.trial_name(device, op);
        if let Some(job) = jobs.get(&(device.to_owned(), op.to_owned())) {
            let (job, session) = (Arc::clone(job), Arc::clone(session));
            return Trial::ignorable_test(name, move || job.run(&session));
        }
        // Decided here, since nextest shows a trial that is ignored only as it runs as passed.
        let has_cells = session.flags.selects(&name) && session.has_cells(device, op);
        let absence = devices.absent.get(device).filter(|_| has_cells);
        if let Some(why) = absence.and_then(|_| session.requirement(device, &devices.absent)) {
            let message = messages::required_device(device, why);
            return Trial::test(name, || Err(message.into()));
        }
        let is_ignored = absence.is_some() || !has_cells;
        Trial::ignorable_test(name, || Ok(Completion::ignored())).with_ignored_flag(is_ignored)
    };
    // One line has said that the device is absent, and nothing is claimed that goes unchecked.
    let is_noise = |device: &str| {
        session.flags.runs_trials()
            && catalog.devices[device].optional
            && devices.absent.contains_key(device)
            && !session.claims.names_device(device)
            && session.requirement(device, &devices.absent).is_none()
    };
    catalog
        .trials()
        .filter(|(device, _)| !is_noise(device))
        .map(of_op)
        .chain(trial::support(session))
        .collect()
}
