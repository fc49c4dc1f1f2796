//! Tells an abort by which a library refuses a call from a crash.

use crate::backend::conventions::Choice;
use crate::call::{Outcome, Reply, Stage};
use crate::judge::CellJudge;

/// The refusal that a reply stands for, if the worker aborted after printing the text that the
/// backend has declared. The C library also aborts when it finds its heap damaged, but prints other
/// words.
pub(super) fn as_refusal(judge: &CellJudge<'_>, reply: &Reply) -> Option<Outcome> {
    if !matches!(&reply.outcome, Outcome::Crashed(how) if how.contains("SIGABRT")) {
        return None;
    }
    let mark = judge.dtypes().settled.stated(|choice| match choice {
        Choice::RefusesByAbort(mark) => Some(mark.clone()),
        _ => None,
    })?;
    let line = reply.printed.lines().find(|line| line.contains(&mark))?;
    // The directory of a source file differs between builds.
    let first_word = line.split(' ').next().unwrap_or_default();
    let message = line[first_word.rfind(['/', '\\']).map_or(0, |at| at + 1)..].to_owned();
    Some(Outcome::Refused { stage: Stage::Forward, message })
}
