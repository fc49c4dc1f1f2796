//! Turns a run that checked nothing into an error, so that it cannot pass.

use opinfo_reports::results::{Results, split_trial_name};

use crate::claims::gate::Gate;
use crate::config::Settings;
use crate::run::error::RunError;
use crate::run::setup::Selection;

/// Fails if the narrowing variables left no sample, although there was a trial to run.
pub fn check_some_sample_ran(selection: Selection<'_>, results: &Results) -> Result<(), RunError> {
    let settings = &selection.config.settings;
    let mut trials = selection.gate.catalog().trials();
    if results.cells.is_empty()
        && results.absent.is_empty()
        && settings.is_narrowed()
        && trials.any(|(device, op)| selection.includes_op_trial(device, op))
    {
        return Err(RunError::NoSample { narrowing: settings.narrowing() });
    }
    Ok(())
}

/// Fails if a device refused every call.
///
/// A worker does that if it loads its library only at the first call, and the loading fails. Such a
/// worker would otherwise pass a first run, and blessing would remove every claim.
pub fn check_some_call_ran(
    gate: Gate<'_>,
    settings: &Settings,
    results: &Results,
) -> Result<(), RunError> {
    for cells in results.refusing_devices() {
        let mut missing = results.missing.iter().filter_map(|trial| split_trial_name(trial));
        let is_partial = settings.is_narrowed() || missing.any(|(on, _)| on == cells[0].device);
        // A partial run may have only ops that the library really lacks. It is rejected only if
        // blessing would remove a claim.
        let would_remove_claims = || {
            let mut annotated = cells.to_vec();
            gate.annotate(&mut annotated);
            settings.bless.is_some() && annotated.iter().any(|cell| cell.claimed)
        };
        if !is_partial || would_remove_claims() {
            return Err(RunError::refuses_everything(cells, is_partial));
        }
    }
    Ok(())
}
