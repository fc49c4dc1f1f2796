//! What follows the last trial: blessing, the reports and the summary.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use opinfo_core::Cell;
use opinfo_reports::Results;

use super::blessing::Blessing;
use super::company::Company;
use super::trial::{Measured, support_name};
use super::{Session, publish};
use crate::claims::file::Claims;
use crate::claims::gate::{Stale, Verdict};
use crate::messages;
use crate::run::github;
use crate::run::repository;
use crate::worker::DeviceFacts;

/// How a run ended.
pub struct Ending<'a> {
    /// The cells of this process.
    pub cells: &'a [Cell],
    /// The claims after blessing.
    pub claims: &'a Claims,
    /// What still fails the gate.
    pub verdict: Verdict<'a>,
    /// The part of that which no trial reported.
    pub stale_across_trials: Vec<Stale>,
    /// The result file, with the cells of the run's other processes.
    pub results: Option<&'a Results>,
    pub reports: Vec<PathBuf>,
    pub blessed: BTreeSet<PathBuf>,
    /// What blessing changed, a line for each thing.
    pub changes: &'a [String],
}

/// Returns whether the checks that span trials pass.
pub fn finish(
    session: &Session,
    mut measured: BTreeMap<(String, String), Measured>,
    absent: BTreeMap<String, String>,
    facts: BTreeMap<String, DeviceFacts>,
    company: Option<Company>,
) -> Result<bool, String> {
    if let Some(error) = session.error.get() {
        return Err(error.clone());
    }
    // Under nextest and in a shard, other processes rely on this one to record what it found.
    let is_part = session.nextest_run.is_some() || session.flags.shard.is_some();
    let has_results = session.selected_trials().next().is_some()
        || is_part && session.outdated_support.get().is_some();
    let superseded = take_superseded(&mut measured);
    let mut own = publish::results(session, measured, absent, facts);
    if session.nextest_run.is_none() {
        check_sample(session, &own)?;
    }
    check_some_call_ran(session, &own)?;
    if !has_results && !session.flags.selects(&support_name(session)) {
        return Ok(true);
    }

    let mut blessing = Blessing::new(session);
    blessing.apply(&superseded, &own.cells)?;
    blessing.gate().annotate(&mut own.cells);
    let blessed_in_ci = |blessing: &Blessing<'_>| session.is_ci && !blessing.written.is_empty();
    if blessed_in_ci(&blessing) {
        let failure = repository::failure("", messages::BLESSED_IN_CI.into(), None);
        own.failures.get_or_insert_default().push(failure);
    }
    let published =
        has_results.then(|| publish::write(session, own.clone(), company)).transpose()?;
    let (results, reports) = published.map_or((None, Vec::new()), |(r, paths)| (Some(r), paths));

    // Under nextest only the last process can tell that no trial had a sample.
    if let Some(joined) = results.as_ref().filter(|joined| joined.missing.is_empty()) {
        check_sample(session, joined)?;
    }
    let all = results.as_ref().map_or(&own.cells, |results| &results.cells);
    let mut stale_across_trials = blessing.gate().stale_across_trials(all, &own.cells);
    if session.settings.bless.is_some() && !stale_across_trials.is_empty() {
        blessing.apply(&[], all)?;
        stale_across_trials.clear();
    }
    let passes = stale_across_trials.is_empty() && !blessed_in_ci(&blessing);
    let ending = Ending {
        cells: &own.cells,
        claims: blessing.gate().claims,
        verdict: blessing.gate().judge(&own.cells),
        stale_across_trials,
        results: results.as_ref(),
        reports,
        blessed: blessing.written.clone(),
        changes: &blessing.changes,
    };
    session.say(&session.for_console(&messages::summary(session, &ending)));
    let recorded = results.iter().flat_map(|results| results.failures.iter().flatten());
    let across = recorded.filter(|failure| !passes && failure.trial.is_empty());
    let failures = own.failures.iter().flatten().chain(across);
    github::annotations(&own.backend, failures).iter().for_each(|line| session.say(line));
    Ok(passes)
}

/// The first earlier measurement of every trial, then the second, and so on. An entry that spans
/// trials is so split only as far as it must be.
fn take_superseded(measured: &mut BTreeMap<(String, String), Measured>) -> Vec<Vec<Cell>> {
    let mut rounds: Vec<Vec<Cell>> = Vec::new();
    for (round, cells) in measured.values_mut().flat_map(|m| m.superseded.drain(..).enumerate()) {
        match rounds.get_mut(round) {
            Some(all) => all.extend(cells),
            None => rounds.push(cells),
        }
    }
    rounds
}

/// Variables that leave nothing to probe must not make a pass.
fn check_sample(session: &Session, own: &Results) -> Result<(), String> {
    let catalog = session.catalog();
    let is_selected = |(device, op)| session.flags.selects(&catalog.trial_name(device, op));
    let could_have_run = catalog.trials().any(is_selected) && own.absent.is_empty();
    match own.cells.is_empty() && could_have_run && session.conditions.narrowed {
        true => Err(messages::selects_nothing(&session.settings.narrowing())),
        false => Ok(()),
    }
}

/// A worker that fails to load its library only once it is called would refuse everything. Taken at
/// its word, it would pass a first run, and blessing would remove every claim.
fn check_some_call_ran(session: &Session, own: &Results) -> Result<(), String> {
    if !session.suite.is_foreign {
        return Ok(());
    }
    for cells in own.refusing_devices() {
        let prefix = format!("{}::", cells[0].device);
        let is_whole = !session.conditions.narrowed
            && !own.missing.iter().any(|trial| trial.starts_with(&prefix));
        if is_whole {
            return Err(messages::refuses_all(cells));
        }
        // A part may hold only ops that are rightly refused, so it is doubted only where claims would go.
        let mut annotated = cells.to_vec();
        session.gate().annotate(&mut annotated);
        if session.settings.bless.is_some() && annotated.iter().any(|cell| cell.claimed) {
            return Err(messages::refuses_all(cells) + messages::BLESS_WHOLE);
        }
    }
    Ok(())
}
