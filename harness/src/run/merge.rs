//! `opinfo merge`: joins the parts of a split run, and writes what one whole run would have.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use opinfo_reports::matrix::gate;
use opinfo_reports::results::{GateFailure, Results};
use opinfo_reports::store;
use opinfo_reports::text::group;

use super::error::RunError;
use super::output::{ResultFile, exit_code, failure_annotations, write_job_summary};
use crate::config::{Console, Shard};
use crate::messages::merge_summary;
use crate::suite::check_name;

/// One part of a run, with the path that it was read from.
type Part = (PathBuf, Results);

/// The joined parts of one backend.
struct MergedRun {
    results: Results,
    /// The failures that the parts had, which their own jobs have annotated already.
    failures_of_parts: Vec<GateFailure>,
}

/// The files may be of several backends. Nothing is written unless every backend's parts can be
/// joined.
pub fn merge(files: &[PathBuf], out_dir: &Path, allow_missing: bool) -> Result<ExitCode, RunError> {
    let parts = files.iter().map(|path| read_part(path)).collect::<Result<Vec<_>, _>>()?;
    let by_backend = group(parts.into_iter().map(|part| (part.1.backend.clone(), part)));
    let runs = by_backend.into_values().map(|parts| join(parts, allow_missing));
    let runs = runs.collect::<Result<Vec<_>, _>>()?;
    for run in &runs {
        store::check_directory(out_dir, &run.results.backend)?;
    }
    for run in &runs {
        write(run, out_dir)?;
    }
    Ok(exit_code(runs.iter().all(|run| gate::failures(&run.results).is_empty())))
}

fn read_part(path: &Path) -> Result<Part, RunError> {
    let (results, path) = (Results::read(path)?, path.to_owned());
    // The backend's name becomes a part of file names.
    match check_name("backend", &results.backend) {
        Ok(()) => Ok((path, results)),
        Err(error) => Err(RunError::PartName { path, error }),
    }
}

fn join(parts: Vec<Part>, allow_missing: bool) -> Result<MergedRun, RunError> {
    let shards: Vec<Shard> =
        parts.iter().filter_map(|(_, part)| part.shard.as_ref()?.parse().ok()).collect();
    let failures_of_parts =
        parts.iter().flat_map(|(_, part)| part.failures.iter().flatten()).cloned().collect();
    let results = Results::merge(parts)?;
    if let Some(cells) = results.refusing_devices().find(|_| results.is_whole()) {
        return Err(RunError::refuses_everything(cells, false));
    }
    if results.cells.is_empty() && gate::failures(&results).is_empty() {
        return Err(RunError::EmptyParts { backend: results.backend });
    }
    if !results.missing.is_empty() && !allow_missing {
        let Results { backend, missing: trials, .. } = results;
        return Err(RunError::MissingParts {
            backend,
            trials,
            shards: Shard::missing_from(&shards),
        });
    }
    Ok(MergedRun { results, failures_of_parts })
}

fn write(MergedRun { results, failures_of_parts }: &MergedRun, dir: &Path) -> Result<(), RunError> {
    let file = ResultFile::lock(dir, &results.backend)?;
    file.write(results)?;
    let written = [vec![file.path.clone()], file.write_reports(results)?].concat();
    Console::Stdout.print(&merge_summary(results, &written));

    let failures = gate::failures(results);
    let new_failures = failures.iter().filter(|failure| !failures_of_parts.contains(failure));
    for line in failure_annotations(&results.backend, new_failures) {
        Console::Stdout.print(&line);
    }
    write_job_summary(results);
    Ok(())
}
