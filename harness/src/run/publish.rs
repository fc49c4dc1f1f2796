//! Gathers what a process measured, and writes the result file and its report.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use opinfo_reports::{FORMAT, Results, Skipped, markdown};

use super::Session;
use super::trial::Measured;
use crate::catalog::CellKey;
use crate::files::DirLock;
use crate::wording;
use crate::worker::DeviceFacts;

const EXTENSIONS: [&str; 2] = ["json", "md"];

pub fn results(
    session: &Session,
    measured: BTreeMap<(String, String), Measured>,
    absent: BTreeMap<String, String>,
    facts: BTreeMap<String, DeviceFacts>,
) -> Results {
    let Session { suite, settings, .. } = session;
    let catalog = session.catalog();
    let limits = catalog.devices.iter();
    let mut results = Results {
        format: FORMAT,
        backend: suite.backend.clone(),
        version: suite.version.clone(),
        os: suite.os.clone(),
        arch: suite.arch.clone(),
        profile: suite.profile.into(),
        tags: settings.tags.clone(),
        seed: settings.search.seed,
        effort: settings.search.effort,
        run: session.nextest_run.clone(),
        shard: session.flags.shard.clone(),
        narrowed: settings.narrowing(),
        absent,
        limited: limits.filter_map(|(name, d)| Some((name.clone(), wording::limits(d)?))).collect(),
        not_covered: catalog.not_covered.clone(),
        groups: catalog.ops.iter().map(|(name, op)| (name.clone(), op.group.into())).collect(),
        rerun: session.rerun_template(),
        ..Results::default()
    };
    for (device, DeviceFacts { hardware, supports }) in facts {
        results.hardware.extend(hardware.map(|hardware| (device.clone(), hardware)));
        results.library_supports.extend((!supports.is_empty()).then_some((device, supports)));
    }
    for (device, op) in catalog.trials() {
        let stated = catalog.places(device, op).filter(|place| settings.selects(*place));
        let stated = stated.filter_map(|place| Some((session.skip_reason(place)?, place.key())));
        results.skipped.extend(stated.map(|(reason, key)| skipped(device, op, key, reason)));
        if !measured.contains_key(&(device.into(), op.into())) && session.has_cells(device, op) {
            results.missing.insert(format!("{device}::{op}"));
        }
    }
    for ((device, op), Measured { cells, empty, .. }) in measured {
        let empty = empty.into_iter().filter(|_| !session.conditions.narrowed);
        results.skipped.extend(empty.map(|key| skipped(&device, &op, key, wording::NO_SAMPLE)));
        results.cells.extend(cells);
    }
    results.sort();
    results
}

fn skipped(device: &str, op: &str, (pass, signature): CellKey, reason: &str) -> Skipped {
    Skipped { device: device.into(), op: op.into(), pass, signature, reason: reason.into() }
}

/// Joins the results to those of the same nextest run. A part never replaces a whole run, which is
/// moved to `<backend>.whole.json` and stays there until the next whole one.
pub fn write(session: &Session, mut results: Results) -> Result<(Results, Vec<PathBuf>), String> {
    let path = |middle: &str, extension: &str| {
        session.out_dir.join(format!("{}{middle}.{extension}", session.suite.backend))
    };
    let lock = DirLock::take(&session.out_dir)?;
    forget_absent(&mut results);
    let matters = results.run.is_some() || !results.is_whole();
    let earlier = matters.then(|| Results::read(&path("", "json")).ok()).flatten();
    let replaces_whole = earlier.as_ref().is_some_and(Results::is_whole);
    if let Some(earlier) = earlier.filter(|e| e.run.is_some() && e.run == results.run) {
        results.absorb(earlier);
        forget_absent(&mut results);
    }
    if replaces_whole && !results.is_whole() {
        for extension in EXTENSIONS {
            let kept = path(".whole", extension);
            if_present(fs::rename(path("", extension), &kept), &kept)?;
        }
    }
    let paths = EXTENSIONS.map(|extension| path("", extension));
    lock.replace(&paths[0], &results.to_json())?;
    lock.replace(&paths[1], &markdown::measured(&results))?;
    if results.is_whole() {
        for kept in EXTENSIONS.map(|extension| path(".whole", extension)) {
            if_present(fs::remove_file(&kept), &kept)?;
        }
    }
    Ok((results, paths.into()))
}

/// A run is whole without the devices that the machine does not have.
fn forget_absent(results: &mut Results) {
    let Results { absent, missing, skipped, .. } = results;
    missing.retain(|trial| trial.split_once("::").is_none_or(|(d, _)| !absent.contains_key(d)));
    skipped.retain(|skip| !absent.contains_key(&skip.device));
}

fn if_present(outcome: std::io::Result<()>, path: &std::path::Path) -> Result<(), String> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(format!("cannot replace {}: {error}", path.display()))
        }
        _ => Ok(()),
    }
}
