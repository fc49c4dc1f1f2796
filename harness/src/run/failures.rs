//! What the result file keeps of the gate's verdict, beside the failures of probed trials.

use opinfo_reports::{Failure, Results, Silence};

use super::Session;
use super::trial::{outdated_support, support_name};
use crate::claims::gate::Silent;
use crate::claims::support;
use crate::messages::{self, Paragraph};
use crate::run::repository;

pub fn recorded(session: &Session, trial: &str, paragraph: &Paragraph) -> Failure {
    repository::failure(trial, session.without_out(&paragraph.text), Some(&paragraph.source))
}

/// Those of trials that probe nothing: of `SUPPORT.md`, and on devices that are required but absent.
pub fn unprobed(session: &Session, own: &Results) -> Vec<Failure> {
    let missed = session.selected_trials().filter(|(device, _)| own.absent.contains_key(*device));
    let missed = missed.filter_map(|(device, op)| {
        let message = messages::required_device(device, session.requirement(device, &own.absent)?);
        Some(repository::failure(&format!("{device}::{op}"), message, None))
    });
    let outdated = session.outdated_support.get();
    missed.chain(outdated.map(|text| recorded(session, support::FILE_NAME, text))).collect()
}

/// The failure of the trial of `SUPPORT.md`, where filters left that out. Shards and nextest's
/// partitions always give it to one part.
pub fn unchecked_support(session: &Session) -> Option<Failure> {
    let is_dealt = session.flags.shard.is_some() || session.nextest_run.is_some();
    let is_left_out =
        !is_dealt && !session.conditions.blesses && !session.flags.selects(&support_name(session));
    let outdated = is_left_out.then(|| outdated_support(session).ok())???;
    Some(recorded(session, support::FILE_NAME, &outdated))
}

/// Blessing prunes what is stale, so it leaves nothing to be found later.
pub fn silences(session: &Session, own: &Results) -> Vec<Silence> {
    if session.settings.bless.is_some() {
        return Vec::new();
    }
    let silence = |Silent { stale, trials, of }| {
        let failure = recorded(session, "", &messages::stale(&session.claims, &stale));
        Silence { failure, trials, of }
    };
    session.gate().silent_across_trials(&own.cells).into_iter().map(silence).collect()
}
