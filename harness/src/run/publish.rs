//! Gathers what a process measured, and writes the result file and its reports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use opinfo_core::DType;
use opinfo_reports::{FORMAT, Results, Skipped};

use super::company::Company;
use super::devices::Devices;
use super::trial::Measured;
use super::{Session, failures};
use crate::messages;
use crate::run::github;
use crate::run::output::Output;
use crate::suite::catalog::CellKey;
use crate::worker::DeviceFacts;

pub fn results(
    session: &Session,
    measured: BTreeMap<(String, String), Measured>,
    absent: BTreeMap<String, String>,
    facts: BTreeMap<String, DeviceFacts>,
) -> Results {
    let Session { suite, settings, .. } = session;
    let catalog = session.catalog();
    let limits = catalog.devices.iter();
    let limited = suite.declarations.iter().filter(|op| !op.limits.is_empty());
    let mut results = Results {
        format: FORMAT,
        backend: suite.backend.clone(),
        version: suite.version.clone(),
        opinfo: env!("CARGO_PKG_VERSION").into(),
        os: suite.os.clone(),
        arch: suite.arch.clone(),
        profile: suite.profile.into(),
        tags: settings.tags.clone(),
        seed: settings.search.seed,
        effort: settings.search.effort,
        run: session.nextest_run.clone(),
        shard: session.flags.shard.clone(),
        claims: settings.bless.is_none().then(|| session.claims.digest(&session.claims_text)),
        narrowed: settings.narrowing(),
        absent,
        limited: limits
            .filter_map(|(name, d)| Some((name.clone(), messages::limits(d)?)))
            .collect(),
        not_covered: catalog.not_covered.clone(),
        groups: catalog.ops.iter().map(|(name, op)| (name.clone(), op.group.into())).collect(),
        limits: limited
            .map(|op| (op.name(), op.limits.iter().cloned().map(Into::into).collect()))
            .collect(),
        rerun: session.rerun_template(),
        ..Results::default()
    };
    for (device, DeviceFacts { hardware, supports }) in facts {
        results.hardware.extend(hardware.map(|hardware| (device.clone(), hardware)));
        results.library_supports.extend((!supports.is_empty()).then_some((device, supports)));
    }
    for (device, op) in catalog.trials() {
        let may_skip = session.claims.skips.iter().any(|skip| skip.scope.has_trial(device, op))
            || catalog.devices[device].dtypes != DType::ALL;
        let places = may_skip.then(|| catalog.places(device, op)).into_iter().flatten();
        let stated = places.filter(|place| settings.selects(*place));
        let stated = stated.filter_map(|place| Some((session.skip_reason(place)?, place.key())));
        results.skipped.extend(stated.map(|(reason, key)| skipped(device, op, key, reason)));
        if !measured.contains_key(&(device.into(), op.into())) && session.has_cells(device, op) {
            results.missing.insert(format!("{device}::{op}"));
        }
    }
    let mut failed = failures::unprobed(session, &results);
    for ((device, op), Measured { cells, empty, failures, .. }) in measured {
        let trial = format!("{device}::{op}");
        failed.extend(
            failures.iter().map(|paragraph| failures::recorded(session, &trial, paragraph)),
        );
        let empty = empty.into_iter().filter(|_| !session.conditions.narrowed);
        results.skipped.extend(empty.map(|key| skipped(&device, &op, key, messages::NO_SAMPLE)));
        results.cells.extend(cells);
    }
    results.failures = Some(failed);
    results.outdated_support = failures::unchecked_support(session);
    results.sort();
    results.silences = failures::silences(session, &results);
    results
}

fn skipped(device: &str, op: &str, (pass, signature): CellKey, reason: &str) -> Skipped {
    Skipped { device: device.into(), op: op.into(), pass, signature, reason: reason.into() }
}

/// Writes the result file, joined to those of the same nextest run, and the reports. Returns what
/// the file now holds, and the files to name.
///
/// Rendering takes longer than most trials, so under nextest it is left to the last process.
pub fn write(
    session: &Session,
    mut results: Results,
    company: Option<Company>,
) -> Result<(Results, Vec<PathBuf>), String> {
    let output = Output::lock(&session.out_dir, &session.suite.backend)?;
    results.settle();
    if let Some(earlier) = results.run.as_ref().and_then(|run| output.earlier_in(run)) {
        results.absorb(earlier);
    }
    let is_last = company.is_none_or(Company::leave);
    if results.run.is_some() && is_last {
        look_for_absent(session, &mut results)?;
    }
    let mut written = vec![output.write(&results)?];
    if is_last || results.is_whole() {
        written.extend(output.render(&results)?);
        github::summarize(&results);
    }
    Ok((results, written))
}

/// The other processes of a nextest run go on after an error in this one, and must not make a pass
/// of what is left.
pub fn spoil_nextest_run(session: &Session, error: &str) {
    if session.nextest_run.is_some() && session.flags.runs_trials() {
        let nothing = results(session, BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        let _ = write(session, Results { stale: Some(messages::gist(error)), ..nothing }, None);
    }
}

/// nextest starts no process for an absent device, yet a run is whole without it.
fn look_for_absent(session: &Session, results: &mut Results) -> Result<(), String> {
    let devices = results.missing.iter().filter_map(|trial| Some(trial.split_once("::")?.0));
    let mut unseen: BTreeSet<&str> = devices.collect();
    unseen.retain(|device| results.cells.iter().all(|cell| cell.device != *device));
    for device in unseen {
        results.absent.extend(Devices::open(session, [device].into())?.absent);
    }
    results.settle();
    Ok(())
}
