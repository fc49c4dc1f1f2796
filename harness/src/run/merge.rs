//! `opinfo merge`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use opinfo_reports::text::group;
use opinfo_reports::{Failure, Results, gate};

use crate::config::flags;
use crate::messages;
use crate::run::github;
use crate::run::output::Output;
use crate::suite::catalog::check_name;

/// Joins the parts of each backend's run, and writes what whole runs would have. Nothing is written
/// unless every backend's parts can be joined.
pub fn merge(files: &[PathBuf], out: &Path, allow_missing: bool) -> Result<ExitCode, String> {
    let read = |file: &PathBuf| {
        let part = Results::read(file).map_err(|error| error.to_string())?;
        // The name goes into those of files.
        check_name("backend", &part.backend)
            .map_err(|error| format!("{}: {error}", file.display()))?;
        Ok((part.backend.clone(), (file.clone(), part)))
    };
    let parts = group(files.iter().map(read).collect::<Result<Vec<_>, String>>()?);
    let joined = parts.into_values().map(|parts| join(parts, allow_missing));
    let mut passes = true;
    let joined = joined.collect::<Result<Vec<_>, _>>()?;
    joined.iter().try_for_each(|(run, _)| opinfo_reports::check_directory(out, &run.backend))?;
    for (results, reported) in joined {
        let output = Output::lock(out, &results.backend)?;
        let written = [vec![output.write(&results)?], output.render(&results)?].concat();
        flags::say_on_stdout(&messages::merged(&results, &written));

        let failures = gate::failures(&results);
        let new = failures.iter().filter(|failure| !reported.contains(failure));
        github::annotations(&results.backend, new)
            .iter()
            .for_each(|line| flags::say_on_stdout(line));
        github::summarize(&results);
        passes &= failures.is_empty();
    }
    Ok(if passes { ExitCode::SUCCESS } else { ExitCode::from(101) })
}

/// The run, and the failures that its parts have reported already.
fn join(
    parts: Vec<(PathBuf, Results)>,
    allow_missing: bool,
) -> Result<(Results, Vec<Failure>), String> {
    let shards: Vec<_> =
        parts.iter().filter_map(|(_, part)| part.shard.as_ref()?.parse().ok()).collect();
    let reported =
        parts.iter().flat_map(|(_, part)| part.failures.iter().flatten()).cloned().collect();
    let results = Results::merge(parts)?;
    if let Some(cells) = results.refusing_devices().find(|_| results.is_whole()) {
        return Err(messages::refuses_all(cells));
    }
    if results.cells.is_empty() && gate::failures(&results).is_empty() {
        return Err(format!(
            "the parts of {} probed nothing, so they show no pass",
            results.backend
        ));
    }
    match results.missing.is_empty() || allow_missing {
        true => Ok((results, reported)),
        false => Err(messages::missing_parts(&results, &shards)),
    }
}
