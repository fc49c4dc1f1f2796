//! Gathers what one process measured into the form of the result file.

use std::collections::BTreeMap;

use opinfo_core::Cell;
use opinfo_reports::results::{
    FORMAT_VERSION, GateFailure, PossiblyStale, Results, Skipped, trial_name,
};

use crate::claims::gate::{Gate, PossiblyStaleUnit};
use crate::claims::model::RuleEntry;
use crate::claims::support;
use crate::messages::failure::stale_entry;
use crate::messages::{Audience, notices};
use crate::run::output::{failure_at, failure_without_source};
use crate::run::session::Session;
use crate::run::setup::{AbsentDevice, Devices, Selection};
use crate::run::trials::{TrialReport, Trials, check_support};
use crate::suite::CellKey;
use crate::worker::DeviceFacts;

/// What the trials and the devices of one process found.
pub struct Measured {
    /// The key is the device and the op.
    pub reports: BTreeMap<(String, String), TrialReport>,
    /// What each open device said about itself.
    facts: BTreeMap<String, DeviceFacts>,
    absent: BTreeMap<String, AbsentDevice>,
    /// If the run was interrupted, the cells that its unfinished trials had measured.
    of_unfinished_trials: Option<Vec<Cell>>,
}

impl Measured {
    pub fn new(devices: &Devices, reports: BTreeMap<(String, String), TrialReport>) -> Self {
        let facts =
            devices.open.iter().map(|(name, open)| (name.clone(), open.pool.facts().clone()));
        let (facts, absent) = (facts.collect(), devices.absent.clone());
        Self { reports, facts, absent, of_unfinished_trials: None }
    }

    /// What has been found so far, while the trials are still running.
    pub fn at_interruption(session: &Session, devices: &Devices, trials: &Trials) -> Self {
        let (reports, cells) = trials.found_so_far(session);
        Self { of_unfinished_trials: Some(cells), ..Self::new(devices, reports) }
    }
}

pub fn gather(session: &Session, measured: Measured) -> Results {
    let Measured { reports, facts, absent, of_unfinished_trials } = measured;
    let (selection, context) = (session.selection(), &session.context);
    let is_interrupted = of_unfinished_trials.is_some();
    let mut results = describe_run(session);
    for (device, DeviceFacts { hardware, supports }) in facts {
        results.hardware.extend(hardware.map(|hardware| (device.clone(), hardware)));
        results.library_supports.extend((!supports.is_empty()).then_some((device, supports)));
    }
    for (device, op) in context.catalog.trials() {
        results.skipped.extend(skipped_cells(selection, device, op));
        if !reports.contains_key(&(device.into(), op.into())) && selection.has_cells(device, op) {
            results.missing.insert(trial_name(device, op));
            if is_interrupted && selection.includes_op_trial(device, op) {
                results.interrupted.insert(trial_name(device, op));
            }
        }
    }

    let mut all_failures = failures_of_absent_devices(selection, &absent);
    let support_failure = session.support_failure.get();
    all_failures.extend(support_failure.map(|failure| failure_at(support::FILE_NAME, failure)));
    for ((device, op), TrialReport { measurement, failures }) in reports {
        let trial = trial_name(&device, &op);
        all_failures.extend(failures.iter().map(|failure| failure_at(&trial, failure)));
        if !context.narrowed {
            let keys = measurement.without_samples.into_iter();
            results.skipped.extend(keys.map(|key| skipped(&device, &op, key, notices::NO_SAMPLE)));
        }
        results.cells.extend(measurement.cells);
    }
    results.failures = Some(all_failures);
    results.absent = absent.into_iter().map(|(name, device)| (name, device.reason)).collect();
    results.sort();

    // These fields are for `opinfo merge`. Blessing changes the claims, and leaves nothing outdated.
    if !context.blesses || is_interrupted {
        results.claims = Some(session.claims_file.claims.digest(&session.claims_file.text));
        results.possibly_stale = possibly_stale_entries(session.gate(), &results.cells);
        // Filters may leave the trial of SUPPORT.md out of every part. Shards and nextest do not.
        if !session.config.is_split()
            && !selection.includes_support_trial()
            && let Ok(Some(failure)) = check_support(&session.claims_file, &context.catalog)
        {
            results.outdated_support = Some(failure_at(support::FILE_NAME, &failure));
        }
    }
    if let Some(cells) = of_unfinished_trials {
        results.cells.extend(cells);
        results.sort();
    }
    results
}

/// The fields that are known before any trial runs.
fn describe_run(session: &Session) -> Results {
    let Session { suite, config, context, .. } = session;
    let (settings, catalog) = (&config.settings, &context.catalog);
    let limited_devices = catalog
        .devices
        .iter()
        .filter_map(|(name, device)| Some((name.clone(), notices::device_limits(device)?)));
    let limits = suite.declarations.iter().filter_map(|op| {
        let name = op.name();
        let is_about = |entry: &&RuleEntry| {
            catalog.devices.keys().any(|device| entry.rule.is_about(device, &name))
        };
        let in_file = session
            .claims_file
            .claims
            .rules
            .iter()
            .filter(is_about)
            .flat_map(|entry| entry.limits.clone());
        let limits = Vec::from_iter(op.limits.iter().cloned().map(Into::into).chain(in_file));
        (!limits.is_empty()).then_some((name, limits))
    });
    Results {
        format: FORMAT_VERSION,
        backend: suite.backend.clone(),
        version: suite.version.clone(),
        opinfo: env!("CARGO_PKG_VERSION").into(),
        os: suite.os.clone(),
        arch: suite.arch.clone(),
        profile: suite.profile.into(),
        tags: settings.tags.clone(),
        seed: settings.sample_options.seed,
        effort: settings.sample_options.effort,
        run: config.invocation.shared_run.clone(),
        shard: config.shard.map(|shard| shard.to_string()),
        narrowed: settings.narrowing(),
        limited: limited_devices.collect(),
        not_covered: catalog.not_covered.clone(),
        groups: catalog.ops.iter().map(|(name, op)| (name.clone(), op.group.into())).collect(),
        limits: limits.collect(),
        rerun: session.commands(Audience::ResultFile).sample_template(),
        ..Results::default()
    }
}

/// The cells of a trial that a skip, or the device's list of dtypes, leaves out.
fn skipped_cells(selection: Selection<'_>, device: &str, op: &str) -> Vec<Skipped> {
    let gate = selection.gate;
    // Under nextest every process does this for every trial, so the usual case must be quick.
    if gate.catalog().unprobed_dtypes(device).is_empty()
        && !gate.claims.skips.iter().any(|skip| skip.scope.has_trial(device, op))
    {
        return Vec::new();
    }
    let cells = selection.requested_cells(device, op);
    cells.filter_map(|id| Some(skipped(device, op, id.key(), selection.skip_reason(id)?))).collect()
}

fn skipped(device: &str, op: &str, (pass, signature): CellKey, reason: &str) -> Skipped {
    Skipped { device: device.into(), op: op.into(), pass, signature, reason: reason.into() }
}

/// One failure for each selected trial on a device that is required but absent.
fn failures_of_absent_devices(
    selection: Selection<'_>,
    absent: &BTreeMap<String, AbsentDevice>,
) -> Vec<GateFailure> {
    let failure = |(device, op)| {
        let message = notices::required_device(device, absent.get(device)?.requirement?);
        Some(failure_without_source(&trial_name(device, op), message))
    };
    selection.trials().filter_map(failure).collect()
}

fn possibly_stale_entries(gate: Gate<'_>, cells: &[Cell]) -> Vec<PossiblyStale> {
    let convert = |PossiblyStaleUnit { stale, trials, total_trials }| {
        let failure = failure_at("", &stale_entry(gate.claims, &stale));
        PossiblyStale { failure, trials, of: total_trials }
    };
    gate.possibly_stale_units(cells).into_iter().map(convert).collect()
}
