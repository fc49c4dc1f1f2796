//! The reports of an output directory.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::slice;
use std::time::UNIX_EPOCH;

use crate::file_names::FileNames;
use crate::{Results, csv, html, junit, markdown};

const PAGE: &str = "index.html";
/// What follows the backend's name in the name of each of its reports.
const ENDINGS: [&str; 4] = ["md", "csv", "junit.xml", "ops"];
/// Ends each op's page, so that a page of an op that is gone can be told from a user's file.
const IMPRINT: &str = "\n<!-- opinfo writes this file -->\n";

/// Writes the reports of a run whose result file is in `dir`, and the page of all the result files
/// there. Returns the files that are worth opening.
///
/// While `BACKEND.whole.json` keeps a whole run beside a part, its reports are kept too.
pub fn publish(dir: &Path, results: &Results) -> Result<Vec<PathBuf>, String> {
    let stem = &results.backend;
    let path = |middle: &str, ending: &str| dir.join(format!("{stem}{middle}.{ending}"));
    let whole = format!("{stem}.whole");
    if !path(".whole", "json").exists() {
        remove_run(dir, &whole)?;
    } else if !path(".whole", "md").exists()
        && let Ok(kept) = Results::read(&path(".whole", "json"))
    {
        write_run(dir, &whole, &kept)?;
    }
    let matrix = write_run(dir, stem, results)?;

    let page = dir.join(PAGE);
    let earlier = fs::read_to_string(&page).unwrap_or_default();
    let own = path("", "json");
    let mut blocks = vec![html::block(results, &stamp(&own))];
    // The whole run that this one is a part of comes next to it.
    let mut others = json_files(dir)?;
    others.sort_by_key(|file| *file != path(".whole", "json"));
    for file in others.iter().filter(|file| **file != own) {
        let stamp = stamp(file);
        blocks.push(html::block_in(&earlier, &stamp).unwrap_or_else(|| {
            match Results::read(file) {
                Ok(other) => html::block(&other, &stamp),
                Err(error) => html::unreadable(&error),
            }
        }));
    }
    replace(&page, &html::page(&blocks))?;
    Ok(vec![matrix, page])
}

/// Writes every report of some runs, and one page of them all. Returns the files that are worth
/// opening.
pub fn write_reports(dir: &Path, runs: &[Results]) -> Result<Vec<PathBuf>, String> {
    let mut stems = FileNames::default();
    let matrices =
        runs.iter().map(|results| write_run(dir, &stems.take(&results.backend), results));
    let mut written: Vec<PathBuf> = matrices.collect::<Result<_, _>>()?;
    replace(&dir.join(PAGE), &html::render(runs))?;
    written.push(dir.join(PAGE));
    Ok(written)
}

/// The latest result file of each backend in an output directory.
pub fn result_files(dir: &Path) -> Result<Vec<PathBuf>, String> {
    let mut files = json_files(dir)?;
    files.retain(|file| !file.to_string_lossy().ends_with(".whole.json"));
    Ok(files)
}

fn json_files(dir: &Path) -> Result<Vec<PathBuf>, String> {
    files_in(dir, "json").map_err(|error| format!("cannot read {}: {error}", dir.display()))
}

fn files_in(dir: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(dir)?.map(|entry| Ok(entry?.path()));
    let mut files: Vec<PathBuf> = entries.collect::<io::Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|given| given == extension) && file.is_file());
    files.sort();
    Ok(files)
}

fn write_run(dir: &Path, stem: &str, results: &Results) -> Result<PathBuf, String> {
    let [matrix, table, trials, ops] = ENDINGS.map(|ending| dir.join(format!("{stem}.{ending}")));
    fs::create_dir_all(&ops)
        .map_err(|error| format!("cannot create the directory {}: {error}", ops.display()))?;
    replace(&matrix, &markdown::measured(results))?;
    replace(&table, &csv::render(slice::from_ref(results)))?;
    replace(&trials, &junit::render(slice::from_ref(results)))?;

    let pages = markdown::op_pages(results);
    remove_pages(&ops, |file| pages.iter().any(|(name, _)| file.ends_with(name)))?;
    for (name, text) in pages {
        replace(&ops.join(name), &(text + IMPRINT))?;
    }
    Ok(matrix)
}

fn remove_run(dir: &Path, stem: &str) -> Result<(), String> {
    let [files @ .., ops] = ENDINGS.map(|ending| dir.join(format!("{stem}.{ending}")));
    files.iter().try_for_each(|file| remove(file))?;
    remove_pages(&ops, |_| false)?;
    // It stays if it holds a file of the user's.
    let _ = fs::remove_dir(ops);
    Ok(())
}

fn remove_pages(ops: &Path, is_kept: impl Fn(&Path) -> bool) -> Result<(), String> {
    let is_ours = |file: &Path| fs::read_to_string(file).is_ok_and(|text| text.ends_with(IMPRINT));
    let files = files_in(ops, "md").unwrap_or_default();
    files.iter().filter(|file| !is_kept(file) && is_ours(file)).try_for_each(|file| remove(file))
}

/// What tells that a file has not changed, even under a new name.
fn stamp(file: &Path) -> String {
    let stamp = fs::metadata(file).ok().and_then(|metadata| {
        let changed = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(format!("{}-{}", metadata.len(), changed.as_nanos()))
    });
    stamp.unwrap_or_default()
}

/// A reader never finds a file half written.
fn replace(path: &Path, text: &str) -> Result<(), String> {
    if fs::read(path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    }
    let draft = path.with_added_extension("opinfo-draft");
    fs::write(&draft, text).and_then(|()| fs::rename(&draft, path)).map_err(|error| {
        let _ = fs::remove_file(&draft);
        format!("cannot write {}: {error}", path.display())
    })
}

fn remove(path: &Path) -> Result<(), String> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(format!("cannot remove {}: {error}", path.display()))
        }
        _ => Ok(()),
    }
}
