//! Rejects filters that select no trial, since a typo in one would otherwise pass the gate.
//!
//! Only `opinfo run` can do this. Cargo gives the same filter to every test binary of a workspace,
//! so for a test binary it is normal that nothing matches.

use opinfo_reports::text::clip;

use super::selection::support_trial_name;
use crate::config::Flags;
use crate::run::error::RunError;
use crate::suite::Catalog;

/// A longer filter is cut before it is compared with every trial, which takes quadratic time.
const MAX_COMPARED_CHARS: usize = 200;

pub fn check_filters(flags: &Flags, catalog: &Catalog) -> Result<(), RunError> {
    let op_trials = catalog.trials().map(|(device, op)| catalog.trial_name(device, op));
    let trials = Vec::from_iter(op_trials.chain([support_trial_name(catalog)]));
    for filter in &flags.filters {
        if !trials.iter().any(|trial| flags.matches(filter, trial)) {
            let nearest = trials.iter().min_by_key(|trial| distance(filter, trial));
            let nearest = nearest.cloned().unwrap_or_default();
            return Err(RunError::NoSuchTrial { filter: filter.clone(), nearest });
        }
    }
    match trials.iter().any(|trial| flags.selects(trial)) {
        true => Ok(()),
        false => Err(RunError::AllTrialsSkipped),
    }
}

/// The edit distance from a filter to the closest part of a trial's name. For example, `cpu::smu`
/// is compared with `lib::cpu` and with `cpu::sum`.
fn distance(filter: &str, trial: &str) -> Option<usize> {
    let filter_parts: Vec<&str> = filter.split("::").filter(|part| !part.is_empty()).collect();
    let trial_parts: Vec<&str> = trial.split("::").collect();
    let filter = clip(&filter_parts.join("::"), MAX_COMPARED_CHARS);
    let windows = trial_parts.windows(filter_parts.len().clamp(1, trial_parts.len()));
    windows.map(|window| strsim::damerau_levenshtein(&window.join("::"), &filter)).min()
}
