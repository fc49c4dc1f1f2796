//! The commands that bless a run whose gate failed.

use crate::text::neutral;
use crate::{Failure, Results};

/// The purpose and the text of each command, made from the run's command for one sample.
pub(super) fn commands(results: &Results, failures: &[Failure]) -> Vec<[String; 2]> {
    // Any other failure is one of the run itself, which no change to the claims would mend.
    let is_about_claims = |failure: &Failure| !failure.trial.is_empty() || failure.file.is_some();
    let Some(one_trial) = results.rerun.strip_prefix("OPINFO_SAMPLE={sample} ") else {
        return Vec::new();
    };
    if !failures.iter().any(is_about_claims) {
        return Vec::new();
    }
    let every_trial = one_trial.replacen(" --exact {trial}", "", 1);
    let command = neutral(every_trial.trim_end_matches(" --"));
    let mut levels = vec![("claims", "To make the claims say what was measured:")];
    // `OPINFO_BLESS=all` takes only the default samples.
    if (results.seed, results.effort) == (0, 1) {
        levels.push(("all", "Once you have read the defects, to record them as known too:"));
    }
    let entry = |(level, purpose): (&str, &str)| {
        [purpose.to_owned(), format!("OPINFO_BLESS={level} {command}")]
    };
    levels.into_iter().map(entry).collect()
}
