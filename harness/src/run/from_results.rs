//! Blesses the results that a run has left on another machine. No device is opened.

use std::path::{Path, PathBuf};

use opinfo_reports::results::{Results, trial_name};

use super::error::RunError;
use super::finish::Blessing;
use super::session::Session;
use crate::claims::gate::GateContext;
use crate::claims::model::Machine;
use crate::messages::sanitize;

/// Blesses each file in turn, as the run that wrote it would have. Returns whether the gate passes
/// on all of them afterwards.
pub fn bless_results(session: &Session, paths: &[PathBuf]) -> Result<bool, RunError> {
    if session.config.settings.bless.is_none() {
        return Err(RunError::ResultsWithoutBless);
    }
    let all = paths.iter().map(|path| read(session, path)).collect::<Result<Vec<_>, _>>()?;
    let mut passes = true;
    for (path, results) in paths.iter().zip(all) {
        let context = &GateContext {
            machine: Machine {
                profile: if results.profile == "dev" { "dev" } else { "release" },
                os: results.os,
                arch: results.arch,
                tags: results.tags,
            },
            reseeded: (results.seed, results.effort) != (0, 1),
            narrowed: !results.narrowed.is_empty(),
            ..session.context.clone()
        };
        let mut blessing = Blessing::new(&session.config, context, &session.claims_file);
        blessing.apply(&[], &results.cells)?;
        let gate = blessing.gate();
        let is_done = gate.check(&results.cells).passes();
        let mut lines = vec![format!("{}:", path.display())];
        lines.extend(blessing.summary().iter().flat_map(|summary| summary.lines(gate.claims)));
        lines.extend((!is_done).then(|| "the gate still fails on these results".to_owned()));
        session.config.print(&sanitize(&lines.join("\n")));
        passes &= is_done && !blessing.fails_in_ci();
    }
    Ok(passes)
}

/// The results of a file, with only the cells of whole trials.
fn read(session: &Session, path: &Path) -> Result<Results, RunError> {
    let (mut results, catalog) = (Results::read(path)?, &session.context.catalog);
    let unusable = |problem| Err(RunError::UnusableResults { path: path.to_owned(), problem });
    let Results { cells, interrupted, .. } = &mut results;
    cells.retain(|cell| !interrupted.contains(&trial_name(&cell.device, &cell.op)));
    if results.backend != catalog.backend {
        return unusable(format!("they are of {}, not of {}", results.backend, catalog.backend));
    }
    if let Some(error) = &results.stale {
        return unusable(format!("a later run ended with an error: {error}"));
    }
    let is_known = |cell: &&opinfo_core::Cell| {
        let op = catalog.ops.get(&cell.op).filter(|_| catalog.devices.contains_key(&cell.device));
        op.is_some_and(|op| op.cells.contains(&crate::suite::cell_key(cell)))
    };
    match results.cells.iter().find(|cell| !is_known(cell)) {
        Some(cell) => unusable(format!(
            "this worker has no {} in {}",
            trial_name(&cell.device, &cell.op),
            cell.signature
        )),
        None => Ok(results),
    }
}
