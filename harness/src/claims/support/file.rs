//! Which file holds the matrix of a claims file, and whether it is up to date.

use std::path::{Path, PathBuf};

use opinfo_reports::markdown::Support;
use opinfo_reports::text::neutral;

use opinfo_reports::files;

pub const FILE_NAME: &str = "SUPPORT.md";
const USUAL_CLAIMS: &str = "claims.toml";
const ORIGIN: &str = "<!-- made from ";

/// `SUPPORT.md` beside the claims file. Where that is the matrix of other claims, it is
/// `SUPPORT.a.md` for `a.toml`.
pub fn path(claims: &Path, backend: &str) -> PathBuf {
    let stem = claims.file_stem().unwrap_or_default().to_string_lossy();
    let [usual, own] =
        [FILE_NAME, &format!("SUPPORT.{stem}.md")].map(|name| claims.with_file_name(name));
    let is_of_others =
        |text: String| Support::wrote(&text) && !is_made_from(&text, claims, backend);
    let is_taken = || files::read(&usual).ok().flatten().is_some_and(is_of_others);
    if own.exists() || is_taken() { own } else { usual }
}

fn is_made_from(text: &str, claims: &Path, backend: &str) -> bool {
    match text.lines().find(|line| line.starts_with(ORIGIN)) {
        Some(line) => line == origin(claims).trim(),
        None => {
            name(claims) == USUAL_CLAIMS
                || !claims.with_file_name(USUAL_CLAIMS).exists() && Support::is_of(text, backend)
        }
    }
}

/// The last line of the matrix of a claims file with an unusual name.
pub(super) fn origin(claims: &Path) -> String {
    match name(claims) {
        name if name == USUAL_CLAIMS => String::new(),
        name => format!("\n{ORIGIN}{} -->\n", neutral(&name).replace('>', "&gt;")),
    }
}

pub(super) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The number of the first line that differs, as it is and as it should be. Line ends do not count,
/// nor does the order of a table's rows, which is that of the entries.
pub fn first_difference<'a>(text: &'a str, wanted: &'a str) -> Option<(usize, &'a str, &'a str)> {
    let lines = |text: &'a str| {
        let matrix = text.split(ORIGIN).next().unwrap_or_default();
        matrix.trim_start_matches('\u{feff}').trim_end().lines()
    };
    let padded = |text| lines(text).map(Some).chain([None]);
    let (place, (is, should)) =
        padded(text).zip(padded(wanted)).enumerate().find(|(_, (a, b))| a != b)?;
    let sorted = |text| {
        let mut lines: Vec<&str> = lines(text).collect();
        lines.split_mut(|line| line.is_empty()).for_each(<[_]>::sort_unstable);
        lines
    };
    (sorted(text) != sorted(wanted))
        .then(|| (place + 1, is.unwrap_or_default(), should.unwrap_or_default()))
}
