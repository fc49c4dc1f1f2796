//! What follows the last trial: blessing, the reports and the summary.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use opinfo_core::Cell;
use opinfo_reports::Results;
use opinfo_reports::markdown::Support;

use super::company::Company;
use super::trial::{Measured, support_name};
use super::{Session, publish};
use crate::bless::{Bless, Stage};
use crate::claims::Claims;
use crate::files::{self, DirLock, saved_like, with_plain_lines};
use crate::gate::{Gate, Stale, Verdict};
use crate::worker::DeviceFacts;
use crate::{github, support, wording};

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
    check_sample(session, &own)?;
    check_some_call_ran(session, &own)?;
    if !has_results && !session.flags.selects(&support_name(session)) {
        return Ok(true);
    }

    let mut blessing = Blessing { session, claims: None, written: BTreeSet::new() };
    blessing.apply(&superseded, &own.cells)?;
    blessing.gate().annotate(&mut own.cells);
    let published =
        has_results.then(|| publish::write(session, own.clone(), company)).transpose()?;
    let (results, reports) = published.map_or((None, Vec::new()), |(r, paths)| (Some(r), paths));

    let all = results.as_ref().map_or(&own.cells, |results| &results.cells);
    let mut stale_across_trials = blessing.gate().stale_across_trials(all, &own.cells);
    if session.settings.bless.is_some() && !stale_across_trials.is_empty() {
        blessing.apply(&[], all)?;
        stale_across_trials.clear();
    }
    let passes = stale_across_trials.is_empty();
    let ending = Ending {
        cells: &own.cells,
        claims: blessing.gate().claims,
        verdict: blessing.gate().judge(&own.cells),
        stale_across_trials,
        results: results.as_ref(),
        reports,
        blessed: blessing.written.clone(),
    };
    session.say(&wording::summary(session, &ending));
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

/// One nextest process cannot tell whether another had the sample.
fn check_sample(session: &Session, own: &Results) -> Result<(), String> {
    let catalog = session.catalog();
    let is_selected = |(device, op)| session.flags.selects(&catalog.trial_name(device, op));
    let could_have_run = catalog.trials().any(is_selected) && own.absent.is_empty();
    match session.settings.given(&["SAMPLE"]).next() {
        Some((_, sample))
            if own.cells.is_empty() && could_have_run && session.nextest_run.is_none() =>
        {
            Err(wording::no_such_sample(sample))
        }
        _ => Ok(()),
    }
}

/// A worker that fails to load its library only once it is called would refuse everything. Taken at
/// its word, it would pass a first run, and blessing would remove every claim.
fn check_some_call_ran(session: &Session, own: &Results) -> Result<(), String> {
    if !session.suite.launch.is_foreign() {
        return Ok(());
    }
    for cells in own.refusing_devices() {
        let prefix = format!("{}::", cells[0].device);
        let is_whole = !session.conditions.narrowed
            && !own.missing.iter().any(|trial| trial.starts_with(&prefix));
        if is_whole {
            return Err(wording::refuses_all(cells));
        }
        // A part may hold only ops that are rightly refused, so it is doubted only where claims would go.
        let mut annotated = cells.to_vec();
        session.gate().annotate(&mut annotated);
        if session.settings.bless.is_some() && annotated.iter().any(|cell| cell.claimed) {
            return Err(wording::refuses_all(cells) + wording::BLESS_WHOLE);
        }
    }
    Ok(())
}

struct Blessing<'a> {
    session: &'a Session,
    /// The claims as blessing left them.
    claims: Option<Claims>,
    written: BTreeSet<PathBuf>,
}

impl Blessing<'_> {
    fn gate(&self) -> Gate<'_> {
        let before = self.session.gate();
        Gate { claims: self.claims.as_ref().unwrap_or(before.claims), ..before }
    }

    fn apply(&mut self, superseded: &[Vec<Cell>], cells: &[Cell]) -> Result<(), String> {
        match self.session.settings.bless {
            Some(bless) => self.mend_files(bless, superseded, cells),
            None => Ok(()),
        }
    }

    /// Reads the file again under the lock, since another process may have blessed meanwhile.
    fn mend_files(
        &mut self,
        bless: Bless,
        superseded: &[Vec<Cell>],
        cells: &[Cell],
    ) -> Result<(), String> {
        let session = self.session;
        let (path, support_path) = (&session.claims_path, session.support_path());
        let lock = DirLock::around(path)?;
        let original = files::read(path)?.unwrap_or_default();
        let mut text = original.clone();
        for cells in superseded {
            text = bless
                .mend(Stage::Declarations, &text, path, &session.conditions, cells)?
                .unwrap_or(text);
        }
        text = bless.mend(Stage::Claims, &text, path, &session.conditions, cells)?.unwrap_or(text);
        let claims = Claims::read(&text, path, session.catalog())?;
        if text != original {
            lock.replace(path, &text)?;
            self.written.insert(path.clone());
        }
        let present = files::read(&support_path).ok().flatten().unwrap_or_default();
        // Projects keep notes for their users under this name too.
        if support_path.exists() && !Support::wrote(&present) {
            session.say(&wording::set_aside(&support_path, &lock.set_aside(&support_path)?));
        }
        let wanted = support::render(&claims, session.catalog());
        if with_plain_lines(&present) != wanted {
            lock.replace(&support_path, &saved_like(&present, &wanted))?;
            self.written.insert(support_path);
        }
        self.claims = Some(claims);
        Ok(())
    }
}
