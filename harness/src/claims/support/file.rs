//! Decides which file holds the matrix of a claims file, and whether that file is up to date.

use std::path::{Path, PathBuf};

use opinfo_reports::files;
use opinfo_reports::formats::markdown::SupportMatrix;
use opinfo_reports::text::escape_controls;

pub const FILE_NAME: &str = "SUPPORT.md";
const DEFAULT_CLAIMS_FILE: &str = "claims.toml";
const ORIGIN_START: &str = "<!-- made from ";

/// The matrix file of a claims file. It is `SUPPORT.md` in the same folder, unless another claims
/// file there has taken that name. `a.toml` then gets `SUPPORT.a.md`.
pub fn path(claims_path: &Path, backend: &str) -> PathBuf {
    let stem = claims_path.file_stem().unwrap_or_default().to_string_lossy();
    let usual = claims_path.with_file_name(FILE_NAME);
    let own = claims_path.with_file_name(format!("SUPPORT.{stem}.md"));
    let belongs_to_another = |text: String| {
        SupportMatrix::is_generated(&text) && !is_made_from(&text, claims_path, backend)
    };
    let is_taken = || files::read(&usual).ok().flatten().is_some_and(belongs_to_another);
    if own.exists() || is_taken() { own } else { usual }
}

fn is_made_from(text: &str, claims_path: &Path, backend: &str) -> bool {
    if let Some(line) = text.lines().find(|line| line.starts_with(ORIGIN_START)) {
        return line == origin_comment(claims_path).trim();
    }
    // A matrix without the comment belongs to `claims.toml`. If the folder has no such file, the
    // name of the backend decides.
    file_name(claims_path) == DEFAULT_CLAIMS_FILE
        || !claims_path.with_file_name(DEFAULT_CLAIMS_FILE).exists()
            && SupportMatrix::is_of_backend(text, backend)
}

/// The comment at the end of a matrix that names its claims file. It is empty for `claims.toml`.
pub fn origin_comment(claims_path: &Path) -> String {
    match file_name(claims_path) {
        name if name == DEFAULT_CLAIMS_FILE => String::new(),
        name => format!("\n{ORIGIN_START}{} -->\n", escape_controls(&name).replace('>', "&gt;")),
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// If a matrix is out of date, returns the number of the first line that differs, that line as it
/// is, and that line as it should be.
///
/// Line ends do not count. Nor does the order of the rows in a table, so that reordering the
/// entries of a claims file does not fail the gate.
pub fn first_difference<'a>(text: &'a str, wanted: &'a str) -> Option<(usize, &'a str, &'a str)> {
    let lines = |text: &'a str| {
        let matrix = text.split(ORIGIN_START).next().unwrap_or_default();
        matrix.trim_start_matches('\u{feff}').trim_end().lines()
    };
    let with_sorted_blocks = |text| {
        let mut lines: Vec<&str> = lines(text).collect();
        lines.split_mut(|line| line.is_empty()).for_each(<[_]>::sort_unstable);
        lines
    };
    if with_sorted_blocks(text) == with_sorted_blocks(wanted) {
        return None;
    }
    // The `None` after the last line makes a text differ from a longer one.
    let padded = |text| lines(text).map(Some).chain([None]);
    let mut pairs = (1..).zip(padded(text).zip(padded(wanted)));
    let (number, (actual, expected)) = pairs.find(|(_, (a, b))| a != b)?;
    Some((number, actual.unwrap_or_default(), expected.unwrap_or_default()))
}
