//! `index.html`, the one page that shows every result file of an output directory.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::listing;
use super::run_files::RunFiles;
use crate::files::{self, FileError};
use crate::formats::html;
use crate::results::{MAX_FILE_BYTES, Results};

pub(super) fn path(dir: &Path) -> PathBuf {
    dir.join("index.html")
}

/// Renders the page with `results` first, followed by the other result files in the directory.
///
/// Parsing those is slow, so the data of a file that has not changed is copied from the old page.
pub(super) fn render(dir: &Path, results: &Results) -> Result<String, FileError> {
    let latest = RunFiles::new(dir, &results.backend).results();
    let whole = RunFiles::of_whole_run(dir, &results.backend).results();
    let mut others = listing::with_extension(dir, "json")?;
    others.retain(|file| *file != latest);
    // If the latest run is a part, the backend's last whole run comes right after it.
    others.sort_by_key(|file| *file != whole);

    let old_page = read_old_page(dir).unwrap_or_default();
    let mut lines = vec![html::run_line(results, &fingerprint(&latest))];
    for file in &others {
        let fingerprint = fingerprint(file);
        let render = || match Results::read(file) {
            Ok(other) => html::run_line(&other, &fingerprint),
            Err(error) => html::unreadable_line(&error),
        };
        lines.push(html::find_run_line(&old_page, &fingerprint).unwrap_or_else(render));
    }
    Ok(html::assemble(&lines))
}

fn read_old_page(dir: &Path) -> Option<String> {
    let page = Some(path(dir)).filter(|page| page.is_file())?;
    String::from_utf8(files::read_at_most(&page, MAX_FILE_BYTES).ok()?).ok()
}

/// A file's size and modification time, which stay the same if it is only renamed. The text is empty
/// if they cannot be read.
fn fingerprint(file: &Path) -> String {
    let fingerprint = fs::metadata(file).ok().and_then(|metadata| {
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(format!("{}-{}", metadata.len(), modified.as_nanos()))
    });
    fingerprint.unwrap_or_default()
}
