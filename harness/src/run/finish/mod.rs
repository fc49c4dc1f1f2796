//! What follows the last trial: checks of the whole run, blessing, the result file and the summary.

mod blessing;
mod checks;
mod interrupted;
mod publish;
mod results;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use opinfo_core::Cell;
use opinfo_reports::results::Results;

pub use self::blessing::Blessing;
use self::checks::{check_some_call_ran, check_some_sample_ran};
pub use self::interrupted::finish_interrupted;
use self::publish::{Published, publish};
pub use self::results::Measured;
use self::results::gather;
use super::error::RunError;
use super::output::{RunPeers, failure_annotations, failure_without_source};
use super::session::Session;
use super::setup::Devices;
use super::trials::TrialReport;
use crate::messages::failure::Detail;
use crate::messages::{Audience, Confirmed, RunSummary, errors, notices};

/// Ends a run whose trials are done. Returns whether it passes the checks that span several trials.
pub fn finish(
    session: &Session,
    mut measured: Measured,
    peers: Option<&RunPeers>,
) -> Result<bool, RunError> {
    if let Some(error) = session.first_error.take() {
        return Err(error.into());
    }
    let (config, selection) = (&session.config, session.selection());
    let is_support_outdated = session.support_failure.get().is_some();
    // In a split run, the failure of SUPPORT.md must reach the result file even if no op ran here.
    let has_results =
        selection.trials().next().is_some() || config.is_split() && is_support_outdated;

    let earlier_rounds = take_earlier_rounds(&mut measured.reports);
    let (confirmed, once_declared) = take_explanations(&mut measured.reports);
    let mut own = gather(session, measured);
    if !config.invocation.is_one_of_many() {
        check_some_sample_ran(selection, &own)?;
    }
    if session.suite.is_foreign {
        check_some_call_ran(session.gate(), &config.settings, &own)?;
    }
    if !has_results && !selection.includes_support_trial() {
        return Ok(true);
    }

    let mut blessing = Blessing::new(config, &session.context, &session.claims_file);
    blessing.apply(&earlier_rounds, &own.cells)?;
    blessing.gate().annotate(&mut own.cells);
    if blessing.fails_in_ci() {
        let failure = failure_without_source("", notices::BLESSED_IN_CI.into());
        own.failures.get_or_insert_default().push(failure);
    }
    let published = has_results.then(|| publish(own.clone(), selection, &session.launcher, peers));
    let published = published.transpose()?;
    // Under nextest, these results include those of the processes that ended earlier.
    let joined = published.as_ref().map(|published| &published.results);
    if let Some(joined) = joined.filter(|joined| joined.missing.is_empty()) {
        check_some_sample_ran(selection, joined)?;
    }

    let all_cells = &joined.unwrap_or(&own).cells;
    let mut stale = blessing.gate().stale_across_trials(all_cells, &own.cells);
    if config.settings.bless.is_some() && !stale.is_empty() {
        blessing.apply(&[], all_cells)?;
        stale.clear();
    }
    let passes = stale.is_empty() && !blessing.fails_in_ci();

    let explained_trials = BTreeSet::from_iter(confirmed.iter().map(|one| (&one.device, &one.op)));
    let mut unexplained = blessing.gate().check(&own.cells).defects;
    unexplained
        .retain(|defect| !explained_trials.contains(&(&defect.cell.device, &defect.cell.op)));
    unexplained.extend(blessing.gate().check(&once_declared).defects);
    let summary = RunSummary {
        confirmed: &confirmed,
        unexplained: &unexplained,
        context: &session.context,
        claims: blessing.gate().claims,
        cells: &own.cells,
        outcome: blessing.gate().check(&own.cells),
        stale_across_trials: &stale,
        is_support_outdated,
        results: joined,
        written_reports: published.as_ref().map_or(&[], |Published { paths, .. }| paths),
        blessing: blessing.summary(),
        is_one_cell: config.settings.only_cell.is_some(),
        hides_defects: session.detail() == Detail::LargeFirstRun,
        commands: session.commands(Audience::Console),
    };
    config.print(&summary.render());
    for line in annotations(&own, joined.filter(|_| !passes)) {
        config.print(&line);
    }
    Ok(passes)
}

/// Marks the results of a nextest run as stale after an error in this process. The other processes
/// go on, and their results must not add up to a pass.
pub fn mark_shared_run_stale(session: &Session, error: &RunError) {
    if session.config.invocation.is_one_of_many() && session.config.flags.runs_trials() {
        let mut results = gather(session, Measured::new(&Devices::default(), BTreeMap::new()));
        results.stale = Some(errors::headline(error));
        // The run's own error matters more than a failure to write this.
        let _ = publish(results, session.selection(), &session.launcher, None);
    }
}

/// Takes out the rounds that blessing made the trials repeat, and joins the first round of every
/// trial, then the second, and so on. Blessing a whole round at once splits an entry that spans
/// several trials only as far as it must.
fn take_earlier_rounds(reports: &mut BTreeMap<(String, String), TrialReport>) -> Vec<Vec<Cell>> {
    let mut rounds: Vec<Vec<Cell>> = Vec::new();
    for report in reports.values_mut() {
        let of_trial = mem::take(&mut report.measurement.earlier_rounds);
        rounds.resize(rounds.len().max(of_trial.len()), Vec::new());
        rounds.iter_mut().zip(of_trial).for_each(|(round, cells)| round.extend(cells));
    }
    rounds
}

/// Takes out the conventions that the trials confirmed, and the cells that those trials would have.
fn take_explanations(
    reports: &mut BTreeMap<(String, String), TrialReport>,
) -> (Vec<Confirmed>, Vec<Cell>) {
    let (mut confirmed, mut cells) = (Vec::new(), Vec::new());
    for explained in reports.values_mut().filter_map(|report| report.measurement.explained.take()) {
        confirmed.extend(explained.confirmed);
        cells.extend(explained.cells);
    }
    (confirmed, cells)
}

/// Annotates the failures of this process, and those in `joined` that belong to no single trial.
fn annotations(own: &Results, joined: Option<&Results>) -> Vec<String> {
    let joined_failures = joined.iter().flat_map(|joined| joined.failures.iter().flatten());
    let across_trials = joined_failures.filter(|failure| failure.trial.is_empty());
    failure_annotations(&own.backend, own.failures.iter().flatten().chain(across_trials))
}
